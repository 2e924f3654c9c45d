"""All that is known of one request before its candidates are sought. Sources and criteria read it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from esrec.config import Settings
from esrec.engine.connection import Search
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.scope import Scope
from esrec.engine.stores.articles import Description
from esrec.engine.stores.bundle import Stores
from esrec.engine.stores.vectors import VectorSpace
from esrec.ranking.candidates import Candidates, Statistics
from esrec.ranking.reader_counts import ReaderCounts
from esrec.request_vectors import RequestVectors
from esrec.types.article import Json
from esrec.types.auvector import Weights, WeightsSource
from esrec.types.identity import digest
from esrec.types.profile import Profile, Tuned
from esrec.types.request import Kind, Request
from esrec.types.text import counted

MOST_BANNED = 100  # leaving out more is far quicker after the search than in it


@dataclass(frozen=True)
class Anchors:
    """The articles that closeness is measured to: the liked ones, or else the reader's library."""

    weights: Mapping[str, float]  # by id; below 0 is a dislike
    dois: Mapping[str, float]  # of those that are liked
    cited: Mapping[str, float]  # by those that are liked
    citers: Mapping[str, int]  # how many of them cite each of those
    is_library: bool

    @cached_property
    def liked(self) -> dict[str, float]:
        """By id and by DOI."""
        return {**{id: weight for id, weight in self.weights.items() if weight > 0}, **self.dois}

    @property
    def any_liked(self) -> bool:
        return bool(self.liked)

    def in_words(self, count: int | None = None) -> str:
        """What a reason calls them, or so many of them."""
        if self.is_library:
            return f"{counted(count, 'paper') if count else 'papers'} in your library"
        if len(self.weights) == 1:
            return "it"
        return f"{count} of the liked papers" if count else "the liked papers"


@dataclass(frozen=True)
class Weighting:
    weights: Weights = field(default_factory=dict)  # their magnitudes sum to 1
    source: WeightsSource = "default"
    v: float = 0.5
    notes: Sequence[str] = ()
    wanted: Weights = field(default_factory=dict)  # before any criterion was dropped

    @property
    def is_stated(self) -> bool:
        return self.source in ("request", "stated")


class Enrolment(NamedTuple):
    name: str  # of the experiment
    weightings: Sequence[Weighting | None]  # the control's and the treatment's. None is the engine's own order


class Lookup(NamedTuple):
    """A further search about the candidates, for a criterion. The outcome is in `Candidates.fetched`."""

    name: str
    search: Callable[["Context", Sequence[str]], Search | None]  # None if this request does not need it
    read: Callable[["Context", Json], Mapping[str, Any]]  # by id


@dataclass(frozen=True)
class Context:
    request: Request
    kind: Kind
    stores: Stores
    description: Description
    counts: ReaderCounts
    profile: Profile
    tuned: Tuned | None
    liked_texts: Mapping[str, str]  # by id
    anchors: Anchors
    vectors: RequestVectors
    weighting: Weighting = field(default_factory=Weighting)
    enrolment: Enrolment | None = None
    columns: Sequence[str] = ()  # what the weighted criteria need of each candidate
    lookups: Sequence[Lookup] = ()  # and what else they ask
    is_portals: bool = False  # a portal's own search supplies the candidates, so sources only score them
    thorough: bool = False  # the engine must leave out all that the reader has seen, however long that takes

    @property
    def settings(self) -> Settings:
        return self.stores.settings

    @property
    def schema(self) -> Schema:
        return self.description.schema

    @property
    def statistics(self) -> Statistics:
        return self.description.statistics

    @cached_property
    def preference(self) -> str:
        """The same for all pages of a list."""
        request = self.request
        return f"esrec-{digest(request.user, request.query, request.like)[:3]}"

    @property
    def space(self) -> VectorSpace | None:
        return self.vectors.space

    def candidates(self, hits: Sequence[Json]) -> Candidates:
        return self.stores.catalog.candidates(self.schema, hits, self.columns)

    def weighed_as(self, weighting: Weighting) -> "Context":
        return replace(self, weighting=weighting)

    def weighs(self, criterion: str) -> bool:
        return bool(self.weighting.weights.get(criterion))

    @cached_property
    def seen(self) -> Collection[str]:
        """What the reader needs no recommendation of. A search finds it all the same."""
        return () if self.kind == "search" else self.profile.library

    @cached_property
    def excluded(self) -> Collection[str]:
        return {*self.seen, *self.liked_texts} if self.liked_texts else self.seen

    @property
    def bans_all_seen(self) -> bool:
        return self.thorough or len(self.seen) <= MOST_BANNED

    @cached_property
    def scope(self) -> Scope:
        banned = self.seen if self.bans_all_seen else self.profile.history.heaviest(MOST_BANNED)
        return Scope(self.schema, self.request, self.stores.catalog.visible, banned, self.columns)
