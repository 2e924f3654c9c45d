"""Take a request to its result: load the reader, retrieve, load the ALVectors, rank, and fetch the page.

The library, the command line and the HTTP API call `serve`. The wrapper and the proxy, whose candidates are a portal's
own hits, and the tuner and the evaluator, use its steps.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from itertools import chain
from time import perf_counter, time

import numpy as np

from esrec.engine.cache import SizedCache
from esrec.engine.connection import Steps
from esrec.engine.fields.schema import versions_of
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.bundle import Stores
from esrec.experiments.interleaving import Enrolment, impression_of, interleaved, takes_part
from esrec.features.store import Features, FeatureStore
from esrec.ranking.alvectors import ALVectors, PackedALVector
from esrec.ranking.content import SURE_COSINE
from esrec.ranking.plan import NOBODY, Candidates, Content, Plan, Reader, Seeds
from esrec.ranking.rank import Ranked, rank
from esrec.ranking.terms import is_long
from esrec.ranking.weights import Weigher
from esrec.readers.building import ProfileBuilder
from esrec.readers.cache import ReaderCache
from esrec.readers.erasure import Eraser
from esrec.readers.profiles import ProfileWriter
from esrec.results import RankedList, result_of
from esrec.retrieval.executor import Check, retrieve
from esrec.retrieval.query import Query, Retriever
from esrec.retrieval.retrievers import proposing
from esrec.retrieval.spelling import Suggestion, suggestion_for
from esrec.scenarios import Scenario, as_in_the_paper, scenario_of
from esrec.types.experiment import new_request_id
from esrec.types.identity import digest
from esrec.types.profile import Tuned
from esrec.types.request import Request
from esrec.types.result import ListOrder, Result
from esrec.types.vectors import unit_rows

QUERY_WORDS = 25  # of a text or the liked articles, which the engine finds candidates by
NEW_YEARS = 2  # the last may have only just begun
REMEMBERED_NAMES = 10_000
NAMING_A_LIST = [
    field.name for field in fields(Request) if field.name not in ("page", "k", "new", "visibility", "facets")
]


class Outdated(Exception):
    """The reader or a liked article has changed since it was cached, so the request must begin again."""


class Stopwatch:
    """Times the stages of a request."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        now = perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0.0) + now - self._last
        self._last = now


class Pipeline:
    def __init__(self, stores: Stores, features: FeatureStore | None = None) -> None:
        self.stores = stores
        self.features = features or FeatureStore(stores)
        self.builder = ProfileBuilder(stores, self.features)
        self.profiles = ProfileWriter(stores, self.builder)
        self.eraser = Eraser(stores, self.profiles)
        self.readers = ReaderCache(stores, self.builder, self.profiles, self.eraser)
        self.weigher = Weigher(stores.settings)
        self.retrievers: dict[str, Retriever] = {}  # a user's own
        self._id_of = SizedCache[str](REMEMBERED_NAMES, lambda id: 1)  # by the names of liked articles

    def serve(self, request: Request) -> Result:
        watch = Stopwatch()
        result = result_of(self._list(request, watch), request)
        watch.lap("fetch")
        result.seconds = watch.seconds
        return result

    def ranked_ids(self, request: Request) -> list[str]:
        return list(self._list(request, Stopwatch()).ids)

    def _list(self, request: Request, watch: Stopwatch) -> RankedList:
        self.stores.catalog.require_servable()
        try:
            return self._make_list(request, watch, from_memory=True)
        except Outdated:
            return self._make_list(request, watch, from_memory=False)

    def _make_list(self, request: Request, watch: Stopwatch, from_memory: bool) -> RankedList:
        features, checks, stores = self.features.view(), list[Check](), self._stores_for(request)
        reader = self._reader(request.user, checks if from_memory else None)
        if request.library:
            reader = self.readers.project(reader, request.library)
        liked = self.liked(request, features, checks if from_memory else None)
        plan, enrolment = self.enrolled(self.plan(request, reader, features, liked), reader)
        key, start = _key_of_list(request, reader), (request.page - 1) * request.k
        earlier = stores.orders.get(key) if key and start else None
        retrievers = self.retrievers | ({"page": proposing(earlier.ids[start : start + request.k])} if earlier else {})
        watch.lap("profile")
        candidates, alvectors = retrieve(plan, reader, stores, features, retrievers, checks)
        watch.lap("retrieve")
        ranked = self.rank(plan, enrolment, reader, candidates, alvectors)

        def ranked_instead(other: Request) -> Ranked:
            other_plan = self.plan(other, reader, features)._replace(weighting=plan.weighting)
            return self.rank(other_plan, enrolment, reader, *retrieve(other_plan, reader, stores, features, retrievers))

        suggestion = suggestion_for(stores.catalog, ranked.case)
        if request.query and not request.as_typed:
            ranked = _mended(ranked, suggestion, ranked_instead)

        order, rows = earlier or order_of(ranked, enrolment), ranked.order[start : start + request.k]
        if earlier:
            row_of = {id: row for row, id in enumerate(ranked.case.features.ids)}
            rows = [row_of[id] for id in earlier.ids[start : start + request.k] if id in row_of]
        elif key and len(order.ids) > request.k:
            stores.orders.keep(key, order)
        request_id = self.log_shown(ranked, order, rows, start + 1)
        watch.lap("rank")
        return RankedList(
            ranked, order.ids, rows, request_id, stores.catalog, features, suggestion.query if suggestion else None
        )

    def plan(
        self,
        request: Request,
        reader: Reader,
        features: Features,
        liked: Sequence[PackedALVector] = (),
        tuned: Tuned | None = None,
        portals: Scenario | None = None,
    ) -> Plan:
        """Choose the request's scenario and weights, and describe what it asks for. A portal names its own scenario."""
        scenario = portals or scenario_of(request, reader.is_known)
        if self.stores.settings.method == "paper":
            scenario = as_in_the_paper(scenario)
        asks_for_new = bool(request.new)
        if request.new:
            request = _for_what_is_new(request, features)
        corpus = features.corpus(self.stores.profiles.counts.get())
        # The engine's scores rest on how many records have each word, hidden ones included.
        has_secrets = bool(request.visibility) or self.stores.catalog.has_secrets
        by_own_terms = has_secrets or corpus.settings.similarity == "cosine" or corpus.is_multilingual
        content = Content() if portals else _content_of(request, liked, features, by_own_terms)
        seeds = _seeds_of(liked) if liked else reader.seeds
        plan = Plan(
            scenario,
            request,
            corpus,
            self.weigher.criteria,
            seeds,
            content,
            asks_for_new=asks_for_new,
            has_secrets=has_secrets,
        )
        return plan._replace(weighting=self.weigher.weighting(plan, reader, tuned or self.stores.profiles.tuned.get()))

    def liked(self, request: Request, features: Features, checks: list[Check] | None = None) -> list[PackedALVector]:
        """Load the liked articles. Given `checks` to add to, it takes them from memory, and has them checked later."""
        if not request.like:
            return []
        catalog = self.stores.catalog.showing([]) if request.restricted else self._stores_for(request).catalog
        cached = [features.cache.get(self._id_of.get(name) or name) for name in request.like]
        if checks is not None and all(cached):
            rows = {row.id: row for row in cached if row}
            checks.append(partial(_check_liked, catalog))
            return list(rows.values())
        ids, versions = list(request.like), catalog.versions(request.like)
        if versions.keys() != set(ids):
            ids = catalog.require(request.like)
            versions = catalog.versions(ids)
        for name, id in zip(request.like, ids, strict=True):
            self._id_of.put(name, id)
        ids = [id for id in dict.fromkeys(ids) if id in versions]
        return features.load(ids, [versions[id] for id in ids])

    def enrolled(self, plan: Plan, reader: Reader) -> tuple[Plan, Enrolment | None]:
        """Enrol a request in the running experiment, if it takes part."""
        if not takes_part(plan.request, reader) or not (experiment := self.stores.experiments.running):
            return plan, None
        by_name = {"engine": None, "default": plan.weighting}
        weightings = [
            by_name[ranker] if isinstance(ranker, str) else self.weigher.weighting(plan, reader, Tuned(), ranker)
            for ranker in (experiment.control, experiment.treatment)
        ]
        enrolment = Enrolment(experiment.name, weightings)
        return plan._replace(weighting=enrolment.for_both()), enrolment

    def rank(
        self, plan: Plan, enrolment: Enrolment | None, reader: Reader, candidates: Candidates, features: ALVectors
    ) -> Ranked:
        if enrolment:
            return interleaved(enrolment, plan, reader, candidates, features)
        return rank(plan, reader, candidates, features)

    def log_shown(self, ranked: Ranked, order: ListOrder, rows: Sequence[int], first_position: int) -> str:
        """Log a page where impressions are kept, and return the name by which feedback refers to it."""
        request_id = new_request_id()
        if rows and (order.experiment or self.stores.settings.keep_impressions):
            self.stores.impressions.outbox.add(impression_of(ranked, order, request_id, rows, first_position))
        return request_id

    def _stores_for(self, request: Request) -> Stores:
        if not request.visibility:
            return self.stores
        return replace(self.stores, catalog=self.stores.catalog.showing([request.visibility]))

    def _reader(self, user: str | None, checks: list[Check] | None) -> Reader:
        """Load the reader. Given `checks` to add to, it takes them from memory, and has them checked later."""
        cached = self.readers.get(user) if user and checks is not None else None
        reader = cached or (self.readers.load(user) if user else NOBODY)
        if checks is not None:
            checks.append(lambda query: self._check_reader(user if cached else None))
        return reader

    def _check_reader(self, user: str | None) -> Steps[None]:
        counts = self.stores.profiles.counts
        yield from self.readers.catch_up(user)
        if counts.current is None or (user and not self.readers.get(user)):
            raise Outdated


def order_of(ranked: Ranked, enrolment: Enrolment | None) -> ListOrder:
    case = ranked.case
    order = ListOrder(case.plan.request.user, time(), list(map(case.features.ids.__getitem__, ranked.order)))
    if not enrolment:
        return order
    return order._replace(experiment=enrolment.name, teams=[ranked.teams[row] for row in ranked.order])


def _key_of_list(request: Request, reader: Reader) -> str | None:
    """Name a reader's list, alike for all its pages. Stating other weights or interests begins another list."""
    if not request.user:  # then no click changes it
        return None
    asked = {name: getattr(request, name) for name in NAMING_A_LIST}
    return digest(asked, bool(request.new), reader.profile.stated_weights, reader.profile.stated_interests)


def _mended(ranked: Ranked, suggestion: Suggestion | None, ranked_for: Callable[[Request], Ranked]) -> Ranked:
    """Search again where a query needs it: with its spelling corrected, and then with its strictness relaxed."""
    request = ranked.case.plan.request
    if suggestion and (suggestion.is_sure or _finds_nothing(ranked)):
        request = replace(request, query=suggestion.query)
        if (respelled := ranked_for(request)).case.candidates.scores.any():
            return respelled
    needs_relaxing = not ranked.order and request.parsed.is_strict and request.parsed.words
    if needs_relaxing and (relaxed := ranked_for(replace(request, relaxed=True))).order:
        return relaxed
    return ranked


def _check_liked(catalog: Catalog, query: Query) -> Steps[None]:
    """Check that the liked articles are visible and unchanged. As a rule, the search for their words has shown that."""
    yield []
    expected = {row.id: row.version for row in query.plan.content.liked}
    present = dict(zip(query.liked_found, versions_of(query.liked_found.values()), strict=True))
    if unseen := expected.keys() - present.keys():
        present |= yield from catalog.finding_versions(unseen)
    if present != expected:
        raise Outdated


def _seeds_of(liked: Sequence[PackedALVector]) -> Seeds:
    details = [row.details for row in liked]
    cited = Counter(chain.from_iterable(article.references for article in details))
    cited_as = [*(row.id for row in liked), *(article.doi for article in details if article.doi)]
    return Seeds.of(
        {row.library_id: 1.0 for row in liked}, dict.fromkeys(cited_as, 1.0), cited, cited, is_library=False
    )


def _content_of(request: Request, liked: Sequence[PackedALVector], features: Features, by_own_terms: bool) -> Content:
    """Describe what a request asks for. A short query needs no terms of esrec's own, unless it goes `by_own_terms`."""
    typed = request.text or request.parsed.words
    is_short_query = bool(request.query) and not is_long(typed)
    if not (liked or typed) or (is_short_query and not by_own_terms):
        return Content(embedding=features.embed(typed), is_short_query=is_short_query)
    rows = [*liked, *([features.of_text("", typed, features.embed(typed))] if typed else [])]
    examples, term_weights = features.as_arrays(rows), features.metadata.terms.weights
    words = [word for row in rows for word in row.details.words or [""]]
    terms, query_words = term_weights.likeness(examples.terms, words, QUERY_WORDS)
    total = np.nansum(examples.embeddings, axis=0)
    return Content(liked, terms, query_words, unit_rows(total) if total.any() else None, is_short_query)


def _for_what_is_new(request: Request, features: Features) -> Request:
    """Say what `new` means. True is the latest week of arrivals, or where there are none, the last years."""
    after_the_first, latest_week = features.metadata.arrivals
    if isinstance(request.new, datetime):
        return replace(request, new=max(request.new, after_the_first or request.new))
    if latest_week:
        return replace(request, new=latest_week)
    (first, last), years = request.years, features.metadata.statistics.years
    if years:
        first = max(years[1] - NEW_YEARS + 1, first or 1)
        first = min(first, last or first)
    return replace(request, new=False, years=(first, last))


def _finds_nothing(ranked: Ranked) -> bool:
    """Tell whether nothing matches. A word that no article has is no slip if the model is sure of what it means."""
    case, embedding = ranked.case, ranked.case.plan.content.embedding
    if case.candidates.scores.any() or case.exact:
        return False
    if embedding is None:
        return True
    cosines = case.plan.corpus.calibration(case.features.dense_dot(embedding))
    return not (cosines >= SURE_COSINE).any()
