"""Store ALVectors, each as one binary doc value, which comes back far faster than a dozen fields."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from esrec.config import Settings
from esrec.engine.connection import Connection, Search
from esrec.engine.indices import alias_of, put_creating
from esrec.engine.replies import DOC_VALUES_ONLY
from esrec.errors import MissingIndex


class StoredALVector(NamedTuple):
    id: str
    version: str  # of the record and of the settings that it was made from
    packed: bytes


class FeatureIndex:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self.alias = alias_of("features", settings.index)

    def search_for(self, ids: Sequence[str]) -> Search:
        body = {"query": {"ids": {"values": ids}}, "size": len(ids), "docvalue_fields": ["packed"], **DOC_VALUES_ONLY}
        return Search(self.alias, body, may_fail=True)

    def versions(self, ids: Sequence[str]) -> dict[str, str]:
        documents = self._connection.documents_if_any(self.alias, ids)
        return {id: document["_source"]["version"] for id, document in documents.items()}

    def ids(self) -> Iterator[str]:
        with suppress(MissingIndex):
            yield from (hit["_id"] for hit in self._connection.scan(self.alias, {"_source": False}, 10_000))

    def save(self, alvectors: Sequence[StoredALVector]) -> None:
        by_id = {id: {"version": version, "packed": b64encode(packed).decode()} for id, version, packed in alvectors}
        put_creating(self._connection, self._settings, "features", by_id)

    def delete(self, ids: Iterable[str]) -> None:
        with suppress(MissingIndex):
            self._connection.delete(self.alias, ids)

    def refresh(self) -> None:
        with suppress(MissingIndex):
            self._connection.refresh(self.alias)
