"""Record what readers do, and take it back."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from esrec.engine.background import Outbox
from esrec.engine.connection import batched
from esrec.engine.stores.bundle import Stores
from esrec.errors import EsrecError, InvalidRequest
from esrec.readers.building import Locator
from esrec.readers.erasure import Eraser, time_begun
from esrec.readers.profiles import ProfileWriter
from esrec.types.event import ACTIONS, LATEST, Action, Event
from esrec.types.report import ImportReport, Problem, Progress

EVENTS_PER_BATCH = 5000
QUEUED_SECONDS = 1  # longer than an impression waits, so that a click finds the list that another process showed
ID_LENGTH = 20  # characters of an event's id

log = logging.getLogger("esrec")


class _Pending(NamedTuple):
    event: Event
    begun: float  # when its write did


class Recorder:
    def __init__(self, stores: Stores, profiles: ProfileWriter, eraser: Eraser) -> None:
        self._stores = stores
        self._events = stores.events
        self._profiles = profiles
        self._eraser = eraser
        self.outbox = Outbox(self._record, "events", QUEUED_SECONDS)

    def record(self, events: Iterable[Event], wait: bool) -> None:
        pending = _in_order(list(events), time_begun())
        if wait:
            self._record(pending)
        else:
            for one in pending:
                self.outbox.add(one)

    def click(self, request: str, user: str | None, article: str) -> None:
        stores = self._stores
        is_logging = stores.settings.keep_impressions or stores.experiments.running is not None
        stores.impressions.click(request, user, self._names_of(article), is_logging)

    def add(self, items: Iterable[Event | Problem], report: ImportReport, progress: Progress, replacing: bool) -> None:
        """Store the events, then bring the profile of each reader named up to date, even if nothing was new."""
        begun, locator = time_begun(), Locator(self._stores.catalog)
        stored: dict[str, bytearray] = defaultdict(bytearray)  # each reader's ids, end to end, to fit millions
        earlier: dict[str, list[Event]] = {}  # by reader: what their bibliographies said before this import
        libraries: set[tuple[str, str]] = set()

        def ids_of(user: str) -> list[str]:
            ids = stored[user].decode()
            return [ids[start : start + ID_LENGTH] for start in range(0, len(ids), ID_LENGTH)]

        self._stores.prepare_for_readers()
        try:
            for batch in batched(report.sift(items), EVENTS_PER_BATCH):
                pending = _in_order(batch, begun)
                known = self._imported_before([one.event for one in pending], locator, earlier)
                events, new = self._store([one._replace(event=known.get(one.event.id, one.event)) for one in pending])
                added = len(new.difference(known))
                for event in events:
                    stored[event.user] += event.id.encode()
                libraries.update((event.user, event.library) for event in events if event.library)
                report.added += added
                report.repeated += len(events) - added
                report.erased += len(batch) - len(events)
                _note_unmatched(events, locator, report)
            for user, library in libraries if replacing and not report.dropped else ():
                report.removed += len(self._delete(user, partial(_left_out_of, library, set(ids_of(user)))))
        finally:  # what a broken file gave before it broke is stored, so it must count
            report.readers = len(stored)
            self._profiles.rebuild_all({user: len(ids) // ID_LENGTH for user, ids in stored.items()}, progress, ids_of)

    def check_replaceable(self, user: str | None, libraries: set[str]) -> None:
        """Refuse a new name beside earlier ones, which is most likely the same library saved as another file."""
        if not user:
            raise InvalidRequest("Only a reader's bibliography can be replaced: pass --user.", "user")
        earlier = {event.library for event in self._all_of(user).values() if event.library and _is_imported(event)}
        if earlier and (unknown := libraries - earlier):
            raise InvalidRequest(
                f"This reader has imported no library named {min(unknown)!r}. "
                f"Pass --library with the one to replace: {', '.join(map(repr, sorted(earlier)))}.",
                "library",
            )

    def withdraw(self, user: str, article: str, action: Action | None, library: str | None) -> list[Event]:
        """Delete the reader's events on an article, and return them, under whichever of its names they were."""
        actions: Collection[str] = ACTIONS
        if action is not None:
            actions = ("save", "dismiss") if action == "save" else (action,)  # or an earlier dismissal would return

        def about_it(events: Mapping[str, Event]) -> list[str]:
            ids = Locator(self._stores.catalog).locate({user: [*events.values(), Event(user, article)]})[user].ids
            own = {id: event for id, event in events.items() if ids[event.article] == ids[article]}
            return [id for id, event in own.items() if event.action in actions and library in (None, event.library)]

        self._eraser.before_writing([user])
        withdrawn = self._delete(user, about_it)
        self._profiles.rebuild(user)
        return withdrawn

    def _record(self, pending: list[_Pending]) -> None:
        events, _ = self._store(pending, said_now=True)
        by_user: dict[str, dict[str, Event]] = defaultdict(dict)
        for event in events:
            by_user[event.user][event.id] = event
        self._profiles.add(by_user)
        try:
            self._log_clicks([event for event in events if event.request and not event.is_dislike])
        except EsrecError as error:  # the events are stored, so the caller must not send them again
            log.warning("Logging a click failed (%s).", type(error).__name__)

    def _log_clicks(self, events: Sequence[Event]) -> None:
        stores = self._stores
        is_logging = stores.settings.keep_impressions
        if not is_logging and any(event.request == LATEST for event in events):
            # Asked afresh: a process that only records may have last heard of experiments long ago.
            is_logging = any(not experiment.stopped for experiment in stores.experiments.all())
        for event in events:
            request = event.request
            if request == LATEST:
                request = self._latest_list_with(event) if is_logging else None
            if request:
                self.click(request, event.user, event.article)

    def _latest_list_with(self, event: Event) -> str | None:
        moment = event.time or datetime.now(UTC)
        return self._stores.impressions.latest_showing(event.user, self._names_of(event.article), moment)

    def _names_of(self, article: str) -> list[str]:
        return [*self._stores.catalog.resolve([article]).values(), article]

    def _store(self, pending: Sequence[_Pending], said_now: bool = False) -> tuple[list[Event], set[str]]:
        """Store events, but for those of a reader erased since they were begun. Return them, and the new ids."""
        users = {event.user for event, _ in pending}
        before = self._eraser.before_writing(users)
        pending = [one for one in pending if not before.undo(one.event.user, one.begun)]
        new = self._events.add({event.id: event for event, _ in pending}, said_now)
        after = self._stores.profiles.erasures(users)
        overtaken = {event.id: event.user for event, begun in pending if after.undo(event.user, begun)}
        self._events.delete(overtaken)
        for user in set(overtaken.values()):  # another writer may have read the events just before they went
            self._profiles.rebuild(user)
        return [event for event, _ in pending if event.id not in overtaken], new.difference(overtaken)

    def _imported_before(
        self, events: Sequence[Event], locator: Locator, earlier: dict[str, list[Event]]
    ) -> dict[str, Event]:
        """Backdate the entries that an earlier bibliography had too, so that they overrule nothing said since."""
        backdated = {}
        for user in {event.user for event in events if event.entry}:
            if user not in earlier:
                earlier[user] = [event for event in self._all_of(user).values() if event.entry and event.received]
            entries = [event for event in events if event.entry and event.user == user]
            ids = locator.locate({user: [*earlier[user], *entries]})[user].ids if earlier[user] else {}
            latest_first = sorted(earlier[user], key=lambda event: -event.said_at)
            first = {(ids[event.article], event.action, event.rating): event.received for event in latest_first}
            for event in entries if first else ():
                if received := first.get((ids[event.article], event.action, event.rating)):
                    backdated[event.id] = replace(event, received=received)
        return backdated

    def _delete(self, user: str, chosen: Callable[[Mapping[str, Event]], list[str]]) -> list[Event]:
        events = self._all_of(user)
        ids = chosen(events)
        self._events.delete(ids)
        return [events[id] for id in ids]

    def _all_of(self, user: str) -> dict[str, Event]:
        self._events.refresh()
        [stored] = self._stores.profiles.load([user])
        return self._profiles.events_of([stored.profile])[user]


def _in_order(events: Sequence[Event], begun: float) -> list[_Pending]:
    """Note when events were received. Those with no time of their own keep the order that they came in."""
    now = datetime.now(UTC)
    moments = (now - timedelta(microseconds=left) for left in reversed(range(len(events))))
    return [
        _Pending(event.received_at(now if event.time else moment), begun)
        for event, moment in zip(events, moments, strict=True)
    ]


def _left_out_of(library: str, kept: Collection[str], events: Mapping[str, Event]) -> list[str]:
    return [id for id, event in events.items() if event.library == library and id not in kept and _is_imported(event)]


def _is_imported(event: Event) -> bool:
    """Tell an entry of a bibliography from what the reader did themselves, which no file may replace."""
    return event.entry is not None or event.time is None


def _note_unmatched(events: Sequence[Event], locator: Locator, report: ImportReport) -> None:
    missing = locator.locate({"": events})[""].missing
    for event in events:
        if event.article in missing:
            report.note_unmatched((event.entry or {}).get("title") or event.article)
