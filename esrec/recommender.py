"""The facade."""

from collections.abc import Sequence
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

from esrec.catalog.changes import Cataloguer
from esrec.config import Settings, load_settings
from esrec.engine.connect import connect
from esrec.engine.stores.bundle import Stores
from esrec.formats.loading import ArticleSources, EventSources, LevelFiles, read_articles, read_events, read_tables
from esrec.formats.options import ReadOptions
from esrec.model.article import Article
from esrec.model.event import Action, Event
from esrec.model.identity import check_id
from esrec.model.json import Json
from esrec.model.profile import Profile
from esrec.model.report import ImportReport, IndexReport, Progress, ignore_progress
from esrec.model.request import Options, Request, interests_in, names_in
from esrec.model.result import Overview, ReaderSummary, Result
from esrec.model.weights import StatedWeights
from esrec.pipeline.stages import Pipeline
from esrec.pipeline.stopwatch import Stopwatch
from esrec.readers.feedback import Readers
from esrec.readers.summary import summarise

LISTED_VENUES = 200


class Recommender:
    """Search, recommendations and feedback over one catalogue. One instance serves any number of threads.

    `engine` is a URL, an `elasticsearch` or `opensearch-py` client, or None for the configured or local engine.
    Further keywords override the settings in the environment and in `config`.
    """

    def __init__(
        self,
        engine: Any = None,
        index: str | None = None,
        *,
        config: str | Path | Settings | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(engine, str):
            engine, settings["url"] = None, engine
        self.settings = load_settings(config, index=index, **settings)
        self.connection = connect(self.settings, engine)
        self.stores = Stores.of(self.connection, self.settings)
        self._catalog = self.stores.catalog
        self._pipeline = Pipeline(self.stores)
        self._readers = Readers(self.stores)

    def __repr__(self) -> str:
        return f"Recommender(index={self.settings.index!r})"

    def recommend(
        self,
        like: str | Sequence[str] | None = None,
        *,
        text: str | None = None,
        user: str | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Articles like those liked (ids or DOIs) or like a text; with neither, those that suit the reader."""
        return self._run(like=like, text=text, user=user, **options)

    def search(self, query: str, *, user: str | None = None, **options: Unpack[Options]) -> Result:
        """The query is plain words. Unlike `recommend`, it also finds what the reader has read."""
        return self._run(query=query or "", user=user, **options)

    def article(self, name: str) -> Article:
        """By id, or by DOI in any spelling."""
        check_id(name, "article")
        self._catalog.require_visibility()
        [id] = self._catalog.require([name])
        return {**self._catalog.articles([id]).get(id, {}), "id": id}

    def overview(self) -> Overview:
        self._catalog.require_visibility()
        weigher, statistics = self._pipeline.weigher, self._catalog.statistics
        venues = self._catalog.commonest("venue", LISTED_VENUES)
        return Overview(statistics.size, weigher.names, weigher.presets, venues, statistics.years)

    def check(self) -> None:
        """Raises unless requests can be served now."""
        self._catalog.check()
        self._catalog.require_visibility()

    def record(
        self,
        user: str,
        article: str,
        action: Action = "save",
        *,
        rating: int | None = None,
        seconds: float | None = None,
        time: datetime | None = None,
    ) -> None:
        """Once this returns the event is durable, and the reader's next recommendation reflects it."""
        self._readers.record(Event(user, article, action, rating, time or datetime.now(UTC), seconds))

    def import_events(
        self,
        sources: EventSources,
        *,
        user: str | None = None,
        url_pattern: str | None = None,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
    ) -> ImportReport:
        """From files or `Event`s. With `user`, a file may be that reader's bibliography."""
        report = ImportReport()
        items = read_events(sources, options or ReadOptions(), user, url_pattern, report, progress)
        self._readers.add(self._readers.as_events(items, user or ""), report, progress)
        return report

    def profile(self, user: str) -> ReaderSummary:
        check_id(user, "user")
        self._catalog.require_visibility()
        # Stored terms may come from a record that has been hidden since.
        profile, tuned = self._readers.load(user, afresh=bool(self._catalog.visible))
        weighting = self._pipeline.context(self._request(user=user), profile, tuned).weighting
        return summarise(self._catalog, profile, weighting.weights, weighting.source)

    def set_profile(
        self, user: str, *, weights: StatedWeights | None = None, interests: Sequence[str] | None = None
    ) -> None:
        """Learning never overwrites these. An empty value clears one; None leaves it as it is."""
        check_id(user, "user")
        stated: Json = {}
        if weights is not None:
            stated["stated_weights"] = self._pipeline.weigher.parse(weights) if weights else {}
        if interests is not None:
            stated["stated_interests"] = interests_in(interests)
        self._readers.state(user, **stated)

    def export_profile(self, user: str) -> Json:
        check_id(user, "user")
        return self._readers.export(user)

    def delete_profile(self, user: str) -> int:
        """Deletes all that is held on the reader, and returns how many events that was."""
        check_id(user, "user")
        return self._readers.delete(user)

    def index(
        self,
        sources: ArticleSources = (),
        *,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
        **ranks: Unpack[LevelFiles],
    ) -> IndexReport:
        """Adds or updates articles from files or dicts. Bad records are in the report; the rest load."""
        report = IndexReport()
        items = read_articles(sources, options or ReadOptions(), self.settings, report, progress)
        Cataloguer(self._catalog, progress).add(items, read_tables(ranks, report), report)
        return report

    def remove(self, articles: str | Sequence[str]) -> int:
        """If one of the ids or DOIs is unknown, nothing is removed."""
        return Cataloguer(self._catalog, ignore_progress).remove(names_in(articles, "articles"))

    def reindex(
        self,
        sources: ArticleSources | None = None,
        *,
        force: bool = False,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
        **ranks: Unpack[LevelFiles],
    ) -> IndexReport:
        """Rebuilds from the sources, or else from the current index, and swaps the alias."""
        report = IndexReport()
        items = (
            None
            if sources is None
            else read_articles(sources, options or ReadOptions(), self.settings, report, progress)
        )
        Cataloguer(self._catalog, progress).rebuild(items, read_tables(ranks, report), force, report)
        return report

    def roll_back(self) -> None:
        """Serves the index from before the last `reindex`. Calling it again undoes that."""
        Cataloguer(self._catalog, ignore_progress).roll_back()

    def cancel_reindex(self) -> None:
        """Drops an unfinished rebuild, so that the catalogue takes writes again."""
        Cataloguer(self._catalog, ignore_progress).cancel()

    def _request(self, **given: Any) -> Request:
        given = {name: value for name, value in given.items() if value is not None}
        t = given.get("t", self.settings.t)
        return Request(**{"t": t, "k": min(t, self.settings.k) if isinstance(t, Integral) else 1, **given})

    def _run(self, **given: Any) -> Result:
        request, watch = self._request(**given), Stopwatch()
        self._catalog.require_visibility()
        is_personal = request.user or request.kind == "reader"
        profile, tuned = self._readers.load(request.user) if is_personal else (Profile(""), None)
        context = self._pipeline.context(request, profile, tuned)
        watch.lap("profile")
        return self._pipeline.result(context, watch)
