"""Runs a request's retrievers. One round trip serves them all, and a second checks what they propose by name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from esrec.engine.connection import Search, Steps, batched
from esrec.engine.queries.clauses import MOST_TERMS
from esrec.engine.queries.scope import Scope
from esrec.engine.replies import blamed_on, hits_of, is_partial
from esrec.engine.stores.bundle import Stores
from esrec.errors import EngineError, MissingIndex
from esrec.features.store import Features
from esrec.ranking.alvectors import ALVectors
from esrec.ranking.plan import Candidates, Plan, Reader
from esrec.retrieval.retrievers import RETRIEVERS, Query, Retrieval, Retriever
from esrec.types.article import Json
from esrec.types.identity import digest
from esrec.types.request import Request
from esrec.types.text import title_key
from esrec.types.vectors import key_of

MOST_BANNED = 200  # leaving out more is far quicker after the search than in it
FILTERED_REACH = 20  # with a filter, look this many times further down a list of proposals for ones that pass
PROPOSALS = "proposals"


def retrieve(
    plan: Plan,
    reader: Reader,
    stores: Stores,
    features: Features,
    own: Mapping[str, Retriever] = {},
    checks: Sequence[Steps[None]] = (),
) -> tuple[Candidates, ALVectors]:
    """Find the candidates with the scenario's retrievers and a user's `own`. The `checks` share their round trip."""
    scenario, history = plan.scenario, reader.profile.history
    liked = () if plan.seeds.is_library else plan.seeds.weights
    left_out: Collection[str] = ()
    if scenario.leaves_out != "nothing":
        left_out = history.weights if scenario.leaves_out == "seen" else history.dislikes
    excluded = {*left_out, *liked} if liked else left_out

    def query_banning(banned: Collection[str]) -> Query:
        scope = Scope(features.schema, plan.request, stores.catalog.visible, banned, scenario.is_search)
        return Query(plan, reader, stores, features, scope, excluded)

    retrievers = {name: RETRIEVERS[name] for name in scenario.retrievers} | dict(own)
    bans_all = len(left_out) <= MOST_BANNED
    query = query_banning(excluded if bans_all else [*liked, *history.strongest(MOST_BANNED // 2, MOST_BANNED // 2)])
    if not bans_all and scenario.leaves_out != "seen":
        query = query_banning(liked)
    hits = _gather(query, retrievers, checks)
    if not bans_all and any(_mostly_seen(query, found) for found in query.found.values()):
        query = query_banning(excluded)
        hits = _gather(query, retrievers)
    if scenario.fallbacks and len(hits) < plan.request.k:
        query = replace(query_banning(excluded), candidates=replace(query.candidates, fell_back=True))
        hits |= _gather(query, {name: RETRIEVERS[name] for name in scenario.fallbacks})

    scores = [hit["_score"] or 0 for hit in hits.values()] if scenario.is_search else [0] * len(hits)
    candidates = replace(query.candidates, scores=np.array(scores, float))
    return _one_per_work(query, candidates, features.as_arrays(features.of_hits(list(hits.values()))))


def preference_of(request: Request) -> str:
    """Name the replicas to search, which are the same for all pages of a list."""
    return f"esrec-{digest(request.user, request.query, request.like)[:3]}"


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


def _gather(query: Query, retrievers: Mapping[str, Retriever], checks: Sequence[Steps[None]] = ()) -> dict[str, Json]:
    """Return each candidate's first hit by its id."""
    rounds = _Rounds(query)
    for number, check in enumerate(checks):
        rounds.advance(f"check {number}", check)
    for name, retriever in retrievers.items():
        rounds.advance(name, retriever(query))
    rounds.send()
    rounds.advance(PROPOSALS, _proposed(query, _hits_by_id(query, retrievers)))
    while rounds.waiting:
        rounds.send()
    return _hits_by_id(query, [*retrievers, PROPOSALS])


def _hits_by_id(query: Query, names: Collection[str]) -> dict[str, Json]:
    found = [hit for name in names if name in query.found for hit in query.found[name].hits]
    hits: dict[str, Json] = {}
    for id, hit in zip(query.features.schema.ids(found), found, strict=True):
        if id and id not in hits and id not in query.excluded:
            hits[id] = hit
    return hits


def _proposed(query: Query, known: Collection[str]) -> Steps[Retrieval]:
    """Turn what retrievers propose by id or DOI into hits, through the same filters as any other candidate."""
    request, schema = query.plan.request, query.features.schema
    proposals = []
    for _, proposed, quota, must_match in query.found.values():
        reach = quota = quota or request.t
        if request.is_filtered or must_match:
            reach = min(quota * FILTERED_REACH, max(quota, MOST_TERMS))
        within_reach = islice((name for name in proposed if name and name not in query.excluded), reach)
        proposals.append(Retrieval((), [name for name in within_reach if name not in known], quota, must_match))

    searches, words = [], query.words
    for must_match in (False, True) if words or not request.query else ():
        names = dict.fromkeys(chain.from_iterable(one.proposed for one in proposals if one.must_match == must_match))
        searches += [
            query.scope.among(batch, words, request.t if must_match else None) for batch in batched(names, MOST_TERMS)
        ]
    hits = [hit for reply in (yield searches) for hit in hits_of(reply)]

    by_name = dict(zip(schema.ids(hits), hits, strict=True))
    if any(name.startswith("10.") and name not in by_name for one in proposals for name in one.proposed):
        by_name = {dois[0]: hit for dois, hit in zip(schema.texts(hits, "doi"), hits, strict=True) if dois} | by_name
    passed = (islice(filter(None, map(by_name.get, one.proposed)), one.quota) for one in proposals)
    return Retrieval(list(chain.from_iterable(passed)))


def _mostly_seen(query: Query, found: Retrieval) -> bool:
    return sum(id in query.excluded for id in query.features.schema.ids(found.hits)) > len(found.hits) / 2


def _one_per_work(query: Query, candidates: Candidates, features: ALVectors) -> tuple[Candidates, ALVectors]:
    """Keep one version of each work, with the best score of them all, and none of a work that is left out.

    It is the one that the query names, or else the work's first.
    """
    if not any(features.works):
        return candidates, features
    request = query.plan.request
    row_of = {id: row for row, id in enumerate(features.ids)}
    has_the_title = features.titles == (key_of(title_key(request.query)) if request.query else -1)
    scores, kept = candidates.scores.copy(), []
    for row, versions in enumerate(features.works):
        if rows := [row_of[version] for version in versions if version in row_of]:
            named = [found for found in rows if features.ids[found] in candidates.named or has_the_title[found]]
            is_left_out = any(id in query.excluded or id in request.exclude for id in versions)
            if row != (named or rows)[0] or is_left_out:
                continue
            scores[row] = candidates.scores[rows].max()
        kept.append(row)
    return replace(candidates, scores=scores[kept]), features.only(kept)
