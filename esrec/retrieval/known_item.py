"""The article whose title or DOI is the query."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search, hits_of
from esrec.model.folding import title_key
from esrec.model.identity import normal_doi
from esrec.model.json import Json
from esrec.retrieval.source import Finding, Findings


class KnownItem:
    name = "exact"

    def applies(self, context: Context) -> bool:
        return bool(context.request.query)

    def searches(self, context: Context) -> Sequence[Search]:
        return [context.scope.known_as(context.request.query or "")]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        query, hits = context.request.query or "", hits_of(replies[0])
        titles = [context.schema.article(hit).get("title", "") for hit in hits]
        ids = [
            id
            for id, title in zip(context.schema.ids(hits), titles, strict=True)
            if normal_doi(query) or title_key(title) == title_key(query)
        ]
        return Finding(proposed=ids, scores=dict.fromkeys(ids, 1.0))
