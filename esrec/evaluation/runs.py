"""Run the serving code as of the moment of a split. Live profiles are neither read nor changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from esrec.catalog.citations import read_graph
from esrec.config import Learner
from esrec.engine.queries.filters import published_by
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.profiles import ProfileStore, Stored, trial_store
from esrec.errors import InvalidRequest
from esrec.evaluation.splits import Split
from esrec.pipeline import Pipeline
from esrec.ranking.alvectors import ALVectors
from esrec.ranking.plan import Reader
from esrec.ranking.rank import Ranked, rank
from esrec.readers.building import EventsByUser, Locator
from esrec.readers.cache import prepared
from esrec.readers.profiles import in_builds
from esrec.retrieval.executor import retrieve
from esrec.types.event import Event
from esrec.types.history import History
from esrec.types.identity import digest
from esrec.types.profile import Profile, Tuned
from esrec.types.report import Progress
from esrec.types.request import Request
from esrec.types.vectors import looked_up


class NothingToPredict(InvalidRequest):
    """No reader has both earlier events and later ones on indexed articles."""


class Past:
    """Puts the catalogue back to the end of a year. Later articles and their citations would give the future away."""

    def __init__(self, present: Catalog, year: int | None, progress: Progress) -> None:
        """Go back to the end of `year`. With none, or with one that nothing has followed, all stays as it is."""
        self.catalog, years = present, present.statistics.years
        self._gained: Mapping[str, Mapping[str, float]] = {}
        if year is not None and years and years[1] > year:
            self.catalog = present.showing([*present.visible, published_by(present.schema, year)])
            if present.schema.written_by_esrec and present.statistics.coverage.get("references"):
                self._gained = _gained_since(present, year, progress)

    def take_off_later_citations(self, features: ALVectors) -> None:
        for name in self._gained.keys() & features.indicators.keys():
            gained = looked_up(self._gained[name], features.ids)
            features.indicators[name] = (features.indicators[name] - gained).clip(0)


class Replay:
    """Ranks requests on a past catalogue, with other readers than the live ones."""

    def __init__(self, live: Pipeline, past: Past, profiles: ProfileStore) -> None:
        self.stores = replace(live.stores, catalog=past.catalog, profiles=profiles)
        self._live = live
        self._past = past
        self._pipelines: dict[Learner, Pipeline] = {}

    def rank(self, reader: Reader, learner: Learner = "fitted", tuned: Tuned | None = None, **options: Any) -> Ranked:
        pipeline, settings = self._pipeline(learner), self.stores.settings
        request = Request(settings.k, settings.t, user=reader.profile.user or None, **options)
        features = pipeline.features.view()
        plan = pipeline.plan(request, reader, features, pipeline.liked(request, features), tuned or Tuned())
        candidates, alvectors = retrieve(plan, reader, self.stores, features, self._live.retrievers)
        self._past.take_off_later_citations(alvectors)
        return rank(plan, reader, candidates, alvectors)

    def _pipeline(self, learner: Learner) -> Pipeline:
        if learner not in self._pipelines:
            settings = self.stores.settings.model_copy(update={"learner": learner})
            self._pipelines[learner] = Pipeline(replace(self.stores, settings=settings), self._live.features)
        return self._pipelines[learner]


def without_readers(live: Pipeline, past: Past) -> Replay:
    """Replay with no co-reading and no counts of readers. Their store is an index that never exists."""
    return Replay(live, past, ProfileStore(live.stores.connection, live.stores.settings, alias="esrec-no-readers"))


class EvaluationRun(Replay):
    """Replays the earlier events of a split in a scratch index, and knows what each reader went on to like."""

    def __init__(
        self, live: Pipeline, store: ProfileStore, split: Split, most_readers: int, progress: Progress
    ) -> None:
        years = [event.time.year for event in split.train if event.time]
        super().__init__(live, Past(live.stores.catalog, max(years) if split.by_time else None, progress), store)
        self._progress = progress
        self._events = _by_user(split.train)
        self._histories = self._store_histories(set(_by_user(split.test)))
        self.gains = self._wanted(split.test, most_readers)
        if not self.gains:
            raise NothingToPredict(
                "No reader has both events to learn from and held-out ones on indexed articles. "
                "Import more feedback first."
            )

    def readers(self, learner: Learner) -> Iterator[Reader]:
        """Yield the readers who are scored."""
        for users in in_builds({user: len(self._events[user]) for user in self.gains}):
            for profile in self._live.builder.trained([self._histories[user] for user in users], self._events, learner):
                yield prepared(profile, self.stores)

    def _store_histories(self, tested: set[str]) -> dict[str, Profile]:
        histories: dict[str, Profile] = {}
        done, locator = 0, Locator(self._live.stores.catalog)
        for users in in_builds({user: len(events) for user, events in self._events.items()}):
            made = self._live.builder.with_histories([Profile(user) for user in users], self._events, locator)
            self.stores.profiles.save([(Stored(Profile(profile.user), {}), profile) for profile in made], refresh=False)
            # Checked after the writing: an erasure either is seen here, or sees this store and clears it itself.
            if erased := self._erased_meanwhile(users):
                self.stores.profiles.delete(erased)
            histories |= {p.user: p for p in made if p.user in tested and p.user not in erased}
            self._progress("Setting up the trial", done := done + len(users), len(self._events))
        self.stores.profiles.refresh()
        return histories

    def _erased_meanwhile(self, users: Sequence[str]) -> list[str]:
        live = [stored.profile for stored in self._live.stores.profiles.load(users)]
        return [p.user for p in live if p.erasing or (p.erased and not self._events[p.user].keys() <= set(p.event_ids))]

    def _wanted(self, test: Sequence[Event], most_readers: int) -> dict[str, dict[str, float]]:
        """Return by reader the gain of each article that they went on to like and that could be recommended."""
        ids = self.stores.catalog.library_ids({event.article for event in test if event.user in self._histories})
        gains: dict[str, dict[str, float]] = {}
        later = _by_user([event for event in test if event.article in ids])
        for user in sorted(later.keys() & self._histories.keys(), key=digest):
            seen = self._histories[user].library
            verdicts = History().after(later[user].values(), ids, np.inf).latest()
            liked = [verdict for verdict in verdicts if verdict.weight > 0 and verdict.article not in seen]
            if liked and len(gains) < most_readers:
                gains[user] = {verdict.article: 0.5 if verdict.rating == 2 else 1.0 for verdict in liked}
        return gains


@contextmanager
def evaluation_run(live: Pipeline, split: Split, most_readers: int, progress: Progress) -> Iterator[EvaluationRun]:
    live.stores.catalog.require_servable()
    store = trial_store(live.stores.connection, live.stores.settings)
    try:
        yield EvaluationRun(live, store, split, most_readers, progress)
    finally:
        store.drop()


def _by_user(events: Sequence[Event]) -> EventsByUser:
    grouped: dict[str, dict[str, Event]] = defaultdict(dict)
    for event in events:
        grouped[event.user][event.id] = event
    return grouped


def _gained_since(catalog: Catalog, year: int, progress: Progress) -> dict[str, dict[str, float]]:
    ids, now, stored = read_graph(ArticleIndex(catalog.connection, catalog.settings.index), ["year"], progress)
    then = now.only(~(stored["year"] > year)[now.citing])
    gains = {
        "citations": now.citations() - then.citations(),
        "self_citations": now.self_citations() - then.self_citations(),
        "pagerank": now.pagerank() - then.pagerank(),
    }
    return {name: {ids[row]: gain[row] for row in np.flatnonzero(gain)} for name, gain in gains.items()}
