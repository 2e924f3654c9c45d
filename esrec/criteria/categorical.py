"""A field such as language or country, scored by a stated or learned preference."""

from collections.abc import Mapping

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import NO_DATA, NO_HISTORY, Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import fill_missing


class Categorical:
    shown_unweighted = True

    def __init__(self, name: str, role: str, stated: Mapping[str, float]) -> None:
        self.name = name
        self.needs = [role]
        self._role = role
        self._stated = stated

    def unavailable(self, context: Context) -> str | None:
        if not context.statistics.coverage.get(self._role):
            return NO_DATA
        return None if self._preference(context) else NO_HISTORY

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        liking = {category.casefold(): value for category, value in self._preference(context).items()}
        cells = candidates.lists[self._role]
        best = [max((liking.get(category.casefold(), 0.0) for category in cell), default=np.nan) for cell in cells]
        values = fill_missing(np.array(best), context.weighting.weights[self.name])
        return Measure(values, {self._role: [cell or None for cell in cells]})

    def _preference(self, context: Context) -> Mapping[str, float]:
        return self._stated or context.profile.learned.preferences.get(self.name, {})
