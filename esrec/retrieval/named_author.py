"""The articles of the author whose name is the query."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.queries.clauses import restricted
from esrec.engine.queries.words import with_phrase
from esrec.engine.replies import hits_of, total_in
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json
from esrec.types.people import could_be_full_name

MOST_COUNTED = 1000


class NamedAuthor:
    name = "author"

    def applies(self, context: Context) -> bool:
        is_possible = context.kind == "search" and not context.is_portals and context.schema.can_search("authors")
        return is_possible and could_be_full_name(context.request.parsed.words)

    def searches(self, context: Context) -> Sequence[Search]:
        by_author = context.schema.by_author(context.request.parsed.words)
        return [context.scope.best(restricted({"match_all": {}}, [by_author]), context.request.t)]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        hits = hits_of(replies[0])
        if not hits or _is_topic(context):
            return Finding()
        return Finding(hits=hits, scores=dict.fromkeys(context.schema.ids(hits), 1.0))


def _is_topic(context: Context) -> bool:
    """More articles are about "random forest" than by it. Few queries get this far, so it has its own round trip."""
    schema, words = context.schema, context.request.parsed.words
    queries = (schema.by_author(words), with_phrase(schema, words, if_no_words="none"))
    counts = [context.scope.count(query, MOST_COUNTED) for query in queries]
    by_author, about = map(total_in, context.stores.connection.searches(counts, context.preference))
    return about > by_author
