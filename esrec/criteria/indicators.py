"""A weighted sum of numbers: authority, popularity, recentness, and those of the settings."""

from collections.abc import Mapping

import numpy as np

from esrec.config import CriterionSettings
from esrec.context import Context
from esrec.criteria.criterion import NO_DATA, Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import Mix, fill_missing


class Indicators:
    shown_unweighted = True

    def __init__(self, name: str, mix: CriterionSettings) -> None:
        self.name = name
        self.needs = [*mix.indicators, *(["self_citations"] if "citations" in mix.indicators else [])]
        self._settings = mix

    def unavailable(self, context: Context) -> str | None:
        return None if self._mix(context).shares else NO_DATA

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        mix, weight = self._mix(context), context.weighting.weights[self.name]
        raw = candidates.indicators
        if not mix.shares.keys().isdisjoint(context.counts.spans):
            raw = raw | context.counts.indicators(candidates.ids, context.profile.library)
        values = np.zeros(len(candidates.ids))
        for share, part in mix.parts(raw):
            values += share * fill_missing(part, weight)
        return Measure(values, {name: raw[name] for name in self.needs if name in raw})

    def _mix(self, context: Context) -> Mix:
        return Mix.of(self._settings, context.statistics.spans | context.counts.spans, context.settings.scale)
