"""The serving code, put back to the moment of a split. Live profiles are neither read nor changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

import numpy as np

from esrec.config import Learner
from esrec.engine.catalog import Catalog
from esrec.engine.graph import read_graph
from esrec.engine.profiles import ProfileStore, Stored, trial_store
from esrec.engine.queries import in_years
from esrec.engine.tastes import ProfileBuilder
from esrec.errors import InvalidRequest
from esrec.evaluation.splits import Split
from esrec.identity import digest
from esrec.model import Event, Json, Progress
from esrec.pipeline import Run
from esrec.ranker import Ranker
from esrec.ranking.candidates import Candidates
from esrec.ranking.history import verdicts
from esrec.ranking.profile import Defaults, Profile
from esrec.ranking.ties import looked_up
from esrec.readers import in_builds
from esrec.request import Request


class NothingToPredict(InvalidRequest):
    """No reader has both earlier events and later ones on indexed articles."""


class Trial:
    def __init__(
        self, catalog: Catalog, store: ProfileStore, split: Split, most_readers: int, progress: Progress
    ) -> None:
        self.catalog = catalog
        self.store = store
        self._progress = progress
        self._builder = ProfileBuilder(catalog)
        self._events = _by_user(split.train)
        self._rankers: dict[Learner, Ranker] = {}
        self._later: dict[str, dict[str, float]] = {}
        self.filter: Json | None = None
        if split.by_time:
            self._rewind(max(event.time.year for event in split.train if event.time))
        self._histories = self._shelve(set(_by_user(split.test)))
        self.gains = self._wanted(split.test, most_readers)
        if not self.gains:
            raise NothingToPredict(
                "No reader has both events to learn from and held-out ones on indexed articles. "
                "Import more feedback first."
            )

    def profiles(self, learner: Learner) -> Iterator[Profile]:
        """Of the readers who are scored."""
        for users in in_builds({user: len(self._events[user]) for user in self.gains}):
            yield from self._builder.with_tastes([self._histories[user] for user in users], self._events, learner)

    def ranker(self, learner: Learner) -> Ranker:
        if learner not in self._rankers:
            catalog = copy(self.catalog)
            catalog.settings = catalog.settings.model_copy(update={"learner": learner})
            self._rankers[learner] = Ranker(catalog, self.store)
        return self._rankers[learner]

    def run(self, profile: Profile, learner: Learner = "fitted", tuned: Defaults | None = None, **options: Any) -> Run:
        settings = self.catalog.settings
        request = Request(settings.k, settings.t, user=profile.user, filter=self.filter, **options)
        return Run(self.ranker(learner), request, profile, tuned)

    def candidates(self, run: Run) -> Candidates:
        candidates = run.candidates()
        for name, gained in self._later.items():
            if name in candidates.indicators:
                candidates.indicators[name] = (candidates.indicators[name] - looked_up(gained, candidates.ids)).clip(0)
        return candidates

    def _rewind(self, year: int) -> None:
        """Later articles are no candidates, and their citations do not count: both would give the future away."""
        survey = self.catalog.survey.get()
        dates = survey.statistics.spans.get("date")
        if not dates or dates.high // 12 <= year:
            return
        self.filter = {"bool": {"must_not": in_years(survey.schema.roles["date"], year + 1, 9998)}}
        if survey.schema.own and survey.statistics.coverage.get("references"):
            ids, now, stored = read_graph(
                self.catalog.connection, self.catalog.settings.index, ["year"], self._progress
            )
            then = now.only(~(stored["year"] > year)[now.citing])
            for name in ("citations", "self_citations", "pagerank"):
                gained = getattr(now, name)() - getattr(then, name)()
                self._later[name] = {ids[row]: gained[row] for row in np.flatnonzero(gained)}

    def _shelve(self, tested: set[str]) -> dict[str, Profile]:
        histories: dict[str, Profile] = {}
        done = 0
        for users in in_builds({user: len(events) for user, events in self._events.items()}):
            made = self._builder.with_histories([Profile(user) for user in users], self._events)
            self.store.save([(Stored(Profile(profile.user), {}), profile) for profile in made], refresh=False)
            histories |= {profile.user: profile for profile in made if profile.user in tested}
            self._progress("Setting up the trial", done := done + len(users), len(self._events))
        self.store.refresh()
        return histories

    def _wanted(self, test: Sequence[Event], most_readers: int) -> dict[str, dict[str, float]]:
        """By reader, the gain of each article that they went on to like and that could be recommended."""
        reachable = copy(self.catalog)
        reachable.visible = [*self.catalog.visible, *filter(None, [self.filter])]
        ids = reachable.resolve({event.article for event in test if event.user in self._histories})
        gains: dict[str, dict[str, float]] = {}
        later = _by_user([event for event in test if event.article in ids])
        for user in sorted(later.keys() & self._histories.keys(), key=digest):
            seen = self._histories[user].library
            liked = [v for v in verdicts(later[user], ids, np.inf) if v.weight > 0 and v.article not in seen]
            if liked and len(gains) < most_readers:
                gains[user] = {verdict.article: 0.5 if verdict.rating == 2 else 1.0 for verdict in liked}
        return gains


@contextmanager
def open_trial(catalog: Catalog, split: Split, most_readers: int, progress: Progress) -> Iterator[Trial]:
    catalog.require_visibility()
    store = trial_store(catalog.connection, catalog.settings)
    try:
        yield Trial(catalog, store, split, most_readers, progress)
    finally:
        store.drop()


def _by_user(events: Sequence[Event]) -> Mapping[str, list[Event]]:
    grouped = defaultdict(list)
    for event in events:
        grouped[event.user].append(event)
    return grouped
