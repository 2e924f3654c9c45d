"""The facade."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

from esrec.config import Settings, load_settings
from esrec.engine.connection import connect
from esrec.engine.stores.bundle import Stores
from esrec.experiments.managing import Experiments
from esrec.formats.loading import (
    EventSources,
    File,
    Owner,
    each,
    read_events,
    read_library,
    read_ubi,
)
from esrec.formats.options import ReadOptions
from esrec.formats.writing import ArticleFormat
from esrec.keeper import CatalogKeeper
from esrec.pipeline.stages import Pipeline
from esrec.pipeline.stopwatch import Stopwatch
from esrec.readers.feedback import Recorder
from esrec.readers.rights import erase, export, revoke
from esrec.readers.summary import SHOWN_ARTICLES, library_entries, library_file, summarise
from esrec.readers.syncing import ProfileSync
from esrec.types.article import Article, Json
from esrec.types.auvector import StatedWeights
from esrec.types.event import Action, Event
from esrec.types.identity import check_id
from esrec.types.profile import NOBODY, Profile, Tuned
from esrec.types.report import ImportReport, Progress, ignore_progress
from esrec.types.request import Options, Request, check_count, interests_in
from esrec.types.result import LibraryPage, Overview, ReaderSummary, Result

LISTED_VENUES = 200


class Recommender(CatalogKeeper):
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
        stores = Stores.of(self.connection, self.settings)
        super().__init__(stores, ProfileSync(stores))
        self._catalog = self.stores.catalog
        self._pipeline = Pipeline(self.stores)
        self.experiments = Experiments(stores, self._pipeline.weigher.parse)
        self._recorder = Recorder(self.stores, self._sync)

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
        """Words, with any "phrase", -word or author:Name. It also finds what the reader has read."""
        return self._run(query=query or "", user=user, **options)

    def article(self, name: str) -> Article:
        """By id, or by DOI in any spelling."""
        [id] = self.ids_of([name])
        return {**self._catalog.articles([id]).get(id, {}), "id": id}

    def ids_of(self, names: Sequence[str]) -> list[str]:
        """One for each name. All must be known."""
        for name in names:
            check_id(name, "article")
        self._catalog.require_servable()
        return self._catalog.require(names)

    def overview(self) -> Overview:
        self._catalog.require_servable()
        weigher, statistics = self._pipeline.weigher, self._catalog.statistics
        venues = self._catalog.commonest("venue", LISTED_VENUES)
        return Overview(statistics.size, weigher.names, weigher.presets, self.settings.t, venues, statistics.years)

    def check(self) -> None:
        """Raises unless requests can be served now."""
        self._catalog.check()
        self._catalog.require_servable()

    def record(
        self,
        user: str,
        article: str,
        action: Action = "save",
        *,
        rating: int | None = None,
        seconds: float | None = None,
        time: datetime | None = None,
        request: str | None = None,
    ) -> None:
        """Once this returns the event is durable, and the reader's next recommendation reflects it.

        `request` is that of the list which showed the article. It makes the event a click in an experiment too.
        """
        self.record_all([Event(user, article, action, rating, time or datetime.now(UTC), seconds, request=request)])

    def click(self, request: str, article: str) -> None:
        """An anonymous visitor's. It counts in an experiment, and is nobody's reading."""
        check_id(request, "request")
        check_id(article, "article")
        self._recorder.click(request, None, article)

    def record_all(self, events: Iterable[Event]) -> None:
        """As `record`, for some events at the cost of one. For thousands, use `import_events`."""
        self._recorder.record(events)

    def withdraw(self, user: str, article: str, action: Action | None = None) -> int:
        """As if the reader had never touched the article, or never done that to it. Returns the number of events."""
        check_id(user, "user")
        check_id(article, "article")
        return self._recorder.withdraw(user, article.strip(), action)

    def import_events(
        self,
        sources: EventSources,
        *,
        user: str | None = None,
        library: str | None = None,
        replace: bool = False,
        url_pattern: str | None = None,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
    ) -> ImportReport:
        """From files or `Event`s. With `user`, a file may be that reader's bibliography.

        It is known by the file's name, or by `library`. With `replace`, entries that it no longer has are withdrawn.
        """
        report, owner = ImportReport(), Owner(user, library)
        if library is not None:
            check_id(library, "library")
        if replace:
            sources = list(each(sources))
            self._recorder.check_replaceable(user, {owner.library_of(s) for s in sources if not isinstance(s, Event)})
        items = read_events(sources, options or ReadOptions(), owner, url_pattern, report, progress)
        self._recorder.add(items, report, progress, replace)
        return report

    def import_ubi(self, index: str = "ubi_events", progress: Progress = ignore_progress) -> ImportReport:
        """From a portal's index of User Behavior Insights events, in the same cluster. It is only read."""
        report = ImportReport()
        hits = self.connection.scan(load_settings(self.settings, index=index).index, {})
        self._recorder.add(read_ubi(index, ((hit["_id"], hit) for hit in hits), report), report, progress, False)
        return report

    def import_library(self, user: str, path: File, *, library: str, replace: bool = False) -> ImportReport:
        """As `import_events`, for a file that a reader sent: whatever it holds, it can only make saves of theirs."""
        check_id(user, "user")
        check_id(library, "library")
        report = ImportReport()
        if replace:
            self._recorder.check_replaceable(user, {library})
        self._recorder.add(read_library(Path(path), Owner(user, library)), report, ignore_progress, replace)
        return report

    def profile(self, user: str) -> ReaderSummary:
        profile, tuned = self._to_show(user)
        weighting = self._pipeline.context(self._request(user=user), profile, tuned).weighting
        return summarise(self.stores, profile, weighting.weights, weighting.source)

    def library(self, user: str, *, page: int = 1, k: int = SHOWN_ARTICLES) -> LibraryPage:
        """One page of all that the reader has touched, newest first."""
        check_count(page, "page")
        check_count(k, "k")
        history = self._to_show(user)[0].history
        return LibraryPage(
            library_entries(self.stores, user, history.latest((page - 1) * k, page * k)), len(history), page
        )

    def export_library(self, user: str, format: ArticleFormat = "bibtex") -> str:
        return library_file(self.stores, self._to_show(user)[0], format)

    def set_profile(
        self,
        user: str,
        *,
        weights: StatedWeights | None = None,
        interests: Sequence[str] | None = None,
        add_interests: Sequence[str] = (),
        remove_interests: Sequence[str] = (),
    ) -> None:
        """Learning never overwrites these. An empty value clears one; None leaves it as it is."""
        check_id(user, "user")
        parsed = self._pipeline.weigher.parse(weights) if weights else {}

        def stated(profile: Profile) -> Profile:
            before = interests_in(profile.stated_interests if interests is None else interests)
            kept = [text for text in before if text not in interests_in(remove_interests)]
            return replace(
                profile,
                stated_weights=profile.stated_weights if weights is None else parsed,
                stated_interests=interests_in([*kept, *interests_in(add_interests)]),
            )

        self.stores.prepare_for_readers()
        self._sync.rebuild(user, stated)

    def export_profile(self, user: str) -> Json:
        check_id(user, "user")
        return export(self.stores, self._sync, user)

    def delete_profile(self, user: str) -> int:
        """Deletes all that is held on the reader and revokes their access. Returns how many events there were."""
        check_id(user, "user")
        return erase(self.stores, self._sync, user)

    def revoke(self, user: str) -> None:
        """Ends the reader's tokens and feed address. New ones can be had at once."""
        check_id(user, "user")
        revoke(self.stores, self._sync, user)

    def access(self, user: str) -> int:
        """How often the reader's access has been revoked. A token or address holds only while this stays the same."""
        return self.stores.profiles.access_of([user])[user]

    def rebuild_profiles(self, progress: Progress = ignore_progress) -> int:
        """From the events, for every reader. What they stated is kept. Returns their number."""
        self._catalog.description.forget()
        self.stores.events.refresh()
        sizes = self.stores.events.users()
        self._sync.rebuild_all(sizes, progress, lambda user: ())
        return len(sizes)

    def _to_show(self, user: str) -> tuple[Profile, Tuned | None]:
        check_id(user, "user")
        self._catalog.require_servable()
        return self._sync.to_show(user)

    def _request(self, **given: Any) -> Request:
        given = {name: value for name, value in given.items() if value is not None}
        t = given.get("t", self.settings.t)
        return Request(**{"t": t, "k": min(t, self.settings.k) if isinstance(t, Integral) else 1, **given})

    def _run(self, **given: Any) -> Result:
        request, watch = self._request(**given), Stopwatch()
        self._catalog.require_servable()
        profile, tuned = self._sync.current(request.user) if request.user else (NOBODY, self.stores.profiles.tuned)
        context = self._pipeline.enrolled(self._pipeline.context(request, profile, tuned))
        watch.lap("profile")
        return self._pipeline.result(context, watch)
