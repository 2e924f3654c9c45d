"""How closely an article's content matches what was asked for."""

from collections.abc import Mapping, Sequence

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import NO_HISTORY, Measure
from esrec.engine.terms import Vectoriser
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import relative
from esrec.ranking.terms import dot, unit, weighted_mean
from esrec.ranking.vikor import Floats
from esrec.retrieval.known_item import KnownItem


class Similarity:
    name = "similarity"
    shown_unweighted = True
    needs = ()

    def unavailable(self, context: Context) -> str | None:
        return NO_HISTORY if context.kind == "reader" and not context.profile.learned.interests else None

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        by_cosine = context.settings.similarity == "cosine" and not context.is_portals
        scores = _cosines(context, candidates.ids) if by_cosine else candidates.words.copy()
        if exact := candidates.rows_from(KnownItem.name):
            scores[exact] = scores.max() or 1.0
        return Measure(relative(scores), {"score": scores})


def _cosines(context: Context, ids: Sequence[str]) -> Floats:
    """The paper's measure. It is slow, because it needs the text of every candidate."""
    request, catalog = context.request, context.stores.catalog
    vectoriser, hits = Vectoriser(catalog.connection, context.schema), catalog.hits(ids)
    targets = [interest.terms for interest in context.profile.learned.interests]
    if asked := [*context.liked_texts.values(), *filter(None, [request.query, request.text])]:
        targets = [unit(weighted_mean((unit(vector), 1.0) for vector in vectoriser.vectors(asked)))]
    vectors = vectoriser.vectors([context.schema.content(hits[id]) if id in hits else "" for id in ids])
    return np.array([max((dot(vector, target) for target in targets), default=0.0) for vector in map(unit, vectors)])
