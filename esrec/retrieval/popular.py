"""The catalogue's leading articles, for a reader of whom too little is known."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.replies import hits_of
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json


class MostRead:
    name = "most read"

    def applies(self, context: Context) -> bool:
        return bool(context.counts.spans)

    def searches(self, context: Context) -> Sequence[Search]:
        return []

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        return Finding(proposed=context.counts.most_read(context.request.t))


class Leading:
    """The most cited, most used and newest."""

    name = "leading"

    def applies(self, context: Context) -> bool:
        return True

    def searches(self, context: Context) -> Sequence[Search]:
        return context.scope.highest(("citations", "downloads", "views", "date"), context.request.t)

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        hits = [hit for reply in replies for hit in hits_of(reply)]
        return Finding(hits=list(dict(zip(context.schema.ids(hits), hits, strict=True)).values()))
