"""Reads more than one reply can hold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from esrec.engine.connection import Connection, hits_of
from esrec.errors import MissingIndex
from esrec.model.json import Json

VALUES_PER_PAGE = 20_000
HITS_PER_SEARCH = 10_000  # the engine's default limit


def distinct_values(connection: Connection, index: str, field: str) -> Iterator[tuple[str, int]]:
    """Each value of a keyword field, with the number of documents that have it. A missing index has none."""
    page: Json = {"size": VALUES_PER_PAGE, "sources": [{"value": {"terms": {"field": field}}}]}
    with suppress(MissingIndex):
        while True:
            body = {"size": 0, "track_total_hits": False, "aggs": {"values": {"composite": page}}}
            found = connection.search(index, body)["aggregations"]["values"]
            yield from ((bucket["key"]["value"], bucket["doc_count"]) for bucket in found["buckets"])
            if len(found["buckets"]) < VALUES_PER_PAGE:
                return
            page["after"] = found["after_key"]


def all_hits(connection: Connection, index: str, body: Json) -> Iterable[Json]:
    """It scrolls only where one search is not enough, because not every role may clear a scroll."""
    hits = hits_of(connection.search(index, body | {"size": HITS_PER_SEARCH, "track_total_hits": False}))
    return hits if len(hits) < HITS_PER_SEARCH else connection.scan(index, body, HITS_PER_SEARCH)
