"""The catalogue as it was at the end of a year. Later articles and their citations would give the future away."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from esrec.catalog.citations import read_graph
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.filters import published_by
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.articles import Catalog
from esrec.ranking.candidates import Candidates, looked_up
from esrec.types.article import Json
from esrec.types.report import Progress


class PastCatalog(Catalog):
    def __init__(self, present: Catalog, year: int, progress: Progress) -> None:
        super().__init__(present.connection, present.settings)
        self.description = present.description
        self.visible = [*present.visible, published_by(present.schema, year)]
        has_graph = present.schema.written_by_esrec and present.statistics.coverage.get("references")
        self._gained = self._gained_since(year, progress) if has_graph else {}

    def candidates(self, schema: Schema, hits: Sequence[Json], columns: Collection[str]) -> Candidates:
        now = super().candidates(schema, hits, columns)
        then = {
            name: (now.indicators[name] - looked_up(gained, now.ids)).clip(0)
            for name, gained in self._gained.items()
            if name in now.indicators
        }
        return replace(now, indicators=now.indicators | then)

    def _gained_since(self, year: int, progress: Progress) -> dict[str, dict[str, float]]:
        ids, now, stored = read_graph(ArticleIndex(self.connection, self.settings.index), ["year"], progress)
        then = now.only(~(stored["year"] > year)[now.citing])
        gains = {
            "citations": now.citations() - then.citations(),
            "self_citations": now.self_citations() - then.self_citations(),
            "pagerank": now.pagerank() - then.pagerank(),
        }
        return {name: {ids[row]: gain[row] for row in np.flatnonzero(gain)} for name, gain in gains.items()}


def as_of(catalog: Catalog, year: int, progress: Progress) -> Catalog:
    dates = catalog.statistics.spans.get("date")
    return PastCatalog(catalog, year, progress) if dates and dates.high // 12 > year else catalog
