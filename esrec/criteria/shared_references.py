"""How far an article cites what the liked ones or the library cite: the cosine of their references."""

from collections.abc import Iterator, Mapping

import numpy as np

from esrec.context import Context
from esrec.criteria.criterion import Measure
from esrec.criteria.links import without_references_or_likes
from esrec.ranking.candidates import Candidates
from esrec.ranking.scaling import relative
from esrec.types.article import Article

WORTH_SAYING = 2


class SharesReferences:
    name = "shared_references"
    shown_unweighted = False
    needs = ("references",)

    def unavailable(self, context: Context) -> str | None:
        return without_references_or_likes(context)

    def measure(self, context: Context, candidates: Candidates, earlier: Mapping[str, Measure]) -> Measure:
        cited, references = context.anchors.cited, candidates.lists["references"]
        shared = [[cited[name] for name in names if name in cited] for names in references]
        counts = np.array(list(map(len, shared)), float)
        cosine = np.array(list(map(sum, shared)), float) / np.sqrt(np.maximum(list(map(len, references)), 1))

        def reasons(row: int, articles: Mapping[str, Article]) -> Iterator[str]:
            if counts[row] >= WORTH_SAYING:
                yield f"Shares {counts[row]:.0f} references with {context.anchors.in_words()}"

        return Measure(relative(cosine), {"shared": counts}, reasons, ties=counts >= WORTH_SAYING)
