"""Keep readers in memory, each with their model and their co-reading, and hear of what other processes save."""

import math
import time
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from esrec.engine.cache import SizedCache
from esrec.engine.connection import Steps
from esrec.engine.deadline import deadline_of_at_least
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.profile_documents import neighbours_in
from esrec.engine.stores.profiles import MOST_CHANGES, Stored, changes_in
from esrec.features.store import SHARE_OF_THE_CACHE
from esrec.ranking.coreading import coread_scores
from esrec.ranking.plan import MOST_SEEDS, Reader, Seeds
from esrec.ranking.terms import key_of_word
from esrec.readers.building import ProfileBuilder
from esrec.readers.erasure import Eraser
from esrec.readers.profiles import ProfileWriter
from esrec.types.identity import digest
from esrec.types.profile import Profile, Topic
from esrec.types.vectors import SparseVector

POLL_SECONDS = 1  # between two questions for the profiles that have been saved
MOST_LAG_SECONDS = 5  # after which a request waits for the answer
CLOCK_SLACK_SECONDS = 10  # for other machines' clocks, and for a save to become searchable
REFRESH_SECONDS = 60  # after which a reader's co-reading and articles are checked again in the background
LONGEST_LIFE_SECONDS = 3600
TRAINING_SECONDS = 10  # cut off by a short budget, training would be begun again by every search
MOST_PROPOSED = 2000
NOT_STORED = -1


@dataclass(slots=True)
class _Entry:
    reader: Reader
    sequence_number: int = NOT_STORED
    loaded: float = 0
    checked_catalog: str = ""  # the catalogue's version when the reader's articles were last compared with it
    part_of: Profile | None = None  # if it is a project


class ReaderCache:
    def __init__(self, stores: Stores, builder: ProfileBuilder, writer: ProfileWriter, eraser: Eraser) -> None:
        self._stores, self._profiles = stores, stores.profiles
        self._builder = builder
        self._writer = writer
        self._eraser = eraser
        self._entries = SizedCache(stores.settings.cache_mb * 1e6 * (1 - SHARE_OF_THE_CACHE), _size_of)
        self._polled = time.time() - POLL_SECONDS  # so that even a single request meets an unfinished erasure
        self._last_save_heard_of = -math.inf
        self._erasures: set[float] = set()

    @property
    def lag(self) -> float:
        """Return for how many seconds another process's save may have gone unheard."""
        return time.time() - self._polled

    def get(self, user: str) -> Reader | None:
        """Return the reader, if they are in memory. It never waits for the engine."""
        key = digest(user)
        entry = self._entries.get(key)
        if not entry or self._profiles.saved_here_at(key) >= entry.loaded:
            return None
        if (age := time.monotonic() - entry.loaded) > REFRESH_SECONDS:
            if age > LONGEST_LIFE_SECONDS:
                return None
            catalog_has_changed = entry.checked_catalog != self._stores.catalog.statistics.version
            if catalog_has_changed or self._last_save_heard_of > entry.loaded:
                self._stores.background.submit(key, partial(self.load, user))
        return entry.reader

    def load(self, user: str) -> Reader:
        """Load the reader, and keep them. A profile from other settings or an earlier format is trained first."""
        started, key = time.monotonic(), digest(user)
        [stored] = self._profiles.load([user])
        profile, catalog = stored.profile, self._stores.catalog.statistics.version
        if not profile.is_blank and profile.provenance.setup != self._builder.setup():
            with deadline_of_at_least(TRAINING_SECONDS):
                [profile] = self._writer.rebuilt([profile])
            self._stores.background.submit(("save", key), partial(self._save, stored, profile))
        elif profile.history and profile.provenance.catalog != catalog:
            self._stores.background.submit(("check", key), partial(self._retrain_if_aged, stored))
        reader = prepared(profile, self._stores)
        self._entries.put(key, _Entry(reader, stored.version.get("if_seq_no", NOT_STORED), started, catalog))
        return reader

    def project(self, reader: Reader, library: str) -> Reader:
        """Return the reader as one of their libraries shows them. It is kept for as long as the reader is."""
        key = digest(reader.profile.user, library)
        entry = self._entries.get(key)
        if not entry or entry.part_of is not reader.profile:
            project = prepared(self._writer.project(reader.profile, library), self._stores)
            self._entries.put(key, entry := _Entry(project, part_of=reader.profile))
        return entry.reader

    def to_show(self, user: str) -> Profile:
        """Return the profile as it is now, with nothing of a record that was hidden or changed even a moment ago."""
        [stored] = self._profiles.load([user])
        if stored.profile.erasing:  # or it would look finished
            self._eraser.finish(user)
            [stored] = self._profiles.load([user])
        profile = stored.profile
        if profile.is_blank:
            return profile
        is_outdated = profile.provenance.setup != self._builder.setup() or self._builder.has_aged(profile)
        if is_outdated or (profile.provenance.setup and self._stores.catalog.hides_records):
            [profile] = self._writer.rebuilt([profile])
        if is_outdated:
            self._stores.background.submit(("save", digest(user)), partial(self._save, stored, profile))
        return profile

    def catch_up(self, user: str | None = None) -> Steps[None]:
        """Forget the readers whose profiles have been saved elsewhere: this one in any case, and all if it is time."""
        started, key = time.time(), digest(user) if user else None
        since = self._polled - CLOCK_SLACK_SECONDS if self.lag >= POLL_SECONDS else None
        if since is None and not key:
            return
        [reply] = yield [self._profiles.changes_search(since, key)]
        changes = changes_in(reply)
        stored = {key: NOT_STORED} if key else {}
        for changed, sequence_number in (stored | {change.key: change.sequence_number for change in changes}).items():
            if (entry := self._entries.get(changed)) and entry.sequence_number != sequence_number:
                self._entries.drop(changed)
        if any(change.erasing for change in changes):
            self._stores.background.submit("erasures", self._eraser.finish_all)
        if since is None:
            return
        erasures = {change.erased for change in changes if change.erased >= since}
        if erasures - self._erasures or len(changes) == MOST_CHANGES:
            self._entries.drop_where(lambda entry: True)
            self._profiles.counts.forget()
        if any(change.key != key for change in changes):
            self._last_save_heard_of = time.monotonic()
        self._erasures, self._polled = erasures, started

    def _retrain_if_aged(self, stored: Stored) -> None:
        if self._builder.has_aged(stored.profile):
            self._save(stored, self._writer.rebuilt([stored.profile])[0])

    def _save(self, stored: Stored, profile: Profile) -> None:
        if profile != stored.profile:
            self._profiles.prepare()
            self._profiles.save([(stored, profile)], refresh=True)


def prepared(profile: Profile, stores: Stores | None = None) -> Reader:
    """Prepare all that ranking needs of a profile. With `stores`, that includes its co-reading."""
    learned, weights = profile.learned, profile.history.strongest(MOST_SEEDS, MOST_SEEDS)
    seeds = Seeds.of(weights, learned.dois, learned.cited, learned.citers, is_library=True)
    reader = Reader(profile, seeds, list(map(_terms_of, learned.topics)), profile.mutes)
    if not stores or not seeds.liked or not (counts := stores.profiles.counts.get()).spans:
        return reader
    [reply] = stores.connection.searches([stores.profiles.neighbours_search(weights, profile.user)])
    scores = coread_scores(weights, neighbours_in(reply), counts, stores.settings.half_life_days)
    return reader._replace(coread=SparseVector.of(scores), most_coread="\n".join(islice(scores, MOST_PROPOSED)))


def _terms_of(topic: Topic) -> SparseVector:
    keys, weights = np.array(list(map(key_of_word, topic.words)), np.uint32), np.array(list(topic.words.values()))
    order = keys.argsort()
    return SparseVector(keys[order], weights[order] / (math.hypot(*topic.words.values()) or 1))


def _size_of(entry: _Entry) -> int:
    """Estimate a reader's bytes in memory, by what Python takes for each name and weight."""
    reader, profile, learned = entry.reader, entry.reader.profile, entry.reader.profile.learned
    names = 3 * len(profile.history) + len(profile.event_ids) + 2 * len(learned.cited) + len(learned.authors)
    names += sum(len(topic.words) for topic in learned.topics) + len(learned.exemplars)
    return 6000 + 100 * names + 12 * (len(learned.model.terms) + len(reader.coread)) + len(reader.most_coread)
