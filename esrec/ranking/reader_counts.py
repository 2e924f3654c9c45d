"""How many readers hold each article. Fewer than `least` other readers count as none."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest

import numpy as np
from numpy.typing import NDArray

from esrec.ranking.candidates import Span, looked_up
from esrec.ranking.vikor import Floats

LEAST_TOP = 50  # readers; or else the first readers of all would make an article the most popular
UNDATED_WEIGHT = 0.5


class ReaderCounts:
    def __init__(self, least: int, size: int = 0, year: int = 0) -> None:
        self.least = least
        self.size = size  # readers who hold anything
        self.year = year  # the latest in which many of them were active; 0 if there is none
        self.readers: dict[str, float] = {}
        self.spans: dict[str, Span] = {}
        self._recent: dict[str, float] = {}

    def add(self, changes: Iterable[tuple[int, str, int]]) -> None:
        """From (year or 0, article, readers). In recent readers, each year before `self.year` counts half."""
        tops = {name: span.high for name, span in self.spans.items()}
        for year, article, change in changes:
            readers = self.readers[article] = self.readers.get(article, 0) + change
            if self.year:
                weight = 0.5 ** max(self.year - year, 0) if year else UNDATED_WEIGHT
                self._recent[article] = self._recent.get(article, 0) + change * weight
            if readers >= self.least:
                for name, counts in self._tables().items():
                    tops[name] = max(tops.get(name, LEAST_TOP), counts[article])
        self.spans = {name: Span(0, top) for name, top in tops.items()}

    def suffice(self, ids: Sequence[str], library: Mapping[str, float]) -> NDArray[np.bool_]:
        """The asking reader, whose library it is, does not count: they could make up the number."""
        return looked_up(self.readers, ids) - (looked_up(library, ids) > 0) >= self.least

    def indicators(self, ids: Sequence[str], library: Mapping[str, float]) -> dict[str, Floats]:
        enough = self.suffice(ids, library)
        return {name: looked_up(counts, ids) * enough for name, counts in self._tables().items() if name in self.spans}

    def most_read(self, count: int) -> list[str]:
        readers = dict(self.readers)  # a copy, as another thread may be counting
        by = self._recent or readers
        shared = sorted(article for article, holders in readers.items() if holders >= self.least)
        return nlargest(count, shared, key=lambda article: by.get(article, 0))

    def _tables(self) -> dict[str, dict[str, float]]:
        return {"readers": self.readers, "recent_readers": self._recent} if self.year else {"readers": self.readers}
