"""Counts each article's readers, and scores it by readers with overlapping libraries. Nothing rests on too few."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esrec.ranking.scaling import Span
from esrec.types.vectors import Floats, looked_up

# Chosen on events held out of the training files of two public data sets: see docs/figures.md.
RARITY_POWER = 1.5
SIZE_SHRINKAGE = 3
POPULARITY_POWER = 0.1
SCORE_POWER = 0.6
DAYS_PER_YEAR = 365.25
LEAST_TOP = 50  # readers; or else the first readers of all would make an article the most popular
UNDATED_WEIGHT = 0.5


@dataclass
class ReaderCounts:
    """Counts the readers who hold each article. Fewer than `least` other readers count as none."""

    least: int
    size: int = 0  # readers who hold anything
    year: int = 0  # the latest in which many of them were active; 0 if there is none
    readers: dict[str, float] = field(default_factory=dict)
    recent: dict[str, float] = field(default_factory=dict)  # each year before `year` counts half
    spans: dict[str, Span] = field(default_factory=dict)  # of the two indicators, once any article has enough

    def add(self, changes: Iterable[tuple[int, str, int]]) -> None:
        """Count changes, each given as (year or 0, article, readers)."""
        changed = []
        for year, article, change in changes:
            self.readers[article] = self.readers.get(article, 0) + change
            if self.year:
                weight = 0.5 ** max(self.year - year, 0) if year else UNDATED_WEIGHT
                self.recent[article] = self.recent.get(article, 0) + change * weight
            changed.append(article)
        self.widen_spans(changed)

    def widen_spans(self, articles: Sequence[str]) -> None:
        has_enough = looked_up(self.readers, articles) >= self.least
        if has_enough.any():
            tops = {name: looked_up(counts, articles)[has_enough].max() for name, counts in self._tables().items()}
            before = {name: span.high for name, span in self.spans.items()}
            self.spans = {name: Span(0, max(float(top), before.get(name, LEAST_TOP))) for name, top in tops.items()}

    def indicators(self, ids: Sequence[str], library: Mapping[str, float]) -> dict[str, Floats]:
        """Return the articles' counts. The asking reader, whose library it is, cannot make up the least number."""
        if not self.spans:
            return {}
        counts = {name: looked_up(table, ids) for name, table in self._tables().items()}
        others = counts["readers"] - (looked_up(library, ids) > 0) if library else counts["readers"]
        has_enough = others >= self.least
        return {name: column * has_enough for name, column in counts.items()}

    def most_read(self, count: int) -> list[str]:
        readers = dict(self.readers)  # a copy, as another thread may be counting
        by = self.recent or readers
        shared = sorted(article for article, holders in readers.items() if holders >= self.least)
        return nlargest(count, shared, key=lambda article: by.get(article, 0))

    def _tables(self) -> dict[str, dict[str, float]]:
        return {"readers": self.readers, "recent_readers": self.recent} if self.year else {"readers": self.readers}


class Neighbour(NamedTuple):
    """Holds another reader's library, with no name."""

    articles: list[str]
    weights: bytes  # in 255ths
    day: float  # of their latest event; 0 if unknown


def coread_scores(
    library: Mapping[str, float], neighbours: Sequence[Neighbour], counts: ReaderCounts, half_life_days: float
) -> dict[str, float]:
    """Score the neighbours' articles, strongest first. Only articles that `counts.least` neighbours hold take any part.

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

    articles, scored_columns = list(column_of), scores.nonzero()[0]
    names = map(articles.__getitem__, scored_columns.tolist())
    scored = sorted(zip((-scores[scored_columns]).round(12).tolist(), names, strict=True))
    return {article: -score for score, article in scored}


def capped_sums(groups: NDArray[np.intp], amounts: Floats, least: int, size: int) -> Floats:
    """Sum by group, where no amount counts for more than its group's `least`-th largest.

    So whatever the strongest few readers hold, a sum is no more than `least` readers agree on.
    """
    order = np.lexsort((-amounts, groups))
    present, starts = np.unique(groups[order], return_index=True)
    caps = np.zeros(size)
    caps[present] = amounts[order][starts + least - 1]
    return np.bincount(groups, np.minimum(amounts, caps[groups]), size).astype(float)


def _freshness(neighbours: Sequence[Neighbour], year: int, half_life_days: float) -> Floats:
    """Count readers who have left for less. The present is the community's, so that a few cannot move it."""
    days = np.array([neighbour.day for neighbour in neighbours])
    present = min(days.max(), (year + 1 - 1970) * DAYS_PER_YEAR) if year else 0
    return np.where(days, 0.5 ** (np.maximum(present - days, 0) / half_life_days), 1)
