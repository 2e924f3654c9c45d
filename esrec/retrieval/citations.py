"""Articles that the citation graph ties to the liked ones, to the library, or to the closest matches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.queries.ties import citing
from esrec.engine.replies import hits_of
from esrec.ranking.scaling import relative
from esrec.ranking.vikor import Floats
from esrec.retrieval.source import Finding, Findings, small_quota
from esrec.retrieval.words import Words
from esrec.types.article import Json

CITING_READ = 100  # of the articles that cite the anchors
CLOSEST_READ = 20
CLOSENESS_POWER = 3
DIRECT_LINK = 2  # counts as much as this many co-citations


class Cocitations:
    """What cites the anchors, what they cite, and what is cited along with them."""

    name = "cocited"

    def applies(self, context: Context) -> bool:
        return _can_follow(context) and (context.weighs("cocited") or context.weighs("links"))

    def searches(self, context: Context) -> Sequence[Search]:
        if context.kind not in ("related", "reader"):
            return []
        return [context.scope.evidence(citing(context.schema, context.anchors.liked), CITING_READ, ["references"])]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        found = context.schema.candidates([hit for reply in replies for hit in hits_of(reply)], ["references"])
        together = Counter(chain.from_iterable(found.lists["references"]))
        ties = Counter(dict.fromkeys(found.ids, DIRECT_LINK)) + together
        ties.update({name: DIRECT_LINK * weight for name, weight in context.anchors.cited.items()})
        return Finding(
            scores=together,
            proposed=[] if context.kind == "text" else [name for name, _ in ties.most_common()],
            quota=None if context.kind == "search" else small_quota(context),
            must_match=context.kind == "search",
        )


class SharedReferences:
    name = "shared references"

    def applies(self, context: Context) -> bool:
        is_wanted = context.kind == "related" and context.weighs("shared_references")
        return is_wanted and _can_follow(context) and bool(context.anchors.cited)

    def searches(self, context: Context) -> Sequence[Search]:
        return [context.scope.ids_of(citing(context.schema, context.anchors.cited), context.request.t // 4 + 1)]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        return Finding(proposed=context.schema.ids(hits_of(replies[0])))


class CitedByClosest:
    name = "cited by the closest"

    def applies(self, context: Context) -> bool:
        return context.kind in ("text", "related") and context.weighs("cocited")

    def searches(self, context: Context) -> Sequence[Search]:
        return []

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        best = context.schema.candidates(earlier[Words.name].hits[:CLOSEST_READ], ["references"])
        cited = cited_by(best.lists["references"], relative(best.words) ** CLOSENESS_POWER)
        return Finding(proposed=sorted(cited, key=lambda name: -cited[name]), quota=small_quota(context))


def cited_by(references: Sequence[Sequence[str]], weights: Floats) -> dict[str, float]:
    """For each article that these cite, the sum of their weights."""
    cited: dict[str, float] = defaultdict(float)
    for names, weight in zip(references, weights.tolist(), strict=True):
        for name in names:
            cited[name] += weight
    return cited


def _can_follow(context: Context) -> bool:
    return context.anchors.any_liked and not context.is_portals and context.schema.can_search("references")
