"""The articles of the author whose name is the query."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search, hits_of, total_in
from esrec.engine.queries.clauses import restricted
from esrec.engine.queries.words import with_phrase
from esrec.model.json import Json
from esrec.model.people import could_be_full_name
from esrec.retrieval.source import Finding, Findings

MOST_COUNTED = 1000


class NamedAuthor:
    name = "author"

    def applies(self, context: Context) -> bool:
        is_possible = context.kind == "search" and not context.is_portals and context.schema.can_search("authors")
        return is_possible and could_be_full_name(context.request.parsed.words)

    def searches(self, context: Context) -> Sequence[Search]:
        schema, scope, name = context.schema, context.scope, context.request.parsed.words
        by_author = schema.by_author(name)
        return [
            scope.best(restricted({"match_all": {}}, [by_author]), context.request.t),
            scope.count(by_author, MOST_COUNTED),
            scope.count(with_phrase(schema, name, if_no_words="none"), MOST_COUNTED),
        ]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        """Words that more articles are about than by, such as "random forest", are a topic."""
        own, by_author, about = replies
        hits = hits_of(own) if total_in(by_author) >= total_in(about) else []
        return Finding(hits=hits, scores=dict.fromkeys(context.schema.ids(hits), 1.0))
