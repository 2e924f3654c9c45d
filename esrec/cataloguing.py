"""Changes the catalogue: adds and removes articles, and rebuilds it behind its alias."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from esrec.engine.catalog import Catalog
from esrec.engine.connection import batched
from esrec.engine.graph import update_authority
from esrec.engine.indices import ensure_index, own_index
from esrec.engine.placing import IndexReport, with_derived
from esrec.engine.ranks import RankKind, Ranks
from esrec.engine.versions import Versions
from esrec.engine.writer import BATCH, Writer
from esrec.errors import EngineError, EsrecError, RebuildRefused
from esrec.model import Problem, Progress, RankTable, Record

LEAST_KEPT = 0.9


class Cataloguer:
    def __init__(self, catalog: Catalog, progress: Progress) -> None:
        self._catalog = catalog
        self._connection = catalog.connection
        self._alias = catalog.settings.index
        self._versions = Versions(catalog.connection, catalog.settings)
        self._progress = progress

    def add(self, items: Iterable[Record | Problem], tables: Mapping[RankKind, RankTable], report: IndexReport) -> None:
        ensure_index(self._connection, self._catalog.settings, "articles")
        with self._writing():
            ranks = Ranks(self._connection, self._catalog.settings, tables)
            ranks.save()
            Writer(self._connection, self._alias, ranks, report).write(report.sift(items))
            self._finish(self._alias, ranks, report)

    def remove(self, names: Sequence[str]) -> int:
        own_index(self._connection, self._alias, "articles")
        with self._writing():
            ids = self._catalog.require(names)
            self._connection.write(self._alias, [({"delete": {"_id": id}}, None) for id in ids])
            self._connection.refresh(self._alias)
            update_authority(self._connection, self._alias, self._progress)
        return len(ids)

    def rebuild(
        self,
        items: Iterable[Record | Problem] | None,
        tables: Mapping[RankKind, RankTable],
        force: bool,
        report: IndexReport,
    ) -> None:
        """From `items`, or else from the current index."""
        versions = self._versions
        draft = versions.begin()
        try:
            before = self._connection.count(self._alias)
            ranks = Ranks(self._connection, self._catalog.settings, tables)
            if items is None:
                self._copy(ranks, before, report)
            else:
                Writer(self._connection, versions.draft, ranks, report, self._alias).write(report.sift(items))
            self._finish(versions.draft, ranks, report)
            if (unread := [problem for problem in report.problems if not problem.source]) and not force:
                raise RebuildRefused(f"Nothing was changed, because a file cannot be read. {unread[0]}")
            if report.total < before * (1 if items is None else LEAST_KEPT) and not force:
                raise RebuildRefused(
                    f"The rebuild has {report.total:,} articles where the catalogue has {before:,}, so nothing was "
                    "changed. Name all the files, or pass --force if that is meant."
                )
            versions.commit(draft)
        except BaseException:
            with suppress(EsrecError):
                versions.cancel()
            raise
        ranks.save()
        self._catalog.survey.forget()

    def roll_back(self) -> None:
        self._versions.roll_back()
        self._catalog.survey.forget()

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
            self._catalog.survey.forget()

    def _copy(self, ranks: Ranks, total: int, report: IndexReport) -> None:
        for hits in batched(self._connection.scan(self._alias, {}, BATCH), BATCH):
            copies = [({"index": {"_id": hit["_id"]}}, with_derived(hit["_source"], ranks)) for hit in hits]
            self._connection.write(self._versions.draft, copies)
            report.added += len(hits)
            self._progress("Copying", report.added, total)
        self._connection.refresh(self._versions.draft)

    def _finish(self, alias: str, ranks: Ranks, report: IndexReport) -> None:
        report.total = self._connection.count(alias)
        if ranks.added:
            self._apply_ranks(alias, ranks, report)
        update_authority(self._connection, alias, self._progress)

    def _apply_ranks(self, alias: str, ranks: Ranks, report: IndexReport) -> None:
        """New tables reach the articles that were there before, too."""
        for hits in batched(self._connection.scan(alias, {"_source": {"excludes": ["abstract", "references"]}}), BATCH):
            found = [(hit, ranks.count(hit["_source"])) for hit in hits]
            stale = [(hit["_id"], new) for hit, new in found if not new.items() <= hit["_source"].items()]
            self._connection.write(
                alias, [({"update": {"_id": id, "retry_on_conflict": 5}}, {"doc": new}) for id, new in stale]
            )
            self._progress("Matching ranks", ranks.seen, report.total)
        self._connection.refresh(alias)
        report.matched = {kind: ranks.matched[kind] / max(ranks.seen, 1) for kind in ranks.added}
        report.unmatched_venues = ranks.unmatched_venues.most_common(10)
