"""Reads the citation graph from the catalogue, and stores PageRank and self-citations where they changed."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from esrec.catalog.pagerank import Graph
from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.ranking.vikor import Floats
from esrec.types.article import Article
from esrec.types.people import person_key
from esrec.types.report import Progress, ignore_progress

PAGERANK_DIGITS = 2  # significant ones. A finer change is not worth rewriting an article for

Scan: TypeAlias = Callable[[str, list[str]], Iterable[tuple[str, Article]]]  # from a stage and the fields needed


def cited_as(article: Article) -> set[str]:
    return {*(article[key] for key in ("id", "doi") if key in article), *article.get("aliases", ())}


class _Articles:
    """Who can be cited. Names and authors are held as hashes in arrays, to fit millions."""

    def __init__(self, articles: Iterable[tuple[str, Article]], numbers: Sequence[str]) -> None:
        self.ids: list[str] = []
        self.columns = {name: array("d") for name in numbers}
        self._authors, self._author_ends = array("i"), array("i", [0])
        names, rows = array("q"), array("i")
        for row, (id, article) in enumerate(articles):
            self.ids.append(id)
            known_as = {id, *cited_as(article)}
            names.extend(map(hash, known_as))
            rows.extend([row] * len(known_as))
            self._authors.extend(hash(person_key(name)) % 2**31 for name in article.get("authors", ()))
            self._author_ends.append(len(self._authors))
            for name, column in self.columns.items():
                column.append(article.get(name, np.nan))
        order = np.argsort(names, kind="stable")  # of two with one name, the first is the one that is cited
        self._names, self._rows = np.asarray(names)[order], np.asarray(rows)[order]

    def rows_of(self, names: Sequence[str]) -> list[int]:
        """-1 for a name that no article has."""
        wanted = np.fromiter(map(hash, names), np.int64, len(names))
        places = self._names.searchsorted(wanted) % len(self._names)
        rows: list[int] = np.where(self._names[places] == wanted, self._rows[places], -1).tolist()
        return rows

    def authors(self, row: int) -> Sequence[int]:
        return self._authors[self._author_ends[row] : self._author_ends[row + 1]]


def read_graph(
    index: ArticleIndex, numbers: Sequence[str], progress: Progress = ignore_progress
) -> tuple[list[str], Graph, dict[str, Floats]]:
    total = index.count()

    def scan(stage: str, fields: list[str]) -> Iterator[tuple[str, Article]]:
        for done, article in enumerate(index.scan(fields)):
            if done % ARTICLES_PER_BATCH == 0:
                progress(stage, done, total)
            yield article

    return graph_of(scan, numbers)


def graph_of(scan: Scan, numbers: Sequence[str]) -> tuple[list[str], Graph, dict[str, Floats]]:
    """Ids, graph, and the fields in `numbers` (NaN where absent).

    It goes through the articles twice, so that only references among them are ever held.
    """
    articles = _Articles(scan("Reading articles", ["doi", "aliases", "authors", *numbers]), numbers)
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


def update_authority(index: ArticleIndex, progress: Progress) -> None:
    if not index.has_any(("references", "pagerank")):
        return
    ids, graph, stored = read_graph(index, ("pagerank", "self_citations"), progress)
    pagerank, self_citations = rounded_ranks(graph.pagerank()), graph.self_citations()
    moved = pagerank != np.nan_to_num(stored["pagerank"])
    changed = np.flatnonzero(moved | (self_citations != np.nan_to_num(stored["self_citations"])))
    for number, rows in enumerate(batched(changed, ARTICLES_PER_BATCH)):
        progress("Storing PageRank", number * ARTICLES_PER_BATCH, len(changed))
        index.update(
            {ids[row]: {"pagerank": pagerank.item(row), "self_citations": int(self_citations[row])} for row in rows}
        )
    index.refresh()


def rounded_ranks(values: Floats) -> Floats:
    scale = 10 ** (PAGERANK_DIGITS - 1 - np.floor(np.log10(np.maximum(values, 1e-3))))
    rounded: Floats = np.round(values * scale) / scale
    return rounded
