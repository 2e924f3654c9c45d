"""Changes the catalogue: adds and removes articles, and rebuilds it behind its alias."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from esrec.catalog.citations import update_authority
from esrec.catalog.filing import with_derived
from esrec.catalog.levels import Levels
from esrec.catalog.writer import Writer
from esrec.engine.connection import batched
from esrec.engine.indices import ensure_index, own_index
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.levels import LevelStore
from esrec.engine.versions import Versions
from esrec.errors import EngineError, EsrecError, RebuildRefused
from esrec.model.article import LevelKind, LevelTable, Record
from esrec.model.report import IndexReport, Problem, Progress

LEAST_KEPT = 0.9


class Cataloguer:
    def __init__(self, catalog: Catalog, progress: Progress) -> None:
        self._catalog = catalog
        self._connection = catalog.connection
        self._alias = catalog.settings.index
        self._current = ArticleIndex(catalog.connection, self._alias)
        self._levels = LevelStore(catalog.connection, catalog.settings)
        self._versions = Versions(catalog.connection, catalog.settings)
        self._progress = progress

    def add(
        self, items: Iterable[Record | Problem], tables: Mapping[LevelKind, LevelTable], report: IndexReport
    ) -> None:
        ensure_index(self._connection, self._catalog.settings, "articles")
        with self._writing():
            levels = Levels(self._levels, tables)
            levels.save()
            Writer(self._current, levels, report).write(report.sift(items))
            self._finish(self._current, levels, report)

    def remove(self, names: Sequence[str]) -> list[str]:
        own_index(self._connection, self._alias, "articles")
        with self._writing():
            ids = list(dict.fromkeys(self._catalog.require(names)))
            self._current.delete(ids)
            update_authority(self._current, self._progress)
        return ids

    def rebuild(
        self,
        items: Iterable[Record | Problem] | None,
        tables: Mapping[LevelKind, LevelTable],
        force: bool,
        report: IndexReport,
    ) -> None:
        """From `items`, or else from the current index."""
        versions = self._versions
        draft, draft_name = ArticleIndex(self._connection, versions.draft), versions.begin()
        try:
            before = self._current.count()
            levels = Levels(self._levels, tables)
            if items is None:
                self._copy(draft, levels, before, report)
            else:
                Writer(draft, levels, report, self._current).write(report.sift(items))
            self._finish(draft, levels, report)
            if (unread := [problem for problem in report.problems if not problem.source]) and not force:
                raise RebuildRefused(f"Nothing was changed, because a file cannot be read. {unread[0]}")
            if report.total < before * (1 if items is None else LEAST_KEPT) and not force:
                raise RebuildRefused(
                    f"The rebuild has {report.total:,} articles where the catalogue has {before:,}, so nothing was "
                    "changed. Name all the files, or pass --force if that is meant."
                )
            versions.commit(draft_name)
        except BaseException:
            with suppress(EsrecError):
                versions.cancel()
            raise
        levels.save()
        self._catalog.description.forget()

    def roll_back(self) -> None:
        self._versions.roll_back()
        self._catalog.description.forget()

    def cancel(self) -> None:
        self._versions.cancel()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._versions.require_writable()
        try:
            yield
        except EngineError as error:
            if "index write (api)" in str(error):  # a rebuild began meanwhile
                raise self._versions.busy() from None
            raise
        finally:
            self._catalog.description.forget()

    def _copy(self, draft: ArticleIndex, levels: Levels, total: int, report: IndexReport) -> None:
        for batch in batched(self._current.scan(), ARTICLES_PER_BATCH):
            draft.overwrite({id: with_derived(article, levels) for id, article in batch})
            report.added += len(batch)
            self._progress("Copying", report.added, total)
        draft.refresh()

    def _finish(self, index: ArticleIndex, levels: Levels, report: IndexReport) -> None:
        report.total = index.count()
        levels.apply_new(index, report, self._progress)
        update_authority(index, self._progress)
