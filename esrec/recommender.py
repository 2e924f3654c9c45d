"""`Recommender` is the one object through which a program searches, recommends and keeps a catalogue."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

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
from esrec.types.alvector import ALVector
from esrec.types.article import Article, Json
from esrec.types.auvector import AUVector, StatedWeights
from esrec.types.event import Action, Event
from esrec.types.history import History
from esrec.types.identity import UserId, id_text, normal_name
from esrec.types.profile import Profile
from esrec.types.report import Edit, EmbedReport, ImportReport, IndexReport, Progress, ignore_progress
from esrec.types.request import Options, Request, SearchOptions, check_count, check_limits, interests_in, names_in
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
            self.settings = load_settings(config, index=index, url=engine, **settings).model_copy(
                update={"client": None}
            )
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
            like: Ids or DOIs.
            text: Any text, such as a draft's abstract.
            user: The reader whose weights and history apply.
            **options: Weights, paging and filters, as `Options` lists them.

        Returns:
            One page of hits, each with its explanation.

        Raises:
            InvalidRequest: An argument is wrong.
            UnknownArticle: No visible article has one of the liked names.

        Example:
            >>> rec.recommend("10.1109/tvcg.2011.185", weights=AUVector(similarity=2, recentness=1), k=5)
        """
        return self.pipeline.serve(self._request(like=like, text=text, user=user, **options))

    def search(self, query: str, *, user: UserId | None = None, **options: Unpack[SearchOptions]) -> Result:
        """Search by words, a name, a title, a citation or an identifier. It also finds what the reader has read.

        The query may hold "a phrase", -word, word*, AND, OR, NOT, brackets, author:, title:, venue: and year:.
        Its other arguments, its result and its errors are those of `recommend`.
        """
        request = self._request(query=query or "", user=user, **options)
        check_limits([query], "query")
        return self.pipeline.serve(request)

    def ranked_ids(
        self, like: str | Sequence[str] | None = None, *, user: UserId | None = None, **options: Unpack[Options]
    ) -> list[str]:
        """Return the ids of the whole list that `recommend` gives a page of, for a portal that shows its own records.

        `k` and `page` say which part the portal will show. Later pages keep to the order of the first.
        """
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

    def article(self, name: str) -> Article:
        """Return an article's fields, given its id or its DOI in any spelling."""
        [id] = self.ids_of([name])
        return {**self._catalog.articles([id]).get(id, {}), "id": id}

    def alvector(self, name: str) -> ALVector:
        """Return what ranking knows of an article.

        Args:
            name: Its id, or its DOI in any spelling.

        Raises:
            UnknownArticle: No visible article has that name.
        """
        self._catalog.require_servable()
        features = self.pipeline.features.view()
        rows = self.pipeline.liked(self._request(like=name), features)
        return features.public(rows, self.stores.profiles.counts.get())[0]

    def export_articles(self, articles: str | Sequence[str], format: ArticleFormat = "bibtex") -> str:
        """Write articles as a file for a reference manager or a spreadsheet."""
        ids = self.ids_of(names_in(articles, "articles"))
        found = self._catalog.articles(ids)
        return write_articles((found[id] | {"id": id} for id in ids if id in found), format)

    def ids_of(self, names: Sequence[str]) -> list[str]:
        """Return the id for each id or DOI. All must be known."""
        names = [id_text(name, "article") for name in names]
        self._catalog.require_servable()
        return self._catalog.require(names)

    def overview(self) -> Overview:
        self._catalog.require_servable()
        weigher, statistics = self.pipeline.weigher, self._catalog.statistics
        venues = self._catalog.commonest("venue", LISTED_VENUES)
        v = SEARCH.defaults.v if self.settings.v is None else self.settings.v
        return Overview(
            statistics.size, weigher.names, weigher.presets, self.settings.t, venues, statistics.years, v, LONGEST_TEXT
        )

    def check(self) -> None:
        """Raise unless requests can be served now."""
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
        """Record what a reader did. Once this returns, it is durable, and their next list in any process reflects it.

        `request` is that of the list which showed the article. It makes the event a click in an experiment too.
        "latest" stands for the last list that showed it to this reader within half an hour.
        `library` puts the article into that one of the reader's libraries, which need not exist yet.
        With `wait=False` the event is queued and stored a second later, or at the program's end. A crash loses it.
        """
        time = time or datetime.now(UTC)
        event = Event(id_text(user, "user"), article, action, rating, time, seconds, library=library, request=request)
        self.record_all([event], wait=wait)

    def click(self, request: str, article: str) -> None:
        """Record an anonymous visitor's click. It counts in the running experiment and changes no profile."""
        self._recorder.click(id_text(request, "request"), None, id_text(article, "article"))

    def record_all(self, events: Iterable[Event], *, wait: bool = True) -> None:
        """Record some events at the cost of one. For thousands, use `import_events`."""
        self._recorder.record(events, wait)

    def flush(self) -> None:
        """Store the queued events now. If the engine is down, this raises, and they stay queued."""
        self._recorder.outbox.flush()

    def withdraw(self, user: UserId, article: str, action: Action | None = None, *, library: str | None = None) -> int:
        """Take back all that the reader did to an article, or one action. Return the number of events."""
        return len(self.take_back(user, article, action, library=library))

    def take_back(
        self, user: UserId, article: str, action: Action | None = None, *, library: str | None = None
    ) -> list[Event]:
        """Do what `withdraw` does, and return the events, with which `record_all` undoes it."""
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
        """Import events from files or `Event`s. With `user`, a file may be that reader's bibliography.

        It is known by the file's name, or by `library`. With `replace`, entries that it no longer has are withdrawn.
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
        """Import a portal's index of User Behavior Insights events, in the same cluster. It is only read."""
        report = ImportReport()
        hits = self.connection.scan(load_settings(self.settings, index=index).index, {})
        self._recorder.add(
            loading.read_ubi(index, ((hit["_id"], hit) for hit in hits), report), report, progress, False
        )
        return report

    def import_library(self, user: UserId, path: File, *, library: str, replace: bool = False) -> ImportReport:
        """Import a file that a reader sent. Whatever it holds, it can only give feedback of theirs."""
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
        """Return the reader's weights: those that they stated, or else those that their next list will be ranked by."""
        weighting = self._weighting(self._profile(user))
        return AUVector(**(weighting.wanted if weighting.source == "stated" else weighting.weights))

    def profile(self, user: UserId) -> ReaderSummary:
        """Return the reader's weights, interests, topics and latest articles."""
        profile = self._profile(user)
        return rights.summary(self.stores, profile, self._weighting(profile))

    def interests(self, user: UserId) -> list[str]:
        """Return the interests that the reader has stated."""
        user = id_text(user, "user")
        return self.stores.profiles.load([user])[0].profile.stated_interests

    def libraries(self, user: UserId) -> dict[str, int]:
        """Return the names of the reader's libraries, each with its number of articles."""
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
        """Return one page of all that the reader has touched, or of one named library, newest first."""
        check_count(page, "page")
        check_count(k, "k")
        user = id_text(user, "user")
        history = self._history(self._profile(user), library)
        return library_page(self.stores, user, history, page, k, query, start)

    def export_library(self, user: UserId, format: ArticleFormat = "bibtex", *, library: str | None = None) -> str:
        """Write the reader's library, or one named library, as a file. Their own entries come back as they came."""
        profile = self._profile(user)
        events = self._profiles.events_of([profile])[profile.user].values()
        own = [event for event in events if library in (None, event.library)]
        return library_file(self.stores, self._history(profile, library), own, format)

    def feedback(self, user: UserId, article: str) -> Feedback | None:
        """Return what the reader has said of an article, as far as it still counts, or None if they have no events."""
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
        """State a reader's weights or interests, which learning never overwrites. An empty value clears one.

        An interest is a saved search, such as `author:"Ada Lovelace"`. One such as `-survey` mutes a word.
        `mute_topics` switches off learned topics by their numbers from 1 in `profile`, by adding such an interest.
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
        user = id_text(user, "user")
        return rights.export(self.stores, self._profiles, self.pipeline.readers.to_show(user))

    def delete_profile(self, user: UserId) -> int:
        """Delete all that is held on the reader, and revoke their access. Return how many events there were."""
        return self.pipeline.eraser.erase(id_text(user, "user"))

    def revoke(self, user: UserId) -> None:
        """End the reader's tokens and feed address. New ones can be had at once."""
        user = id_text(user, "user")
        rights.revoke(self.stores, self._profiles, user)

    def access(self, user: UserId) -> int:
        """Return how often the reader's access has been revoked. A token holds only while this stays the same."""
        return self.stores.profiles.access_of(id_text(user, "user"))

    def rebuild_profiles(self, progress: Progress = ignore_progress) -> int:
        """Rebuild every reader's profile from their events, keeping what they stated. Return their number."""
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
        """Add or update articles from files or dicts. Bad records are in the report, and the rest load.

        They are searchable at once, and then `embed` runs on them. `source` names where they come from.
        """
        report, maintenance = IndexReport(), Maintenance(self.pipeline, progress)
        options, tables = loading.read_tables(ranks, options or ReadOptions(), bool(sources), report)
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
        """Store and fetch these sources. With none, fetch what has changed in all that are stored.

        `full` fetches everything again, and removes what a repository no longer lists. If that is over a tenth of its
        records, it takes `force`.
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
        return list(stored_sources(self.stores.state).values())

    def forget_source(self, name: str) -> None:
        """Stop harvesting a source. Its articles stay."""
        if name not in stored_sources(self.stores.state):
            raise InvalidRequest(f"No source is named {name!r}. `esrec harvest list` gives their names.", "name")
        self.stores.state.delete("source", name)
        Listing(self.stores.state, name).clear()

    def embed(
        self, ids: Collection[str] | None = None, progress: Progress = ignore_progress, *, catch_up: bool = False
    ) -> EmbedReport:
        """Store the ALVectors of new and changed articles, among `ids` or among all. With a model, embed them too.

        With `catch_up` it goes on to all, if others still have no embedding.
        """
        return Maintenance(self.pipeline, progress).embed(ids, catch_up)

    def has_model(self) -> bool:
        """Tell whether there is an embedding model. If one is wanted but cannot be had, the log says why, once."""
        return model_if_any(self.settings.embedding_model) is not None

    def correct(self, article: str, /, **fields: Any) -> None:
        """Give an article values that hold whatever its sources say, until `undo`. None clears a field."""
        corrections = editing.corrections_in(fields)
        with Maintenance(self.pipeline).changing(IndexReport(), self._is_embedded) as change:
            [id] = self._catalog.require(names_in(article, "article"))
            editing.correct(change, id, corrections)

    def remove(self, articles: str | Sequence[str]) -> int:
        """Remove articles until `undo`. If one of the ids or DOIs is unknown, nothing is removed."""
        with Maintenance(self.pipeline).changing(IndexReport(), embed=False) as change:
            editing.remove(change, names_in(articles, "articles"), self._catalog.require)
        return len(change.deleted)

    def edits(self) -> list[Edit]:
        """Return the corrections and removals that are in force, oldest first."""
        return editing.edits_of(ArticleIndex(self.connection, self.settings.index), self.stores.state)

    def undo(self, article: str) -> str:
        """Take back an article's corrections, or else its removal. Return its id."""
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
        """Rebuild the catalogue from the sources, or else from the current index, and swap the alias."""
        report, maintenance = IndexReport(), Maintenance(self.pipeline, progress)
        options, tables = loading.read_tables(ranks, options or ReadOptions(), bool(sources), report)
        items = loading.read_articles(sources or (), source, options, self.settings, report, progress)
        change = maintenance.indexer.rebuild(None if sources is None else items, tables, force, report)
        maintenance.follow_replacement(change, embed)
        return report

    def roll_back(self) -> None:
        """Serve the index from before the last `reindex`. Calling it again undoes that, unless it was cut short."""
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
