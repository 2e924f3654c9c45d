"""Store what a catalogue has beside its articles: its lock, overrides, sources, experiments and level tables."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, TypeAlias, get_args

from esrec.config import Settings
from esrec.engine.connection import Connection, all_hits, conditional_write
from esrec.engine.indices import alias_of, ensure_index
from esrec.engine.migrations import current_author_levels
from esrec.engine.replies import version_of
from esrec.errors import MissingIndex
from esrec.types.article import Json, LevelKind, LevelTable
from esrec.types.identity import digest

StateKind: TypeAlias = Literal[
    "lock", "graph", "edit", "removal", "correction", "source", "listing", "experiment", "terms", "readers"
]


class StateStore:
    """This store holds small named documents about a catalogue."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._alias = alias_of("state", settings.index)

    def prepare(self) -> None:
        ensure_index(self._connection, self._settings, "state")

    def get(self, kind: StateKind, name: str = "") -> Json | None:
        return self.versioned(kind, name)[0]

    def versioned(self, kind: StateKind, name: str = "") -> tuple[Json | None, Json]:
        """Return the document, if it exists, and the version that `swap` needs."""
        for document in self._connection.documents_if_any(self._alias, [_id(kind, name)]).values():
            return document["_source"]["value"], version_of(document)
        return None, {}

    def all(self, kind: StateKind) -> list[Json]:
        with suppress(MissingIndex):
            hits = all_hits(self._connection, self._alias, {"query": {"term": {"kind": kind}}})
            return [hit["_source"]["value"] for hit in hits]
        return []

    def put(self, kind: StateKind, by_name: Mapping[str, Json]) -> None:
        documents = {_id(kind, name): {"kind": kind, "value": value} for name, value in by_name.items()}
        self._connection.put(self._alias, documents, refresh=True)

    def swap(self, kind: StateKind, value: Json, version: Json) -> bool:
        """Write the document, unless someone has written it since that version. Return whether it was written."""
        operation = conditional_write(_id(kind, ""), version), {"kind": kind, "value": value}
        return self._connection.write(self._alias, [operation], conflicts=True) != [409]

    def delete(self, kind: StateKind, *names: str) -> None:
        self._connection.delete(self._alias, [_id(kind, name) for name in names])


def _id(kind: StateKind, name: str) -> str:
    return f"{kind}-{digest(name)}"


class LevelStore:
    """This store holds the tables of venue, author and affiliation levels, so that they reach later articles too."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._alias = alias_of("ranks", settings.index)

    def load(self) -> dict[LevelKind, LevelTable]:
        documents = self._connection.documents_if_any(self._alias, get_args(LevelKind))
        tables = {kind: _table(documents[kind]["_source"]) for kind in get_args(LevelKind) if kind in documents}
        return tables | ({"author": current_author_levels(tables["author"])} if "author" in tables else {})

    def save(self, tables: Mapping[LevelKind, LevelTable]) -> None:
        if tables:
            ensure_index(self._connection, self._settings, "ranks")
            self._connection.put(self._alias, {kind: _document(table) for kind, table in tables.items()})


def _document(table: LevelTable) -> Json:
    return {"by_name": table.by_name, "by_issn": table.by_issn, "by_acronym": table.by_acronym}


def _table(document: Json) -> LevelTable:
    return LevelTable(document["by_name"], document["by_issn"], document["by_acronym"])
