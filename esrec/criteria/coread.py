"""How strongly readers with overlapping libraries hold an article."""

from collections.abc import Mapping

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import NO_HISTORY, Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import relative
from esrec.ranking.vikor import Floats
from esrec.retrieval.neighbours import Neighbours
from esrec.types.article import Article

NOTABLE = 0.2  # of the best score
NEWCOMER_PLACE = 5
NEWCOMER_HALF_LIFE_MONTHS = 24


class Coread:
    name = "coread"
    shown_unweighted = False
    needs = ("date",)

    def unavailable(self, context: Context) -> str | None:
        if not context.anchors.any_liked:
            return NO_HISTORY
        if not context.counts.spans:
            return "too few readers are recorded"
        return None

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        """An article that too few have read has an unknown score, not a zero one."""
        scores = candidates.by_any_name(candidates.sources.get(Neighbours.name, {}))
        if not scores.any():
            return Measure(scores, {"overlap": scores})
        unread = ~context.counts.suffice(candidates.ids, context.profile.library) & (scores == 0)
        ceiling = np.sort(scores[scores > 0])[-NEWCOMER_PLACE:][0]
        estimates = ceiling * _promise(earlier["similarity"].values, candidates.indicators.get("date"))

        def reasons(row: int, articles: Mapping[str, Article]) -> list[str]:
            return [f"Often read with {context.anchors.in_words()}"] if scores[row] >= NOTABLE * scores.max() else []

        values = relative(np.where(unread, estimates, scores))
        return Measure(values, {"overlap": np.where(unread, np.nan, scores)}, reasons, ties=scores > 0)


def _promise(similarity: Floats, dates: Floats | None) -> Floats:
    """From 0 to 1: how likely an unread article is to be read once it is known."""
    if dates is None or np.isnan(dates).all():
        return similarity**2
    freshness: Floats = np.nan_to_num(0.5 ** ((np.nanmax(dates) - dates) / NEWCOMER_HALF_LIFE_MONTHS))
    return similarity**2 * freshness
