"""How often an article is cited along with the liked ones or the library, and by the closest matches."""

from collections.abc import Iterator, Mapping

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import Measure
from esrec.criteria.links import without_references
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import relative
from esrec.retrieval.citations import CLOSENESS_POWER, CLOSEST_READ, Cocitations, cited_by
from esrec.types.article import Article

CLOSEST_SHARE = 0.3  # where there is both
OFTEN = 2


class Cocited:
    name = "cocited"
    shown_unweighted = False
    needs = ("references", "doi")

    def unavailable(self, context: Context) -> str | None:
        return without_references(context)

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        similarity = earlier["similarity"].values
        closest = np.argsort(-similarity, kind="stable")[:CLOSEST_READ]
        references = [candidates.lists["references"][row] for row in closest]
        by_closest = candidates.by_any_name(cited_by(references, similarity[closest] ** CLOSENESS_POWER))
        together = candidates.by_any_name(candidates.sources.get(Cocitations.name, {}))
        values = (1 - CLOSEST_SHARE) * relative(np.log1p(together)) + CLOSEST_SHARE * relative(np.log1p(by_closest))

        def reasons(row: int, articles: Mapping[str, Article]) -> Iterator[str]:
            own = candidates.names_of(row)
            if together[row] >= OFTEN:
                yield f"Often cited with {context.anchors.in_words()}"
            elif (count := sum(not own.isdisjoint(names) for names in references)) >= OFTEN:
                yield f"Cited by {count} of the closest papers"

        indicators = {"cited_together": together, "cited_by_closest": by_closest}
        return Measure(relative(values), indicators, reasons, ties=(together >= OFTEN) | (by_closest >= 1))
