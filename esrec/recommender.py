"""The facade."""

from collections.abc import Sequence
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

from esrec.cataloguing import Cataloguer
from esrec.config import Settings, load_settings
from esrec.engine.catalog import Catalog
from esrec.engine.connect import connect
from esrec.engine.placing import IndexReport
from esrec.engine.profiles import ProfileStore
from esrec.errors import InvalidRequest
from esrec.formats.options import ReadOptions
from esrec.model import Action, Article, Event, Json, Progress, check_id, ignore_progress
from esrec.pipeline import Run
from esrec.ranker import Ranker
from esrec.ranking.profile import Profile
from esrec.ranking.weights import StatedWeights
from esrec.readers import ImportReport, Readers
from esrec.request import MAX_QUERY, Options, Request, names_in
from esrec.result import ReaderSummary, Result
from esrec.sources import ArticleSources, EventSources, RankFiles, read_articles, read_events, read_tables
from esrec.stopwatch import Stopwatch
from esrec.summary import summarise

MAX_INTERESTS = 10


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
        self.catalog = Catalog(self.connection, self.settings)
        self.ranker = Ranker(self.catalog, ProfileStore(self.connection, self.settings))
        self.readers = Readers(self.catalog, self.ranker.profiles)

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
        self.catalog.require_visibility()
        [id] = self.catalog.require([name])
        return {**self.catalog.articles([id]).get(id, {}), "id": id}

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
        self.readers.record(Event(user, article, action, rating, time or datetime.now(UTC), seconds))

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
        self.readers.add(self.readers.as_events(items, user or ""), report, progress)
        return report

    def profile(self, user: str) -> ReaderSummary:
        check_id(user, "user")
        # Stored terms may come from a record that has been hidden since.
        return summarise(self.ranker, *self.readers.load(user, afresh=bool(self.catalog.visible)))

    def set_profile(
        self, user: str, *, weights: StatedWeights | None = None, interests: Sequence[str] | None = None
    ) -> None:
        """Learning never overwrites these. An empty value clears one; None leaves it as it is."""
        check_id(user, "user")
        stated: Json = {}
        if weights is not None:
            stated["stated_weights"] = self.ranker.parse(weights) if weights else {}
        if interests is not None:
            texts = [
                words
                for text in ([interests] if isinstance(interests, str) else interests)
                if (words := str(text).strip())
            ]
            if len(texts) > MAX_INTERESTS or any(len(text) > MAX_QUERY for text in texts):
                raise InvalidRequest(
                    f"Give at most {MAX_INTERESTS} interests of {MAX_QUERY:,} characters.", "interests"
                )
            stated["stated_interests"] = texts
        self.readers.state(user, **stated)

    def export_profile(self, user: str) -> Json:
        check_id(user, "user")
        return self.readers.export(user)

    def delete_profile(self, user: str) -> int:
        """Deletes all that is held on the reader, and returns how many events that was."""
        check_id(user, "user")
        return self.readers.delete(user)

    def index(
        self,
        sources: ArticleSources = (),
        *,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
        **ranks: Unpack[RankFiles],
    ) -> IndexReport:
        """Adds or updates articles from files or dicts. Bad records are in the report; the rest load."""
        report = IndexReport()
        items = read_articles(sources, options or ReadOptions(), self.settings, report, progress)
        Cataloguer(self.catalog, progress).add(items, read_tables(ranks, report), report)
        return report

    def remove(self, articles: str | Sequence[str]) -> int:
        """If one of the ids or DOIs is unknown, nothing is removed."""
        return Cataloguer(self.catalog, ignore_progress).remove(names_in(articles, "articles"))

    def reindex(
        self,
        sources: ArticleSources | None = None,
        *,
        force: bool = False,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
        **ranks: Unpack[RankFiles],
    ) -> IndexReport:
        """Rebuilds from the sources, or else from the current index, and swaps the alias."""
        report = IndexReport()
        items = (
            None
            if sources is None
            else read_articles(sources, options or ReadOptions(), self.settings, report, progress)
        )
        Cataloguer(self.catalog, progress).rebuild(items, read_tables(ranks, report), force, report)
        return report

    def roll_back(self) -> None:
        """Serves the index from before the last `reindex`. Calling it again undoes that."""
        Cataloguer(self.catalog, ignore_progress).roll_back()

    def _run(self, **given: Any) -> Result:
        given = {name: value for name, value in given.items() if value is not None}
        t = given.get("t", self.settings.t)
        request = Request(**{"t": t, "k": min(t, self.settings.k) if isinstance(t, Integral) else 1, **given})
        watch = Stopwatch()
        reader = self.readers.load(request.user) if request.user or request.is_feed else (Profile(""), None)
        watch.lap("profile")
        return Run(self.ranker, request, *reader, watch).result()
