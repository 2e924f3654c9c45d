"""Joins the stages. The library, the API, the wrapper, the proxy, the tuner and the evaluator all rank through here."""

from dataclasses import replace

from esrec.context import Context, Enrolment, Lookup, Weighting
from esrec.criteria.lineup import criteria_of
from esrec.engine.stores.bundle import Stores
from esrec.pipeline.arrange import Ranked, arrange
from esrec.pipeline.context_building import context_for, with_query_of
from esrec.pipeline.experimenting import for_both, interleaved, log_shown, takes_part
from esrec.pipeline.explain import articles_needed, explain
from esrec.pipeline.notes import basis_of, notes_on, spelling_notes, why_short
from esrec.pipeline.respell import finds_nothing, suggestion_for
from esrec.pipeline.retrieve import retrieve
from esrec.pipeline.score import score_candidates
from esrec.pipeline.stopwatch import Stopwatch
from esrec.pipeline.weigh import Weigher
from esrec.ranking.candidates import Candidates
from esrec.types.experiment import Ranker, new_request_id
from esrec.types.profile import Profile, Tuned
from esrec.types.request import Request
from esrec.types.result import Result


class Pipeline:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self.criteria = criteria_of(stores.settings)
        self.weigher = Weigher(stores.settings, self.criteria)

    def context(self, request: Request, profile: Profile, tuned: Tuned | None, is_portals: bool = False) -> Context:
        return self.weighed(context_for(self._stores, request, profile, tuned, is_portals))

    def weighed(self, context: Context) -> Context:
        return self._weighed_as(context, self.weigher.weighting(context))

    def enrolled(self, context: Context) -> Context:
        """For a request that is served. It is as it was, unless it takes part in an experiment."""
        if not takes_part(context) or not (experiment := self._stores.experiments.running):
            return context
        weightings = [self._ranker_weighting(context, ranker) for ranker in (experiment.control, experiment.treatment)]
        return self._weighed_as(
            replace(context, enrolment=Enrolment(experiment.name, weightings)), for_both(weightings)
        )

    def rank(self, context: Context, candidates: Candidates) -> Ranked:
        def by_weights(context: Context) -> Ranked:
            return arrange(context, candidates, score_candidates(context, candidates, self.criteria))

        return (
            interleaved(context, context.enrolment, candidates, by_weights)
            if context.enrolment
            else by_weights(context)
        )

    def result(self, context: Context, watch: Stopwatch) -> Result:
        """The page that the request asks for."""
        typed, candidates = context.request.query, retrieve(context)
        suggestion = suggestion_for(context, candidates)
        respelled = False
        if suggestion and finds_nothing(candidates):
            corrected = with_query_of(context, suggestion)
            if (found := retrieve(corrected)).words.any():
                context, candidates, respelled = corrected, found, True
        watch.lap("retrieve")
        ranked = self.rank(context, candidates)
        watch.lap("rank")
        request, weighting = context.request, ranked.context.weighting
        ids, start = ranked.candidates.ids, (request.page - 1) * request.k
        rows = ranked.order[start : start + request.k]
        articles = self._stores.catalog.articles(articles_needed(ranked, rows))
        watch.lap("fetch")
        request_id = new_request_id()
        log_shown(ranked, request_id, rows, start + 1)
        return Result(
            request=request_id,
            hits=explain(ranked, rows, start + 1, articles),
            weights=weighting.weights,
            weights_source=weighting.source,
            v=weighting.v,
            basis=basis_of(ranked),
            candidates=len(ids),
            page=request.page,
            compromise=[ids[row] for row in ranked.ranking.compromise],
            notes=spelling_notes(typed, suggestion, respelled)
            + notes_on(ranked)
            + ([why_short(ranked)] if len(rows) < request.k else []),
            partial=ranked.candidates.partial,
            wanted_weights=weighting.wanted,
            suggestion=suggestion,
            respelled=respelled,
            seconds=watch.seconds,
        )

    def _weighed_as(self, context: Context, weighting: Weighting) -> Context:
        weighed = [criterion for criterion in self.criteria if criterion.name in weighting.weights]
        needs = dict.fromkeys(need for criterion in weighed for need in criterion.needs)
        roles = [need for need in needs if isinstance(need, str)] + ([] if context.is_portals else ["versions"])
        lookups = [need for need in needs if isinstance(need, Lookup)]
        return replace(context, weighting=weighting, columns=context.description.with_data(roles), lookups=lookups)

    def _ranker_weighting(self, context: Context, ranker: Ranker) -> Weighting | None:
        if isinstance(ranker, dict):
            return self.weigher.weighting(context, ranker)
        return context.weighting if ranker == "default" else None
