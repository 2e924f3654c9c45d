"""Store profiles and the catalogue's tuned defaults, and find readers by what they hold."""

import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from esrec.config import Settings
from esrec.engine.cache import Cached, SizedCache
from esrec.engine.connection import Connection, Search, conditional_write, distinct_values
from esrec.engine.fields.mapping import keyword, values_at
from esrec.engine.indices import alias_of, drop_index, ensure_index, mappings_of
from esrec.engine.queries.clauses import any_of, having, holding
from esrec.engine.replies import DOC_VALUES_ONLY, hits_of, version_of
from esrec.engine.stores.counts import CountsCache
from esrec.engine.stores.profile_documents import profile_document, profile_from, tuned_document, tuned_from
from esrec.engine.stores.state import StateStore
from esrec.errors import MissingIndex
from esrec.types.article import Json
from esrec.types.identity import digest
from esrec.types.profile import Profile, Tuned

NEIGHBOURS = 100
OVERLAP_TERMS = 100
DEFAULTS_ID = "defaults"
TRIAL_LIFE_NS = 86_400 * 10**9
MOST_CHANGES = 10_000
EVERYONE = ""
BEING_ERASED = {"term": {"erasing": True}}

# When this process last saved each profile, through any `Recommender`. So its wrappers need not wait to hear of it.
_saved_here = SizedCache[float](100_000, lambda moment: 1)


class Stored(NamedTuple):
    profile: Profile
    version: Json  # empty if it is not stored yet


class Change(NamedTuple):
    key: str  # of the reader
    sequence_number: int
    erased: float  # when they last were
    erasing: bool


class Erasures(NamedTuple):
    """Says when some readers were last erased."""

    times: dict[str, float]  # 0 if never
    unfinished: list[str]

    def undo(self, user: str | None, begun: float) -> bool:
        """Tell whether a write for the reader, begun at that time, must not stand."""
        return self.times.get(user or "", 0) >= begun


class ProfileStore:
    def __init__(
        self, connection: Connection, settings: Settings, state: StateStore | None = None, alias: str | None = None
    ) -> None:
        self._connection = connection
        self._settings = settings
        self.alias = alias or alias_of("profiles", settings.index)
        self.counts = CountsCache(connection, self.alias, settings.min_coreaders, state)
        self.tuned = Cached(self.load_tuned)

    def prepare(self) -> None:
        ensure_index(self._connection, self._settings, "profiles", self.alias)

    def drop(self) -> None:
        drop_index(self._connection, self.alias, "profiles")

    def refresh(self) -> None:
        self._connection.refresh(self.alias)

    def load(self, users: Sequence[str]) -> list[Stored]:
        documents = self._connection.documents_if_any(self.alias, list(map(digest, users)))
        return [
            Stored(profile_from(found["_source"], user), version_of(found))
            if (found := documents.get(digest(user)))
            else Stored(Profile(user), {})
            for user in users
        ]

    def load_tuned(self) -> Tuned:
        found = self._connection.documents_if_any(self.alias, [DEFAULTS_ID])
        return tuned_from(found[DEFAULTS_ID]["_source"]) if found else Tuned()

    def access_of(self, user: str) -> int:
        """Load `Profile.access` alone, which every request with a reader's token needs."""
        found = self._connection.documents_if_any(self.alias, [digest(user)], _source_includes="profile.access")
        return sum(values_at(found.get(digest(user)), "_source.profile.access"))

    def erasures(self, users: Collection[str]) -> Erasures:
        found = self._connection.documents_if_any(
            self.alias, list(map(digest, users)), _source_includes="erased,erasing"
        )
        marks = {user: found.get(digest(user), {}).get("_source", {}) for user in users}
        times = {user: mark.get("erased", 0) for user, mark in marks.items()}
        return Erasures(times, [user for user, mark in marks.items() if mark.get("erasing")])

    def save(self, changes: Sequence[tuple[Stored, Profile]], refresh: bool) -> list[str]:
        """Save profiles, but for those that someone else changed since they were loaded. Return whose those are."""
        operations = [(conditional_write(digest(new.user), old.version), profile_document(new)) for old, new in changes]
        statuses = self._connection.write(self.alias, operations, refresh, conflicts=True)
        overtaken = []
        for (old, new), status in zip(changes, statuses, strict=True):
            if status == 409:
                overtaken.append(new.user)
            else:
                self.counts.note(old.profile.history, new.history)
                self.note_saved(digest(new.user) if new.erased == old.profile.erased else EVERYONE)
        return overtaken

    def note_saved(self, key: str) -> None:
        _saved_here.put(f"{self.alias} {key}", time.monotonic())

    def saved_here_at(self, key: str) -> float:
        """Return when this process last saved the reader's profile, or changed what everyone co-reads."""
        return max(_saved_here.get(f"{self.alias} {key}", 0.0), _saved_here.get(f"{self.alias} {EVERYONE}", 0.0))

    def changes_search(self, since: float | None, key: str | None) -> Search:
        """Find the profiles that were saved since a time or are being erased, and one reader's in any case."""
        wanted: list[Json] = [] if since is None else [{"range": {"saved": {"gte": since}}}, BEING_ERASED]
        wanted += [{"ids": {"values": [key]}}] if key else []
        fields = {
            "_source": False,
            "seq_no_primary_term": True,
            "docvalue_fields": ["erased", "erasing"],
            "track_total_hits": False,
        }
        body = {"query": {"bool": {"filter": any_of(wanted)}}, "size": 1 if since is None else MOST_CHANGES, **fields}
        return Search(self.alias, body, may_be_missing=True)

    def delete(self, users: Sequence[str]) -> None:
        with suppress(MissingIndex):
            self._connection.delete(self.alias, [digest(user) for user in users])
        self.counts.forget()

    def save_defaults(self, defaults: Tuned) -> None:
        self.prepare()
        self._connection.put(self.alias, {DEFAULTS_ID: tuned_document(defaults)})
        self.tuned.forget()

    def neighbours_search(self, library: Mapping[str, float], user: str | None) -> Search:
        """Find neighbours by the weight of the shared articles. Favouring rare ones here too finds no better ones."""
        heaviest = nlargest(OVERLAP_TERMS, library.items(), key=itemgetter(1))
        shared = holding("library", [(id, weight) for id, weight in heaviest if weight > 0])
        others = {"must": shared, "must_not": {"ids": {"values": [digest(user)]}}}
        body = {"query": {"bool": others}, "size": NEIGHBOURS, "docvalue_fields": ["shelf"], **DOC_VALUES_ONLY}
        return Search(self.alias, body, may_be_missing=True)

    def awaited(self) -> Iterator[str]:
        """Yield every name that some reader's events use and no article had."""
        return (name for name, _ in distinct_values(self._connection, self.alias, "awaited"))

    def users_awaiting(self, names: Collection[str]) -> list[str]:
        """Find who awaits these names. A profile of format 1 does not say, so it always counts."""
        of_format_1 = {"bool": {"must_not": [{"exists": {"field": "format"}}, {"ids": {"values": [DEFAULTS_ID]}}]}}
        return self._users(any_of([of_format_1, having(keyword("awaited"), names)]))

    def users_holding(self, ids: Collection[str]) -> list[str]:
        return self._users(having(keyword("library"), ids))

    def users_being_erased(self) -> list[str]:
        return self._users(BEING_ERASED)

    def users(self) -> list[str]:
        return list(filter(None, self._users({"bool": {"must_not": {"ids": {"values": [DEFAULTS_ID]}}}})))

    def _users(self, query: Json) -> list[str]:
        with suppress(MissingIndex):
            self.refresh()
            hits = self._connection.scan(self.alias, {"query": query, "_source": ["profile.user"]})
            return [hit["_source"]["profile"]["user"] for hit in hits]
        return []


def changes_in(reply: Json) -> list[Change]:
    """Read the reply to `changes_search`."""
    changes = []
    for hit in hits_of(reply):
        marks = {"erased": [0], "erasing": [False]} | hit.get("fields", {})
        changes.append(Change(hit["_id"], hit["_seq_no"], marks["erased"][0], marks["erasing"][0]))
    return changes


def trial_store(connection: Connection, settings: Settings) -> ProfileStore:
    """Create an empty store for an evaluation run. Any that a killed one left over a day ago is dropped."""
    for store in trial_stores(connection, settings):
        if int(store.alias.split("-")[2]) < time.time_ns() - TRIAL_LIFE_NS:
            store.drop()
    store = ProfileStore(connection, settings, alias=f"esrec-trial-{time.time_ns()}-{settings.index}")
    store.prepare()
    return store


def trial_stores(connection: Connection, settings: Settings) -> list[ProfileStore]:
    names = [
        re.fullmatch(rf"(esrec-trial-\d+-{re.escape(settings.index)})-v1", name)
        for name in mappings_of(connection, "esrec-trial-*")
    ]
    return [ProfileStore(connection, settings, alias=name[1]) for name in names if name]
