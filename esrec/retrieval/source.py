"""What a source of candidates is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.types.article import Json


@dataclass(frozen=True)
class Finding:
    hits: Sequence[Json] = ()  # candidates, as `context.scope` fetches them
    proposed: Sequence[str] = ()  # ids or DOIs, best first. The first that pass the filters become candidates
    quota: int | None = None  # how many of them, if not `t`
    must_match: bool = False  # only those that the request's words find too
    scores: Mapping[str, float] = field(default_factory=dict)  # the source's own, by id, for criteria to read
    words_query: Json | None = None  # what gives proposed articles their score for words
    interest_of: Mapping[str, int] = field(default_factory=dict)
    matched_interests: Sequence[str] = ()  # the stated ones that found anything
    partial: bool = False  # set by the pipeline, if part of the engine did not answer


Findings: TypeAlias = Mapping[str, Finding]  # by source


class Source(Protocol):
    """The pipeline sends its searches, so that those of all sources share one round trip."""

    name: str

    def applies(self, context: Context) -> bool: ...

    def searches(self, context: Context) -> Sequence[Search]: ...

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        """There is one reply for each of its searches. `earlier` holds the sources before it in the line-up."""


def small_quota(context: Context) -> int:
    """For a source whose later proposals cost time and hardly ever reach the top."""
    return context.request.t // 2 or 1
