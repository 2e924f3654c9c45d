"""Stores profiles and the catalogue's defaults, and finds readers with overlapping libraries."""

import re
import struct
import time
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from esrec.config import Settings
from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, Search, hits_of, version_of
from esrec.engine.indices import alias_of, drop_index, ensure_index, mappings_of, own_index
from esrec.errors import MissingIndex
from esrec.model.identity import digest
from esrec.model.json import Json
from esrec.model.profile import Interest, Learned, Profile, Tuned, Verdict, heaviest
from esrec.ranking.coreading import Neighbour
from esrec.ranking.reader_counts import ReaderCounts

NEIGHBOURS = 100
SHELF_SIZE = 500
OVERLAP_TERMS = 200
MOST_COUNTED = 60_000  # the engine allows 65,535 buckets
DEFAULTS_ID = "defaults"
TRIAL_LIFE_NS = 86_400 * 10**9
_SHELF_HEAD = struct.Struct("<fH")


class Stored(NamedTuple):
    profile: Profile
    version: Json  # empty if it is not stored yet


class ProfileStore:
    def __init__(self, connection: Connection, settings: Settings, alias: str | None = None) -> None:
        self._connection = connection
        self._settings = settings
        self.alias = alias or alias_of("profiles", settings.index)
        self.counts = Cached(self._count_readers)

    def prepare(self) -> None:
        ensure_index(self._connection, self._settings, "profiles", self.alias)

    def drop(self) -> None:
        drop_index(self._connection, self.alias, "profiles")

    def refresh(self) -> None:
        self._connection.refresh(self.alias)

    def load(self, users: Sequence[str]) -> tuple[list[Stored], Tuned | None]:
        ids = [digest(user) for user in users]
        documents: dict[str, Json] = {}
        with suppress(MissingIndex):
            documents = self._connection.documents(self.alias, [*ids, DEFAULTS_ID])
        stored = [
            _stored(documents[id]) if id in documents else Stored(Profile(user), {})
            for id, user in zip(ids, users, strict=True)
        ]
        return stored, Tuned(**documents[DEFAULTS_ID]["_source"]["defaults"]) if DEFAULTS_ID in documents else None

    def save(self, changes: Sequence[tuple[Stored, Profile]], refresh: bool) -> list[str]:
        """Returns the users whose profile someone else changed since it was loaded. Those are not saved."""
        operations = [
            ({"index" if old.version else "create": {"_id": digest(new.user), **old.version}}, _document(new))
            for old, new in changes
        ]
        overtaken = []
        statuses = self._connection.write(self.alias, operations, refresh, conflicts=True)
        for (old, new), status in zip(changes, statuses, strict=True):
            if status == 409:
                overtaken.append(new.user)
            else:
                self._recount(old.profile, new)
        return overtaken

    def delete(self, user: str) -> bool:
        [old], _ = self.load([user])
        if old.version:
            own_index(self._connection, self.alias, "profiles")
            self._connection.write(self.alias, [({"delete": {"_id": digest(user)}}, None)], refresh=True)
            self._recount(old.profile, Profile(user))
        return bool(old.version)

    def save_defaults(self, defaults: Tuned) -> None:
        self.prepare()
        self._connection.write(self.alias, [({"index": {"_id": DEFAULTS_ID}}, {"defaults": defaults})])

    def neighbours_search(self, library: Mapping[str, float], user: str | None) -> Search:
        """BM25 over libraries favours rare shared articles and small libraries, much as the exact measure does."""
        liked = [
            article for article in nlargest(OVERLAP_TERMS, library, key=library.__getitem__) if library[article] > 0
        ]
        shared = [{"term": {"library": {"value": article, "boost": library[article]}}} for article in liked]
        others = {"should": shared or [{"match_none": {}}], "must_not": {"ids": {"values": [digest(user)]}}}
        lean = {"_source": False, "stored_fields": "_none_", "docvalue_fields": ["shelf"], "track_total_hits": False}
        return Search(self.alias, {"query": {"bool": others}, "size": NEIGHBOURS, **lean})

    def _count_readers(self) -> ReaderCounts:
        by_year = {"counts": {"terms": {"field": "by_year", "size": MOST_COUNTED}}}
        body = {"size": 0, "track_total_hits": True, "query": {"exists": {"field": "by_year"}}, "aggs": by_year}
        try:
            reply = self._connection.search(self.alias, body)
        except MissingIndex:
            return ReaderCounts()
        counts = ReaderCounts(reply["hits"]["total"]["value"])
        buckets = reply["aggregations"]["counts"]["buckets"]
        counts.count([(int(bucket["key"][:4]), bucket["key"][5:], bucket["doc_count"]) for bucket in buckets])
        return counts

    def _recount(self, old: Profile, new: Profile) -> None:
        """Keeps this process's counts right until they are next loaded."""
        if counts := self.counts.current:
            before, after = _read_by_year(old.history), _read_by_year(new.history)
            changes = Counter(after)
            changes.subtract(before)
            counts.size += bool(after) - bool(before)
            counts.count([(year, article, change) for (year, article), change in changes.items() if change])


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


def neighbours_in(reply: Json) -> list[Neighbour]:
    neighbours = []
    for hit in hits_of(reply):
        packed = b64decode(hit["fields"]["shelf"][0] + "==")  # the engine may leave out the padding
        day, size = _SHELF_HEAD.unpack_from(packed)
        names = _SHELF_HEAD.size + size
        neighbours.append(Neighbour(packed[names:].decode().split("\n"), packed[_SHELF_HEAD.size : names], day))
    return neighbours


def _read_by_year(history: Sequence[Verdict]) -> list[tuple[int, str]]:
    return [(verdict.year, verdict.article) for verdict in history if verdict.weight > 0]


def _document(profile: Profile) -> Json:
    learned = vars(profile.learned) | {"interests": [list(interest) for interest in profile.learned.interests]}
    document: Json = {"profile": vars(profile) | {"history": [list(v) for v in profile.history], "taste": learned}}
    del document["profile"]["learned"]
    if shelved := heaviest(profile.history, SHELF_SIZE):
        # One binary doc value: a hundred of them come back far faster than a hundred sources.
        articles = [verdict.article for verdict in shelved]
        weights = np.ceil([verdict.weight * 255 for verdict in shelved]).astype(np.uint8).tobytes()
        packed = _SHELF_HEAD.pack(profile.history[-1].day, len(shelved)) + weights + "\n".join(articles).encode()
        document["shelf"] = b64encode(packed).decode()
        document["library"] = articles
        document["by_year"] = [f"{year:04} {article}" for year, article in _read_by_year(profile.history)]
    return document


def _stored(document: Json) -> Stored:
    fields = document["_source"]["profile"]
    taste = fields["taste"]
    interests = [Interest(*interest) for interest in taste["interests"]]
    learned = Learned(
        interests, taste["dislikes"], taste["weights"], taste["preferences"], taste["cited"], taste["dois"]
    )
    history = [Verdict(*verdict) for verdict in fields["history"]]
    profile = Profile(
        fields["user"],
        fields["stated_weights"],
        fields["stated_interests"],
        fields["events"],
        history,
        learned,
        fields["built_for"],
        fields["incomplete_at"],
    )
    return Stored(profile, version_of(document))
