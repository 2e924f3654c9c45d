"""Define what a retriever is given and what it returns.

A retriever is a generator. It yields the searches that it wants sent, is sent their replies, and returns what it has
found. So all the retrievers of a request share one round trip.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from esrec.engine.connection import Steps
from esrec.engine.queries.conditions import ranked_by
from esrec.engine.queries.content import MOST_CLAUSES, text_search, weighted_words
from esrec.engine.queries.scope import Scope
from esrec.engine.stores.bundle import Stores
from esrec.features.store import Features
from esrec.ranking.plan import Candidates, Plan, Reader
from esrec.threads import lazy
from esrec.types.article import Json

NO_HITS: Mapping[str, Json] = {}


class Retrieval(NamedTuple):
    """Holds what one retriever has found."""

    hits: Mapping[str, Json] = NO_HITS  # by id, from searches that `Query.scope` built
    proposed: Sequence[str] = ()  # ids or DOIs, best first. The first that pass the filters become candidates
    quota: int | None = None  # how many of them, if not `t`
    must_match: bool = False  # only those that the request's words find too


@dataclass
class Query:
    """Holds what the retrievers of one request read, and what they have found out so far."""

    plan: Plan
    reader: Reader
    stores: Stores
    features: Features
    scope: Scope
    excluded: Collection[str]  # the liked articles, and what the scenario leaves out of the reader's history
    candidates: Candidates = field(default_factory=lambda: Candidates(np.empty(0)))
    found: dict[str, Retrieval] = field(default_factory=dict)  # by retriever
    liked_found: Mapping[str, Json] = field(default_factory=dict)  # the liked articles that matched their own words

    @property
    def small_quota(self) -> int:
        """Return the quota of a retriever whose later proposals cost time and hardly ever reach the top."""
        return self.plan.request.t // 2 or 1

    @lazy
    def words(self) -> Json | None:
        """Return the engine's query for the words of a search."""
        request, schema = self.plan.request, self.features.schema
        if not request.query or request.identifier:
            return None
        parsed = request.parsed
        if self.plan.content.is_short_query:
            by_words = text_search(schema, parsed.words)
        else:
            by_words = weighted_words(schema, self.plan.content.words, 2 * MOST_CLAUSES)
        return ranked_by(schema, parsed, by_words)

    def can_follow_citations(self, *criteria: str) -> bool:
        is_wanted = any(map(self.plan.weighs, criteria))
        return is_wanted and bool(self.plan.seeds.liked) and self.features.schema.can_search("references")


Retriever: TypeAlias = Callable[[Query], Steps[Retrieval]]
