"""The ALVector: raw indicators become values from 0 to 1."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from esrec.config import CriterionSettings, Settings
from esrec.ranking.candidates import Candidates, Span
from esrec.ranking.vikor import Floats

LEVELS = ("venue_level", "author_rank", "affiliation_rank")
ALWAYS_LINEAR = {"date", "recent_readers", *LEVELS}
DATE_FENCE_MONTHS = 25 * 12


@dataclass(frozen=True)
class Mix:
    """A weighted sum of the indicators that a catalogue has data for."""

    shares: dict[str, float]
    spans: Mapping[str, Span]
    linear: bool

    @classmethod
    def of(cls, criterion: CriterionSettings, spans: Mapping[str, Span], scale: str) -> "Mix":
        present = {key: weight for key, weight in criterion.indicators.items() if key in spans}
        total = sum(present.values())
        return cls(
            {key: weight / total for key, weight in present.items()}, spans, (criterion.scale or scale) == "linear"
        )

    def parts(self, indicators: Mapping[str, Floats]) -> list[tuple[float, Floats]]:
        """Each indicator's share, and its scaled values."""
        parts = []
        for key, share in self.shares.items():
            raw = indicators[key]
            if key == "citations" and "self_citations" in indicators:
                raw = raw - indicators["self_citations"]
            parts.append((share, scaled(raw, self.spans[key], self.linear or key in ALWAYS_LINEAR)))
        return parts


def known_values(candidates: Candidates, spans: Mapping[str, Span], settings: Settings) -> dict[str, Floats]:
    """Each numeric criterion from the indicators that an article has; NaN where it has none."""
    values = {}
    for name, criterion in settings.all_criteria.items():
        if parts := Mix.of(criterion, spans, settings.scale).parts(candidates.indicators):
            known = sum(share * ~np.isnan(part) for share, part in parts)
            total = sum(share * np.nan_to_num(part) for share, part in parts)
            values[name] = total / np.where(known, known, np.nan)
    return values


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


def relative(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1.0)


def stretched(values: Floats) -> Floats:
    """From 0 for the least to 1 for the greatest; all 1 where they are equal."""
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread > 1e-9 else np.ones_like(values)


def blended(words: Floats, meaning: Floats, words_share: float) -> Floats:
    """An article with no meaning gets that of the article which stands as high by meaning as it does by words."""
    known = ~np.isnan(meaning)
    by_meaning = stretched(meaning[known])
    by_words = stretched(words) if words.any() else words
    filled = np.interp(by_words, [0, *np.sort(by_words[known]), 1], [0, *np.sort(by_meaning), 1])
    filled[known] = by_meaning
    return relative(words_share * by_words + (1 - words_share) * filled)
