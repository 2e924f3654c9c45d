"""Reads the citation graph from the catalogue, and stores PageRank and self-citations where they changed."""

from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from esrec.engine.connection import Connection, batched
from esrec.identity import fold
from esrec.model import Progress, ignore_progress
from esrec.ranking.citations import Graph
from esrec.ranking.compromise import Floats

BATCH = 2000
TOLERANCE = 0.02  # a smaller change of PageRank is not worth rewriting an article for


def has_references(connection: Connection, alias: str) -> bool:
    derived_or_cited = [{"exists": {"field": name}} for name in ("references", "pagerank")]
    return connection.count(alias, {"bool": {"should": derived_or_cited}}) > 0


def read_graph(
    connection: Connection, alias: str, numbers: Sequence[str], progress: Progress = ignore_progress
) -> tuple[list[str], Graph, dict[str, Floats]]:
    """Ids, graph, and the fields in `numbers` (NaN where absent). Names are held as hashes, to fit millions."""
    ids: list[str] = []
    columns = {name: array("d") for name in numbers}
    names, name_rows, references, authors = array("q"), array("i"), array("q"), array("q")
    reference_ends, author_ends = array("q", [0]), array("q", [0])
    total = connection.count(alias)
    hits = connection.scan(alias, {"_source": ["doi", "aliases", "references", "authors", *numbers]}, BATCH)
    for row, hit in enumerate(hits):
        article = hit["_source"]
        ids.append(hit["_id"])
        known_as = {hit["_id"], article.get("doi", hit["_id"]), *article.get("aliases", ())}
        names.extend(map(hash, known_as))
        name_rows.extend([row] * len(known_as))
        references.extend(map(hash, set(article.get("references", ()))))
        reference_ends.append(len(references))
        authors.extend(map(_author_key, article.get("authors", ())))
        author_ends.append(len(authors))
        for name, column in columns.items():
            column.append(article.get(name, np.nan))
        if row % BATCH == 0:
            progress("Reading citations", row, total)

    order = np.argsort(names)
    sorted_names, rows = np.asarray(names)[order], np.asarray(name_rows)[order]
    citing, cited, shared = array("i"), array("i"), array("b")
    for row in np.flatnonzero(np.diff(reference_ends)).tolist():
        wanted = np.asarray(references[reference_ends[row] : reference_ends[row + 1]])
        places = sorted_names.searchsorted(wanted) % len(sorted_names)
        own = set(authors[author_ends[row] : author_ends[row + 1]])
        for target in set(rows[places[sorted_names[places] == wanted]].tolist()) - {row}:
            citing.append(row)
            cited.append(target)
            shared.append(not own.isdisjoint(authors[author_ends[target] : author_ends[target + 1]]))
    graph = Graph(len(ids), np.asarray(citing), np.asarray(cited), np.asarray(shared).view(bool))
    return ids, graph, {name: np.asarray(column) for name, column in columns.items()}


def update_authority(connection: Connection, alias: str, progress: Progress) -> None:
    if not has_references(connection, alias):
        return
    ids, graph, stored = read_graph(connection, alias, ("pagerank", "self_citations"), progress)
    pagerank, self_citations = graph.pagerank().round(4), graph.self_citations()
    moved = ~np.isclose(pagerank, np.nan_to_num(stored["pagerank"]), rtol=TOLERANCE, atol=1e-4)
    changed = np.flatnonzero(moved | (self_citations != np.nan_to_num(stored["self_citations"])))
    for number, rows in enumerate(batched(changed, BATCH)):
        progress("Storing PageRank", number * BATCH, len(changed))
        operations = [
            (
                {"update": {"_id": ids[row], "retry_on_conflict": 5}},
                {"doc": {"pagerank": pagerank[row], "self_citations": int(self_citations[row])}},
            )
            for row in rows
        ]
        connection.write(alias, operations)
    connection.refresh(alias)


@lru_cache(100_000)
def _author_key(name: str) -> int:
    return hash(frozenset(fold(name).split()))  # "Rao, Kiran" is "Kiran Rao"
