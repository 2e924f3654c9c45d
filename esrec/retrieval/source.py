"""What a source of candidates is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.model.json import Json


@dataclass(frozen=True)
class Finding:
    hits: Sequence[Json] = ()  # candidates, as `context.scope` fetches them
    proposed: Sequence[str] = ()  # ids, best first. The first `t` that pass the filters become candidates
    scores: Mapping[str, float] = field(default_factory=dict)  # the source's own, by id, for criteria to read
    words_query: Json | None = None  # what gives proposed articles their score for words
    interest_of: Mapping[str, int] = field(default_factory=dict)
    partial: bool = False  # set by the pipeline, if part of the engine did not answer


class Source(Protocol):
    """It sends nothing itself, so that the searches of all sources share one round trip."""

    name: str

    def applies(self, context: Context) -> bool: ...

    def searches(self, context: Context) -> Sequence[Search]: ...

    def read(self, context: Context, replies: Sequence[Json]) -> Finding:
        """There is one reply for each of its searches."""
