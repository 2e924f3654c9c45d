"""Writes records to the catalogue in bulk, merged with what it holds."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from esrec.catalog.filing import Filer, Known, keys_of, with_derived
from esrec.catalog.levels import Levels
from esrec.engine.connection import batched, failure, pause
from esrec.engine.stores.article_writes import ArticleIndex, StoredArticle
from esrec.errors import EngineUnavailable
from esrec.model.article import Article, Record
from esrec.model.json import Json
from esrec.model.report import IndexReport, Problem

RECORDS_PER_BATCH = 1000
REMEMBERED_KEYS = 150_000
ATTEMPTS = 8


@dataclass
class _Change:
    article: Article
    version: Json  # empty for a new article
    records: list[Record]


class Writer:
    """One batch is prepared while the engine works on the one before."""

    def __init__(
        self, index: ArticleIndex, levels: Levels, report: IndexReport, former: ArticleIndex | None = None
    ) -> None:
        """`former` is the catalogue that this one will replace."""
        self._index = index
        self._levels = levels
        self._report = report
        self._former = former
        self._filer = Filer(levels, report)
        index.refresh()
        self._searchable = index.count() > 0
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
                    self._filer = Filer(self._levels, self._report)  # they must not count as repeats of themselves
                    self._refresh()
                    self._write(again)
                raise EngineUnavailable("Other writers keep changing the same articles. Run this again.")
            finally:
                self._refresh()

    def _write(self, records: Iterable[Record]) -> None:
        for batch in batched(records, RECORDS_PER_BATCH):
            changes = self._changes(batch)
            self._settle()
            changed = [StoredArticle(change.article, change.version) for change in changes]
            self._sending = changes, self._pool.submit(self._index.save, changed)
            if len(self._unrefreshed) > REMEMBERED_KEYS:
                self._refresh()
        self._settle()

    def _refresh(self) -> None:
        self._settle()
        self._index.refresh()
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
        news = [with_derived(r.article, self._levels) if "title" in r.article else r.article for r in batch]
        keys = {key for new in news for key in keys_of(new)}
        ids = {id for key in keys for id in self._unrefreshed.get(key, ())}
        if ids:
            self._settle()
        stored = self._index.look_up(keys if self._searchable else (), ids)
        known = Known(found.article for found in stored.values())
        replaced = self._former.look_up(keys) if self._former else {}
        former = Known(found.article for found in replaced.values())

        changes: dict[str, _Change] = {}
        for record, new in zip(batch, news, strict=True):
            if article := self._filer.document_for(record, new, known, former):
                id = article["id"]
                known.add(article)
                change = changes.setdefault(id, _Change(article, stored[id].version if id in stored else {}, []))
                change.article = article
                change.records.append(record)
                for key in keys_of(article):
                    self._unrefreshed[key] = (*self._unrefreshed.get(key, ())[-20:], id)
        return list(changes.values())
