"""The indices behind the catalogue's alias: the current one, the previous one, and a draft being built.

While a draft exists the current index takes no writes, so none can be lost in the swap.
"""

import os
import re
import socket
from contextlib import suppress

import psutil

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.indices import create_index, drop_index, mappings_of, own_index
from esrec.errors import EngineError, IndexBusy, MissingIndex, RebuildRefused
from esrec.model.json import Json


class Versions:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self.alias = settings.index
        self.draft = f"esrec-draft-{self.alias}"
        self.previous = f"esrec-previous-{self.alias}"

    def require_writable(self) -> None:
        """Clears away a rebuild that was killed on this machine. One that may be running is an error."""
        with suppress(MissingIndex):
            [mapping] = mappings_of(self._connection, self.draft).values()
            builder = mapping["_meta"]["esrec"]["builder"]
            if builder["host"] != socket.gethostname() or _is_running(builder["pid"]):
                raise self.busy()
            self.cancel()

    def busy(self) -> IndexBusy:
        return IndexBusy(
            f"'{self.alias}' takes no writes while it is being rebuilt. Run this again afterwards; "
            "if no rebuild is running, clear it with `esrec reindex --cancel`."
        )

    def begin(self) -> str:
        """Creates the draft, and returns its name."""
        current = self._index(self.alias)
        self.require_writable()
        taken = [re.search(r"-v(\d+)$", name) for name in mappings_of(self._connection, f"{self.alias}-v*")]
        name = f"{self.alias}-v{max((int(match[1]) for match in taken if match), default=0) + 1}"
        builder = {"host": socket.gethostname(), "pid": os.getpid()}
        try:
            create_index(self._connection, self._settings, "articles", name, self.draft, builder=builder)
        except EngineError as error:
            if error.kind in ("resource_already_exists_exception", "illegal_state_exception"):
                raise self.busy() from None
            raise
        self._connection.request("PUT", f"/{current}/_block/write")  # returns once writes under way have ended
        self._connection.refresh(current)
        return name

    def commit(self, draft: str) -> None:
        current = self._index(self.alias)
        actions = [*self._move(self.alias, current, draft), {"remove": {"index": draft, "alias": self.draft}}]
        with suppress(MissingIndex):
            actions.append({"remove_index": {"index": self._index(self.previous)}})
        self._apply([*actions, {"add": {"index": current, "alias": self.previous}}])

    def cancel(self) -> None:
        """The draft goes first, so that a rebuild that is still running cannot swap it in."""
        drop_index(self._connection, self.draft, "articles")
        self._allow_writes(self._index(self.alias))

    def roll_back(self) -> None:
        current = self._index(self.alias)
        self.require_writable()
        try:
            previous = self._index(self.previous)
        except MissingIndex:
            raise RebuildRefused(f"'{self.alias}' has no previous index to roll back to.") from None
        self._allow_writes(previous)
        self._apply([*self._move(self.alias, current, previous), *self._move(self.previous, previous, current)])

    def _index(self, alias: str) -> str:
        return own_index(self._connection, alias, "articles")

    def _allow_writes(self, index: str) -> None:
        self._connection.request("PUT", f"/{index}/_settings", {"index.blocks.write": False})

    def _move(self, alias: str, source: str, target: str) -> list[Json]:
        return [{"remove": {"index": source, "alias": alias}}, {"add": {"index": target, "alias": alias}}]

    def _apply(self, actions: list[Json]) -> None:
        self._connection.request("POST", "/_aliases", {"actions": actions})


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
