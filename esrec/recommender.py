"""`Recommender` is the one object through which a program searches, recommends and keeps a catalogue."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack, cast

from esrec.catalog import editing
from esrec.catalog.sources import HarvestSource, Listing, stored_sources
from esrec.catalog.writer import Writer
from esrec.config import Settings, load_settings
from esrec.embedding.model import model_if_any
from esrec.engine.connection import connect
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.bundle import Stores
from esrec.errors import InvalidRequest
from esrec.experiments.managing import Experiments
from esrec.formats import loading
from esrec.formats.loading import ArticleSources, EventSources, File, LevelFiles, Owner
from esrec.formats.options import ReadOptions
from esrec.formats.writing import ArticleFormat, write_articles
from esrec.harvest.harvesting import Announce, Harvester
from esrec.maintenance import Maintenance
from esrec.pipeline import Pipeline
from esrec.ranking.criteria import Scorer, criterion_from
from esrec.ranking.plan import Weighting
from esrec.ranking.terms import LONGEST_TEXT
from esrec.readers import rights
from esrec.readers.cache import prepared
from esrec.readers.erasure import time_begun
from esrec.readers.feedback import Recorder
from esrec.readers.library import library_file, library_page
from esrec.readers.profiles import library_named
from esrec.readers.rights import SHOWN_ARTICLES
from esrec.retrieval.retrievers import retriever_from
from esrec.scenarios import SEARCH
from esrec.status import Status, status_of
from esrec.types.alvector import ALVector
from esrec.types.article import ArticleFields, Json
from esrec.types.auvector import AUVector, StatedWeights
from esrec.types.event import Action, Event
from esrec.types.history import History
from esrec.types.identity import UserId, id_text, normal_name
from esrec.types.profile import Profile
from esrec.types.report import Edit, EmbedReport, ImportReport, IndexReport, Progress, ignore_progress
from esrec.types.request import (
    Options,
    Request,
    SearchOptions,
    check_count,
    check_keywords,
    check_limits,
    interests_in,
    names_in,
)
from esrec.types.result import Feedback, LibraryPage, Overview, ReaderSummary, Result

LISTED_VENUES = 200


class Recommender:
    """Searches, recommends and takes feedback on one catalogue. One instance serves any number of threads.

    Args:
        engine: A URL, an `elasticsearch` or `opensearch-py` client, or None for the configured or local engine.
        index: The catalogue's name, or a portal's index.
        config: A settings file, or settings that are already loaded.
        **settings: Override those in the environment and in `config`, such as `method="paper"`.

    Raises:
        ConfigError: A setting is wrong.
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
            loaded = load_settings(config, index=index, url=engine, **settings)
            self.settings = loaded.model_copy(update={"client": None})  # the URL wins over a client in `config`
        else:
            self.settings = load_settings(config, index=index, client=engine, **settings)
        self.connection = connect(self.settings)
        self.stores = Stores.of(self.connection, self.settings)
        self.pipeline = Pipeline(self.stores)
        self.experiments = Experiments(self.stores, self.pipeline.weigher.parse)
        self._catalog, self._profiles = self.stores.catalog, self.pipeline.profiles
        self._recorder = Recorder(self.stores, self._profiles, self.pipeline.eraser)

    def __repr__(self) -> str:
        return f"Recommender(index={self.settings.index!r})"

    # Lists

    def recommend(
        self,
        like: str | Sequence[str] | None = None,
        *,
        text: str | None = None,
        user: UserId | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Recommend articles like the liked ones or like a text. With neither, recommend what suits the reader.

        Args:
            like: The ids or DOIs of liked articles.
            text: Any text, such as a draft's abstract.
            user: The reader whose weights and history apply.

        Keyword Args:
            weights (AUVector | dict | tuple | str): An AUVector or other mapping, the paper's four numbers, a preset
                such as "latest", or text such as "similarity=2,recentness=-1".
            k (int): The hits on a page, 10 by default.
            page (int): The page, from 1.
            t (int): The candidates from each retriever, 100 by default. Keep it the same for all pages.
            v (float): 1 ranks by total regret, and 0 by the worst regret.
            library (str): One of the reader's named libraries, which stands in for all that they like.
            exclude (list[str]): Ids or DOIs to leave out.
            years (tuple): The first and the last year. Either may be None.
            since (date | str): Only what was published from this day, month or year on, such as "2026-06".
            new (bool | date | timedelta | str): Only what has arrived since then, such as "7d". True is the latest week
                of arrivals.
            author (str | list[str]): Only articles by one of these authors.
            venue (str | list[str]): Only these venues, by their whole names in any case.
            type (str | list[str]): Only these types, such as "article".
            language (str | list[str]): Only these languages, such as "zh".
            filter (dict): A filter in the engine's query language.
            visibility (dict): A filter for what this visitor may see, in place of the setting.
            restricted (bool): Whether the liked articles may be hidden ones. The hits never are.
            visitor (str): Any name for an anonymous visit, with which it can take part in an experiment.
            experiment (bool): False keeps the list out of any experiment.

        Returns:
            One page of hits, each with its explanation.

        Raises:
            InvalidRequest: An argument is wrong.
            UnknownArticle: No visible article has one of the liked names.

        Example:
            >>> rec.recommend("10.1109/tvcg.2011.185", weights=AUVector(similarity=2, recentness=1), k=5)
        """
        check_keywords(options, Options)
        return self.pipeline.serve(self._request(like=like, text=text, user=user, **options))

    def search(self, query: str, *, user: UserId | None = None, **options: Unpack[SearchOptions]) -> Result:
        """Search by words, a name, a title, a citation or an identifier. It also finds what the reader has read.

        It takes every keyword of `recommend`, and two more.

        Args:
            query: Words, with any "phrase", -word, word*, AND, OR, NOT, brackets, author:, title:, venue: and year:.
            user: The reader whose weights and interests apply.

        Keyword Args:
            as_typed (bool): True neither corrects the spelling nor relaxes a query that finds nothing.
            facets (bool): False spares the engine counting the matches, so that there is no `total` and no `facets`.

        Returns:
            One page of hits, with the total, facets and highlights.

        Raises:
            InvalidRequest: An argument is wrong, or the query is past a limit.

        Example:
            >>> rec.search("(treemap OR sunburst) NOT survey year:2015-", user="ann")
        """
        check_keywords(options, SearchOptions)
        request = self._request(query=query or "", user=user, **options)
        check_limits([query], "query")
        return self.pipeline.serve(request)

    def ranked_ids(
        self, like: str | Sequence[str] | None = None, *, user: UserId | None = None, **options: Unpack[Options]
    ) -> list[str]:
        """Rank as `recommend` does but fetch no article, for a portal that shows its own records.

        Args:
            like: The ids or DOIs of liked articles.
            user: The reader.
            **options: Those of `recommend`. `k` and `page` say which part the portal will show.

        Returns:
            The ids of the whole list. For a later page they keep the order of the first.

        Raises:
            InvalidRequest: An argument is wrong.
            UnknownArticle: No visible article has one of the liked names.
        """
        check_keywords(options, Options)
        return self.pipeline.ranked_ids(self._request(like=like, user=user, **options))

    def register_criterion(self, name: str, score: Scorer) -> None:
        """Add a criterion that requests can weigh.

        Args:
            name: One word, which no other criterion has.
            score: Gives an `ALVector` a number, of which more is better, or None if it is unknown.

        Raises:
            InvalidRequest: The name is taken.
        """
        self.pipeline.weigher.add(criterion_from(name, score))

    def register_retriever(self, name: str, propose: Callable[[Request, list[ALVector]], Iterable[str]]) -> None:
        """Add a source of candidates to every list.

        Args:
            name: Registering a name again replaces its retriever.
            propose: Is given the request and its liked articles, and returns ids or DOIs, best first. The first `t`
                that are visible and pass the request's filters become candidates.
        """
        self.pipeline.retrievers = self.pipeline.retrievers | {f"own {name}": retriever_from(propose)}

    # Articles

    def article(self, name: str) -> ArticleFields:
        """Fetch one article.

        Args:
            name: Its id, or its DOI in any spelling.

        Returns:
            Its fields.

        Raises:
            UnknownArticle: No visible article has that name.
        """
        [id] = self.ids_of([name])
        return cast(ArticleFields, self._catalog.articles([id]).get(id, {}) | {"id": id})

    def alvector(self, name: str) -> ALVector:
        """Return what ranking knows of an article.

        Args:
            name: Its id, or its DOI in any spelling.

        Returns:
            Its content and its attributes.

        Raises:
            UnknownArticle: No visible article has that name.
        """
        self._catalog.require_servable()
        features = self.pipeline.features.view()
        rows = self.pipeline.liked(self._request(like=name), features)
        return features.public(rows, self.stores.profiles.counts.get())[0]

    def export_articles(self, articles: str | Sequence[str], format: ArticleFormat = "bibtex") -> str:
        """Write articles as a file for a reference manager or a spreadsheet.

        Args:
            articles: Ids or DOIs.
            format: "bibtex", "ris" or "csv".

        Returns:
            The file's text, in the order given.

        Raises:
            UnknownArticle: No visible article has one of the names.
        """
        ids = self.ids_of(names_in(articles, "articles"))
        found = self._catalog.articles(ids)
        return write_articles((found[id] | {"id": id} for id in ids if id in found), format)

    def ids_of(self, names: Sequence[str]) -> list[str]:
        """Find the articles that some names stand for.

        Args:
            names: Ids, former ids or DOIs.

        Returns:
            The id for each name.

        Raises:
            UnknownArticle: No visible article has one of the names.
        """
        names = [id_text(name, "article") for name in names]
        self._catalog.require_servable()
        return self._catalog.require(names)

    def overview(self) -> Overview:
        """Describe the catalogue for a page's sliders and filters.

        Returns:
            Its size, criteria, presets, venues and years.
        """
        self._catalog.require_servable()
        weigher, statistics = self.pipeline.weigher, self._catalog.statistics
        venues = self._catalog.commonest("venue", LISTED_VENUES)
        v = SEARCH.defaults.v if self.settings.v is None else self.settings.v
        return Overview(
            statistics.size, weigher.names, weigher.presets, self.settings.t, venues, statistics.years, v, LONGEST_TEXT
        )

    def status(self) -> Status:
        """Sum up what the catalogue holds, and how it is being used.

        Returns:
            What `esrec status` prints.

        Raises:
            MissingIndex: There is no catalogue yet.
        """
        return status_of(self.stores)

    def check(self) -> None:
        """Check that requests can be served now.

        Raises:
            EngineError: The engine does not answer.
            MissingIndex: There is no catalogue yet.
            ConfigError: The settings do not fit the index.
        """
        self._catalog.check()
        self._catalog.require_servable()

    # Feedback

    def record(
        self,
        user: UserId,
        article: str,
        action: Action = "save",
        *,
        rating: int | None = None,
        seconds: float | None = None,
        time: datetime | None = None,
        request: str | None = None,
        library: str | None = None,
        wait: bool = True,
    ) -> None:
        """Record what a reader did. Once this returns it is durable, and their next list in any process reflects it.

        Args:
            user: The reader.
            article: An id or a DOI. One that is not indexed yet counts once it is.
            action: "save", "view", "download", "dismiss" or "rate".
            rating: 1 (poor), 2 or 3 (good). It makes the action "rate".
            seconds: The browsing time of a view.
            time: When it happened, if not now.
            request: That of the list which showed the article, which makes this a click in an experiment too. "latest"
                stands for the last list that showed it to this reader within half an hour.
            library: Puts the article into this one of the reader's libraries, which need not exist yet.
            wait: With False, the event is queued and stored a second later, or at the program's end. A crash loses it.

        Raises:
            InvalidRequest: An argument is wrong.

        Example:
            >>> rec.record("ann", "10.1109/tvcg.2011.185", rating=3)
        """
        time = time or datetime.now(UTC)
        event = Event(id_text(user, "user"), article, action, rating, time, seconds, library=library, request=request)
        self.record_all([event], wait=wait)

    def click(self, request: str, article: str) -> None:
        """Record an anonymous visitor's click. It counts in the running experiment and changes no profile.

        Args:
            request: That of the list which showed the article.
            article: An id, or a DOI in any spelling.
        """
        self._recorder.click(id_text(request, "request"), None, id_text(article, "article"))

    def record_all(self, events: Iterable[Event], *, wait: bool = True) -> None:
        """Record some events at the cost of one. For thousands, use `import_events`.

        Args:
            events: In the order in which they happened, where they have no times.
            wait: As for `record`.
        """
        self._recorder.record(events, wait)

    def flush(self) -> None:
        """Store the queued events now.

        Raises:
            EngineUnavailable: The engine is down. The events stay queued.
        """
        self._recorder.outbox.flush()

    def withdraw(self, user: UserId, article: str, action: Action | None = None, *, library: str | None = None) -> int:
        """Take back what a reader did to an article, even one that has left the catalogue.

        Args:
            user: The reader.
            article: An id, or a DOI in any spelling.
            action: Only this one. By default, all.
            library: Only what is in this one of their libraries.

        Returns:
            The number of events that were deleted.
        """
        return len(self.take_back(user, article, action, library=library))

    def take_back(
        self, user: UserId, article: str, action: Action | None = None, *, library: str | None = None
    ) -> list[Event]:
        """Do what `withdraw` does, in a way that can be undone. It has the same arguments.

        Returns:
            The deleted events, which `record_all` brings back.
        """
        return self._recorder.withdraw(id_text(user, "user"), id_text(article, "article").strip(), action, library)

    def import_events(
        self,
        sources: EventSources,
        *,
        user: UserId | None = None,
        library: str | None = None,
        replace: bool = False,
        url_pattern: str | None = None,
        options: ReadOptions | None = None,
        progress: Progress = ignore_progress,
    ) -> ImportReport:
        """Import events from files or `Event`s. Importing twice changes nothing.

        Args:
            sources: Files of events, access logs or `Event`s. With `user`, a file may be that reader's bibliography.
            user: The reader whose files they are.
            library: What to call a bibliography. The default is the file's name.
            replace: Whether to withdraw the entries that the library no longer has.
            url_pattern: For an access log, a regular expression with a group named `article`.
            options: How to read the files, such as `ReadOptions(mapping={"title": "Paper"})`.
            progress: Is called with a stage's name, how much of it is done, and its whole.

        Returns:
            The counts, and each record that could not be read.

        Raises:
            InvalidRequest: `replace` names no library that the reader has imported.
        """
        user = None if user is None else id_text(user, "user")
        report, owner = ImportReport(), Owner(user, library)
        if library is not None:
            id_text(library, "library")
        if replace:
            sources = list(loading.each(sources))
            self._recorder.check_replaceable(user, {owner.library_of(s) for s in sources if not isinstance(s, Event)})
        items = loading.read_events(sources, options or ReadOptions(), owner, url_pattern, report, progress)
        self._recorder.add(items, report, progress, replace)
        return report

    def import_ubi(self, index: str = "ubi_events", progress: Progress = ignore_progress) -> ImportReport:
        """Import a portal's User Behavior Insights events.

        Args:
            index: Their index, in the same cluster. It is only read.
            progress: Is called with a stage's name, how much of it is done, and its whole.

        Returns:
            The counts, and each event that could not be read.
        """
        report = ImportReport()
        hits = self.connection.scan(load_settings(self.settings, index=index).index, {})
        events = loading.read_ubi(index, ((hit["_id"], hit) for hit in hits), report)
        self._recorder.add(events, report, progress, replacing=False)
        return report

    def import_library(self, user: UserId, path: File, *, library: str, replace: bool = False) -> ImportReport:
        """Import a bibliography that a reader sent. Whatever it holds, it can only give feedback of theirs.

        Args:
            user: The reader.
            path: The file.
            library: What to call it.
            replace: Whether to withdraw the entries that the library no longer has.

        Returns:
            The counts, and the entries that the catalogue lacks.

        Raises:
            InvalidRequest: The reader was erased meanwhile, or `replace` names no library of theirs.
        """
        user = id_text(user, "user")
        id_text(library, "library")
        report = ImportReport()
        if replace:
            self._recorder.check_replaceable(user, {library})
        self._recorder.add(loading.read_library(Path(path), Owner(user, library)), report, ignore_progress, replace)
        if report.erased:
            raise InvalidRequest(
                "The reader was erased while their library was on its way, so it was not kept.", "user"
            )
        return report

    # Readers

    def auvector(self, user: UserId) -> AUVector:
        """Return a reader's weights.

        Args:
            user: The reader.

        Returns:
            Those that they stated, or else the learned ones of their next list. An unknown reader has the defaults.
        """
        weighting = self._weighting(self._profile(user))
        return AUVector(**(weighting.weights if weighting.source == "learned" else weighting.wanted))

    def profile(self, user: UserId) -> ReaderSummary:
        """Describe a reader. One who is not known has the defaults.

        Args:
            user: The reader.

        Returns:
            Their weights, interests, topics and latest articles.
        """
        profile = self._profile(user)
        return rights.summary(self.stores, profile, self._weighting(profile))

    def interests(self, user: UserId) -> list[str]:
        """List the interests that a reader has stated.

        Args:
            user: The reader.

        Returns:
            Each as it was typed.
        """
        user = id_text(user, "user")
        return self.stores.profiles.load([user])[0].profile.stated_interests

    def libraries(self, user: UserId) -> dict[str, int]:
        """List a reader's named libraries.

        Args:
            user: The reader.

        Returns:
            The number of articles in each, by its name.
        """
        return {name: len(own) for name, own in self._profiles.libraries_of(self._profile(user)).items()}

    def library(
        self,
        user: UserId,
        *,
        page: int = 1,
        k: int = SHOWN_ARTICLES,
        library: str | None = None,
        query: str | None = None,
        start: str | None = None,
    ) -> LibraryPage:
        """List the articles that a reader has saved, rated, dismissed or opened.

        Args:
            user: The reader.
            page: From 1.
            k: The articles on a page.
            library: Only this one of their libraries.
            query: Only articles with words that begin like these.
            start: The `next` of the page before, so that none is skipped after a withdrawal.

        Returns:
            One page, newest first.

        Raises:
            InvalidRequest: The reader has no library of that name.
        """
        check_count(page, "page")
        check_count(k, "k")
        user = id_text(user, "user")
        history = self._history(self._profile(user), library)
        return library_page(self.stores, user, history, page, k, query, start)

    def export_library(self, user: UserId, format: ArticleFormat = "bibtex", *, library: str | None = None) -> str:
        """Write a reader's library as a file. Their own entries come back as they came.

        Args:
            user: The reader.
            format: "bibtex" or "ris" for what they like, or "csv" for everything.
            library: Only this one of their libraries.

        Returns:
            The file's text.

        Raises:
            InvalidRequest: The reader has no library of that name.
        """
        profile = self._profile(user)
        events = self._profiles.events_of([profile])[profile.user].values()
        own = [event for event in events if library in (None, event.library)]
        return library_file(self.stores, self._history(profile, library), own, format)

    def feedback(self, user: UserId, article: str) -> Feedback | None:
        """Return what a reader has said of an article.

        Args:
            user: The reader.
            article: An id, or a DOI in any spelling.

        Returns:
            What still counts, or None if they have no events on it.
        """
        user, name = id_text(user, "user"), id_text(article, "article").strip()
        history = self.stores.profiles.load([user])[0].profile.history
        verdict = history.get(self._catalog.library_ids([name]).get(name) or normal_name(name))
        return verdict.feedback if verdict else None

    def set_profile(
        self,
        user: UserId,
        *,
        weights: StatedWeights | None = None,
        interests: Sequence[str] | None = None,
        add_interests: Sequence[str] = (),
        remove_interests: Sequence[str] = (),
        mute_topics: Sequence[int] = (),
    ) -> None:
        """State a reader's weights or interests, which learning never overwrites.

        An interest is a saved search, such as `author:"Ada Lovelace"`. One such as `-survey` mutes a word.

        Args:
            user: The reader.
            weights: As for `recommend`. An empty value returns to learned weights.
            interests: Replaces all their interests.
            add_interests: Keeps the others.
            remove_interests: Keeps the others.
            mute_topics: Learned topics to switch off, by their numbers in `profile`.

        Raises:
            InvalidRequest: A weight or a topic is unknown, or there would be over ten interests.
        """
        user = id_text(user, "user")
        begun = time_begun()
        added = [*interests_in(add_interests), *(self._profile(user).interest_muting(n) for n in mute_topics)]
        check_limits([*added, *interests_in(interests or ())], "interests")
        parsed = self.pipeline.weigher.parse(weights) if weights else {}

        def stated(profile: Profile) -> Profile:
            if profile.erased >= begun:
                return profile
            before = interests_in(profile.stated_interests if interests is None else interests)
            kept = [text for text in before if text not in interests_in(remove_interests)]
            return replace(
                profile,
                stated_weights=profile.stated_weights if weights is None else parsed,
                stated_interests=interests_in([*kept, *added]),
            )

        self.pipeline.eraser.before_writing([user])
        self._profiles.rebuild(user, stated)

    def export_profile(self, user: UserId) -> Json:
        """Gather all that is held on a reader.

        Args:
            user: The reader.

        Returns:
            Their stated and learned profile, events and impressions, ready for JSON.
        """
        user = id_text(user, "user")
        return rights.export(self.stores, self._profiles, self.pipeline.readers.to_show(user))

    def delete_profile(self, user: UserId) -> int:
        """Delete all that is held on a reader, and revoke their access.

        Args:
            user: The reader.

        Returns:
            The number of events that they had.
        """
        return self.pipeline.eraser.erase(id_text(user, "user"))

    def revoke(self, user: UserId) -> None:
        """End a reader's tokens and feed address. New ones can be had at once.

        Args:
            user: The reader.
        """
        user = id_text(user, "user")
        rights.revoke(self.stores, self._profiles, user)

    def access(self, user: UserId) -> int:
        """Count how often a reader's access has been revoked. A token holds only while this stays the same.

        Args:
            user: The reader.

        Returns:
            The count, from 0.
        """
        return self.stores.profiles.access_of(id_text(user, "user"))

    def rebuild_profiles(self, progress: Progress = ignore_progress) -> int:
        """Rebuild every reader's profile from their events, keeping what they stated.

        Args:
            progress: Is called with a stage's name, how much of it is done, and its whole.

        Returns:
            The number of readers.
        """
        self._catalog.metadata.forget()
        self.stores.events.refresh()
        sizes = self.stores.events.users()
        self._profiles.rebuild_all(sizes, progress)
        return len(sizes)

    # The catalogue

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
        """Add or update articles. They are searchable at once, and bad records do not stop the rest.

        Args:
            sources: Files, dicts or a pandas DataFrame.
            source: A name for where they come from, so that its next export corrects this one.
            embed: Whether to run `embed` on them, which is the slow part.
            options: How to read the files, such as `ReadOptions(mapping={"title": "Paper"})`.
            progress: Is called with a stage's name, how much of it is done, and its whole.
            **ranks: Tables of levels, as `venues=`, `authors=` and `affiliations=`. Each is a file, or several.

        Returns:
            The counts, and each record that was left out with the reason.

        Raises:
            IndexBusy: Another process is rebuilding the catalogue.
            ForeignIndex: The index is not one that esrec made.

        Example:
            >>> rec.index(["scopus.csv", {"title": "Moss as a roof cover", "year": 2020}])
        """
        report, maintenance = IndexReport(), Maintenance(self.pipeline, progress)
        options, tables = loading.read_tables(ranks, options or ReadOptions(), bool(loading.each(sources)), report)
        maintenance.indexer.create()
        with maintenance.changing(report, embed, tables) as change:
            Writer(change).write(loading.read_articles(sources, source, options, self.settings, report, progress))
        return report

    def harvest(
        self,
        *sources: HarvestSource,
        full: bool = False,
        force: bool = False,
        embed: bool = True,
        progress: Progress = ignore_progress,
        announce: Announce = lambda name, count: None,
    ) -> IndexReport:
        """Store and fetch some sources. With none, fetch what has changed in all that are stored.

        Args:
            *sources: From `oai_source` and `openalex_source`.
            full: Whether to fetch everything again, and remove what a repository no longer lists.
            force: Whether `full` may remove over a tenth of a source's records.
            embed: Whether to run `embed` on what is new.
            progress: Is called with a stage's name, how much of it is done, and its whole.
            announce: Is called with a source's name and its number of records, before they are fetched.

        Returns:
            The counts, and each source that failed.

        Raises:
            InvalidRequest: No source is given or stored.
            IndexBusy: Another process is rebuilding the catalogue.
        """
        if not sources and not self.sources():
            raise InvalidRequest("No source is stored: add one with `esrec harvest oai` or `esrec harvest openalex`.")
        report, maintenance = IndexReport(), Maintenance(self.pipeline, progress)
        maintenance.indexer.create()
        for stretch in Harvester(self.stores, progress, announce, full, force).stretches(sources or self.sources()):
            with maintenance.changing(report, embed, job="harvest") as change:
                stretch(change)
        return report

    def sources(self) -> list[HarvestSource]:
        """List the stored sources.

        Returns:
            Each with how far its harvest has come.
        """
        return list(stored_sources(self.stores.state).values())

    def forget_source(self, name: str) -> None:
        """Stop harvesting a source. Its articles stay.

        Args:
            name: The source's name.

        Raises:
            InvalidRequest: No source has that name.
        """
        if name not in stored_sources(self.stores.state):
            raise InvalidRequest(f"No source is named {name!r}. `esrec harvest list` gives their names.", "name")
        self.stores.state.delete("source", name)
        Listing(self.stores.state, name).clear()

    def embed(
        self, ids: Collection[str] | None = None, progress: Progress = ignore_progress, *, catch_up: bool = False
    ) -> EmbedReport:
        """Store the ALVectors of new and changed articles, and with a model embed them too. It can be resumed.

        Args:
            ids: Only these articles. By default, all.
            progress: Is called with a stage's name, how much of it is done, and its whole.
            catch_up: Whether to go on to all, if others still have no embedding.

        Returns:
            How many were embedded, and how many still wait.

        Raises:
            ModelUnavailable: The model cannot be loaded.
        """
        return Maintenance(self.pipeline, progress).embed(ids, catch_up)

    def has_model(self) -> bool:
        """Tell whether there is an embedding model. If one is wanted but cannot be had, the log says why, once.

        Returns:
            False if articles go by their words alone.
        """
        return model_if_any(self.settings.embedding_model) is not None

    def correct(self, article: str, /, **fields: Any) -> None:
        """Give an article values that hold whatever its sources say, until `undo`.

        Args:
            article: An id, or a DOI in any spelling.
            **fields: Such as `year=2019`. None clears a field.

        Raises:
            UnknownArticle: No visible article has that name.
            InvalidRequest: A value is wrong, or another article has the DOI.
        """
        corrections = editing.corrections_in(fields)
        with Maintenance(self.pipeline).changing(IndexReport(), self._is_embedded) as change:
            [id] = self._catalog.require(names_in(article, "article"))
            editing.correct(change, id, corrections)

    def remove(self, articles: str | Sequence[str]) -> int:
        """Remove articles until `undo`. They stay out when they are loaded again.

        Args:
            articles: Ids or DOIs.

        Returns:
            The number removed.

        Raises:
            UnknownArticle: One of them is unknown. Then nothing is removed.
        """
        with Maintenance(self.pipeline).changing(IndexReport(), embed=False) as change:
            editing.remove(change, names_in(articles, "articles"), self._catalog.require)
        return len(change.deleted)

    def edits(self) -> list[Edit]:
        """List the corrections and removals that are in force.

        Returns:
            The oldest first.
        """
        return editing.edits_of(ArticleIndex(self.connection, self.settings.index), self.stores.state)

    def undo(self, article: str) -> str:
        """Take back an article's corrections, or else its removal.

        Args:
            article: An id, or a DOI in any spelling.

        Returns:
            The article's id.

        Raises:
            InvalidRequest: The article has no edit to take back.
        """
        [name] = names_in(article, "article")
        with Maintenance(self.pipeline).changing(IndexReport(), self._is_embedded) as change:
            return editing.undo(change, name, self._catalog.resolve([name]).get(name))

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
        """Rebuild the catalogue while searches go on, and swap it in.

        Args:
            sources: As for `index`. By default, the catalogue's present articles.
            source: As for `index`.
            force: Whether to swap even if over a tenth of the articles would be lost.
            embed: Whether to run `embed` afterwards.
            options: How to read the files, such as `ReadOptions(mapping={"title": "Paper"})`.
            progress: Is called with a stage's name, how much of it is done, and its whole.
            **ranks: Tables of levels, as `venues=`, `authors=` and `affiliations=`. Each is a file, or several.

        Returns:
            The counts, and each record that was left out.

        Raises:
            RebuildRefused: Articles would be lost, so nothing was changed.
            IndexBusy: Another process is rebuilding the catalogue.
        """
        report, maintenance = IndexReport(), Maintenance(self.pipeline, progress)
        options, tables = loading.read_tables(ranks, options or ReadOptions(), sources is not None, report)
        items = loading.read_articles(
            () if sources is None else sources, source, options, self.settings, report, progress
        )
        change = maintenance.indexer.rebuild(None if sources is None else items, tables, force, report)
        maintenance.follow_replacement(change, embed)
        return report

    def roll_back(self) -> None:
        """Serve the index from before the last `reindex`. Calling it again undoes that, unless it was cut short.

        Raises:
            RebuildRefused: There is no earlier index.
        """
        maintenance = Maintenance(self.pipeline)
        maintenance.follow_replacement(maintenance.indexer.roll_back(), self._is_embedded)

    def cancel_reindex(self) -> None:
        """Drop an unfinished rebuild, so that the catalogue takes writes again."""
        Maintenance(self.pipeline).indexer.cancel()

    @property
    def _is_embedded(self) -> bool:
        return self.stores.vectors.space is not None

    def _profile(self, user: UserId) -> Profile:
        user = id_text(user, "user")
        self._catalog.require_servable()
        return self.pipeline.readers.to_show(user)

    def _history(self, profile: Profile, library: str | None) -> History:
        return profile.history if library is None else library_named(library, self._profiles.libraries_of(profile))

    def _weighting(self, profile: Profile) -> Weighting:
        request = self._request(user=profile.user)
        return self.pipeline.plan(request, prepared(profile), self.pipeline.features.view()).weighting

    def _request(self, **given: Any) -> Request:
        given = {name: value for name, value in given.items() if value is not None}
        t = given.get("t", self.settings.t)
        return Request(**{"t": t, "k": min(t, self.settings.k) if isinstance(t, Integral) else 1, **given})
