"""After a change to the catalogue, brings in line the readers whose articles now go by another name."""

from collections.abc import Collection
from contextlib import suppress

from esrec.engine.stores.bundle import Stores
from esrec.errors import MissingIndex
from esrec.model.report import Progress
from esrec.readers.syncing import ProfileSync


class Follower:
    def __init__(self, stores: Stores, sync: ProfileSync, progress: Progress) -> None:
        self._stores = stores
        self._sync = sync
        self._progress = progress

    def arrivals(self) -> None:
        """It asks what is awaited, not what was written, so the next run makes up for one that was killed."""
        with suppress(MissingIndex):
            self._stores.profiles.refresh()
            arrived = self._stores.catalog.present(self._stores.profiles.awaited())
            self._sync.relocate(self._stores.profiles.users_awaiting(arrived), self._progress)

    def removal(self, ids: Collection[str]) -> None:
        self._sync.relocate(self._stores.profiles.users_holding(ids), self._progress)

    def replacement(self) -> None:
        self._stores.events.refresh()
        self._sync.relocate(self._stores.events.users(), self._progress)
