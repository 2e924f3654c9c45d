"""Among a query's matches, those on the reader's topics. For a common word, the best by words alone are a lottery."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.queries.content import favouring, interests_query
from esrec.engine.replies import hits_of
from esrec.retrieval.source import Finding, Findings
from esrec.retrieval.words import words_query
from esrec.types.article import Json

INTEREST_BOOST = 3


class ReaderMatches:
    name = "reader's matches"

    def applies(self, context: Context) -> bool:
        is_wanted = context.kind == "search" and context.weighs("interest") and not context.is_portals
        return is_wanted and bool(context.profile.learned.interests) and not context.request.doi

    def searches(self, context: Context) -> Sequence[Search]:
        topics = interests_query(context.schema, context.profile.learned)
        return [context.scope.ids_of(favouring(words_query(context), topics, INTEREST_BOOST), context.request.t)]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        return Finding(proposed=context.schema.ids(hits_of(replies[0])))
