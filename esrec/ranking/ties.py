"""`coread` and `links`: how closely readers and citations tie an article to a library."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import chain, compress, count, repeat
from typing import NamedTuple

import numpy as np

from esrec.ranking.candidates import Candidates, Span
from esrec.ranking.compromise import Floats

# Chosen on events held out of the training files of two public data sets: see docs/figures.md.
RARITY_POWER = 1.5
SIZE_SHRINKAGE = 3
POPULARITY_POWER = 0.1
SCORE_POWER = 0.6
LEAST_TOP = 50  # readers; or else the first reader of all would make an article the most popular
NEWCOMER_PLACE = 5
NEWCOMER_HALF_LIFE_MONTHS = 24


class Shelf(NamedTuple):
    """Another reader's library, with no name."""

    articles: list[str]
    weights: bytes  # in 255ths
    day: float  # of their latest event; 0 if unknown


@dataclass
class Audience:
    """How many readers hold each article."""

    size: int = 0
    readers: dict[str, float] = field(default_factory=dict)
    recent: dict[str, float] = field(default_factory=dict)  # each year before `year` counts half
    year: int = 0
    spans: dict[str, Span] = field(default_factory=dict)

    def count(self, changes: Sequence[tuple[int, str, int]]) -> None:
        """Adds (year or 0, article, readers)."""
        self.year = self.year or max((year for year, _, _ in changes), default=0)
        for year, article, readers in changes:
            self.readers[article] = self.readers.get(article, 0) + readers
            if year:
                self.recent[article] = self.recent.get(article, 0) + readers * 0.5 ** max(self.year - year, 0)
        tops = {name: max(list(counts.values()), default=0) for name, counts in self.indicators.items()}
        self.spans = {name: Span(0, max(top, LEAST_TOP)) for name, top in tops.items() if top > 1e-9}

    @property
    def indicators(self) -> dict[str, dict[str, float]]:
        return {"readers": self.readers, "recent_readers": self.recent}

    def most_read(self, count: int) -> list[str]:
        counts = dict(self.recent or self.readers)  # a copy, as another thread may be counting
        return [article for article in nlargest(count, counts, key=counts.__getitem__) if counts[article] > 1e-9]


def coread_scores(
    library: Mapping[str, float],
    shelves: Sequence[Shelf],
    audience: Audience,
    half_life_days: float,
    least_readers: int,
) -> dict[str, float]:
    """Articles that readers with overlapping libraries hold, strongest first.

    closeness(shelf) = sum of weight * weight * idf ^ 1.5 over shared articles / sqrt(size + 3)
    score(article) = (sum of closeness ^ 2 * weight over shelves / (readers + 1) ^ 0.1) ^ 0.6
    """
    if not shelves:
        return {}
    column_of: dict[str, int] = defaultdict(count().__next__)
    sizes = [len(shelf.articles) for shelf in shelves]
    columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(s.articles for s in shelves)), np.intp)
    rows = np.repeat(np.arange(len(shelves)), sizes)
    days = np.array([shelf.day for shelf in shelves])
    freshness = np.where(days, 0.5 ** ((days.max() - days) / half_life_days), 1)
    weights = np.frombuffer(b"".join(shelf.weights for shelf in shelves), np.uint8) / 255 * freshness[rows]

    mine = looked_up(library, column_of)
    readers = np.maximum(looked_up(audience.readers, column_of), np.bincount(columns))
    rarity = np.log1p(max(audience.size, len(shelves)) / (readers + 1)) ** RARITY_POWER
    overlap = np.bincount(rows, weights * (mine * rarity)[columns]).clip(0)
    closeness = overlap / np.sqrt(np.bincount(rows, weights**2) + SIZE_SHRINKAGE)
    support = np.bincount(columns, weights * (closeness**2)[rows])
    scores = (support / (readers + 1) ** POPULARITY_POWER) ** SCORE_POWER * (readers - (mine > 0) >= least_readers)
    best = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    return dict(zip(map(list(column_of).__getitem__, best.tolist()), scores[best].tolist(), strict=True))


def set_coread(candidates: Candidates, scores: Mapping[str, float], least_readers: int) -> None:
    """An article that too few have read has an unknown score, not a zero one.

    It is estimated from content and date, up to the score of the fifth best co-read candidate.
    """
    candidates.coread = coread = looked_up(scores, candidates.ids)
    unread = (candidates.indicators["readers"] < least_readers) & (coread == 0)
    if not unread.any() or not coread.any():
        return
    promise = (candidates.similarity / (candidates.similarity.max() or 1)) ** 2
    if (dates := candidates.indicators.get("date")) is not None and not np.isnan(dates).all():
        promise *= np.nan_to_num(0.5 ** ((np.nanmax(dates) - dates) / NEWCOMER_HALF_LIFE_MONTHS))
    candidates.coread = np.where(unread, promise * np.sort(coread[coread > 0])[-NEWCOMER_PLACE:][0], coread)
    candidates.unread = frozenset(compress(candidates.ids, unread))


def link_scores(candidates: Candidates, library: Mapping[str, float], cited: Mapping[str, float]) -> Floats:
    """log(1 + weighted links in either direction). Both mappings are keyed by ids and DOIs."""
    cites = [sum(map(library.get, references, repeat(0.0))) for references in candidates.references or ()]
    links: Floats = np.array(cites) + looked_up(cited, candidates.ids)
    if candidates.dois:
        links += [
            cited.get(doi, 0.0) if doi and doi != id else 0.0
            for id, doi in zip(candidates.ids, candidates.dois, strict=True)
        ]
    return np.log1p(links)


def looked_up(table: Mapping[str, float], keys: Sequence[str] | Mapping[str, int]) -> Floats:
    return np.fromiter(map(table.get, keys, repeat(0.0)), float, len(keys))
