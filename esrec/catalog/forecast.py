"""Works out the citation graph of a first loading before it is written, so that no article is written twice.

It is only a forecast, because records may yet merge. If any do, the graph is read afterwards and put right.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from esrec.catalog.citations import graph_of, rounded_ranks
from esrec.engine.connection import batched
from esrec.types.article import Article, Record
from esrec.types.identity import article_id
from esrec.types.report import Progress

RECORDS_PER_PART = 1000


def with_forecast(records: Iterable[Record], progress: Progress) -> Iterator[tuple[Record, Article | None]]:
    """Each with its rank. They pass straight through with None until one has references, and then wait on disk."""
    with TemporaryFile() as spool:
        count = passed = 0
        for part in batched(records, RECORDS_PER_PART):
            pickle.dump(part, spool)
            if count == passed and not any("references" in record.article for record in part):
                yield from ((record, None) for record in part)
                passed += len(part)
            count += len(part)
        if passed == count:
            return
        _, graph, _ = graph_of(lambda stage, fields: _numbered(spool), ())
        ranks = zip(rounded_ranks(graph.pagerank()), graph.self_citations(), strict=True)
        waiting = islice(zip(_read(spool), ranks, strict=True), passed, None)
        for done, (record, (rank, own)) in enumerate(waiting, passed):
            if done % RECORDS_PER_PART == 0:
                progress("Indexing", done, count)
            yield record, {"pagerank": float(rank), "self_citations": int(own)} if rank else {}


def _read(spool: IO[bytes]) -> Iterator[Record]:
    spool.seek(0)
    with suppress(EOFError):
        while True:
            yield from pickle.load(spool)


def _numbered(spool: IO[bytes]) -> Iterator[tuple[str, Article]]:
    """Records may share an id, so each also goes by a number that no reference could name."""
    for number, record in enumerate(_read(spool)):
        yield f"\n{number}", record.article | {"id": article_id(record.article)}
