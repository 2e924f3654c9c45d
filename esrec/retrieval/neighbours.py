"""What readers with overlapping libraries hold."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.stores.profile_documents import neighbours_in
from esrec.ranking.coreading import coread_scores
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json


class Neighbours:
    name = "coread"

    def applies(self, context: Context) -> bool:
        return context.weighs("coread")

    def searches(self, context: Context) -> Sequence[Search]:
        return [context.stores.profiles.neighbours_search(context.anchors.weights, context.request.user)]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        neighbours = neighbours_in(replies[0])
        scores = coread_scores(context.anchors.weights, neighbours, context.counts, context.settings.half_life_days)
        proposed = [] if context.kind == "text" else list(scores)
        return Finding(scores=scores, proposed=proposed, must_match=context.kind == "search")
