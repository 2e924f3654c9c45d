"""What the citation graph says of each article."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from esrec.ranking.vikor import Floats

DAMPING = 0.85
ITERATIONS = 100
PART = 1 << 19


@dataclass(frozen=True)
class Graph:
    """Each array has one entry per citation."""

    size: int
    citing: NDArray[np.int32]
    cited: NDArray[np.int32]
    shares_author: NDArray[np.bool_]

    def only(self, kept: NDArray[np.bool_]) -> "Graph":
        return Graph(self.size, self.citing[kept], self.cited[kept], self.shares_author[kept])

    def citations(self) -> Floats:
        return self._passed_on(np.ones(self.size))

    def self_citations(self) -> Floats:
        return self.only(self.shares_author).citations()

    def pagerank(self) -> Floats:
        """x = d * sum over citing articles of (1 + x) / their references: PageRank above that of an uncited article.

        It is not scaled to sum to 1, so a new article changes only the articles downstream of it.
        """
        share = DAMPING / np.maximum(replace(self, citing=self.cited, cited=self.citing).citations(), 1)
        rank = np.zeros(self.size)
        for _ in range(ITERATIONS):
            last, rank = rank, self._passed_on((1 + rank) * share)
            if np.abs(rank - last).max(initial=0) < 1e-4:
                break
        return rank

    def _passed_on(self, amounts: Floats) -> Floats:
        """What each article gets if every citation carries the citing article's amount. In parts, to spare memory."""
        received = np.zeros(self.size)
        for start in range(0, len(self.cited), PART):
            np.add.at(received, self.cited[start : start + PART], amounts[self.citing[start : start + PART]])
        return received
