"""How closely an article's content matches what was asked for: by its words, and by their meaning."""

from collections.abc import Mapping, Sequence

import numpy as np

from esrec.context import Context
from esrec.criteria.closeness import VECTORS, to_reader, to_request
from esrec.criteria.criterion import NO_HISTORY, Measure
from esrec.criteria.topic_reasons import topic_reasons
from esrec.engine.terms import Vectoriser
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import blended, relative
from esrec.ranking.terms import dot, unit, weighted_mean
from esrec.ranking.vikor import Floats
from esrec.retrieval.lineup import first_rows
from esrec.retrieval.meaning import LEAST_COSINE
from esrec.types.article import Article

WORDS_SHARE = 0.4
WORDS_SHARE_IN_A_LIST = 0.65  # a library gives far more words than a query does
CLOSE_SHARE = 0.6  # of the best cosine
NOISE_COSINE, SURE_COSINE = 0.3, 0.55


class Similarity:
    name = "similarity"
    shown_unweighted = True
    needs = (VECTORS,)

    def unavailable(self, context: Context) -> str | None:
        has_topics = context.profile.learned.interests or context.vectors.of_reader
        return NO_HISTORY if context.kind == "reader" and not has_topics else None

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        by_cosine = context.settings.similarity == "cosine" and not context.is_portals
        words = _cosines(context, candidates.ids) if by_cosine else candidates.words.copy()
        if exact := first_rows(candidates):
            words[exact] = words.max() or 1.0
        if context.kind == "reader":
            return to_topics(context, candidates, words, 1 if by_cosine else WORDS_SHARE_IN_A_LIST)
        meaning = None if by_cosine else to_request(context, candidates, words, WORDS_SHARE)
        if meaning is None:
            return Measure(relative(words), {"score": words})
        # Where nothing is close in meaning, as to a person's name, the differences in meaning are noise.
        trust = float(np.interp(np.nanmax(meaning), [NOISE_COSINE, SURE_COSINE], [0.1, 1]))
        values = blended(words, meaning, 1 - (1 - WORDS_SHARE) * trust)
        values[exact] = 1.0

        def reasons(row: int, articles: Mapping[str, Article]) -> list[str]:
            return (
                ["Close in meaning, though in other words"] if not words[row] and meaning[row] >= LEAST_COSINE else []
            )

        is_close = meaning >= max(LEAST_COSINE, CLOSE_SHARE * np.nanmax(meaning))
        return Measure(values, {"score": words, "meaning": meaning}, reasons, ties=is_close)


def to_topics(context: Context, candidates: Candidates, words: Floats, words_share: float) -> Measure:
    """Closeness to the reader's library and stated interests, given the candidates' scores for their terms."""
    near = to_reader(context, candidates) if words_share < 1 else None
    reasons = topic_reasons(context, candidates, near)
    if near is None:
        return Measure(relative(words), {"score": words}, reasons)
    values = blended(words, near.closeness, 1 - (1 - words_share) * context.vectors.coverage)
    ties = np.array([name is not None for name in near.nearest], bool)
    return Measure(values, {"score": words, "meaning": near.closeness}, reasons, near.nearest, ties)


def _cosines(context: Context, ids: Sequence[str]) -> Floats:
    """The paper's measure. It is slow, because it needs the text of every candidate."""
    request, catalog = context.request, context.stores.catalog
    vectoriser, hits = Vectoriser(catalog.connection, context.schema), catalog.hits(ids)
    targets = [interest.terms for interest in context.profile.learned.interests]
    if asked := [*context.liked_texts.values(), *filter(None, [request.parsed.words, request.text])]:
        targets = [unit(weighted_mean((unit(vector), 1.0) for vector in vectoriser.vectors(asked)))]
    vectors = vectoriser.vectors([context.schema.content(hits[id]) if id in hits else "" for id in ids])
    return np.array([max((dot(vector, target) for target in targets), default=0.0) for vector in map(unit, vectors)])
