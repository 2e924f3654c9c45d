"""Work out PageRank and self-citations from the citation graph of the whole catalogue."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.types.article import FROM_GRAPH, Article
from esrec.types.people import person_key
from esrec.types.report import Progress, ignore_progress
from esrec.types.vectors import Floats

DAMPING = 0.85
MOST_ITERATIONS = 100
TOLERANCE = 1e-4
PAGERANK_DIGITS = 2  # significant digits: a finer change is not worth rewriting an article for


@dataclass(frozen=True)
class Graph:
    """A graph holds the citations among `size` articles, with one entry per citation in each array."""

    size: int
    citing: NDArray[np.int32]
    cited: NDArray[np.int32]
    shares_author: NDArray[np.bool_]

    def only(self, mask: NDArray[np.bool_]) -> "Graph":
        return Graph(self.size, self.citing[mask], self.cited[mask], self.shares_author[mask])

    def citations(self) -> Floats:
        return self._counts(self.cited)

    def self_citations(self) -> Floats:
        return self.only(self.shares_author).citations()

    def pagerank(self) -> Floats:
        """Return each article's PageRank above that of an uncited article.

        It solves x = DAMPING * (the sum over citing articles of (1 + x) / their number of references).
        It is not scaled to sum to 1, so a new article changes only the articles downstream of it.
        """
        from scipy.sparse import coo_array  # slow to import

        share = DAMPING / np.maximum(self._counts(self.citing), 1)
        # COO shares the two index arrays, where CSR would copy them.
        links = np.ones(len(self.cited), np.float32)
        cited_by = coo_array((links, (self.cited, self.citing)), shape=(self.size, self.size))
        rank: Floats = np.zeros(self.size)
        for _ in range(MOST_ITERATIONS):
            received = cited_by @ ((1 + rank) * share).astype(np.float32)
            last, rank = rank, np.asarray(received, float).reshape(-1)  # SciPy gives a scalar for one article
            if np.abs(rank - last).max(initial=0) < TOLERANCE:
                break
        return rank

    def _counts(self, rows: NDArray[np.int32]) -> Floats:
        counts = np.zeros(self.size)
        np.add.at(counts, rows, 1)  # `bincount` would first copy the rows at twice the width
        return counts


def update_pagerank(index: ArticleIndex, progress: Progress) -> None:
    """Read the whole graph, and store PageRank and self-citations where they have changed."""
    if not index.has_any(("references", "pagerank")):
        return
    ids, graph, stored = read_graph(index, FROM_GRAPH, progress)
    pagerank, self_citations = _rounded(graph.pagerank()), graph.self_citations()
    moved = pagerank != np.nan_to_num(stored["pagerank"])
    changed = np.flatnonzero(moved | (self_citations != np.nan_to_num(stored["self_citations"])))
    for number, rows in enumerate(batched(changed, ARTICLES_PER_BATCH)):
        progress("Storing PageRank", number * ARTICLES_PER_BATCH, len(changed))
        index.update(
            {ids[row]: {"pagerank": pagerank.item(row), "self_citations": int(self_citations[row])} for row in rows}
        )
    index.refresh()


def read_graph(
    index: ArticleIndex, numbers: Sequence[str], progress: Progress = ignore_progress
) -> tuple[list[str], Graph, dict[str, Floats]]:
    """Return the articles' ids, their graph, and a column for each field in `numbers` (NaN where absent).

    It scans the articles twice, so that it never holds a reference that leads outside the catalogue.
    """
    total = index.count()

    def scan(stage: str, fields: list[str]) -> Iterator[tuple[str, Article]]:
        for done, article in enumerate(index.scan(fields)):
            if done % ARTICLES_PER_BATCH == 0:
                progress(stage, done, total)
            yield article

    articles = _ArticleTable(scan("Reading articles", ["doi", "aliases", "authors", *numbers]), numbers)
    citing, cited, shared = array("i"), array("i"), array("b")
    for id, article in scan("Reading citations", ["references"]):
        if "references" not in article:
            continue
        row, *targets = articles.rows_of([id, *article["references"]])
        if row < 0:
            continue  # added between the two readings
        own = set(articles.authors(row))
        for target in set(targets) - {row, -1}:
            citing.append(row)
            cited.append(target)
            shared.append(not own.isdisjoint(articles.authors(target)))
    graph = Graph(len(articles.ids), np.asarray(citing), np.asarray(cited), np.asarray(shared).view(bool))
    return articles.ids, graph, {name: np.asarray(column) for name, column in articles.columns.items()}


class _ArticleTable:
    """This table finds an article's row by id, DOI or alias. It holds hashes in arrays, to fit millions."""

    def __init__(self, articles: Iterable[tuple[str, Article]], numbers: Sequence[str]) -> None:
        self.ids: list[str] = []
        self.columns = {name: array("d") for name in numbers}
        self._authors, self._author_ends = array("i"), array("i", [0])
        names, rows = array("q"), array("i")
        for row, (id, article) in enumerate(articles):
            self.ids.append(id)
            known_as = {id, article.get("doi", id), *article.get("aliases", ())}
            names.extend(map(hash, known_as))
            rows.extend([row] * len(known_as))
            self._authors.extend(hash(person_key(name)) % 2**31 for name in article.get("authors", ()))
            self._author_ends.append(len(self._authors))
            for name, column in self.columns.items():
                column.append(article.get(name, np.nan))
        order = np.argsort(names, kind="stable")  # of two with one name, the first is the one that is cited
        self._names, self._rows = np.asarray(names)[order], np.asarray(rows)[order]

    def rows_of(self, names: Sequence[str]) -> list[int]:
        """Return the row of each name, or -1 where no article has it."""
        wanted = np.fromiter(map(hash, names), np.int64, len(names))
        places = self._names.searchsorted(wanted) % len(self._names)
        rows: list[int] = np.where(self._names[places] == wanted, self._rows[places], -1).tolist()
        return rows

    def authors(self, row: int) -> Sequence[int]:
        return self._authors[self._author_ends[row] : self._author_ends[row + 1]]


def _rounded(values: Floats) -> Floats:
    scale = 10 ** (PAGERANK_DIGITS - 1 - np.floor(np.log10(np.maximum(values, 1e-3))))
    rounded: Floats = np.round(values * scale) / scale
    return rounded
