"""Joins the stages. The library, the API, the wrapper, the proxy, the tuner and the evaluator all rank through here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from esrec.context import Anchors, Context
from esrec.criteria.lineup import criteria_of
from esrec.engine.fields.schema import Schema
from esrec.engine.stores.bundle import Stores
from esrec.model.json import Json
from esrec.model.profile import Profile, Tuned
from esrec.model.request import Request
from esrec.model.result import Result
from esrec.pipeline.arrange import Ranked, arrange
from esrec.pipeline.explain import explain
from esrec.pipeline.notes import basis_of, notes_on, why_short
from esrec.pipeline.retrieve import retrieve
from esrec.pipeline.score import score_candidates
from esrec.pipeline.stopwatch import Stopwatch
from esrec.pipeline.weigh import Weigher
from esrec.ranking.candidates import Candidates

MOST_ANCHORS = 500  # of the likes in a library, and as many dislikes


class Pipeline:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self.criteria = criteria_of(stores.settings)
        self.weigher = Weigher(stores.settings, self.criteria)

    def context(self, request: Request, profile: Profile, tuned: Tuned | None, is_portals: bool = False) -> Context:
        stores = self._stores
        description = stores.catalog.description.get()
        liked = stores.catalog.hits_named(request.like) if request.like else {}
        context = Context(
            request=request,
            kind="search" if is_portals else request.kind,
            is_portals=is_portals,
            stores=stores,
            description=description,
            counts=stores.profiles.counts.get(),
            profile=profile,
            tuned=tuned,
            liked_texts={id: description.schema.content(hit) for id, hit in liked.items()},
            anchors=_liked_anchors(description.schema, liked) if liked else _library_anchors(profile),
        )
        return self.weighed(context)

    def weighed(self, context: Context) -> Context:
        weighting = self.weigher.weighting(context)
        needs = [role for criterion in self.criteria if criterion.name in weighting.weights for role in criterion.needs]
        return replace(context, weighting=weighting, columns=context.description.with_data(dict.fromkeys(needs)))

    def rank(self, context: Context, candidates: Candidates) -> Ranked:
        return arrange(context, candidates, score_candidates(context, candidates, self.criteria))

    def result(self, context: Context, watch: Stopwatch) -> Result:
        """The page that the request asks for."""
        request, weighting = context.request, context.weighting
        candidates = retrieve(context)
        watch.lap("retrieve")
        ranked = self.rank(context, candidates)
        watch.lap("rank")
        ids, start = ranked.candidates.ids, (request.page - 1) * request.k
        rows = ranked.order[start : start + request.k]
        articles = self._stores.catalog.articles([ids[row] for row in rows])
        watch.lap("fetch")
        return Result(
            hits=explain(ranked, rows, start + 1, articles),
            weights=weighting.weights,
            weights_source=weighting.source,
            v=weighting.v,
            basis=basis_of(ranked),
            candidates=len(ids),
            page=request.page,
            compromise=[ids[row] for row in ranked.ranking.compromise],
            notes=notes_on(ranked) + ([why_short(ranked)] if len(rows) < request.k else []),
            partial=ranked.candidates.partial,
            seconds=watch.seconds,
        )


def _liked_anchors(schema: Schema, liked: Mapping[str, Json]) -> Anchors:
    lists = schema.candidates(list(liked.values()), ("references", "doi")).lists
    dois = {doi: 1.0 for cell in lists["doi"] for doi in cell[:1]}
    return Anchors(dict.fromkeys(liked, 1.0), dois, Counter(chain.from_iterable(lists["references"])))


def _library_anchors(profile: Profile) -> Anchors:
    return Anchors(profile.history.strongest(MOST_ANCHORS), profile.learned.dois, profile.learned.cited)
