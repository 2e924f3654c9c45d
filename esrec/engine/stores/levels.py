"""The tables of venue, author and affiliation levels. They are stored, so that they reach later articles too."""

from collections.abc import Mapping
from contextlib import suppress
from typing import get_args

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.indices import alias_of, ensure_index
from esrec.errors import MissingIndex
from esrec.types.article import Json, LevelKind, LevelTable


class LevelStore:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._alias = alias_of("ranks", settings.index)

    def load(self) -> dict[LevelKind, LevelTable]:
        documents: dict[str, Json] = {}
        with suppress(MissingIndex):
            documents = self._connection.documents(self._alias, get_args(LevelKind))
        return {kind: _table(documents[kind]["_source"]) for kind in get_args(LevelKind) if kind in documents}

    def save(self, tables: Mapping[LevelKind, LevelTable]) -> None:
        if tables:
            ensure_index(self._connection, self._settings, "ranks")
            operations = [({"index": {"_id": kind}}, _document(table)) for kind, table in tables.items()]
            self._connection.write(self._alias, operations)


def _document(table: LevelTable) -> Json:
    return {"by_name": table.by_name, "by_issn": table.by_issn, "by_acronym": table.by_acronym}


def _table(document: Json) -> LevelTable:
    return LevelTable(document["by_name"], document["by_issn"], document["by_acronym"])
