"""Events, the source of truth on readers. An event's id is a hash of it, so storing it twice changes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from esrec.config import Settings
from esrec.engine.connection import Connection, batched
from esrec.engine.indices import alias_of, ensure_index, own_index
from esrec.errors import MissingIndex
from esrec.model.event import Event
from esrec.model.identity import digest, normal_doi
from esrec.model.json import Json

BATCH = 5000


class EventLog:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._alias = alias_of("events", settings.index)

    def prepare(self) -> None:
        ensure_index(self._connection, self._settings, "events")

    def add(self, events: Sequence[Event], refresh: bool = False) -> int:
        """How many were new."""
        operations = [({"create": {"_id": _id(event)}}, as_json(event)) for event in events]
        return self._connection.write(self._alias, operations, refresh, conflicts=True).count(201)

    def refresh(self) -> None:
        self._connection.refresh(self._alias)

    def of(self, users: Sequence[str]) -> dict[str, list[Event]]:
        events = defaultdict(list)
        for hit in self._scan({"query": {"terms": {"user": users}}}):
            events[hit["_source"]["user"]].append(_event(hit["_source"]))
        return events

    def all(self) -> Iterator[Event]:
        return (_event(hit["_source"]) for hit in self._scan({}))

    def delete(self, user: str) -> int:
        with suppress(MissingIndex):
            own_index(self._connection, self._alias, "events")
            self.refresh()
        deleted = 0
        for hits in batched(self._scan({"query": {"term": {"user": user}}, "_source": False}), BATCH):
            operations = [({"delete": {"_id": hit["_id"]}}, None) for hit in hits]
            self._connection.write(self._alias, operations, refresh=True)
            deleted += len(hits)
        return deleted

    def _scan(self, body: Json) -> Iterator[Json]:
        with suppress(MissingIndex):
            yield from self._connection.scan(self._alias, body, BATCH)


def as_json(event: Event) -> Json:
    fields = {name: getattr(event, name) for name in Event.__dataclass_fields__}
    fields["time"] = event.time and event.time.isoformat()
    return {name: value for name, value in fields.items() if value is not None}


def _event(source: Json) -> Event:
    return Event(**source | {"time": datetime.fromisoformat(source["time"])} if "time" in source else source)


def _id(event: Event) -> str:
    article = normal_doi(event.article) or event.article
    seconds = None if event.seconds is None else float(event.seconds)
    return digest(event.user, article, event.action, event.rating, event.time, seconds)
