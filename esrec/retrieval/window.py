"""The first hits of a portal's own search."""

from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.model.json import Json
from esrec.retrieval.source import Finding


class PortalWindow:
    name = "portal"

    def applies(self, context: Context) -> bool:
        return context.window is not None

    def searches(self, context: Context) -> Sequence[Search]:
        return []

    def read(self, context: Context, replies: Sequence[Json]) -> Finding:
        return Finding(hits=context.window or ())
