"""Store events, the source of truth on readers. An event's id is its hash, so storing it twice changes nothing."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from esrec.config import Settings
from esrec.engine.connection import Connection, all_hits, batched, distinct_values
from esrec.engine.fields.mapping import keyword
from esrec.engine.indices import alias_of, ensure_index
from esrec.engine.migrations import current_event
from esrec.engine.queries.clauses import any_of, having
from esrec.errors import MissingIndex
from esrec.types.article import Json
from esrec.types.event import Event

EVENTS_PER_REQUEST = 5000


class EventLog:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._alias = alias_of("events", settings.index)

    def prepare(self) -> None:
        ensure_index(self._connection, self._settings, "events")

    def add(self, events: Mapping[str, Event], said_now: bool = False) -> set[str]:
        """Store events by their ids, and return those that were new.

        One that is stored already keeps its place among the reader's words, unless it is `said_now` once more. Its
        entry is brought up to date, since the reader may have edited their bibliography.
        """
        operations = [({"index" if said_now else "create": {"_id": id}}, event_document(e)) for id, e in events.items()]
        statuses = self._connection.write(self._alias, operations, refresh=said_now, conflicts=True)
        known = [id for id, status in zip(events, statuses, strict=True) if status == 409 and events[id].entry]
        edited = {}
        for id, found in self._connection.documents(self._alias, known).items():
            if (old := event_from(found["_source"])).entry != events[id].entry:
                edited[id] = replace(events[id], received=old.received)
        self._connection.put(self._alias, {id: event_document(event) for id, event in edited.items()})
        return {id for id, status in zip(events, statuses, strict=True) if status == 201}

    def refresh(self) -> None:
        with suppress(MissingIndex):
            self._connection.refresh(self._alias)

    def count(self, user: str) -> int:
        return self._connection.count(self._alias, {"term": {"user": user}})

    def count_since(self, moment: datetime) -> int:
        """Count all readers' events that happened or, having no time, were received since then."""
        since = [{"range": {field: {"gte": moment.isoformat()}}} for field in ("time", "received")]
        with suppress(MissingIndex):
            return self._connection.count(self._alias, any_of(since))
        return 0

    def of(self, users: Sequence[str], expected: Iterable[str] = ()) -> dict[str, dict[str, Event]]:
        """Return the readers' events as they are now, by reader and id.

        A search may be answered by a replica that lags. So it only supplies ids, beside the `expected` ones, and the
        events themselves are got in real time.
        """
        events: dict[str, dict[str, Event]] = {user: {} for user in users}
        with suppress(MissingIndex):
            hits = all_hits(self._connection, self._alias, {"query": {"terms": {"user": users}}, "_source": False})
            for ids in batched(sorted({*expected, *(hit["_id"] for hit in hits)}), EVENTS_PER_REQUEST):
                for id, document in self._connection.documents(self._alias, ids).items():
                    events[document["_source"]["user"]][id] = event_from(document["_source"])
        return events

    def naming(self, user: str, names: Collection[str]) -> list[Event]:
        query = {"bool": {"filter": [{"term": {"user": user}}, having(keyword("article"), names)]}}
        return [event_from(hit["_source"]) for hit in all_hits(self._connection, self._alias, {"query": query})]

    def users(self) -> dict[str, int]:
        """Return every reader with their number of events."""
        return dict(distinct_values(self._connection, self._alias, "user"))

    def all(self) -> Iterator[Event]:
        with suppress(MissingIndex):
            hits = self._connection.scan(self._alias, {}, EVENTS_PER_REQUEST)
            yield from (event_from(hit["_source"]) for hit in hits)

    def rename(self, names: Collection[str], new_name: str, until: datetime) -> set[str]:
        """Point earlier events at another name, and return whose they are. Their ids stay, so a repeat is known."""
        with suppress(MissingIndex):
            self.refresh()
            hits = all_hits(self._connection, self._alias, {"query": having(keyword("article"), names)})
            earlier = [hit for hit in hits if event_from(hit["_source"]).said_at <= until.timestamp()]
            updates = [({"update": {"_id": hit["_id"]}}, {"doc": {"article": new_name}}) for hit in earlier]
            self._connection.write(self._alias, updates, refresh=True)
            return {hit["_source"]["user"] for hit in earlier}
        return set()

    def delete(self, ids: Iterable[str]) -> None:
        self._connection.delete(self._alias, ids)


def event_document(event: Event) -> Json:
    fields = {
        "user": event.user,
        "article": event.article,
        "action": event.action,
        "rating": event.rating,
        "time": event.time and event.time.isoformat(),
        "seconds": event.seconds,
        "text": event.text,
        "entry": event.entry,
        "library": event.library,
        "received": event.received and event.received.isoformat(),
    }
    return {name: value for name, value in fields.items() if value is not None}


def event_from(document: Json) -> Event:
    stored = current_event(document)
    time, received = (datetime.fromisoformat(stored[key]) if key in stored else None for key in ("time", "received"))
    return Event(
        stored["user"],
        stored["article"],
        stored["action"],
        rating=stored.get("rating"),
        time=time,
        seconds=stored.get("seconds"),
        text=stored.get("text"),
        entry=stored.get("entry"),
        library=stored.get("library"),
        received=received,
    )
