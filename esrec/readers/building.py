"""Build profiles from events and the catalogue, without storing them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from esrec.catalog.matching import could_be
from esrec.config import Learner
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.bundle import Stores
from esrec.errors import MissingIndex
from esrec.features.store import Features, FeatureStore
from esrec.ranking.alvectors import PackedALVector
from esrec.ranking.coreading import ReaderCounts
from esrec.ranking.plan import Corpus
from esrec.ranking.scaling import AttributeScale
from esrec.readers.learning import learn
from esrec.readers.training import ENOUGH_DISLIKES, Examples
from esrec.types.article import Article
from esrec.types.event import Event
from esrec.types.history import History, Verdict
from esrec.types.identity import arxiv_doi, digest, normal_name, title_digest
from esrec.types.profile import Learned, Profile, Provenance
from esrec.types.query import parse_query
from esrec.types.text import title_key

TRAINED_LIKES, TRAINED_DISLIKES = 300, 500  # the heaviest, and the latest
LEAST_STATED_WEIGHT = 3  # a stated interest weighs as much as all the likes, and at least this
REMEMBERED_NAMES = 250_000

EventsByUser: TypeAlias = Mapping[str, Mapping[str, Event]]  # and by id


class Located(NamedTuple):
    ids: dict[str, str]  # for each name: the article's id, or else the name in its normal form
    missing: set[str]  # the names that no article was found for
    awaited: list[str]  # the names and title keys whose arrival would change the above


class Locator:
    """Finds the articles that readers' events name. It remembers names for one job, because readers share most."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._ids: dict[str, str] = {}

    def locate(self, events: Mapping[str, Collection[Event]]) -> dict[str, Located]:
        """Locate each reader's articles. An entry of a bibliography is also looked for by its title."""
        if len(self._ids) > REMEMBERED_NAMES:
            self._ids.clear()
        everyones = list(chain.from_iterable(events.values()))
        self._ids |= self._catalog.library_ids({event.article for event in everyones}.difference(self._ids))
        titles = {title for event in everyones if event.article not in self._ids and (title := _title_of(event))}
        by_title = defaultdict(list)
        with suppress(MissingIndex):
            for article in self._catalog.titled(sorted(titles)):
                by_title[title_key(article.get("title", ""))].append(article)
        return {user: self._located(own, by_title) for user, own in events.items()}

    def _located(self, events: Collection[Event], by_title: Mapping[str, list[Article]]) -> Located:
        ids = {event.article: self._ids[event.article] for event in events if event.article in self._ids}
        unnamed = [event for event in events if event.article not in ids]
        for event in unnamed:
            namesakes = by_title.get(title_key(_title_of(event)), ()) if event.entry else ()
            if matches := [article for article in namesakes if could_be(event.entry or {}, article)]:
                closest = min(matches, key=partial(_distance, event.entry or {}))
                ids[event.article] = closest.get("work") or closest["id"]
        missing = {event.article for event in unnamed}.difference(ids)
        awaited = {normal_name(event.article) for event in unnamed}
        awaited |= {doi for event in unnamed if (doi := arxiv_doi(event.article))}
        awaited |= {
            title_digest(title) for event in unnamed if event.article in missing and (title := _title_of(event))
        }
        return Located(ids | {name: normal_name(name) for name in missing}, missing, sorted(awaited))


class ProfileBuilder:
    def __init__(self, stores: Stores, features: FeatureStore) -> None:
        self._stores = stores
        self._features = features

    def setup(self) -> str:
        """Hash all that a trained profile is of use under. It is empty while there is no catalogue."""
        try:
            features = self._features.view()
        except MissingIndex:
            return ""
        settings = self._stores.settings
        learning = (settings.method, settings.learner, settings.similarity, settings.half_life_days, settings.scale)
        return digest(learning, settings.criteria, settings.visibility, features.metadata.setup, features.model_key)

    def has_aged(self, profile: Profile) -> bool:
        """Ask the engine whether any article that the profile was trained on, or that it awaits, has changed."""
        ids = [verdict.article for verdict in trained_on(profile.history)]
        return (
            bool(self.setup()) and self._stores.catalog.version_of(ids, profile.awaited) != profile.provenance.articles
        )

    def with_histories(self, profiles: Sequence[Profile], events: EventsByUser, locator: Locator) -> list[Profile]:
        located = locator.locate({profile.user: events[profile.user].values() for profile in profiles})
        made = []
        for profile in profiles:
            own, (ids, _, awaited) = events[profile.user], located[profile.user]
            history = History().after(own.values(), ids, self._stores.settings.half_life_days)
            made.append(replace(profile, event_ids=sorted(own), history=history, awaited=awaited))
        return made

    def trained(
        self, profiles: Sequence[Profile], events: EventsByUser, learner: Learner | None = None
    ) -> list[Profile]:
        """Train each profile on its history. Only events with the text of an article that is not indexed are read."""
        if not (setup := self.setup()):  # events may come before the first article
            return [replace(profile, learned=Learned(), provenance=Provenance()) for profile in profiles]
        features, settings = self._features.view(), self._stores.settings
        statistics, mean = features.metadata.statistics, features.space.mean if features.space else None
        corpus = Corpus(settings, statistics, ReaderCounts(0), AttributeScale(settings, statistics.spans), mean)
        chosen = [trained_on(profile.history) for profile in profiles]
        indexed = features.of_library({verdict.article for verdicts in chosen for verdict in verdicts})
        made = []
        for profile, verdicts in zip(profiles, chosen, strict=True):
            own = {verdict.article: indexed[verdict.article] for verdict in verdicts if verdict.article in indexed}
            lacking = {verdict.article for verdict in verdicts}.difference(own)
            examples = _examples(
                profile, verdicts, own | _described_in(events[profile.user], lacking, features), features
            )
            needs_background = len(examples.weights) and np.count_nonzero(examples.weights < 0) < ENOUGH_DISLIKES
            background = (
                [row for row in features.background() if row.library_id not in profile.library]
                if needs_background
                else []
            )
            terms = features.metadata.terms.weights
            learned = learn(examples, features.as_arrays(background), corpus, terms, learner or settings.learner)
            version = f"{len(own)} {sum(row.version[1] for row in own.values())}"  # as `Catalog.version_of` has it
            made.append(replace(profile, learned=learned, provenance=Provenance(setup, statistics.version, version)))
        return made


def trained_on(history: History) -> list[Verdict]:
    """Return the part of a history that is learned from, oldest first."""
    return history.most_telling(TRAINED_LIKES, TRAINED_DISLIKES)


def _examples(
    profile: Profile, verdicts: Sequence[Verdict], rows: Mapping[str, PackedALVector], features: Features
) -> Examples:
    read = [verdict for verdict in verdicts if verdict.article in rows]
    stated = profile.searches
    packed = [rows[verdict.article] for verdict in read]
    packed += [features.of_text("", query.words, features.embed(query.words)) for query in map(parse_query, stated)]
    of_stated = max(sum(verdict.weight for verdict in read if verdict.weight > 0), LEAST_STATED_WEIGHT)
    weights = np.array([verdict.weight for verdict in read] + [of_stated] * len(stated))
    targets = [(verdict.rating - 1) / 2 if verdict.action == "rate" else float(verdict.weight > 0) for verdict in read]
    details = [row.details for row in packed]
    targets += [1] * len(stated)
    return Examples(features.as_arrays(packed), details, weights, np.array(targets), stated, profile.muted)


def _described_in(events: Mapping[str, Event], names: Collection[str], features: Features) -> dict[str, PackedALVector]:
    """Make ALVectors of articles that the catalogue lacks, from the texts that came with the reader's events."""
    texts = {normal_name(event.article): event.text for _, event in sorted(events.items()) if event.text}
    return {name: features.of_text(name, text) for name, text in texts.items() if name in names}


def _distance(entry: Article, article: Article) -> tuple[int, str]:
    return sum(entry.get(key) != article.get(key) for key in ("type", "venue", "volume")), article["id"]


def _title_of(event: Event) -> str:
    return str(event.entry.get("title", "")) if event.entry else ""
