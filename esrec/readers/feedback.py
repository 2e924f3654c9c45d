"""Records what readers do, and keeps their profiles in step with their events."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from esrec.catalog.bibliography import match_entries
from esrec.engine.connection import batched, pause
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.events import as_json
from esrec.engine.stores.profiles import trial_stores
from esrec.errors import EngineUnavailable, EsrecError
from esrec.model.article import Record
from esrec.model.event import Event
from esrec.model.identity import fingerprint
from esrec.model.json import Json
from esrec.model.profile import Profile, Tuned
from esrec.model.report import ImportReport, Problem, Progress
from esrec.readers.building import ProfileBuilder, is_stale

EVENT_BATCH = 5000
EVENTS_PER_BUILD = 4000
READERS_PER_BUILD = 500
ATTEMPTS = 40

log = logging.getLogger("esrec")


class Readers:
    def __init__(self, stores: Stores) -> None:
        self._catalog = stores.catalog
        self._profiles = stores.profiles
        self.events = stores.events

    def load(self, user: str | None, afresh: bool = False) -> tuple[Profile, Tuned | None]:
        stored, tuned = self._profiles.load([user] if user else [])
        if not stored:
            return Profile(""), tuned
        profile = stored[0].profile
        if (afresh and profile.events) or is_stale(profile, self._catalog):
            [profile] = ProfileBuilder(self._catalog).build([profile], self.events.of([profile.user]))
            try:
                self._profiles.save([(stored[0], profile)], refresh=False)
            except EsrecError as error:  # credentials that may only read still get their answer
                log.warning("A rebuilt profile was not saved: %s", error)
        return profile, tuned

    def record(self, event: Event) -> None:
        self._prepare()
        self.events.add([event], refresh=True)
        self._update([event.user], ProfileBuilder(self._catalog), refresh=True)

    def add(self, items: Iterable[Event | Problem], report: ImportReport, progress: Progress) -> None:
        """Stores the events, then brings the profile of each reader named up to date, even if nothing was new."""
        counts = Counter[str]()
        self._prepare()
        try:
            for events in batched(report.sift(items), EVENT_BATCH):
                counts.update(event.user for event in events)
                added = self.events.add(events)
                known = self._catalog.resolve({event.article for event in events})
                report.added += added
                report.repeated += len(events) - added
                report.unindexed += sum(event.article not in known for event in events)
        finally:  # what a broken file gave before it broke is stored, so it must count
            self.events.refresh()
            builder = ProfileBuilder(self._catalog)
            for users in in_builds(counts):
                self._update(users, builder, refresh=False)
                report.readers += len(users)
                progress("Learning profiles", report.readers, len(counts))
            self._profiles.refresh()

    def as_events(self, items: Iterable[Event | Record | Problem], user: str) -> Iterator[Event | Problem]:
        """Each entry of a reader's bibliography is a save. One that the catalogue lacks brings its text."""
        for batch in batched(items, EVENT_BATCH):
            yield from (item for item in batch if not isinstance(item, Record))
            entries = [item.article for item in batch if isinstance(item, Record)]
            for entry, id in zip(entries, match_entries(self._catalog, entries), strict=True):
                text = " ".join([entry.get("title", ""), entry.get("abstract", ""), *entry.get("keywords", ())])
                name = entry.get("doi") or (fingerprint(entry) if "title" in entry else entry["id"])
                yield Event(user, id) if id else Event(user, name, text=text.strip() or None)

    def state(self, user: str, **stated: Any) -> None:
        self._prepare()
        self._update([user], ProfileBuilder(self._catalog), True, lambda profile: replace(profile, **stated))

    def export(self, user: str) -> Json:
        [stored], _ = self._profiles.load([user])
        profile = stored.profile
        events = sorted(map(as_json, self.events.of([user])[user]), key=lambda event: event.get("time", ""))
        learned = vars(profile.learned) | {"interests": [interest._asdict() for interest in profile.learned.interests]}
        return {
            "format": 1,
            "user": user,
            "stated": {"weights": profile.stated_weights, "interests": profile.stated_interests},
            "learned": learned | {"history": [verdict._asdict() for verdict in profile.history]},
            "events": events,
        }

    def delete(self, user: str) -> int:
        """Returns how many events there were. They go first, so that nothing can rebuild the profile."""
        deleted = self.events.delete(user)
        for store in (self._profiles, *trial_stores(self._catalog.connection, self._catalog.settings)):
            store.delete(user)
        return deleted

    def _prepare(self) -> None:
        self.events.prepare()
        self._profiles.prepare()

    def _update(
        self,
        users: Sequence[str],
        builder: ProfileBuilder,
        refresh: bool,
        change: Callable[[Profile], Profile] | None = None,
    ) -> None:
        """Events are read after the profile's version, so a save that succeeds has missed none that came before."""
        for attempt in range(ATTEMPTS):
            stored, _ = self._profiles.load(users)
            events = self.events.of(users)
            due = [old for old in stored if change or old.profile.events != len(events[old.profile.user])]
            fresh = builder.build([change(old.profile) if change else old.profile for old in due], events)
            users = self._profiles.save(list(zip(due, fresh, strict=True)), refresh) if due else []
            if not users:
                return
            pause(min(attempt, 3) - 1)
        raise EngineUnavailable("Too many writers are changing this reader's profile at once. Try again.")


def in_builds(counts: Mapping[str, int]) -> Iterator[list[str]]:
    """Readers in groups small enough to build together, given their numbers of events."""
    users: list[str] = []
    total = 0
    for user, count in counts.items():
        users.append(user)
        total += count
        if total >= EVENTS_PER_BUILD or len(users) >= READERS_PER_BUILD:
            yield users
            users, total = [], 0
    if users:
        yield users
