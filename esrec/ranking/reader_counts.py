"""How many readers hold each article."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest

from esrec.ranking.candidates import Span

LEAST_TOP = 50  # readers; or else the first reader of all would make an article the most popular


@dataclass
class ReaderCounts:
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
