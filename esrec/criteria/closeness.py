"""How close in meaning the candidates are: to what was asked for, and to the reader."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esrec.context import Context, Lookup
from esrec.engine.connection import Search
from esrec.engine.stores.vectors import packed_in
from esrec.ranking.candidates import Candidates, looked_up
from esrec.ranking.scaling import stretched
from esrec.ranking.vectors import Vector, cosines, soft_maximum, unit_rows, unpacked
from esrec.ranking.vikor import Floats
from esrec.types.article import Json

BEST_FEW = 5
SHARE_OF_THE_BEST = 0.4
SOFTNESS = 0.2
DISLIKE_PULL = 0.5
LEAST_TO_MENTION = 0.3  # cosine


def _search_vectors(context: Context, ids: Sequence[str]) -> Search | None:
    is_for_reader = context.kind == "reader" or "interest" in context.weighting.weights
    is_needed = context.vectors.request is not None or (is_for_reader and context.vectors.of_reader)
    return context.space.search_for(ids) if context.space and is_needed else None


def _read_vectors(context: Context, reply: Json) -> dict[str, bytes]:
    return packed_in(reply, context.space.model) if context.space else {}


VECTORS = Lookup("vectors", _search_vectors, _read_vectors)


class ToReader(NamedTuple):
    closeness: Floats  # NaN for a candidate with no vector
    nearest: list[str | None]  # the library's article or the stated interest that is really close, if any


def to_request(context: Context, candidates: Candidates, words: Floats, words_share: float) -> Floats | None:
    """The cosine with the request, and with the best few candidates, which say more than a short query can."""
    if context.vectors.request is None:
        return None
    has_vector, vectors = _vectors_of(candidates)
    if not has_vector.any():
        return None
    direct = cosines(vectors, context.vectors.request[None])[:, 0]
    first_order = words_share * stretched(words[has_vector]) + (1 - words_share) * stretched(direct)
    best = unit_rows(vectors[np.argsort(-first_order, kind="stable")[:BEST_FEW]].sum(axis=0))
    share = SHARE_OF_THE_BEST if context.kind == "search" else 0.0
    return _for_all(has_vector, (1 - share) * direct + share * cosines(vectors, best[None])[:, 0])


def to_reader(context: Context, candidates: Candidates) -> ToReader | None:
    library, stated, space = context.vectors.library, context.vectors.stated, context.space
    if not space or not context.vectors.of_reader:
        return None
    has_vector, vectors = _vectors_of(candidates)
    weights = looked_up(context.profile.library, list(library))
    weights = np.append(weights, [weights.clip(0).sum() or 1.0] * len(stated))  # each counts as much as the library
    if not (liked := weights > 0).any() or not has_vector.any():
        return None
    each = cosines(space.centred(vectors), space.centred(np.array([*library.values(), *stated.values()])))
    closeness = soft_maximum(each[:, liked], weights[liked], SOFTNESS)
    nearest = each[:, liked].max(axis=1)
    if not liked.all():
        closeness -= DISLIKE_PULL * (each[:, ~liked].max(axis=1) - nearest).clip(0)

    names = np.array([*library, *stated], object)[liked]
    mentioned = np.full(len(has_vector), None, object)
    mentioned[has_vector] = np.where(nearest >= LEAST_TO_MENTION, names[each[:, liked].argmax(axis=1)], None)
    return ToReader(_for_all(has_vector, closeness), mentioned.tolist())


def _vectors_of(candidates: Candidates) -> tuple[NDArray[np.bool_], Vector]:
    by_id = candidates.fetched.get(VECTORS.name, {})
    has_vector = np.array([id in by_id for id in candidates.ids], bool)
    return has_vector, unpacked([by_id[id] for id in candidates.ids if id in by_id])


def _for_all(has_vector: NDArray[np.bool_], values: Floats) -> Floats:
    spread_out = np.full(len(has_vector), np.nan)
    spread_out[has_vector] = values
    return spread_out
