"""Keeps profiles in step with events and with the catalogue.

Writers do not lock. Each loads a profile, reads the events after that, and saves only if nobody has saved meanwhile.
So a save that succeeds has missed nothing that came before it, a deletion included.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeAlias

from esrec.engine.connection import pause
from esrec.engine.deadline import deadline_of_at_least
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.profiles import Stored
from esrec.errors import EngineUnavailable, EsrecError
from esrec.readers.building import ProfileBuilder
from esrec.readers.locating import Locator
from esrec.readers.study import studied
from esrec.types.event import Event
from esrec.types.profile import Profile, Tuned
from esrec.types.report import Progress

EVENTS_PER_BUILD = 4000
READERS_PER_BUILD = 500
USUAL_EVENTS = 30  # of a reader, where their number is not known
ATTEMPTS = 40
REBUILD_SECONDS = 10  # cut off with a short budget, it would be begun again by every search

Change: TypeAlias = Callable[[Sequence[Profile]], Sequence[Profile]]

log = logging.getLogger("esrec")


class ProfileSync:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._catalog, self._profiles, self._events = stores.catalog, stores.profiles, stores.events
        self._builder = ProfileBuilder(stores)

    def current(self, user: str) -> tuple[Profile, Tuned | None]:
        """The reader's profile, rebuilt first if the catalogue or the settings have changed under it."""
        [stored], tuned = self._profiles.load([user])
        profile = stored.profile
        if profile.is_blank or self._is_up_to_date(profile):
            return profile, tuned
        with deadline_of_at_least(REBUILD_SECONDS):
            return self._brought_up_to_date(stored), tuned

    def to_show(self, user: str) -> tuple[Profile, Tuned | None]:
        """As `current`, with nothing of a record that was hidden even a moment ago."""
        if not self._catalog.hides_records:
            return self.current(user)
        [stored], tuned = self._profiles.load([user])
        return ProfileSync(self._stores)._rebuilt([stored.profile], Locator(self._catalog))[0], tuned

    def add(self, user: str, events: Mapping[str, Event]) -> None:
        """For a few events that were just stored. It reads no others, unless something is amiss."""
        self.update([user], lambda profiles: [self._extended(profiles[0], events)], refresh=True)

    def rebuild(self, user: str, first: Callable[[Profile], Profile] = lambda profile: profile) -> None:
        """From all their events. It always saves, so that no older rebuild can."""

        def change(profiles: Sequence[Profile]) -> list[Profile]:
            return self._rebuilt([first(profiles[0])], Locator(self._catalog))

        self.update([user], change, refresh=True, always=True)

    def rebuild_all(
        self, sizes: Mapping[str, int], progress: Progress, expected: Callable[[str], Iterable[str]]
    ) -> None:
        """`sizes` holds each reader's number of events, and `expected` gives the ids of any that were just stored."""
        self._in_builds(sizes, partial(self._rebuilt, locator=Locator(self._catalog), expected=expected), progress)

    def relocate(self, users: Iterable[str], progress: Progress) -> None:
        """After a change to the catalogue. Others' co-reading needs only the history: the rest waits for the reader."""
        locator = Locator(self._catalog)

        def change(profiles: Sequence[Profile]) -> list[Profile]:
            return self._builder.with_histories(profiles, self.events_of(profiles), locator)

        self._in_builds(dict.fromkeys(users, USUAL_EVENTS), change, progress)

    def events_of(self, profiles: Sequence[Profile], expected: Iterable[str] = ()) -> dict[str, dict[str, Event]]:
        known = (id for profile in profiles for id in profile.event_ids)
        return self._events.of([profile.user for profile in profiles], chain(known, expected))

    def update(self, users: Sequence[str], change: Change, refresh: bool, always: bool = False) -> None:
        for attempt in range(ATTEMPTS):
            stored, _ = self._profiles.load(users)
            pairs = zip(stored, change([old.profile for old in stored]), strict=True)
            users = self._profiles.save([(old, new) for old, new in pairs if always or new != old.profile], refresh)
            if not users:
                return
            pause(min(attempt, 3) - 1)
        raise EngineUnavailable("Too many writers are changing this reader's profile at once. Try again.")

    def _brought_up_to_date(self, stored: Stored) -> Profile:
        profile = stored.profile
        now, then = self._builder.provenance(), profile.provenance
        # On an index that changes all the time, most changes are to other articles than this reader's.
        articles = self._catalog.stamp_of([*profile.history.articles, *profile.awaited]) if now.catalog else ""
        if (now.setup, articles) == (then.setup, then.articles):
            return profile
        [profile] = self._rebuilt([profile], Locator(self._catalog))
        profile = replace(profile, provenance=replace(profile.provenance, articles=articles))
        try:
            self._profiles.prepare()
            self._profiles.save([(stored, profile)], refresh=False)
        except EsrecError as error:  # credentials that may only read still get their answer
            log.warning("A rebuilt profile was not saved: %s", error)
        return profile

    def _in_builds(self, sizes: Mapping[str, int], change: Change, progress: Progress) -> None:
        if not sizes:
            return
        self._profiles.prepare()
        self._events.refresh()
        done = 0
        for users in in_builds(sizes):
            self.update(users, change, refresh=False)
            progress("Learning profiles", done := done + len(users), len(sizes))
        self._profiles.refresh()
        self._profiles.counts.forget()

    def _is_up_to_date(self, profile: Profile) -> bool:
        return replace(profile.provenance, articles="") == self._builder.provenance()

    def _rebuilt(
        self, profiles: Sequence[Profile], locator: Locator, expected: Callable[[str], Iterable[str]] = lambda user: ()
    ) -> list[Profile]:
        events = self.events_of(profiles, (id for profile in profiles for id in expected(profile.user)))
        return self._builder.with_learning(self._builder.with_histories(profiles, events, locator), events)

    def _extended(self, profile: Profile, events: Mapping[str, Event]) -> Profile:
        new = {id: event for id, event in events.items() if id not in profile.event_ids}
        ids = self._catalog.resolve({event.article for event in new.values()})
        is_simple = all(event.article in ids for event in new.values()) and self._is_up_to_date(profile)
        if not is_simple or self._events.count(profile.user) != len(profile.event_ids) + len(new):
            return self._rebuilt([profile], Locator(self._catalog), lambda user: events)[0]
        history = profile.history.after(new.values(), ids, self._stores.settings.half_life_days)
        profile = replace(profile, event_ids=sorted([*profile.event_ids, *new]), history=history)
        lacking = set(profile.awaited).intersection(v.article for v in studied(history)) if profile.awaited else ()
        texts = {event.id: event for event in self._events.naming(profile.user, lacking)} if lacking else {}
        return self._builder.with_learning([profile], {profile.user: texts})[0]


def in_builds(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """Readers in groups small enough to build together, given their numbers of events."""
    users: list[str] = []
    total = 0
    for user, count in sizes.items():
        users.append(user)
        total += count
        if total >= EVENTS_PER_BUILD or len(users) >= READERS_PER_BUILD:
            yield users
            users, total = [], 0
    if users:
        yield users
