"""Change the catalogue, and then bring all that follows from it in line: ALVectors, embeddings and profiles."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec

from esrec.catalog.change import EMBEDDED_FIELDS, Change, EditMark
from esrec.catalog.indexer import Indexer
from esrec.config import NO_MODEL
from esrec.embedding.model import Model, load_model, model_if_any
from esrec.engine.lock import Job
from esrec.features.embedding import Embedder
from esrec.pipeline import Pipeline
from esrec.types.article import LevelKind, LevelTable
from esrec.types.report import EmbedReport, IndexReport, Progress, ignore_progress

TRAINED_FIELDS = (*EMBEDDED_FIELDS, "authors", "references", "doi")


class Maintenance:
    def __init__(self, pipeline: Pipeline, progress: Progress = ignore_progress) -> None:
        self._stores = pipeline.stores
        self._pipeline = pipeline
        self._progress = progress
        self.indexer = Indexer(pipeline.stores, progress)

    @contextmanager
    def changing(
        self,
        report: IndexReport,
        embed: bool,
        tables: Mapping[LevelKind, LevelTable] | None = None,
        job: Job = "update",
    ) -> Iterator[Change]:
        """Yield a change to the catalogue, and follow it up afterwards."""
        with self.indexer.changing(report, tables, job) as change:
            yield change
        stores, edit = self._stores, change.edit or EditMark()
        gone = set(change.deleted) - (report.ids or set())
        gone |= set(edit.ids).difference(change.index.look_up((), edit.ids))
        stores.features.delete(gone)
        self.indexer.drop_embeddings(gone)
        written = None if report.ids is None or edit.everything else report.ids.union(edit.ids)
        is_edited = change.edit or any(report.changed_fields[field] for field in TRAINED_FIELDS)
        edited = written if is_edited else ()
        self._follow(None if edited is None else {*edited, *change.deleted}, written, embed, catch_up=job == "harvest")
        self.indexer.end_edit(change)

    def follow_replacement(self, change: Change, embed: bool) -> None:
        """Follow up a rebuild or a rollback, after which any article may have changed."""
        self._follow(None, None, embed, catch_up=False)
        self.indexer.end_edit(change)

    def embed(self, ids: Collection[str] | None, catch_up: bool) -> EmbedReport:
        """Do the work of `Recommender.embed`. A model that is named but cannot be loaded is an error here."""
        name, report = self._stores.settings.embedding_model, EmbedReport()
        self._stores.catalog.metadata.forget()
        is_wanted = name != NO_MODEL and find_spec("onnxruntime")
        if embedded := self._embedded(ids, load_model(name) if is_wanted else model_if_any(name), catch_up, report):
            self._pipeline.profiles.follow(embedded, self._progress)
        return report

    def _follow(self, edited: set[str] | None, written: Collection[str] | None, embed: bool, catch_up: bool) -> None:
        self._stores.catalog.metadata.get()  # which counts the terms again if that is due, so that no request has to
        self._pipeline.eraser.finish_all()
        if embed:
            try:
                model = model_if_any(self._stores.settings.embedding_model)
                embedded = self._embedded(written, model, catch_up, EmbedReport())
            except BaseException:  # embedding takes long, and is often interrupted
                self._pipeline.profiles.follow(edited, self._progress)
                raise
            edited = None if edited is None else edited.union(embedded)
        self._pipeline.profiles.follow(edited, self._progress)

    def _embedded(
        self, ids: Collection[str] | None, model: Model | None, catch_up: bool, report: EmbedReport
    ) -> list[str]:
        self._stores.catalog.require_servable()
        embedder = Embedder(self._stores, self._pipeline.features.view(), model, self._progress)
        embedded = embedder.update(ids, report)
        return embedded + embedder.update(None, report) if catch_up and report.waiting else embedded
