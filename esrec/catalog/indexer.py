"""Open the catalogue for a change, or rebuild it behind its alias. One process at a time may do either."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from esrec.catalog.change import Change, EditMark
from esrec.catalog.deletions import LEAST_SHARE_KEPT
from esrec.catalog.documents import Levels, refreshed
from esrec.catalog.editing import apply_overrides
from esrec.catalog.sources import restart_harvests
from esrec.catalog.writer import Writer
from esrec.engine.connection import batched
from esrec.engine.generations import Generations
from esrec.engine.indices import ensure_index, is_filtered, own_index
from esrec.engine.lock import Job, WriteLock, break_rebuilds_lock
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.state import LevelStore
from esrec.errors import EsrecError, ForeignIndex, RebuildRefused
from esrec.types.article import LevelKind, LevelTable, Record
from esrec.types.report import IndexReport, Problem, Progress


class Indexer:
    def __init__(self, stores: Stores, progress: Progress) -> None:
        self._catalog, self._state, self._vectors = stores.catalog, stores.state, stores.vectors
        self._connection, self._settings = stores.connection, stores.settings
        self._levels = LevelStore(stores.connection, stores.settings)
        self._generations = Generations(stores.connection, stores.settings)
        self._progress = progress

    def create(self) -> None:
        """Create the catalogue's index, unless it exists."""
        ensure_index(self._connection, self._settings, "articles")

    @contextmanager
    def changing(
        self, report: IndexReport, tables: Mapping[LevelKind, LevelTable] | None = None, job: Job = "update"
    ) -> Iterator[Change]:
        """Yield a change under the write lock, and settle it once the caller is done."""
        with self._locked(job) as lock:
            levels = Levels(self._levels, tables or {})
            levels.save()
            index = ArticleIndex(self._connection, self._settings.index, lock.check)
            change = Change(index, self._state, levels, report, self.drop_embeddings)
            if change.edit:
                apply_overrides(change)
            yield change
            change.settle(self._progress)

    def rebuild(
        self,
        items: Iterable[Record | Problem] | None,
        tables: Mapping[LevelKind, LevelTable],
        force: bool,
        report: IndexReport,
    ) -> Change:
        """Build a new index from `items`, or else from the current index, and swap it in."""
        generations, current = self._generations, ArticleIndex(self._connection, self._settings.index)
        with self._locked("rebuild") as lock:
            try:
                name, draft = generations.begin(), ArticleIndex(self._connection, generations.draft, lock.check)
                current.refresh()
                before = current.count()
                change = Change(draft, self._state, Levels(self._levels, tables), report)
                if items is None:
                    self._copy(current, change, before)
                else:
                    Writer(change, current).write(items)
                report.total = draft.count()
                if not force:
                    _check_rebuild(report, before, 1 if items is None else LEAST_SHARE_KEPT)
                if change.edit:
                    apply_overrides(change)
                change.settle(self._progress, whole=True)
                change.levels.save()
                if items is not None:
                    restart_harvests(self._state)
                generations.commit(name)
                return change
            finally:
                with suppress(EsrecError):
                    lock.check()
                    generations.drop_draft()

    def roll_back(self) -> Change:
        """Bring the previous index in line with the overrides, and only then swap it in.

        A rollback that was cut short after its swap is not done again, which would undo it.
        """
        generations = self._generations
        with self._locked("update") as lock:
            name = generations.open_previous()
            previous = ArticleIndex(self._connection, generations.previous, lock.check)
            change = Change(previous, self._state, Levels(self._levels, {}), IndexReport())
            if not change.edit or change.edit.rollback_to != generations.current_index():
                change.begin_edit((), rollback_to=name)
                apply_overrides(change)
                change.settle(self._progress)
                restart_harvests(self._state)
                generations.roll_back()
            return change

    def drop_embeddings(self, ids: Collection[str]) -> None:
        if ids and (space := self._vectors.space):
            self._vectors.delete(space.model, ids)

    def end_edit(self, change: Change) -> None:
        """Take away the mark of an edit once all that follows from it is done, unless another has begun meanwhile."""
        stored, version = self._state.versioned("edit") if change.edit else (None, {})
        if stored and EditMark(**stored) == change.edit:
            self._state.swap("edit", {}, version)

    def cancel(self) -> None:
        """Cancel a rebuild. Its draft is dropped before its lock, so that a running one cannot swap the draft in."""
        own_index(self._connection, self._settings.index, "articles")
        self._generations.drop_draft()
        break_rebuilds_lock(self._state)

    @contextmanager
    def _locked(self, job: Job) -> Iterator[WriteLock]:
        own_index(self._connection, self._settings.index, "articles")
        if is_filtered(self._connection, self._settings.index):
            raise ForeignIndex(f"'{self._settings.index}' shows only part of a catalogue. Change it by its own name.")
        with WriteLock(self._state, self._settings.index, job, self._progress) as lock:
            self._generations.drop_draft()  # of a rebuild that was killed
            self.create()
            try:
                yield lock
            finally:
                self._catalog.metadata.forget()

    def _copy(self, current: ArticleIndex, change: Change, total: int) -> None:
        for batch in batched(current.scan(), ARTICLES_PER_BATCH):
            change.index.overwrite([refreshed(document, change.levels) for _, document in batch])
            change.report.added += len(batch)
            self._progress("Copying", change.report.added, total)
        change.index.refresh()


def _check_rebuild(report: IndexReport, before: int, least_share: float) -> None:
    if unread := [problem for problem in report.problems if not problem.source]:
        raise RebuildRefused(f"Nothing was changed, because a file cannot be read. {unread[0]}")
    if report.total < before * least_share:
        raise RebuildRefused(
            f"The rebuild has {report.total:,} articles where the catalogue has {before:,}, so nothing was "
            "changed. Name all the files, or pass --force if that is meant."
        )
