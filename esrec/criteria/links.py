"""How closely citations, in either direction, tie an article to the liked ones or to the library."""

from collections.abc import Mapping
from itertools import repeat

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import NO_DATA, NO_HISTORY, Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import relative


class Links:
    name = "links"
    shown_unweighted = False
    needs = ("references", "doi")

    def unavailable(self, context: Context) -> str | None:
        if not context.anchors.any_liked:
            return NO_HISTORY
        return None if context.statistics.coverage.get("references") else NO_DATA

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        anchors = context.anchors
        liked = {name: weight for name, weight in anchors.weights.items() if weight > 0} | dict(anchors.dois)
        citing = [sum(map(liked.get, references, repeat(0.0))) for references in candidates.lists["references"]]
        links = np.array(citing) + candidates.by_id_or_doi(anchors.cited)
        return Measure(relative(np.log1p(links)), {"weighted_links": links})
