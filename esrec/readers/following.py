"""After a change to the catalogue, brings in line the readers whose articles now go by another name."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from esrec.catalog.matching import names_of
from esrec.catalog.overrides import Overrides
from esrec.engine.stores.bundle import Stores
from esrec.errors import MissingIndex
from esrec.readers.syncing import ProfileSync
from esrec.types.report import Progress


class Follower:
    def __init__(self, stores: Stores, sync: ProfileSync, progress: Progress) -> None:
        self._stores = stores
        self._sync = sync
        self._progress = progress

    def arrivals(self) -> None:
        """It asks what is awaited, not what was written, so the next run makes up for one that was killed."""
        self._part_reused_ids()
        with suppress(MissingIndex):
            self._stores.profiles.refresh()
            arrived = self._stores.catalog.present(self._stores.profiles.awaited())
            self._sync.relocate(self._stores.profiles.users_awaiting(arrived), self._progress)

    def removal(self, ids: Collection[str]) -> None:
        self._sync.relocate(self._stores.profiles.users_holding(ids), self._progress)

    def replacement(self) -> None:
        self._part_reused_ids()
        self._stores.events.refresh()
        self._sync.relocate(self._stores.events.users(), self._progress)

    def _part_reused_ids(self) -> None:
        """Where another paper now has a removed one's id, the events from before go on naming the removed one."""
        catalog, removals = self._stores.catalog, Overrides(self._stores.state, "removal").all
        ids = catalog.resolve({name for removal in removals for name in names_of(removal.article)})
        holders = catalog.articles(sorted(set(ids.values())))
        users: set[str] = set()
        for removal in removals:
            reused = [
                n for n in names_of(removal.article) if ids.get(n) in holders and not removal.is_of(holders[ids[n]])
            ]
            if reused:
                users |= self._stores.events.rename(reused, removal.lasting_name, datetime.fromisoformat(removal.time))
        self._sync.relocate(users, self._progress)
