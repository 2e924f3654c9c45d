"""Builds profiles from events and the catalogue. It stores nothing."""

import math
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from esrec.config import Learner
from esrec.engine.stores.bundle import Stores
from esrec.errors import MissingIndex
from esrec.readers.facts import FactFinder
from esrec.readers.locating import Locator
from esrec.readers.study import Facts, learn, studied
from esrec.types.article import Json
from esrec.types.event import Event
from esrec.types.history import History
from esrec.types.identity import digest, normal_name
from esrec.types.profile import Learned, Profile, Provenance

TINY_CATALOGUE = 1000  # below this size, any new article may change which terms are rare
SIZE_STEP = 1.25

EventsByUser: TypeAlias = Mapping[str, Mapping[str, Event]]  # and by id


class ProfileBuilder:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._finder: FactFinder | None = None

    def provenance(self) -> Provenance:
        """Of a profile that is built now. Events may come before the first article."""
        try:
            schema, statistics = self._stores.catalog.schema, self._stores.catalog.statistics
        except MissingIndex:
            return Provenance("no catalogue")
        size = statistics.stamp if statistics.size <= TINY_CATALOGUE else round(math.log(statistics.size, SIZE_STEP))
        settings = self._stores.settings
        learning = (settings.learner, settings.half_life_days, settings.scale, settings.criteria)
        reading = (settings.visibility, settings.fields, settings.text_fields, settings.venues)
        return Provenance(digest(schema.indices, size, learning, reading), statistics.stamp)

    def with_histories(self, profiles: Sequence[Profile], events: EventsByUser, locator: Locator) -> list[Profile]:
        """What was learned is kept only where the history is as it was."""
        located = locator.locate({profile.user: events[profile.user].values() for profile in profiles})
        made = []
        for profile in profiles:
            own, (ids, _, awaited) = events[profile.user], located[profile.user]
            history = History().after(own.values(), ids, self._stores.settings.half_life_days)
            outdated: Json = {} if history == profile.history else {"learned": Learned(), "provenance": Provenance()}
            made.append(replace(profile, event_ids=sorted(own), history=history, awaited=awaited, **outdated))
        return made

    def with_learning(
        self, profiles: Sequence[Profile], events: EventsByUser, learner: Learner | None = None
    ) -> list[Profile]:
        """Of the events, only those with the text of an article that the catalogue lacks are needed."""
        provenance = self.provenance()
        if not provenance.catalog:
            return [replace(profile, learned=Learned(), provenance=provenance) for profile in profiles]
        finder, chosen = self._fact_finder(), [studied(profile.history) for profile in profiles]
        articles = finder.of_articles({verdict.article for verdicts in chosen for verdict in verdicts})
        made = []
        for profile, verdicts in zip(profiles, chosen, strict=True):
            lacking = {verdict.article for verdict in verdicts}.difference(articles)
            facts = ChainMap(articles, _described_in(events[profile.user], lacking, finder))
            read = [(verdict, facts[verdict.article]) for verdict in verdicts if verdict.article in facts]
            stated = dict(zip(profile.stated_interests, finder.terms_of(profile.stated_interests), strict=True))
            learned = learn(
                read, stated, learner or self._stores.settings.learner, finder.description.statistics.typical
            )
            made.append(replace(profile, learned=learned, provenance=provenance))
        return made

    def _fact_finder(self) -> FactFinder:
        description, finder = self._stores.catalog.description.get(), self._finder
        if finder is None or not finder.description.is_of_same_catalogue(description):
            self._finder = finder = FactFinder(self._stores, description)
        return finder


def _described_in(events: Mapping[str, Event], names: Collection[str], finder: FactFinder) -> dict[str, Facts]:
    """For articles that the catalogue lacks, from the texts that came with the reader's events."""
    texts = {}
    for _, event in sorted(events.items()):
        if event.text and (name := normal_name(event.article)) in names:
            texts[name] = event.text
    facts = map(Facts, finder.terms_of(list(texts.values())), texts.values())
    return dict(zip(texts, facts, strict=True))
