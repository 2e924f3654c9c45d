"""Stage 4: the order. It is VIKOR's, but for the places that interests and known items keep."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.diversity import with_every_interest
from esrec.ranking.vikor import Ranking, vikor
from esrec.retrieval.known_item import KnownItem


@dataclass(frozen=True)
class Ranked:
    context: Context
    candidates: Candidates
    measures: Mapping[str, Measure]
    ranking: Ranking  # with a column for each of the context's weights
    order: list[int]  # rows of the candidates, best first

    def top(self, k: int) -> list[str]:
        return [self.candidates.ids[row] for row in self.order[:k]]


def arrange(context: Context, candidates: Candidates, measures: Mapping[str, Measure]) -> Ranked:
    weighting = context.weighting
    values = np.array([measures[name].values for name in weighting.weights])
    ranking = vikor(values.T, list(weighting.weights.values()), weighting.v)
    order: list[int] = ranking.order.tolist()

    shares = [interest.share for interest in context.profile.learned.interests]
    if candidates.interest_of and len(shares) > 1 and weighting.weights["similarity"] > 0:
        order = with_every_interest(order, list(map(candidates.interest_of.get, candidates.ids)), shares)
    if (exact := candidates.rows_from(KnownItem.name)) and not weighting.is_stated:
        order = sorted(order, key=lambda row: row not in exact)
    return Ranked(context, candidates, measures, ranking, order)
