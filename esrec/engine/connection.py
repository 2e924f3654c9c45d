"""Send requests to the engine, with retries, in bulk and in pages."""

import random
import sys
import time
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

import orjson

from esrec.config import Settings
from esrec.engine.deadline import seconds_left
from esrec.engine.replies import failure, hits_of, is_busy, status_of, total_in
from esrec.engine.transport import JSON, NDJSON, Send, address_of, to_address, to_client
from esrec.errors import EngineUnavailable, EsrecError, InvalidRequest, MissingIndex
from esrec.types.article import Json

T = TypeVar("T")

BULK_RETRIES = 9  # about a minute of waiting in all
BULK_BYTES = 8_000_000
DELETIONS_PER_REQUEST = 5000
_ENCODING = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class Search(NamedTuple):
    target: str  # an index or alias
    body: Json
    may_be_missing: bool = False  # then it has no hits
    may_fail: bool = False  # the same, as while its index is being created


# Work that yields the searches it wants sent, and is sent their replies. So several jobs can share each round trip.
Steps: TypeAlias = Generator[Sequence[Search], list[Json], T]


class Connection:
    """Talks to one engine. Any request may be retried, so callers allow for a first try that took effect."""

    def __init__(self, send: Send, retries: int = 6) -> None:
        self._send = send
        self._retries = retries

    def with_retries(self) -> "Connection":
        return Connection(self._send)

    def request(self, method: str, path: str, body: Json | None = None, **params: str) -> Json:
        return self._request(method, path, params, None if body is None else _encode(body), JSON)

    def search(self, index: str, body: Json, partial: bool = False, **params: str) -> Json:
        """Search one index. Partial results are an error unless allowed, so that nothing is kept from them."""
        params["allow_partial_search_results"] = str(partial).lower()
        return self.request("POST", f"/{index}/_search", body, **params)

    def searches(self, searches: Sequence[Search], preference: str = "") -> list[Json]:
        """Send several searches in one round trip. Results may be partial.

        Those with one `preference` go to the same replicas, whose scores may differ from the others'.
        """
        steer = {"preference": preference} if preference else {}
        headers = [{"ignore_unavailable": "true", **steer} if search.may_be_missing else steer for search in searches]
        pairs = list(zip(searches, headers, strict=True))
        may_fail = [number for number, search in enumerate(searches) if search.may_fail]
        if len(searches) <= 1 and not may_fail:  # on a failure of the whole request, a client would wait and retry
            return [
                self.request("POST", f"/{search.target}/_search", search.body, **header) for search, header in pairs
            ]
        lines = b"".join(_encode({"index": search.target, **header}) + _encode(search.body) for search, header in pairs)
        replies: list[Json] = self._request("POST", "/_msearch", {}, lines, NDJSON, may_fail=may_fail)["responses"]
        return replies

    def run(self, steps: Steps[T]) -> T:
        """Send all that one job asks for, and return its outcome."""
        try:
            searches = next(steps)
            while True:
                searches = steps.send(self.searches(searches))
        except StopIteration as end:
            outcome: T = end.value
            return outcome

    def documents(self, index: str, wanted: Sequence[str], **params: str) -> dict[str, Json]:
        """Get the documents that exist, by id, as they are now: no refresh is needed."""
        documents = self.request("POST", f"/{index}/_mget", {"ids": wanted}, **params)["docs"] if wanted else []
        return {document["_id"]: document for document in documents if document["found"]}

    def documents_if_any(self, index: str, wanted: Sequence[str], **params: str) -> dict[str, Json]:
        """Get documents from an index that may not have been created yet."""
        with suppress(MissingIndex):
            return self.documents(index, wanted, **params)
        return {}

    def scan(self, index: str, body: Json, size: int = 2000) -> Generator[Json, None, None]:
        """Yield every hit, from one snapshot."""
        reply = self.search(index, {"sort": ["_doc"], **body, "size": size}, scroll="10m")
        total, seen = reply["hits"]["total"]["value"], 0
        try:
            while hits := reply["hits"]["hits"]:
                yield from hits
                seen += len(hits)
                if seen >= total:
                    return
                reply = self.request("POST", "/_search/scroll", {"scroll": "10m", "scroll_id": reply["_scroll_id"]})
            if seen < total:  # a shard failed, or a retry skipped a page
                raise EngineUnavailable(f"The engine returned {seen} of {total} documents of {index}. Try again.")
        finally:
            if not sys.is_finalizing():  # by then the pool has closed, and a request would wait for ever
                with suppress(EsrecError):
                    self.request("DELETE", "/_search/scroll", {"scroll_id": reply.get("_scroll_id", [])})

    def bulk(self, index: str, operations: Sequence[tuple[Json, Json | None]], **params: str) -> list[Json]:
        """Write in bulk, and return a result for each operation. Items that the engine is too busy for are resent."""
        lines = [_encode(action) + (b"" if body is None else _encode(body)) for action, body in operations]
        params = {"filter_path": "error,items.*.status,items.*.error", "require_alias": "true", **params}
        results: list[Json] = [{}] * len(lines)
        pending = list(range(len(lines)))
        for attempt in range(BULK_RETRIES + 1):
            for part in _within_bulk_size(pending, lines):
                payload = b"".join(lines[position] for position in part)
                reply = self._request("POST", f"/{index}/_bulk", params, payload, NDJSON, patient=True)
                for position, item in zip(part, reply["items"], strict=True):
                    (results[position],) = item.values()
            pending = [position for position in pending if is_busy(results[position])]
            if not pending:
                return results
            pause(attempt)
        raise failure(results[pending[0]]["status"], results[pending[0]])

    def write(
        self, index: str, operations: Sequence[tuple[Json, Json | None]], refresh: bool = False, conflicts: bool = False
    ) -> list[int]:
        """Write in bulk, and raise any failure. Return the statuses, which may be 409 if `conflicts` is set."""
        results = self.bulk(index, operations, refresh=str(refresh).lower())
        for result in results:
            kind = result.get("error", {}).get("type")
            if kind not in (None, "document_missing_exception") and not (conflicts and result["status"] == 409):
                raise failure(result["status"], result)
        return [result["status"] for result in results]

    def put(self, index: str, by_id: Mapping[str, Json], refresh: bool = False) -> None:
        self.write(index, [({"index": {"_id": id}}, document) for id, document in by_id.items()], refresh)

    def delete(self, index: str, ids: Iterable[str]) -> None:
        for batch in batched(ids, DELETIONS_PER_REQUEST):
            self.write(index, [({"delete": {"_id": id}}, None) for id in batch], refresh=True)

    def delete_matching(self, index: str, query: Json) -> None:
        """Delete all that matches now, in an index that may not have been created."""
        with suppress(MissingIndex):
            self.refresh(index)
            self.delete(index, (hit["_id"] for hit in all_hits(self, index, {"query": query, "_source": False})))

    def refresh(self, index: str) -> None:
        self.request("POST", f"/{index}/_refresh")

    def count(self, index: str, query: Json | None = None) -> int:
        reply = self.search(index, {"size": 0, "track_total_hits": True, "query": query or {"match_all": {}}})
        return total_in(reply)

    def versions(self) -> list[str]:
        """Return the versions of the cluster's nodes."""
        nodes = self.request("GET", "/_nodes", filter_path="nodes.*.version")["nodes"]
        return sorted({node["version"] for node in nodes.values()})

    def _request(
        self,
        method: str,
        path: str,
        params: dict[str, str],
        body: bytes | None,
        media: str,
        patient: bool = False,
        may_fail: Collection[int] = (),
    ) -> Json:
        attempt = 0
        while True:
            try:
                status, reply = self._send(method, path, params, body, media)
                if status >= 300 or not isinstance(reply, dict):
                    raise failure(status, reply)
                for number, part in enumerate(reply.get("docs") or reply.get("responses", ())):  # each may fail alone
                    if "error" in part and number not in may_fail:
                        raise failure(part.get("status") or status_of(part["error"]), part)
                return reply
            except EngineUnavailable as error:
                retries = self._retries if error.status else self._retries // 2  # no status: unreachable
                retries = BULK_RETRIES if patient and error.status == 429 else retries
                if attempt >= retries or (error.kind == "timeout" and not patient):
                    raise
            pause(attempt)
            attempt += 1


def conditional_write(id: str, version: Json) -> Json:
    """Return the bulk action that writes a document of that version, or with no version, one that does not exist."""
    return {"index" if version else "create": {"_id": id, **version}}


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def pause(attempt: int) -> None:
    time.sleep(seconds_left(0.1 * 2**attempt * random.uniform(0.5, 1)))


def _encode(body: Json) -> bytes:
    try:
        return orjson.dumps(body, option=_ENCODING)
    except TypeError as error:
        raise InvalidRequest(f"The request holds a value that is not valid JSON or Unicode ({error}).") from None


def _within_bulk_size(positions: list[int], lines: list[bytes]) -> Iterator[list[int]]:
    part: list[int] = []
    size = 0
    for position in positions:
        if part and size + len(lines[position]) > BULK_BYTES:
            yield part
            part, size = [], 0
        part.append(position)
        size += len(lines[position])
    if part:
        yield part


VALUES_PER_PAGE = 20_000
HITS_PER_SEARCH = 10_000  # the engine's default limit


def distinct_values(connection: Connection, index: str, field: str) -> Iterator[tuple[str, int]]:
    """Yield each value of a keyword field, with its number of documents. A missing index has none."""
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
    """Return every hit. It scrolls only where it must, because not every role may clear a scroll."""
    hits = hits_of(connection.search(index, body | {"size": HITS_PER_SEARCH, "track_total_hits": False}))
    return hits if len(hits) < HITS_PER_SEARCH else connection.scan(index, body, HITS_PER_SEARCH)


def connect(settings: Settings) -> Connection:
    if settings.client is not None:
        return Connection(to_client(settings.client))
    return Connection(to_address(address_of(settings), settings.timeout))
