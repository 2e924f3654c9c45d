"""Stores profiles and the catalogue's tuned defaults, and finds readers by what they hold."""

import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from esrec.config import Settings
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, Search, conditional_write, distinct_values
from esrec.engine.fields.mapping import keyword, values_at
from esrec.engine.indices import alias_of, drop_index, ensure_index, mappings_of
from esrec.engine.queries.clauses import any_of, having, holding
from esrec.engine.replies import version_of
from esrec.engine.stores.counting import count_readers, recount
from esrec.engine.stores.profile_documents import profile_document, profile_from, tuned_document, tuned_from
from esrec.errors import MissingIndex
from esrec.types.article import Json
from esrec.types.identity import digest
from esrec.types.profile import Profile, Tuned

NEIGHBOURS = 100
OVERLAP_TERMS = 100
DEFAULTS_ID = "defaults"
TRIAL_LIFE_NS = 86_400 * 10**9


class Stored(NamedTuple):
    profile: Profile
    version: Json  # empty if it is not stored yet


class ProfileStore:
    def __init__(self, connection: Connection, settings: Settings, alias: str | None = None) -> None:
        self._connection = connection
        self._settings = settings
        self.alias = alias or alias_of("profiles", settings.index)
        self.counts = Cached(partial(count_readers, connection, self.alias, settings.min_coreaders))
        self._tuned = Cached(lambda: list(filter(None, [self.load([])[1]])))

    @property
    def tuned(self) -> Tuned | None:
        """For a request with no reader, which would otherwise need no profile."""
        return next(iter(self._tuned.get()), None)

    def prepare(self) -> None:
        ensure_index(self._connection, self._settings, "profiles", self.alias)

    def drop(self) -> None:
        drop_index(self._connection, self.alias, "profiles")

    def refresh(self) -> None:
        self._connection.refresh(self.alias)

    def load(self, users: Sequence[str]) -> tuple[list[Stored], Tuned | None]:
        ids = [digest(user) for user in users]
        documents = self._documents([*ids, DEFAULTS_ID])
        stored = [
            Stored(profile_from(found["_source"], user), version_of(found))
            if (found := documents.get(id))
            else Stored(Profile(user), {})
            for id, user in zip(ids, users, strict=True)
        ]
        return stored, tuned_from(documents[DEFAULTS_ID]["_source"]) if DEFAULTS_ID in documents else None

    def access_of(self, users: Collection[str]) -> dict[str, int]:
        """`Profile.access` alone, which every request with a reader's token needs."""
        found = self._documents(list(map(digest, users)), _source_includes="profile.access")
        return {user: sum(values_at(found.get(digest(user)), "_source.profile.access")) for user in users}

    def save(self, changes: Sequence[tuple[Stored, Profile]], refresh: bool) -> list[str]:
        """Returns the users whose profile someone else changed since it was loaded. Those are not saved."""
        operations = [(conditional_write(digest(new.user), old.version), profile_document(new)) for old, new in changes]
        statuses = self._connection.write(self.alias, operations, refresh, conflicts=True)
        overtaken = []
        for (old, new), status in zip(changes, statuses, strict=True):
            if status == 409:
                overtaken.append(new.user)
            elif counts := self.counts.current:  # keeps this process's counts right until they are next loaded
                recount(counts, old.profile.history, new.history)
        return overtaken

    def delete(self, users: Sequence[str]) -> None:
        with suppress(MissingIndex):
            self._connection.delete(self.alias, [digest(user) for user in users])
        self.counts.forget()

    def save_defaults(self, defaults: Tuned) -> None:
        self.prepare()
        self._connection.write(self.alias, [({"index": {"_id": DEFAULTS_ID}}, tuned_document(defaults))])
        self._tuned.forget()

    def neighbours_search(self, library: Mapping[str, float], user: str | None) -> Search:
        """By the weight of the shared articles. Favouring rare ones here too finds no better neighbours."""
        heaviest = nlargest(OVERLAP_TERMS, library.items(), key=itemgetter(1))
        shared = holding("library", [(id, weight) for id, weight in heaviest if weight > 0])
        others = {"must": shared, "must_not": {"ids": {"values": [digest(user)]}}}
        lean = {"_source": False, "stored_fields": "_none_", "docvalue_fields": ["shelf"], "track_total_hits": False}
        return Search(self.alias, {"query": {"bool": others}, "size": NEIGHBOURS, **lean})

    def awaited(self) -> Iterator[str]:
        """Every name that some reader's events use and no article had."""
        return (name for name, _ in distinct_values(self._connection, self.alias, "awaited"))

    def users_awaiting(self, names: Collection[str]) -> list[str]:
        """A profile of format 1 does not say what it awaits, so it always counts."""
        of_format_1 = {"bool": {"must_not": [{"exists": {"field": "format"}}, {"ids": {"values": [DEFAULTS_ID]}}]}}
        return self._users(any_of([of_format_1, having(keyword("awaited"), names)]))

    def users_holding(self, ids: Collection[str]) -> list[str]:
        return self._users(having(keyword("library"), ids))

    def _users(self, query: Json) -> list[str]:
        with suppress(MissingIndex):
            self.refresh()
            hits = self._connection.scan(self.alias, {"query": query, "_source": ["profile.user"]})
            return [hit["_source"]["profile"]["user"] for hit in hits]
        return []

    def _documents(self, ids: Sequence[str], **params: str) -> dict[str, Json]:
        with suppress(MissingIndex):
            return self._connection.documents(self.alias, ids, **params)
        return {}


def trial_store(connection: Connection, settings: Settings) -> ProfileStore:
    """A new, empty store for an experiment. Any that a killed one left over a day ago is dropped."""
    for store in trial_stores(connection, settings):
        if int(store.alias.split("-")[2]) < time.time_ns() - TRIAL_LIFE_NS:
            store.drop()
    store = ProfileStore(connection, settings, f"esrec-trial-{time.time_ns()}-{settings.index}")
    store.prepare()
    return store


def trial_stores(connection: Connection, settings: Settings) -> list[ProfileStore]:
    names = [
        re.fullmatch(rf"(esrec-trial-\d+-{re.escape(settings.index)})-v1", name)
        for name in mappings_of(connection, "esrec-trial-*")
    ]
    return [ProfileStore(connection, settings, name[1]) for name in names if name]
