"""Count each article's readers, and score it by readers with overlapping libraries. Nothing rests on too few."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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
INDICATORS = ("readers", "recent_readers")


class CountTable(NamedTuple):
    """Holds the counts of readers by article, in the order of the hashes of their ids."""

    hashes: NDArray[np.int64]
    articles: NDArray[np.object_]
    counts: Floats  # a row for each article: its readers, and its recent ones

    @classmethod
    def of(cls, articles: Sequence[str], counts: Floats) -> "CountTable":
        """Sum up the counts of articles that come in any order, and any number of times."""
        hashes, first, places = np.unique(_hashes(articles), return_index=True, return_inverse=True)
        sums = np.array([np.bincount(places, column, len(hashes)) for column in counts.T], float).T.copy()
        return cls(hashes, np.array(articles, object)[first], sums)

    def at(self, articles: Collection[str]) -> Floats:
        """Return the two rows of counts for these articles. A search of hashes is far quicker than a large dict."""
        if not len(self.hashes):
            return np.zeros((2, len(articles)))
        hashes = _hashes(articles)
        places = self.hashes.searchsorted(hashes)
        found: Floats = self.counts.take(places, 0, mode="clip").T * (self.hashes.take(places, mode="clip") == hashes)
        return found

    def plus(self, other: "CountTable") -> "CountTable":
        places = self.hashes.searchsorted(other.hashes)
        is_new = self.hashes.take(places, mode="clip") != other.hashes if len(self.hashes) else places == 0
        counts = self.counts.copy()
        counts[places[~is_new]] += other.counts[~is_new]
        columns = zip((self.hashes, self.articles, counts), other, strict=True)
        return CountTable(*(np.insert(old, places[is_new], new[is_new], axis=0) for old, new in columns))


class ReaderCounts:
    """Counts the readers who hold each article. Fewer than `least` other readers count as none."""

    def __init__(self, least: int, size: int = 0, year: int = 0) -> None:
        self.least = least
        self.size = size  # readers who hold anything
        self.year = year  # the latest in which many of them were active; 0 if there is none
        self.table = CountTable.of([], np.empty((0, 2)))  # replaced whole, because threads share it
        self.spans: dict[str, Span] = {}  # of the indicators, once there are enough readers

    @property
    def readers(self) -> dict[str, float]:
        articles, counts = self.table.articles.tolist(), self.table.counts[:, 0].tolist()
        return {article: count for article, count in zip(articles, counts, strict=True) if count}

    def least_for(self, is_anonymous: bool) -> int:
        """Return the fewest readers that anything shown may rest on. An anonymous asker may be one of them."""
        return self.least + 1 if is_anonymous and self.least > 1 else self.least

    def add(self, changes: Sequence[tuple[int, str, int]]) -> None:
        """Count changes, each given as (year or 0, article, readers). In recent readers, each year back counts half."""
        if changes:
            years, articles, readers = zip(*changes, strict=True)
            recency = np.where(years, 0.5 ** (self.year - np.array(years)).clip(0), UNDATED_WEIGHT)
            self.include(CountTable.of(articles, np.column_stack([readers, readers * recency])))

    def include(self, more: CountTable) -> None:
        self.table = table = self.table.plus(more)
        # Whether there are spans shows in every result, so it must not tell that two readers share some article.
        tops = table.counts.max(axis=0, initial=LEAST_TOP).tolist() if self.size >= self.least else ()
        spans = {name: Span(0, top) for name, top in zip(INDICATORS[: 1 + bool(self.year)], tops, strict=False)}
        if spans != self.spans:
            self.spans = spans

    def indicators(self, ids: Sequence[str], library: Mapping[str, float] | None) -> dict[str, Floats]:
        """Return the articles' counts. The asker cannot make up the least number. An anonymous one has no `library`."""
        if not (spans := self.spans):
            return {}
        counts = self.table.at(ids)
        others = counts[0]
        if library and not library.keys().isdisjoint(ids):
            others = others - [id in library for id in ids]
        return dict(zip(spans, counts.round(9) * (others >= self.least_for(library is None)), strict=False))

    def most_read(self, count: int, is_anonymous: bool = False) -> list[str]:
        _, articles, counts = self.table
        shared = np.flatnonzero(counts[:, 0] >= self.least_for(is_anonymous))
        popularity = counts[shared, int(bool(self.year))].round(9)
        best = popularity >= np.sort(popularity)[-count:][:1].sum()  # with all that tie with the last
        return [article for _, article in sorted(zip(-popularity[best], articles[shared[best]], strict=True))][:count]


class Neighbour(NamedTuple):
    """Holds another reader's library, with no name."""

    articles: list[str]
    weights: bytes  # in 255ths
    day: float  # of their latest event; 0 if unknown


def coread_scores(
    library: Mapping[str, float],
    neighbours: Sequence[Neighbour],
    counts: ReaderCounts,
    half_life_days: float,
    is_anonymous: bool = False,
) -> dict[str, float]:
    """Score the neighbours' articles, strongest first. Only articles that enough neighbours hold take any part.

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

    holders, least = np.bincount(columns), counts.least_for(is_anonymous)
    shared = holders[columns] >= least
    rows, columns, weights = rows[shared], columns[shared], weights[shared]

    readers = np.maximum(counts.table.at(column_of)[0], holders)
    rarity = np.log1p(max(counts.size, len(neighbours)) / (readers + 1)) ** RARITY_POWER
    overlap = np.bincount(rows, weights * (looked_up(library, column_of) * rarity)[columns], len(neighbours))
    closeness = overlap.clip(0) / sizes
    support = capped_sums(columns, weights * closeness[rows] ** 2, least, len(column_of))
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


def _hashes(articles: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, articles), np.int64, len(articles))
