"""Erase readers, so that neither a failure nor a write that is under way leaves anything of them.

The first write of an erasure empties the profile and marks it as `erasing`. From then on the reader's events count for
nothing, and whichever process meets the mark does the rest. A writer notes when it began, and after its write takes
back what belongs to a reader who has been erased since.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.profiles import Erasures, trial_stores
from esrec.readers.profiles import ProfileWriter
from esrec.types.profile import Profile

_began: ContextVar[float | None] = ContextVar("esrec_began", default=None)


@contextmanager
def as_one_write() -> Iterator[None]:
    """Count all writes within as having begun now, as those of an upload that takes long to arrive."""
    token = _began.set(time.time())
    try:
        yield
    finally:
        _began.reset(token)


def time_begun() -> float:
    return _began.get() or time.time()


class Eraser:
    def __init__(self, stores: Stores, writer: ProfileWriter) -> None:
        self._stores, self._profiles = stores, stores.profiles
        self._writer = writer

    def erase(self, user: str) -> int:
        """Erase a reader, and return how many events they had. An empty profile stays, so that tokens stay revoked."""
        stores = self._stores
        stores.prepare_for_readers()
        [stored] = self._profiles.load([user])
        count = len(self._event_ids(stored.profile))
        self._profiles.counts.leave_out(stored.profile.history)

        def marked(old: Sequence[Profile]) -> list[Profile]:
            return [
                Profile(user, access=old[0].access + 1, erased=time.time(), erasing=True, event_ids=old[0].event_ids)
            ]

        self._writer.update([user], marked, refresh=True)
        self.finish(user)
        return count

    def finish(self, user: str) -> None:
        """Do what is left of an erasure. Any number of processes may do so at once."""
        stores = self._stores
        ids = self._event_ids(self._profiles.load([user])[0].profile)
        [stored] = self._profiles.load([user])
        if not stored.profile.erasing:  # another process has finished, so some of those events may be new
            return
        stores.events.delete(ids)
        for store in trial_stores(stores.connection, stores.settings):
            store.delete([user])
        stores.impressions.erase(user)
        stores.orders.erase(user)

        def emptied(old: Sequence[Profile]) -> list[Profile]:
            is_this_one = old[0].erasing and old[0].erased == stored.profile.erased
            return [Profile(user, access=old[0].access, erased=old[0].erased) if is_this_one else old[0]]

        self._writer.update([user], emptied, refresh=True)

    def finish_all(self) -> None:
        for user in self._profiles.users_being_erased():
            self.finish(user)

    def before_writing(self, users: Collection[str]) -> Erasures:
        """Finish any erasure of these readers, which would take new events with it. Say when each was last erased."""
        self._stores.prepare_for_readers()
        erasures = self._profiles.erasures(users)
        for user in erasures.unfinished:
            self.finish(user)
        return erasures

    def _event_ids(self, profile: Profile) -> Collection[str]:
        self._stores.events.refresh()
        return self._stores.events.of([profile.user], profile.event_ids)[profile.user].keys()
