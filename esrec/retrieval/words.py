"""The articles that best match the words of a query, a text or the liked articles."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.queries.content import more_like
from esrec.engine.queries.words import text_search
from esrec.engine.replies import hits_of
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json


class Words:
    name = "words"

    def applies(self, context: Context) -> bool:
        return context.kind != "reader" and not context.is_portals and not context.request.doi

    def searches(self, context: Context) -> Sequence[Search]:
        return [context.scope.best(words_query(context), context.request.t + len(context.liked_texts))]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        return Finding(hits=hits_of(replies[0]), words_query=words_query(context))


def words_query(context: Context) -> Json:
    request = context.request
    if request.query:
        return text_search(context.schema, request.parsed.words)
    texts = [*context.liked_texts.values(), *filter(None, [request.text])]
    return more_like(context.schema, context.statistics, texts, indexed=not request.text)
