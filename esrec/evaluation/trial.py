"""The serving code, put back to the moment of a split. Live profiles are neither read nor changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from esrec.config import Learner
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.profiles import ProfileStore, Stored, trial_store
from esrec.errors import InvalidRequest
from esrec.evaluation.past import as_of
from esrec.evaluation.splits import Split
from esrec.pipeline.arrange import Ranked
from esrec.pipeline.retrieve import retrieve
from esrec.pipeline.stages import Pipeline
from esrec.readers.building import EventsByUser, ProfileBuilder
from esrec.readers.locating import Locator
from esrec.readers.syncing import in_builds
from esrec.types.event import Event
from esrec.types.history import History
from esrec.types.identity import digest
from esrec.types.profile import Profile, Tuned
from esrec.types.report import Progress
from esrec.types.request import Request


class NothingToPredict(InvalidRequest):
    """No reader has both earlier events and later ones on indexed articles."""


class Trial:
    def __init__(self, live: Stores, store: ProfileStore, split: Split, most_readers: int, progress: Progress) -> None:
        years = [event.time.year for event in split.train if event.time]
        catalog = as_of(live.catalog, max(years), progress) if split.by_time else live.catalog
        self.stores = replace(live, catalog=catalog, profiles=store)
        self._live = live
        self._progress = progress
        self._builder = ProfileBuilder(live)
        self._events = _by_user(split.train)
        self._histories = self._store_histories(set(_by_user(split.test)))
        self.gains = self._wanted(split.test, most_readers)
        if not self.gains:
            raise NothingToPredict(
                "No reader has both events to learn from and held-out ones on indexed articles. "
                "Import more feedback first."
            )

    def profiles(self, learner: Learner) -> Iterator[Profile]:
        """Of the readers who are scored."""
        for users in in_builds({user: len(self._events[user]) for user in self.gains}):
            yield from self._builder.with_learning([self._histories[user] for user in users], self._events, learner)

    def rank(self, profile: Profile, learner: Learner = "fitted", tuned: Tuned | None = None, **options: Any) -> Ranked:
        return rank_for(self.stores.with_settings(learner=learner), profile, tuned, **options)

    def _store_histories(self, tested: set[str]) -> dict[str, Profile]:
        histories: dict[str, Profile] = {}
        done, locator = 0, Locator(self._live.catalog)
        for users in in_builds({user: len(events) for user, events in self._events.items()}):
            made = self._builder.with_histories([Profile(user) for user in users], self._events, locator)
            self.stores.profiles.save([(Stored(Profile(profile.user), {}), profile) for profile in made], refresh=False)
            # Checked after the writing: an erasure either is seen here, or sees this store and clears it itself.
            if erased := self._erased_meanwhile(users):
                self.stores.profiles.delete(erased)
            histories |= {p.user: p for p in made if p.user in tested and p.user not in erased}
            self._progress("Setting up the trial", done := done + len(users), len(self._events))
        self.stores.profiles.refresh()
        return histories

    def _erased_meanwhile(self, users: Sequence[str]) -> list[str]:
        live = [stored.profile for stored in self._live.profiles.load(users)[0]]
        return [p.user for p in live if p.erased and not self._events[p.user].keys() <= set(p.event_ids)]

    def _wanted(self, test: Sequence[Event], most_readers: int) -> dict[str, dict[str, float]]:
        """By reader, the gain of each article that they went on to like and that could be recommended."""
        ids = self.stores.catalog.resolve({event.article for event in test if event.user in self._histories})
        gains: dict[str, dict[str, float]] = {}
        later = _by_user([event for event in test if event.article in ids])
        for user in sorted(later.keys() & self._histories.keys(), key=digest):
            seen = self._histories[user].library
            liked = [
                v
                for v in History().after(later[user].values(), ids, np.inf).latest()
                if v.weight > 0 and v.article not in seen
            ]
            if liked and len(gains) < most_readers:
                gains[user] = {verdict.article: 0.5 if verdict.rating == 2 else 1.0 for verdict in liked}
        return gains


def rank_for(stores: Stores, profile: Profile, tuned: Tuned | None, **options: Any) -> Ranked:
    pipeline = Pipeline(stores)
    request = Request(stores.settings.k, stores.settings.t, user=profile.user or None, **options)
    context = pipeline.context(request, profile, tuned)
    return pipeline.rank(context, retrieve(context))


@contextmanager
def open_trial(live: Stores, split: Split, most_readers: int, progress: Progress) -> Iterator[Trial]:
    live.catalog.require_servable()
    store = trial_store(live.connection, live.settings)
    try:
        yield Trial(live, store, split, most_readers, progress)
    finally:
        store.drop()


def _by_user(events: Sequence[Event]) -> EventsByUser:
    grouped: dict[str, dict[str, Event]] = defaultdict(dict)
    for event in events:
        grouped[event.user][event.id] = event
    return grouped
