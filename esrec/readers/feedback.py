"""Records what readers do, and takes it back."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial

from esrec.engine.connection import batched
from esrec.engine.stores.bundle import Stores
from esrec.errors import EsrecError, InvalidRequest
from esrec.readers.building import Locator
from esrec.readers.profiles import ProfileWriter
from esrec.types.event import ACTIONS, Action, Event
from esrec.types.report import ImportReport, Problem, Progress

EVENTS_PER_BATCH = 5000
MARKS = ("save", "dismiss")  # one fact: taking back a save must not bring back an earlier dismissal
ID_LENGTH = 20  # characters of an event's id

log = logging.getLogger("esrec")


class Recorder:
    def __init__(self, stores: Stores, profiles: ProfileWriter) -> None:
        self._stores = stores
        self._events = stores.events
        self._profiles = profiles

    def record(self, events: Iterable[Event]) -> None:
        now = datetime.now(UTC)
        by_id = {event.id: event.received_at(now) for event in events}
        by_user: dict[str, dict[str, Event]] = defaultdict(dict)
        for id, event in by_id.items():
            by_user[event.user][id] = event
        self._stores.prepare_for_readers()
        self._events.add(by_id, refresh=True)
        for user, own in by_user.items():
            self._profiles.add(user, own)
        try:
            for event in by_id.values():
                if event.request and not event.is_dislike:
                    self.click(event.request, event.user, event.article)
        except EsrecError as error:  # the events are stored, so the caller must not send them again
            log.warning("Logging a click failed (%s).", type(error).__name__)

    def click(self, request: str, user: str | None, article: str) -> None:
        stores = self._stores
        is_logging = stores.settings.keep_impressions or stores.experiments.running is not None
        id = stores.catalog.resolve([article]).get(article, article)
        stores.impressions.click(request, user, id, is_logging)

    def add(self, items: Iterable[Event | Problem], report: ImportReport, progress: Progress, replacing: bool) -> None:
        """Store the events, then bring the profile of each reader named up to date, even if nothing was new."""
        now, locator = datetime.now(UTC), Locator(self._stores.catalog)
        stored: dict[str, bytearray] = defaultdict(bytearray)  # each reader's ids, end to end, to fit millions
        libraries: set[tuple[str, str]] = set()

        def ids_of(user: str) -> list[str]:
            ids = stored[user].decode()
            return [ids[start : start + ID_LENGTH] for start in range(0, len(ids), ID_LENGTH)]

        self._stores.prepare_for_readers()
        try:
            for events in batched(report.sift(items), EVENTS_PER_BATCH):
                by_id = {event.id: event.received_at(now) for event in events}
                for id, event in by_id.items():
                    stored[event.user] += id.encode()
                libraries.update((event.user, event.library) for event in events if event.library)
                added = self._events.add(by_id)
                report.added += added
                report.repeated += len(events) - added
                _note_unmatched(events, locator, report)
            for user, library in libraries if replacing and not report.dropped else ():
                report.removed += self._delete(user, partial(_left_out_of, library, set(ids_of(user))))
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

    def withdraw(self, user: str, article: str, action: Action | None) -> int:
        """Delete the reader's events on an article, and return how many there were under any of its names."""
        actions: Collection[str] = ACTIONS
        if action is not None:
            actions = MARKS if action in MARKS else (action,)

        def about_it(events: Mapping[str, Event]) -> list[str]:
            ids = Locator(self._stores.catalog).locate({user: [*events.values(), Event(user, article)]})[user].ids
            return [
                id for id, event in events.items() if ids[event.article] == ids[article] and event.action in actions
            ]

        self._stores.prepare_for_readers()
        withdrawn = self._delete(user, about_it)
        self._profiles.rebuild(user)
        return withdrawn

    def _delete(self, user: str, chosen: Callable[[Mapping[str, Event]], list[str]]) -> int:
        ids = chosen(self._all_of(user))
        self._events.delete(ids)
        return len(ids)

    def _all_of(self, user: str) -> dict[str, Event]:
        self._events.refresh()
        [stored] = self._stores.profiles.load([user])
        return self._profiles.events_of([stored.profile])[user]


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
