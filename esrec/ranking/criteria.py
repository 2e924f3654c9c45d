"""The ALVector: raw indicators become one value from 0 to 1 per criterion."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from esrec.config import Criterion
from esrec.ranking.candidates import Candidates, Span
from esrec.ranking.compromise import Floats

LEVELS = ("venue_level", "author_rank", "affiliation_rank")
ALWAYS_LINEAR = {"date", "recent_readers", *LEVELS}
DATE_FENCE_MONTHS = 25 * 12

Preferences = Mapping[str, Mapping[str, float]]  # criterion, category, liking from 0 to 1


@dataclass(frozen=True)
class Scoring:
    """How to turn candidates into criteria for one catalogue."""

    criteria: Mapping[str, Criterion]
    spans: Mapping[str, Span]
    scale: str

    def indicators_of(self, name: str) -> dict[str, float]:
        """The indicators that have data, with their shares."""
        present = {key: weight for key, weight in self.criteria[name].indicators.items() if key in self.spans}
        total = sum(present.values())
        return {key: weight / total for key, weight in present.items()}

    def values(self, candidates: Candidates, weights: Mapping[str, float], learned: Preferences) -> Floats:
        """One row per entry of `weights`, whose signs say which end of each criterion is the best."""
        rows = np.empty((len(weights), len(candidates.ids)))
        for row, (name, weight) in zip(rows, weights.items(), strict=True):
            if name not in self.criteria:
                row[:] = _relative(getattr(candidates, name))
            elif self.criteria[name].field:
                row[:] = fill_missing(self._liking(name, candidates, learned), weight)
            else:
                row[:] = sum(share * fill_missing(part, weight) for share, part in self._parts(name, candidates))
        return rows

    def known_values(self, candidates: Candidates) -> dict[str, Floats]:
        """Each numeric criterion from the indicators that an article has; NaN where it has none."""
        values = {}
        for name in self.criteria:
            if parts := self._parts(name, candidates):
                known = sum(share * ~np.isnan(part) for share, part in parts)
                total = sum(share * np.nan_to_num(part) for share, part in parts)
                values[name] = total / np.where(known, known, np.nan)
        return values

    def _parts(self, name: str, candidates: Candidates) -> list[tuple[float, Floats]]:
        linear = (self.criteria[name].scale or self.scale) == "linear"
        parts = []
        for key, share in self.indicators_of(name).items():
            raw = candidates.indicators[key]
            if key == "citations" and "self_citations" in candidates.indicators:
                raw = raw - candidates.indicators["self_citations"]
            parts.append((share, scaled(raw, self.spans[key], linear or key in ALWAYS_LINEAR)))
        return parts

    def _liking(self, name: str, candidates: Candidates, learned: Preferences) -> Floats:
        criterion = self.criteria[name]
        liking = {key.casefold(): value for key, value in (criterion.prefer or learned.get(name, {})).items()}
        cells = candidates.categories[criterion.field or ""]
        return np.array([max((liking.get(value.casefold(), 0.0) for value in cell), default=np.nan) for cell in cells])


def scaled(raw: Floats, span: Span, linear: bool) -> Floats:
    """The top of the span stretches for a value that is newer than the cached statistics."""
    above = np.maximum(raw - span.low, 0)
    top = float(np.fmax.reduce(above, initial=span.high - span.low)) or 1.0
    values: Floats = above / top if linear else np.log1p(above) / math.log1p(top)
    return values


def fill_missing(values: Floats, weight: float) -> Floats:
    """A missing value lands halfway between the candidates' mean and their worst, so it is never the best."""
    if not math.isnan(values.sum()):
        return values
    missing = np.isnan(values)
    known = values[~missing]
    if not known.size:
        return np.full_like(values, 0.5)
    worst = known.max() if weight < 0 else known.min()
    if known.max() == known.min():
        worst = float(weight < 0)
    return np.where(missing, (known.mean() + worst) / 2, values)


def date_span(oldest: float, newest: float, sample: Floats) -> Span:
    """Dates far older than the bulk of the catalogue all score 0, rather than squeeze the rest together."""
    if sample.size:
        first, third = np.percentile(sample, [25, 75], method="nearest")
        fence = first - max(3 * (third - first), DATE_FENCE_MONTHS)
        if oldest < fence:
            oldest = float(sample[sample >= fence].min())
    return Span(oldest, newest)


def _relative(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1.0)
