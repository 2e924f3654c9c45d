"""How closely citations, in either direction, tie an article to the liked ones or to the library."""

from collections.abc import Iterator, Mapping
from itertools import repeat

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import NO_DATA, NO_HISTORY, Measure
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import relative
from esrec.types.article import Article


class Links:
    name = "links"
    shown_unweighted = False
    needs = ("references", "doi")

    def unavailable(self, context: Context) -> str | None:
        return without_references_or_likes(context)

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        anchors, references = context.anchors, candidates.lists["references"]
        citing = [sum(map(anchors.liked.get, names, repeat(0.0))) for names in references]
        links = np.array(citing) + candidates.by_any_name(anchors.cited)

        def reasons(row: int, articles: Mapping[str, Article]) -> Iterator[str]:
            if count := sum(anchors.citers.get(name, 0) for name in candidates.names_of(row)):
                yield f"Cited by {anchors.in_words(count)}"
            if count := sum(name in anchors.liked for name in references[row]):
                yield f"Cites {anchors.in_words(count)}"

        return Measure(relative(np.log1p(links)), {"weighted_links": links}, reasons, ties=links > 0)


def without_references(context: Context) -> str | None:
    return None if context.statistics.coverage.get("references") else NO_DATA


def without_references_or_likes(context: Context) -> str | None:
    return without_references(context) or (None if context.anchors.any_liked else NO_HISTORY)
