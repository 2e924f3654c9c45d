"""The articles that best match each of a reader's interests."""

from collections.abc import Sequence

import numpy as np

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.queries.content import best_of, weighted_terms
from esrec.engine.replies import hits_of
from esrec.ranking.diversity import TOP, factors_for_turns
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json


class Interests:
    name = "interests"

    def applies(self, context: Context) -> bool:
        return context.kind == "reader" and bool(context.profile.learned.interests)

    def searches(self, context: Context) -> Sequence[Search]:
        t, least = context.request.t, min(context.request.t, TOP)
        sizes = [max(round(t * interest.share), least) for interest in context.profile.learned.interests]
        return list(map(context.scope.best, _queries(context), sizes))

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        """Scores of different queries cannot be compared, so they are scaled to give each interest its turn."""
        found = [hits_of(reply) for reply in replies]
        interests = context.profile.learned.interests
        shares = [interest.share for interest in interests]
        factors = factors_for_turns([np.array([hit["_score"] for hit in hits]) for hits in found], shares)
        scaled = [
            (id, interest, hit | {"_score": hit["_score"] * factors[interest]})
            for interest, hits in enumerate(found)
            for id, hit in zip(context.schema.ids(hits), hits, strict=True)
        ]
        best: dict[str, Json] = {}
        interest_of: dict[str, int] = {}
        for id, interest, hit in sorted(scaled, key=lambda entry: -entry[2]["_score"]):
            if id not in best:
                best[id], interest_of[id] = hit, interest
        return Finding(
            hits=list(best.values()),
            words_query=best_of(_queries(context), factors),
            interest_of=interest_of,
            matched_interests=[interest.stated for interest, hits in zip(interests, found, strict=True) if hits],
        )


def _queries(context: Context) -> list[Json]:
    learned = context.profile.learned
    return [weighted_terms(context.schema, interest.terms, learned.dislikes) for interest in learned.interests]
