"""How strongly readers with overlapping libraries hold each article."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from esrec.ranking.candidates import looked_up
from esrec.ranking.reader_counts import ReaderCounts

# Chosen on events held out of the training files of two public data sets: see docs/figures.md.
RARITY_POWER = 1.5
SIZE_SHRINKAGE = 3
POPULARITY_POWER = 0.1
SCORE_POWER = 0.6


class Neighbour(NamedTuple):
    """Another reader's library, with no name."""

    articles: list[str]
    weights: bytes  # in 255ths
    day: float  # of their latest event; 0 if unknown


def coread_scores(
    library: Mapping[str, float],
    neighbours: Sequence[Neighbour],
    counts: ReaderCounts,
    half_life_days: float,
    least_readers: int,
) -> dict[str, float]:
    """Articles that readers with overlapping libraries hold, strongest first.

    closeness(neighbour) = sum of weight * weight * idf ^ 1.5 over shared articles / sqrt(size + 3)
    score(article) = (sum of closeness ^ 2 * weight over neighbours / (readers + 1) ^ 0.1) ^ 0.6
    """
    if not neighbours:
        return {}
    column_of: dict[str, int] = defaultdict(count().__next__)
    sizes = [len(neighbour.articles) for neighbour in neighbours]
    columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(s.articles for s in neighbours)), np.intp)
    rows = np.repeat(np.arange(len(neighbours)), sizes)
    days = np.array([neighbour.day for neighbour in neighbours])
    freshness = np.where(days, 0.5 ** ((days.max() - days) / half_life_days), 1)
    weights = np.frombuffer(b"".join(neighbour.weights for neighbour in neighbours), np.uint8) / 255 * freshness[rows]

    mine = looked_up(library, column_of)
    readers = np.maximum(looked_up(counts.readers, column_of), np.bincount(columns))
    rarity = np.log1p(max(counts.size, len(neighbours)) / (readers + 1)) ** RARITY_POWER
    overlap = np.bincount(rows, weights * (mine * rarity)[columns]).clip(0)
    closeness = overlap / np.sqrt(np.bincount(rows, weights**2) + SIZE_SHRINKAGE)
    support = np.bincount(columns, weights * (closeness**2)[rows])
    scores = (support / (readers + 1) ** POPULARITY_POWER) ** SCORE_POWER * (readers - (mine > 0) >= least_readers)
    best = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    return dict(zip(map(list(column_of).__getitem__, best.tolist()), scores[best].tolist(), strict=True))
