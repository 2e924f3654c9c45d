"""The articles whose vectors lie nearest, by the engine's own k-NN."""

from collections.abc import Sequence
from itertools import zip_longest

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.stores.vectors import cosines_in
from esrec.ranking.diversity import TOP
from esrec.ranking.vectors import Vector
from esrec.retrieval.source import Finding, Findings, small_quota
from esrec.types.article import Json

LEAST_COSINE = 0.33  # something is always nearest, even to nonsense
FILTERED_REACH = 10  # the filters apply afterwards, so with any, ask for this many times more


class Meaning:
    name = "meaning"

    def applies(self, context: Context) -> bool:
        return bool(context.space and context.space.knn and _targets(context)) and not context.is_portals

    def searches(self, context: Context) -> Sequence[Search]:
        targets, space = _targets(context), context.space
        is_narrowed = context.request.is_filtered or context.stores.catalog.hides_records
        count = small_quota(context) * (FILTERED_REACH if is_narrowed else 1) // len(targets)
        left_out = len(context.liked_texts) + min(len(context.seen), context.request.t)
        return [space.nearest(vector, max(count, TOP) + left_out) for vector in targets.values()] if space else []

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        near = [{id: cos for id, cos in cosines_in(reply).items() if cos >= LEAST_COSINE} for reply in replies]
        in_turns = [id for ids in zip_longest(*near) for id in ids if id]
        matched = [text for text, ids in zip(_targets(context), near, strict=True) if text and ids]
        cosines = {id: cosine for found in near for id, cosine in found.items()}
        return Finding(proposed=in_turns, quota=small_quota(context), scores=cosines, matched_interests=matched)


def _targets(context: Context) -> dict[str, Vector]:
    """By the stated interest that each stands for, if any."""
    vectors = context.vectors
    main, stated = (vectors.centre, vectors.stated) if context.kind == "reader" else (vectors.request, {})
    return {**({} if main is None else {"": main}), **stated}
