"""The half of the facade that changes the catalogue."""

from collections.abc import Collection, Sequence
from typing import Any, Unpack

from esrec.catalog import editing
from esrec.catalog.change import Change
from esrec.catalog.embedding import Embedder
from esrec.catalog.indexer import Indexer
from esrec.catalog.sources import HarvestSource, stored_sources
from esrec.catalog.writer import Writer
from esrec.embedding.loading import load_model, model_if_any
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.bundle import Stores
from esrec.errors import InvalidRequest
from esrec.formats.loading import ArticleSources, LevelFiles, read_articles, read_tables
from esrec.formats.options import ReadOptions
from esrec.harvest.harvesting import Announce, Harvester
from esrec.readers.following import Follower
from esrec.readers.syncing import ProfileSync
from esrec.types.report import Edit, EmbedReport, IndexReport, Progress, ignore_progress
from esrec.types.request import names_in


class CatalogKeeper:
    def __init__(self, stores: Stores, sync: ProfileSync) -> None:
        self.stores = stores
        self._sync = sync

    def index(
        self,
        sources: ArticleSources = (),
        *,
        source: str | None = None,
        embed: bool = True,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
        **ranks: Unpack[LevelFiles],
    ) -> IndexReport:
        """Adds or updates articles from files or dicts. Bad records are in the report; the rest load.

        They are searchable at once, and then embedded if there is a model. `source` names where they come from.
        """
        report, indexer = IndexReport(), Indexer(self.stores, progress)
        options, tables = read_tables(ranks, options or ReadOptions(), bool(sources), report)
        indexer.create()
        with indexer.changing(report, tables) as change:
            Writer(change).write(
                read_articles(sources, source, options, self.stores.settings, report, progress), progress
            )
        self._follow(change, embed, progress)
        return report

    def harvest(
        self,
        *sources: HarvestSource,
        full: bool = False,
        embed: bool = True,
        progress: Progress = ignore_progress,
        announce: Announce = lambda name, count: None,
    ) -> IndexReport:
        """Stores and fetches these sources. With none, it fetches what has changed in all that are stored."""
        if not sources and not self.sources():
            raise InvalidRequest("No source is stored: add one with `esrec harvest oai` or `esrec harvest openalex`.")
        report, indexer = IndexReport(), Indexer(self.stores, progress)
        indexer.create()
        with indexer.changing(report, job="harvest") as change:
            Harvester(self.stores, change, progress, announce).harvest(sources, full)
        self._follow(change, embed, progress, catch_up=True)
        return report

    def sources(self) -> list[HarvestSource]:
        return list(stored_sources(self.stores.state).values())

    def forget_source(self, name: str) -> None:
        """Its articles stay."""
        if name not in stored_sources(self.stores.state):
            raise InvalidRequest(f"No source is named {name!r}. `esrec harvest list` gives their names.", "name")
        self.stores.state.delete("source", name)

    def embed(
        self, ids: Collection[str] | None = None, progress: Progress = ignore_progress, *, catch_up: bool = False
    ) -> EmbedReport:
        """Gives vectors to the articles that are new or changed: among `ids`, or among all.

        With `catch_up` it goes on to all, if others still have none.
        """
        embedder = Embedder(self.stores, load_model(self.stores.settings.embedding_model), progress)
        report = embedder.embed(ids, EmbedReport())
        return embedder.embed(None, report) if catch_up and report.waiting else report

    def has_model(self) -> bool:
        """If one is wanted but cannot be had, the log says why, once."""
        return model_if_any(self.stores.settings.embedding_model) is not None

    def correct(self, article: str, /, **fields: Any) -> None:
        """These values hold whatever the article's sources say, until `undo`. None clears a field."""
        corrections = editing.corrections_in(fields)
        with Indexer(self.stores, ignore_progress).changing(IndexReport()) as change:
            [id] = self.stores.catalog.require(names_in(article, "article"))
            editing.correct(change, id, corrections)
        self._follow(change, embed=bool(self.stores.vectors.space))

    def remove(self, articles: str | Sequence[str]) -> int:
        """They stay out until `undo`. If one of the ids or DOIs is unknown, nothing is removed."""
        with Indexer(self.stores, ignore_progress).changing(IndexReport()) as change:
            editing.remove(change, sorted(set(self.stores.catalog.require(names_in(articles, "articles")))))
        self._follow(change, embed=False)
        return len(change.deleted)

    def edits(self) -> list[Edit]:
        """The corrections and removals that are in force, oldest first."""
        index = ArticleIndex(self.stores.connection, self.stores.settings.index)
        return editing.edits_of(index, self.stores.state)

    def undo(self, article: str) -> str:
        """Takes back the article's corrections, or else its removal. Returns its id."""
        [name] = names_in(article, "article")
        with Indexer(self.stores, ignore_progress).changing(IndexReport()) as change:
            id = editing.undo(change, name, self.stores.catalog.resolve([name]).get(name))
        self._follow(change, embed=bool(self.stores.vectors.space))
        return id

    def reindex(
        self,
        sources: ArticleSources | None = None,
        *,
        source: str | None = None,
        force: bool = False,
        embed: bool = True,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
        **ranks: Unpack[LevelFiles],
    ) -> IndexReport:
        """Rebuilds from the sources, or else from the current index, and swaps the alias."""
        report = IndexReport()
        options, tables = read_tables(ranks, options or ReadOptions(), bool(sources), report)
        items = read_articles(sources or (), source, options, self.stores.settings, report, progress)
        Indexer(self.stores, progress).rebuild(None if sources is None else items, tables, force, report)
        Follower(self.stores, self._sync, progress).replacement()
        if embed and self.has_model():
            self.embed(progress=progress)
        return report

    def roll_back(self) -> None:
        """Serves the index from before the last `reindex`. Calling it again undoes that."""
        indexer = Indexer(self.stores, ignore_progress)
        indexer.roll_back()
        with indexer.changing(IndexReport()) as change:
            editing.apply_again(change)
        Follower(self.stores, self._sync, ignore_progress).replacement()
        if self.stores.vectors.space:
            self.embed()

    def cancel_reindex(self) -> None:
        """Drops an unfinished rebuild, so that the catalogue takes writes again."""
        Indexer(self.stores, ignore_progress).cancel()

    def _follow(
        self, change: Change, embed: bool, progress: Progress = ignore_progress, catch_up: bool = False
    ) -> None:
        """Brings readers and vectors in line."""
        follower = Follower(self.stores, self._sync, progress)
        if change.deleted:
            follower.removal(change.deleted)
            if space := self.stores.vectors.space:
                self.stores.vectors.delete(space.model, set(change.deleted) - (change.report.ids or set()))
        follower.arrivals()
        if embed and self.has_model():
            self.embed(change.report.ids, progress, catch_up=catch_up)
