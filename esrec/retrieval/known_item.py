"""The article whose title, DOI or id is the query."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.replies import hits_of
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json
from esrec.types.identity import spellings_of
from esrec.types.text import title_key


class KnownItem:
    name = "exact"

    def applies(self, context: Context) -> bool:
        return bool(context.request.query) and context.schema.keeps_source

    def searches(self, context: Context) -> Sequence[Search]:
        return [context.scope.known_as(context.request.query or "")]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        schema, query, hits = context.schema, (context.request.query or "").strip(), hits_of(replies[0])
        exact = {
            id: hit
            for id, hit in zip(schema.ids(hits), hits, strict=True)
            if context.request.doi
            or not {id, *schema.other_names(hit)}.isdisjoint(spellings_of(query))
            or title_key(schema.article(hit).get("title", "")) == title_key(query)
        }
        return Finding(hits=list(exact.values()), scores=dict.fromkeys(exact, 1.0))
