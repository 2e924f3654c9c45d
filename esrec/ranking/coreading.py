"""How strongly readers with overlapping libraries hold each article. No score rests on too few of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esrec.ranking.candidates import looked_up
from esrec.ranking.reader_counts import ReaderCounts
from esrec.ranking.vikor import Floats

# Chosen on events held out of the training files of two public data sets: see docs/figures.md.
RARITY_POWER = 1.5
SIZE_SHRINKAGE = 3
POPULARITY_POWER = 0.1
SCORE_POWER = 0.6
DAYS_PER_YEAR = 365.25


class Neighbour(NamedTuple):
    """Another reader's library, with no name."""

    articles: list[str]
    weights: bytes  # in 255ths
    day: float  # of their latest event; 0 if unknown


def coread_scores(
    library: Mapping[str, float], neighbours: Sequence[Neighbour], counts: ReaderCounts, half_life_days: float
) -> dict[str, float]:
    """Strongest first. Only articles that `counts.least` neighbours hold take any part.

    closeness(neighbour) = sum of weight * weight * idf ^ 1.5 over shared articles / sqrt(size + 3)
    score(article) = (capped sum of closeness ^ 2 * weight over neighbours / (readers + 1) ^ 0.1) ^ 0.6
    """
    if not neighbours:
        return {}
    column_of: dict[str, int] = defaultdict(count().__next__)
    columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(n.articles for n in neighbours)), np.intp)
    rows = np.repeat(np.arange(len(neighbours)), [len(neighbour.articles) for neighbour in neighbours])
    weights = np.frombuffer(b"".join(neighbour.weights for neighbour in neighbours), np.uint8) / 255
    weights *= _freshness(neighbours, counts.year, half_life_days)[rows]
    sizes = np.sqrt(np.bincount(rows, weights**2) + SIZE_SHRINKAGE)

    holders = np.bincount(columns)
    shared = holders[columns] >= counts.least
    rows, columns, weights = rows[shared], columns[shared], weights[shared]

    readers = np.maximum(looked_up(counts.readers, column_of), holders)
    rarity = np.log1p(max(counts.size, len(neighbours)) / (readers + 1)) ** RARITY_POWER
    overlap = np.bincount(rows, weights * (looked_up(library, column_of) * rarity)[columns], len(neighbours))
    closeness = overlap.clip(0) / sizes
    support = capped_sums(columns, weights * closeness[rows] ** 2, counts.least, len(column_of))
    scores = (support / (readers + 1) ** POPULARITY_POWER) ** SCORE_POWER

    articles = list(column_of)
    scored = sorted((-score, articles[column]) for column, score in enumerate(scores.round(12).tolist()) if score)
    return {article: -score for score, article in scored}


def capped_sums(groups: NDArray[np.intp], amounts: Floats, least: int, size: int) -> Floats:
    """Sums by group, where no amount counts for more than its group's `least`-th largest.

    So whatever the strongest few readers hold, a sum is no more than `least` readers agree on.
    """
    order = np.lexsort((-amounts, groups))
    present, starts = np.unique(groups[order], return_index=True)
    caps = np.zeros(size)
    caps[present] = amounts[order][starts + least - 1]
    return np.bincount(groups, np.minimum(amounts, caps[groups]), size).astype(float)


def _freshness(neighbours: Sequence[Neighbour], year: int, half_life_days: float) -> Floats:
    """Readers who have left count for less. The present is the community's, so that a few cannot move it."""
    days = np.array([neighbour.day for neighbour in neighbours])
    present = min(days.max(), (year + 1 - 1970) * DAYS_PER_YEAR) if year else 0
    return np.where(days, 0.5 ** (np.maximum(present - days, 0) / half_life_days), 1)
