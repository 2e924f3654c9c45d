"""Keep stored profiles in step with events and with the catalogue, so that a request only has to read them.

Writers do not lock. Each loads a profile, reads the events after that, and saves only if nobody has saved meanwhile.
So a save that succeeds has missed nothing that came before it, a deletion included.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import TypeAlias

from esrec.catalog.overrides import Overrides
from esrec.catalog.provenance import names_of
from esrec.engine.connection import pause
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.profiles import EVERYONE
from esrec.errors import EngineUnavailable, InvalidRequest, MissingIndex
from esrec.readers.building import EventsByUser, Locator, ProfileBuilder, trained_on
from esrec.types.event import Event
from esrec.types.history import History
from esrec.types.profile import Profile
from esrec.types.report import Progress

EVENTS_PER_BUILD = 4000
READERS_PER_BUILD = 500
USUAL_EVENTS = 30  # of a reader, where their number is not known
ATTEMPTS = 40
MANY_READERS = 100

Edit: TypeAlias = Callable[[Sequence[Profile]], Sequence[Profile]]


class ProfileWriter:
    def __init__(self, stores: Stores, builder: ProfileBuilder) -> None:
        self._stores = stores
        self._catalog, self._profiles, self._events = stores.catalog, stores.profiles, stores.events
        self._builder = builder

    def add(self, events: EventsByUser) -> None:
        """Fold in a few events that were just stored. No others are read, unless something is amiss."""
        self.update(list(events), lambda profiles: [self._extended(p, events[p.user]) for p in profiles], refresh=True)

    def rebuild(self, user: str, first: Callable[[Profile], Profile] = lambda profile: profile) -> None:
        """Rebuild a profile from all its events. It is always saved, so that no older rebuild can be."""
        self.update([user], lambda profiles: self.rebuilt([first(profiles[0])]), refresh=True, always=True)

    def rebuild_all(
        self, sizes: Mapping[str, int], progress: Progress, expected: Callable[[str], Iterable[str]] = lambda user: ()
    ) -> None:
        """Rebuild many profiles, given their numbers of events. `expected` gives the ids of any just stored."""
        if not sizes:
            return
        self._profiles.prepare()
        self._events.refresh()
        self._profiles.counts.forget()  # rather than keep them right through every save
        done, locator = 0, Locator(self._catalog)
        for users in in_builds(sizes):
            self.update(users, lambda profiles: self.rebuilt(profiles, locator, expected), refresh=False)
            progress("Learning profiles", done := done + len(users), len(sizes))
        self._profiles.refresh()
        if len(sizes) > 1:
            self._profiles.note_saved(EVERYONE)
        if len(sizes) > MANY_READERS:
            self._profiles.counts.count_again()
        self._profiles.counts.forget()

    def follow(self, changed: Collection[str] | None, progress: Progress) -> None:
        """Rebuild the profiles that a change to the catalogue concerns. `changed` holds ids; None stands for all.

        It asks which awaited articles are there, not which were written, so the next run makes up for a killed one.
        """
        profiles, users = self._profiles, self._part_reused_ids()
        with suppress(MissingIndex):
            profiles.refresh()
            if changed and self._catalog.schema.has_works:
                changed = set(self._catalog.library_ids(changed).values())
            users.update(profiles.users() if changed is None else profiles.users_holding(changed) if changed else ())
            users.update(profiles.users_awaiting(self._catalog.present(profiles.awaited())))
        self.rebuild_all(dict.fromkeys(sorted(users), USUAL_EVENTS), progress)

    def rebuilt(
        self,
        profiles: Sequence[Profile],
        locator: Locator | None = None,
        expected: Callable[[str], Iterable[str]] = lambda user: (),
    ) -> list[Profile]:
        """Return the profiles as their events and the catalogue make them now, without saving them."""
        events = self.events_of(profiles, (id for profile in profiles for id in expected(profile.user)))
        with_histories = self._builder.with_histories(profiles, events, locator or Locator(self._catalog))
        return self._builder.trained(with_histories, events)

    def libraries_of(self, profile: Profile) -> dict[str, History]:
        """Return what the reader has put into each of their named libraries."""
        return self._libraries_in(self.events_of([profile])[profile.user])

    def project(self, profile: Profile, library: str) -> Profile:
        """Train a profile on the likes in one library. The reader's dislikes, weights and muted words still apply."""
        events = self.events_of([profile])
        own = library_named(library, self._libraries_in(events[profile.user]))
        mutes = [text for text in profile.stated_interests if text not in profile.searches]
        narrowed = replace(profile, history=profile.history.liking_only(own.weights), stated_interests=mutes)
        return self._builder.trained([narrowed], events)[0]

    def events_of(self, profiles: Sequence[Profile], expected: Iterable[str] = ()) -> dict[str, dict[str, Event]]:
        """Return the readers' events by id. One who is being erased has none."""
        known = (id for profile in profiles for id in profile.event_ids)
        events = self._events.of([profile.user for profile in profiles], chain(known, expected))
        return events | {profile.user: {} for profile in profiles if profile.erasing}

    def update(self, users: Sequence[str], edit: Edit, refresh: bool, always: bool = False) -> None:
        for attempt in range(ATTEMPTS):
            stored = self._profiles.load(users)
            pairs = zip(stored, edit([old.profile for old in stored]), strict=True)
            users = self._profiles.save([(old, new) for old, new in pairs if always or new != old.profile], refresh)
            if not users:
                return
            pause(min(attempt, 3) - 1)
        raise EngineUnavailable("Too many writers are changing this reader's profile at once. Try again.")

    def _libraries_in(self, events: Mapping[str, Event]) -> dict[str, History]:
        by_library = defaultdict(list)
        for event in events.values():
            if event.library:
                by_library[event.library].append(event)
        located, half_life = Locator(self._catalog).locate(by_library), self._stores.settings.half_life_days
        return {name: History().after(by_library[name], located[name].ids, half_life) for name in sorted(by_library)}

    def _extended(self, profile: Profile, events: Mapping[str, Event]) -> Profile:
        new = {id: event for id, event in events.items() if id not in profile.event_ids}
        ids = self._catalog.library_ids({event.article for event in events.values()})
        is_usable = profile.is_blank or profile.provenance.setup == self._builder.setup()
        is_simple = is_usable and not profile.erasing and all(event.article in ids for event in events.values())
        if not is_simple or self._events.count(profile.user) != len(profile.event_ids) + len(new):
            return self.rebuilt([profile], expected=lambda user: events)[0]
        history = profile.history.after(events.values(), ids, self._stores.settings.half_life_days)
        profile = replace(profile, event_ids=sorted([*profile.event_ids, *new]), history=history)
        lacking = set(profile.awaited).intersection(v.article for v in trained_on(history)) if profile.awaited else ()
        texts = {event.id: event for event in self._events.naming(profile.user, lacking)} if lacking else {}
        return self._builder.trained([profile], {profile.user: texts})[0]

    def _part_reused_ids(self) -> set[str]:
        """Keep earlier events naming a removed article, once another paper has its id. Return whose they are."""
        removals = Overrides(self._stores.state, "removal").all
        ids = self._catalog.resolve({name for removal in removals for name in names_of(removal.article)})
        holders = self._catalog.articles(sorted(set(ids.values())))
        users: set[str] = set()
        for removal in removals:
            held = [name for name in names_of(removal.article) if ids.get(name) in holders]
            if reused := [name for name in held if not removal.is_of(holders[ids[name]])]:
                users |= self._events.rename(reused, removal.lasting_name, datetime.fromisoformat(removal.time))
        return users


def library_named(name: str, libraries: Mapping[str, History]) -> History:
    if name not in libraries:
        raise InvalidRequest(f"This reader has no library named {name!r}.", "library")
    return libraries[name]


def in_builds(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """Yield readers in groups small enough to build together, given their numbers of events."""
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
