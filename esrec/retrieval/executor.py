"""Run a request's retrievers. One round trip serves them all, and a second checks what they propose by name."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress, islice
from typing import Any, TypeAlias

import numpy as np

from esrec.engine.connection import Search, Steps, batched
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import MOST_TERMS
from esrec.engine.queries.conditions import LEAST_MATCH, filters_for
from esrec.engine.queries.scope import Scope
from esrec.engine.replies import blamed_on, is_partial
from esrec.engine.stores.bundle import Stores
from esrec.errors import EngineError, InvalidRequest, MissingIndex
from esrec.features.store import Features
from esrec.ranking.alvectors import ALVectors, PackedALVector
from esrec.ranking.plan import Candidates, Plan, Reader
from esrec.ranking.topics import affinities, on_a_muted_topic
from esrec.retrieval.query import Query, Retrieval, Retriever
from esrec.retrieval.retrievers import RETRIEVERS
from esrec.types.article import Json
from esrec.types.history import History
from esrec.types.identity import digest
from esrec.types.request import Request

Check: TypeAlias = Callable[[Query], Steps[None]]  # that what was taken from memory still holds

MOST_BANNED = 200  # leaving out more is far quicker after the search than in it
FILTERED_REACH = 20  # with a filter, look this many times further down a list of proposals for ones that pass


def retrieve(
    plan: Plan,
    reader: Reader,
    stores: Stores,
    features: Features,
    own: Mapping[str, Retriever] = {},
    checks: Sequence[Check] = (),
) -> tuple[Candidates, ALVectors]:
    """Find the candidates with the scenario's retrievers and a user's `own`. The `checks` share their round trip."""
    scenario, history = plan.scenario, reader.profile.history
    liked: Collection[str] = () if plan.seeds.is_library else plan.seeds.weights
    left_out: Collection[str] = ()
    if scenario.leaves_out != "nothing":
        left_out = history.weights if scenario.leaves_out == "seen" else history.dislikes
    if features.schema.has_works:  # to exclude one version is to exclude them all
        liked = [*liked, *stores.catalog.library_ids(plan.request.exclude).values()]
    excluded = {*left_out, *liked} if liked else left_out

    muted = _mutes(features.schema, reader) if scenario.similar_to == "reader" else ()

    def query_banning(banned: Collection[str]) -> Query:
        scope = Scope(features.schema, plan.request, stores.catalog.visible, banned, scenario.is_search, muted)
        return Query(plan, reader, stores, features, scope, excluded)

    retrievers = {name: RETRIEVERS[name] for name in scenario.retrievers} | dict(own)
    is_many = len(left_out) > MOST_BANNED
    query = query_banning(_likeliest_found(history, left_out) if is_many else left_out)
    hits = _gather(query, retrievers, checks)
    if is_many and any(_mostly_excluded(query, found) for found in query.found.values()):
        query = query_banning(left_out)
        hits = _gather(query, retrievers)

    rows = features.of_hits(hits)
    if muted and rows and reader.profile.learned.topics:
        by_topic = affinities(reader, features.as_arrays(rows), plan.corpus, query.candidates.followed)
        rows = list(compress(rows, ~on_a_muted_topic(reader, by_topic)))
    scores = [hit["_score"] or 0 for hit in hits.values()] if scenario.is_search else [0] * len(rows)
    if plan.has_secrets and any(scores):
        by_own_terms = features.as_arrays(rows).terms.dot(plan.content.terms)
        scores = np.where(scores, by_own_terms.clip(LEAST_MATCH), 0).tolist()
    if any(row.work for row in rows):
        rows, scores = _one_per_work(query, rows, scores)
    query.candidates.scores = np.array(scores, float)
    return query.candidates, features.as_arrays(rows)


def preference_of(request: Request) -> str:
    """Name the replicas to search, which are the same for all pages of a list."""
    return f"esrec-{digest(request.user, request.query, request.like)[:3]}"


def _likeliest_found(history: History, left_out: Collection[str]) -> list[str]:
    """Choose those of many left-out articles that a search is likeliest to find: the ones that weigh most."""
    return [id for id in history.strongest(MOST_BANNED // 2, MOST_BANNED // 2) if id in left_out]


def _mutes(schema: Schema, reader: Reader) -> list[Json]:
    filters = []
    for mute in reader.mutes:
        with suppress(InvalidRequest):  # a field that the index lacks rules nothing out
            filters += filters_for(schema, mute.conditions)
    return filters


class _Rounds:
    """Advances several jobs together, so that each round of their searches is one request."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self.waiting: dict[str, tuple[Steps[Any], Sequence[Search]]] = {}

    def advance(self, name: str, steps: Steps[Any], replies: Any = None) -> None:
        try:
            self.waiting[name] = steps, steps.send(replies)
        except StopIteration as end:
            if end.value is not None:
                self._query.found[name] = end.value

    def send(self) -> None:
        query, waiting, self.waiting = self._query, self.waiting, {}
        searches = [search for _, own in waiting.values() for search in own]
        try:
            replies = query.stores.connection.searches(searches, preference_of(query.plan.request))
        except (EngineError, MissingIndex) as error:
            raise blamed_on(query.plan.request, query.features.schema.index, error) from None
        query.candidates.partial |= any(map(is_partial, replies))
        remaining = iter(replies)
        for name, (steps, own) in waiting.items():
            self.advance(name, steps, list(islice(remaining, len(own))))


def _gather(query: Query, retrievers: Mapping[str, Retriever], checks: Sequence[Check] = ()) -> dict[str, Json]:
    """Return each candidate's first hit by its id."""
    rounds = _Rounds(query)
    for name, retriever in retrievers.items():
        rounds.advance(name, retriever(query))
    for number, check in enumerate(checks):
        rounds.advance(f"check {number}", check(query))
    rounds.send()
    direct, k = _hits_by_id(query, retrievers), query.plan.request.k
    rounds.advance("proposals", _proposed(query, retrievers, direct))
    fallbacks = query.plan.scenario.fallbacks if len(direct) < k else ()  # which may yet prove needless
    for name in fallbacks:
        rounds.advance(name, RETRIEVERS[name](query))
    if fallbacks:
        rounds.advance("fallbacks' proposals", _proposed(query, fallbacks, direct))
    while rounds.waiting:
        rounds.send()
    hits = _hits_by_id(query, [*retrievers, "proposals"])
    if fallbacks and len(hits) < k:
        query.candidates.fell_back = True
        return hits | _hits_by_id(query, ["fallbacks' proposals", *fallbacks])
    return hits


def _hits_by_id(query: Query, names: Collection[str]) -> dict[str, Json]:
    hits: dict[str, Json] = {}
    for name in names:
        if found := query.found.get(name):
            hits = {**hits, **found.hits, **hits} if hits else dict(found.hits)  # an article's first hit is kept
    return {id: hit for id, hit in hits.items() if id not in query.excluded} if query.excluded else hits


def _proposed(query: Query, retrievers: Collection[str], known: Collection[str]) -> Steps[Retrieval]:
    """Turn what retrievers propose by id or DOI into hits, through the same filters as any other candidate."""
    request, schema = query.plan.request, query.features.schema
    proposals = []
    for _, proposed, quota, must_match in (query.found[name] for name in retrievers if name in query.found):
        reach = quota = quota or request.t
        if request.is_filtered or must_match:
            reach = min(quota * FILTERED_REACH, max(quota, MOST_TERMS))
        within_reach = islice((name for name in proposed if name and name not in query.excluded), reach)
        if new := [name for name in within_reach if name not in known]:
            proposals.append(Retrieval({}, new, quota, must_match))
    if not proposals:
        return Retrieval()

    searches, words = [], query.words
    for must_match in (False, True) if words or not request.query else ():
        names = dict.fromkeys(chain.from_iterable(one.proposed for one in proposals if one.must_match == must_match))
        searches += [
            query.scope.among(batch, words, request.t if must_match else None) for batch in batched(names, MOST_TERMS)
        ]
    hits = schema.by_id(*(yield searches))

    id_of = {id: id for id in hits}
    if schema.has_works:
        id_of |= dict(zip(schema.library_ids(list(hits.values())), hits, strict=True))
    if any(name.startswith("10.") and name not in hits for one in proposals for name in one.proposed):
        dois_of_hits = zip(schema.texts(list(hits.values()), "doi"), hits, strict=True)
        id_of = {dois[0]: id for dois, id in dois_of_hits if dois} | id_of
    passed = (islice(filter(None, map(id_of.get, one.proposed)), one.quota) for one in proposals)
    return Retrieval({id: hits[id] for id in chain.from_iterable(passed)})


def _mostly_excluded(query: Query, found: Retrieval) -> bool:
    return sum(id in query.excluded for id in found.hits) > len(found.hits) / 2


def _one_per_work(
    query: Query, rows: Sequence[PackedALVector], scores: Sequence[float]
) -> tuple[list[PackedALVector], list[float]]:
    """Keep one version of each work, with the best score of them all, and none of a work that is left out.

    It is the one that the query names, or else the work's first. Of a portal's, it is the first that was found.
    """
    named, left_out = query.found.get("known item", Retrieval()).hits, {*query.excluded, *query.plan.request.exclude}
    places_of = defaultdict(list)
    for place, row in enumerate(rows):
        if row.work:
            places_of[row.work].append(place)

    def precedence(row: PackedALVector) -> tuple[bool, int]:
        return row.id not in named, row.work.index(row.id) if row.id in row.work else 0

    shown, best, is_kept = list(rows), list(scores), [True] * len(rows)
    for work, [first, *others] in places_of.items():
        shown[first] = min((rows[place] for place in (first, *others)), key=precedence)
        best[first] = max(scores[place] for place in (first, *others))
        for place in others if left_out.isdisjoint(work) else (first, *others):
            is_kept[place] = False
    return list(compress(shown, is_kept)), list(compress(best, is_kept))
