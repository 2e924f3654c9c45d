"""Builds profiles: fetches what is known of each reader's articles, and hands it to the learners."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from esrec.config import Learner
from esrec.engine.stores.articles import Catalog, Description
from esrec.engine.terms import Vectoriser
from esrec.errors import MissingIndex
from esrec.model.event import Event
from esrec.model.identity import digest, normal_doi
from esrec.model.profile import Learned, Profile, Terms
from esrec.ranking.scaling import known_values
from esrec.ranking.terms import unit
from esrec.readers.history import verdicts
from esrec.readers.study import Facts, learn, studied

TERMS_PER_ARTICLE = 30
REMEMBERED_ARTICLES = 25_000
TINY_CATALOGUE = 1000


def built_for(catalog: Catalog, description: Description) -> str:
    settings = catalog.settings
    return digest(
        description.schema.indices,
        settings.learner,
        settings.half_life_days,
        settings.scale,
        settings.criteria,
        settings.visibility,
    )


def is_stale(profile: Profile, catalog: Catalog) -> bool:
    """After a reindex or a change of settings, or once articles that it lacked may have arrived."""
    if not profile.events and not profile.stated_interests:
        return False
    description = catalog.description.get()
    return profile.built_for != built_for(catalog, description) or profile.incomplete_at not in (
        None,
        description.statistics.size,
    )


class ProfileBuilder:
    """Made for one job. It remembers articles meanwhile, because readers share most of theirs."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._facts: dict[str, Facts] = {}
        self._ids: dict[str, str] = {}

    def build(self, profiles: Sequence[Profile], events: Mapping[str, Sequence[Event]]) -> list[Profile]:
        """Each profile with its history and learned made anew."""
        return self.with_learning(self.with_histories(profiles, events), events, self._catalog.settings.learner)

    def with_histories(self, profiles: Sequence[Profile], events: Mapping[str, Sequence[Event]]) -> list[Profile]:
        if len(self._ids) > 10 * REMEMBERED_ARTICLES:
            self._ids.clear()
        names = {event.article for profile in profiles for event in events.get(profile.user, ())}
        self._ids |= self._catalog.resolve(names.difference(self._ids))
        ids = {name: self._ids.get(name) or normal_doi(name) or name for name in names}
        made = []
        for profile in profiles:
            own = events.get(profile.user, ())
            history = verdicts(own, ids, self._catalog.settings.half_life_days)
            made.append(replace(profile, events=len(own), history=history, learned=Learned(), built_for=""))
        return made

    def with_learning(
        self, profiles: Sequence[Profile], events: Mapping[str, Sequence[Event]], learner: Learner
    ) -> list[Profile]:
        try:
            description = self._catalog.description.get()
        except MissingIndex:
            return list(profiles)  # events may come before the first article
        chosen = [studied(profile.history) for profile in profiles]
        self._learn_articles(description, {verdict.article for verdicts in chosen for verdict in verdicts})
        made = []
        for profile, read in zip(profiles, chosen, strict=True):
            own = events.get(profile.user, ())
            lacking = {verdict.article for verdict in read}.difference(self._facts)
            texts = {name: e.text for e in own if e.text and (name := normal_doi(e.article) or e.article) in lacking}
            described = dict(zip(texts, map(Facts, self._vectors(list(texts.values()), 1)), strict=True))
            learned = learn(
                [(v, facts) for v in read if (facts := self._facts.get(v.article) or described.get(v.article))],
                self._vectors(profile.stated_interests, 1),
                learner,
                description.statistics.typical,
            )
            # Terms that are rare in a tiny catalogue may be common once it has grown.
            complete = description.statistics.size > TINY_CATALOGUE and all(event.article in self._ids for event in own)
            size = None if complete else description.statistics.size
            made.append(
                replace(profile, learned=learned, built_for=built_for(self._catalog, description), incomplete_at=size)
            )
        return made

    def _learn_articles(self, description: Description, ids: set[str]) -> None:
        if len(self._facts) > REMEMBERED_ARTICLES:
            self._facts = {id: self._facts[id] for id in ids if id in self._facts}
        settings, schema = self._catalog.settings, description.schema
        hits = list(self._catalog.hits(sorted(ids.difference(self._facts))).values())
        found = schema.candidates(hits, description.columns)
        known = known_values(found, description.statistics.spans, settings)
        values = {name: column.tolist() for name, column in known.items()}
        categories = {n: found.lists[c.field] for n, c in settings.criteria.items() if c.field in found.lists}
        for row, terms in enumerate(self._vectors([schema.content(hit) for hit in hits], 2)):
            self._facts[found.ids[row]] = Facts(
                terms,
                {name: column[row] for name, column in values.items() if not math.isnan(column[row])},
                {name: cells[row] for name, cells in categories.items()},
                found.lists["references"][row] if "references" in found.lists else (),
                next(iter(found.lists["doi"][row]), None) if "doi" in found.lists else None,
            )

    @cached_property
    def _vectoriser(self) -> Vectoriser:
        return Vectoriser(self._catalog.connection, self._catalog.schema)

    def _vectors(self, texts: Sequence[str], least_documents: int) -> list[Terms]:
        return [unit(vector, TERMS_PER_ARTICLE) for vector in self._vectoriser.vectors(texts, least_documents)]
