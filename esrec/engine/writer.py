"""Writes records to the catalogue in bulk, merged with what it holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from secrets import token_hex

from esrec.engine.connection import Connection, batched, failure, pause, version_of
from esrec.engine.ranks import Ranks
from esrec.errors import EngineUnavailable
from esrec.identity import digest, fingerprint, title_key
from esrec.merging import Origin, find, merge, retitled
from esrec.model import Article, FileSummary, Json, Problem, Record, Report

BATCH = 1000
REMEMBERED_KEYS = 300_000
ATTEMPTS = 8
KEY_FIELDS = ("id", "doi", "aliases", "fingerprint")


@dataclass
class IndexReport(Report):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    total: int = 0  # in the catalogue afterwards
    files: list[FileSummary] = field(default_factory=list)
    matched: dict[str, float] = field(default_factory=dict)  # share of articles that each new table of ranks matched
    unmatched_venues: list[tuple[str, int]] = field(default_factory=list)


@dataclass
class _Change:
    article: Article
    version: Json  # empty for a new article
    records: list[Record]


def with_derived(article: Article, ranks: Ranks) -> Article:
    derived: Article = {"title_key": digest(title_key(article["title"])), "fingerprint": fingerprint(article)}
    if "year" in article:
        derived["published"] = article["year"] * 100 + article.get("month", 0)
    return article | derived | ranks.of(article)


class Writer:
    """One batch is prepared while the engine works on the one before."""

    def __init__(self, connection: Connection, alias: str, ranks: Ranks, report: IndexReport) -> None:
        self._connection = connection
        self._alias = alias
        self._ranks = ranks
        self._report = report
        run = token_hex(4)
        self._origin = cache(lambda source: Origin(digest(Path(source).resolve())[:10], run))
        connection.refresh(alias)
        self._searchable = connection.count(alias) > 0
        self._unrefreshed: dict[str, tuple[str, ...]] = {}  # key -> ids that a search may not find yet
        self._sending: tuple[list[_Change], Future[list[Json]]] | None = None
        self._overtaken: list[Record] = []

    def write(self, records: Iterable[Record]) -> None:
        with ThreadPoolExecutor(1) as self._pool:
            try:
                self._write(records)
                for attempt in range(ATTEMPTS):  # another process changed these between our read and write
                    again, self._overtaken = self._overtaken, []
                    if not again:
                        return
                    pause(attempt)
                    self._refresh()
                    self._write(again)
                raise EngineUnavailable("Other writers keep changing the same articles. Run this again.")
            finally:
                self._refresh()

    def _write(self, records: Iterable[Record]) -> None:
        for batch in batched(records, BATCH):
            changes = self._changes(batch)
            self._settle()
            operations = [
                (
                    {"index" if change.version else "create": {"_id": change.article["id"], **change.version}},
                    change.article,
                )
                for change in changes
            ]
            self._sending = changes, self._pool.submit(self._connection.bulk, self._alias, operations)
            if len(self._unrefreshed) > REMEMBERED_KEYS:
                self._refresh()
        self._settle()

    def _refresh(self) -> None:
        self._settle()
        self._connection.refresh(self._alias)
        self._unrefreshed.clear()
        self._searchable = True

    def _settle(self) -> None:
        if not self._sending:
            return
        (changes, future), self._sending = self._sending, None
        for change, result in zip(changes, future.result(), strict=True):
            if result["status"] == 409:
                self._overtaken += change.records
            elif result["status"] == 400:
                for record in change.records:
                    self._report.note(Problem(record.source, record.place, str(failure(400, result))))
            elif "error" in result:
                raise failure(result["status"], result)
            else:
                self._report.added += not change.version
                self._report.updated += len(change.records) - (not change.version)

    def _changes(self, batch: Sequence[Record]) -> list[_Change]:
        news = [with_derived(r.article, self._ranks) if "title" in r.article else r.article for r in batch]
        stored = self._stored({key for new in news for key in _keys(new)})
        articles = {id: document["_source"] for id, document in stored.items()}
        holders = defaultdict(list)
        for id, article in articles.items():
            for key in _keys(article):
                holders[key].append(id)

        changes: dict[str, _Change] = {}
        for record, new in zip(batch, news, strict=True):
            related = {id: articles[id] for key in _keys(new) for id in holders.get(key, ())}
            if article := self._outcome(record, new, related):
                id = article["id"]
                articles[id] = article
                change = changes.setdefault(id, _Change(article, version_of(stored[id]) if id in stored else {}, []))
                change.article = article
                change.records.append(record)
                for key in _keys(article):
                    holders[key].append(id)
                    self._unrefreshed[key] = (*self._unrefreshed.get(key, ())[-20:], id)
        return list(changes.values())

    def _outcome(self, record: Record, new: Article, related: dict[str, Article]) -> Article | None:
        """The article to store, if the record adds anything."""
        origin = self._origin(record.source)
        taken = {name for article in related.values() for name in (article["id"], *article.get("aliases", ()))}
        if old := find(new, origin, related.values()):
            merged = with_derived(merge(old, new, origin), self._ranks)
            if "id" in new and new["id"] not in taken:
                merged["aliases"] = [*old.get("aliases", ()), new["id"]]
            if merged == old:
                self._report.unchanged += 1
                return None
            if retitled(old, merged):
                self._remark(record, f"The title of {old['id']} was {old['title']!r}, and is now {merged['title']!r}.")
            return merged | {"origin": list(origin)}
        if "title" not in new:
            message = f"It has no title, and no article has the id or DOI {new.get('id') or new.get('doi')!r}."
            self._report.note(Problem(record.source, record.place, message))
            return None
        wanted = [new[key] for key in ("id", "doi", "fingerprint") if key in new]
        id = next((name for name in wanted if name not in taken), None) or digest(*wanted, *sorted(taken))
        if id != wanted[0]:
            self._remark(record, f"The id {wanted[0]!r} belongs to another paper, so this one is stored as {id!r}.")
        return {**new, "id": id, "origin": list(origin)}

    def _remark(self, record: Record, message: str) -> None:
        self._report.note(Problem(record.source, record.place, message, dropped=False))

    def _stored(self, keys: set[str]) -> dict[str, Json]:
        ids = {id for key in keys for id in self._unrefreshed.get(key, ())}
        if ids:
            self._settle()
        if self._searchable:
            query = {"bool": {"should": [{"terms": {name: list(keys)}} for name in KEY_FIELDS]}}
            hits = self._connection.scan(self._alias, {"query": query, "_source": False}, 5 * BATCH)
            ids.update(hit["_id"] for hit in hits)
        return self._connection.documents(self._alias, list(ids))


def _keys(article: Article) -> set[str]:
    return {*article.get("aliases", ()), *(article[name] for name in ("id", "doi", "fingerprint") if name in article)}
