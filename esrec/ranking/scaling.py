"""Scale raw indicators, such as citations, into the ALVector's attributes, which lie between 0 and 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from esrec.config import Settings
from esrec.types.vectors import Floats

LEVELS = ("venue_level", "author_rank", "affiliation_rank")
ALWAYS_LINEAR = {"date", "recent_readers", *LEVELS}
DATE_FENCE_MONTHS = 25 * 12


class Span(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Statistics:
    """Describes the catalogue's visible articles as a whole."""

    size: int
    spans: dict[str, Span]  # of the indicators that have data
    coverage: dict[str, float]  # share of articles that have each indicator or field
    typical: dict[str, float]  # mean value of each attribute
    version: str  # changes whenever a visible article is added, changed, hidden or removed

    @property
    def years(self) -> list[int]:
        """Return the first and the last year, leaving out wild dates; or none."""
        return [int(month // 12) for month in self.spans.get("date", ())]


class AttributeScale:
    """Makes each numeric criterion a weighted sum of those of its indicators that the catalogue has data for."""

    def __init__(self, settings: Settings, spans: Mapping[str, Span]) -> None:
        criteria = settings.all_criteria
        parts = [(name, key) for name, mix in criteria.items() for key in mix.indicators if key in spans]
        self.names = list(dict.fromkeys(name for name, _ in parts))
        self._parts = parts
        shares = [[criteria[name].indicators[key] * (name == own) for name, key in parts] for own in self.names]
        self._shares = np.array(shares, float).reshape(len(self.names), len(parts))
        self._shares /= self._shares.sum(axis=1, keepdims=True)
        is_log = [(criteria[name].scale or settings.scale) == "log" and key not in ALWAYS_LINEAR for name, key in parts]
        self._is_log = np.array(is_log, bool)[:, None]
        self._low = np.array([spans[key].low for _, key in parts], float)[:, None]
        tops = np.array([spans[key].high for _, key in parts], float)[:, None] - self._low
        self._top = np.where(self._is_log, np.log1p(tops), tops).clip(1e-12)

    def known(self, raw: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return each attribute from the indicators that an article has. It is NaN where it has none."""
        if not self._parts:
            return {}
        scaled = self._scaled(raw)
        share_known = self._shares @ ~np.isnan(scaled)
        values = self._shares @ np.nan_to_num(scaled) / np.where(share_known, share_known, np.nan)
        return dict(zip(self.names, values, strict=True))

    def filled(self, raw: Mapping[str, Floats], weights: Mapping[str, float]) -> dict[str, Floats]:
        """Return each attribute of some candidates, with an estimate in place of each missing indicator."""
        if not self._parts:
            return {}
        scaled = self._scaled(raw)
        for part in np.isnan(scaled.sum(axis=1)).nonzero()[0]:
            scaled[part] = fill_missing(scaled[part], weights.get(self._parts[part][0], 0))
        return dict(zip(self.names, self._shares @ scaled, strict=True))

    def _scaled(self, raw: Mapping[str, Floats]) -> Floats:
        """Scale each part's indicator. The top of its span stretches for a value newer than the statistics."""
        if "self_citations" in raw and "citations" in raw:
            raw = {**raw, "citations": raw["citations"] - raw["self_citations"]}
        above = np.maximum(np.array([raw[key] for _, key in self._parts]) - self._low, 0)
        np.log1p(above, out=above, where=self._is_log)
        scaled: Floats = above / np.maximum(np.fmax.reduce(above, axis=1, initial=0, keepdims=True), self._top)
        return scaled


def fill_missing(values: Floats, weight: float) -> Floats:
    """Put each missing value halfway between the candidates' mean and their worst, so that it is never the best."""
    missing = np.isnan(values)
    known = values[~missing]
    if not known.size:
        return np.full_like(values, 0.5)
    low, high = known.min(), known.max()
    worst = high if weight < 0 else low
    if low == high:
        worst = float(weight < 0)
    return np.where(missing, (known.sum() / known.size + worst) / 2, values)


def months(year: int, month: int | None) -> float:
    """Count months since the year 0. A date with no month counts as the middle of its year."""
    return 12 * year + (month - 1 if month else 5.5)


@lru_cache(maxsize=4096)
def date_text(value: float) -> str:
    year, month = divmod(value, 12)
    return f"{year:.0f}" if month % 1 else f"{year:.0f}-{month + 1:02.0f}"


def date_span(oldest: float, newest: float, sample: Floats) -> Span:
    """Leave out dates far older than the bulk of the catalogue, which would squeeze the rest together."""
    if sample.size:
        first, third = np.percentile(sample, [25, 75], method="nearest")
        fence = first - max(3 * (third - first), DATE_FENCE_MONTHS)
        if oldest < fence:
            oldest = float(sample[sample >= fence].min())
    return Span(oldest, newest)


def relative(scores: Floats) -> Floats:
    """Divide scores by the highest."""
    return scores / (scores.max(initial=0) or 1.0)


def stretched(values: Floats) -> Floats:
    """Scale values from 0 for the least to 1 for the greatest. Where they are equal, all are 1. NaN stays NaN."""
    above = values - np.fmin.reduce(values, initial=np.inf)
    spread = np.fmax.reduce(above, initial=0)
    stretched: Floats = above / spread if spread > 1e-9 else above + 1
    return stretched
