"""Define the values that go into ranking. None of them can reach the engine."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from esrec.config import Settings
from esrec.ranking.alvectors import ALVectors, PackedALVector
from esrec.ranking.coreading import ReaderCounts
from esrec.ranking.scaling import AttributeScale, Statistics
from esrec.scenarios import Scenario
from esrec.types.article import Article
from esrec.types.auvector import Weights, WeightsSource
from esrec.types.profile import Profile
from esrec.types.query import ParsedQuery
from esrec.types.request import Request
from esrec.types.result import Facets
from esrec.types.text import counted
from esrec.types.vectors import AS_THE_DEFAULT, NO_WEIGHTS, Calibration, Flags, Floats, SparseVector, Vector

NO_TOPIC = -1
NO_AFFINITIES = np.empty((0, 0))
NOTHING: Weights = {}
MOST_SEEDS = 500  # of the likes in a library, and as many dislikes


class Seeds(NamedTuple):
    """Holds the articles that citations and co-reading are measured to: the liked ones, or else a reader's library."""

    weights: Mapping[str, float]  # by id; below 0 is a dislike
    liked: Mapping[str, float]  # by id and by DOI
    cited: Mapping[str, float]  # by those that are liked
    citers: Mapping[str, int]  # how many of them cite each of those
    liked_keys: SparseVector
    cited_keys: SparseVector
    is_library: bool

    @classmethod
    def of(
        cls, weights: Weights, dois: Weights, cited: Mapping[str, float], citers: Mapping[str, int], is_library: bool
    ) -> "Seeds":
        liked = {id: weight for id, weight in weights.items() if weight > 0} | dois
        return cls(weights, liked, cited, citers, SparseVector.of(liked), SparseVector.of(cited), is_library)

    def in_words(self, count: int | None = None) -> str:
        """Return what a reason calls them, or so many of them."""
        if self.is_library:
            return f"{counted(count, 'paper') if count else 'papers'} in your library"
        if len(self.weights) == 1:
            return "it"
        return f"{count} of the liked papers" if count else "the liked papers"


class Reader(NamedTuple):
    """Holds a profile with what has been prepared from it for ranking."""

    profile: Profile
    seeds: Seeds
    topic_terms: Sequence[SparseVector] = ()  # of each topic's words, at unit length
    mutes: Sequence[ParsedQuery] = ()
    coread: SparseVector = NO_WEIGHTS
    most_coread: str = ""  # ids, best first, one to a line

    @property
    def is_known(self) -> bool:
        return bool(self.profile.learned.weights or self.profile.learned.topics)


NOBODY = Reader(Profile(""), Seeds.of({}, {}, {}, {}, is_library=True))  # of a request that names no reader


class Content(NamedTuple):
    """Holds what a request asks for: its query, its text or its liked articles."""

    liked: Sequence[PackedALVector] = ()
    terms: SparseVector = NO_WEIGHTS  # at unit length
    words: Weights = NOTHING  # the heaviest, for the engine to find candidates by
    embedding: Vector | None = None
    is_short_query: bool = False


class Weighting(NamedTuple):
    weights: Weights = NOTHING  # their magnitudes sum to 1
    source: WeightsSource = "default"
    v: float = 0.5
    notes: Sequence[str] = ()
    wanted: Weights = NOTHING  # before any criterion was dropped
    optional: Sequence[str] = ()  # criteria that nobody asked for, whose weight may go to the scenario's stand-in


class Corpus(NamedTuple):
    """Holds what ranking knows of the catalogue and its readers as a whole."""

    settings: Settings
    statistics: Statistics
    counts: ReaderCounts
    scale: AttributeScale
    mean_embedding: Vector | None  # None where everything goes by words
    calibration: Calibration = AS_THE_DEFAULT
    is_multilingual: bool = False  # the model is

    def indicators_of(self, features: ALVectors, library: Mapping[str, float] | None) -> dict[str, Floats]:
        """Return the indicators that the catalogue has data for, and the counts of readers."""
        own = {name: column for name, column in features.indicators.items() if name in self.statistics.spans}
        return own | self.counts.indicators(features.library_ids, library)


class Plan(NamedTuple):
    """Holds a scenario as it applies to one request."""

    scenario: Scenario
    request: Request
    corpus: Corpus
    criteria: Sequence["Criterion"]
    seeds: Seeds
    content: Content = Content()
    weighting: Weighting = Weighting()
    asks_for_new: bool = False
    has_secrets: bool = False  # the index has hidden records, which no score may depend on

    @property
    def is_alert(self) -> bool:
        """Tell whether this is a reader's list of what is new, where few articles or none may suit them."""
        return self.scenario.similar_to == "reader" and self.asks_for_new and self.request.user is not None

    def weighs(self, criterion: str) -> bool:
        return bool(self.weighting.weights.get(criterion))


@dataclass(slots=True)
class Candidates:
    """Holds what retrieval found out. The articles themselves are the rows of their `ALVectors`."""

    scores: Floats  # the engine's, for a query; 0 otherwise
    coread: SparseVector | None = None  # with the liked articles. Otherwise the reader's own applies
    cocited: SparseVector = field(default_factory=lambda: NO_WEIGHTS)  # how often along with the seed articles
    named: Collection[str] = ()  # by an id or DOI in the query
    by_author: Collection[str] = ()  # whose name is the query
    recalled: dict[str, int] = field(default_factory=dict)  # that the query nearly names; the lower, the surer
    rare_words: Mapping[str, int] = field(default_factory=dict)  # of the query, with the articles that have each
    followed: dict[int, Collection[str]] = field(default_factory=dict)  # by topic: the hits of its saved search
    total: int | None = None  # of a search's matches
    facets: Facets = field(default_factory=dict)
    is_portals: bool = False  # they are the hits of a portal's own search
    fell_back: bool = False  # on the catalogue's leading articles
    partial: bool = False  # part of the engine did not answer


class Page(NamedTuple):
    """Holds what reasons may mention beyond the ALVectors of the candidates."""

    articles: Mapping[str, Article]  # by id: the page's, and those in `nearest`
    nearest: Mapping[int, str]  # by row: the liked article or stated interest that it is really close to


Reasons: TypeAlias = Callable[[int, Page], Iterable[str]]  # from a candidate's row to sentences for a reader


class Measure(NamedTuple):
    """Holds one criterion's outcome. Each array or list has one entry for each candidate."""

    values: Floats  # from 0 to 1
    indicators: Mapping[str, Floats | Sequence[Any]]  # the raw values that explain them; NaN or None where unknown
    reasons: Reasons | None = None
    is_related: Flags | None = None  # whatever its words


@dataclass(slots=True)
class Case:
    """Holds all that a criterion may read."""

    plan: Plan
    reader: Reader
    candidates: Candidates
    features: ALVectors
    raw: Mapping[str, Floats]  # the ALVectors' indicators, and the counts of readers
    attributes: Mapping[str, Floats]
    exact: list[int]  # the rows whose title, id or DOI is the query
    measures: dict[str, Measure] = field(default_factory=dict)  # so far. Similarity comes first
    affinities: Floats = field(default_factory=lambda: NO_AFFINITIES)  # in a reader's list, a row for each topic
    topics: Sequence[int] = ()  # there, the number of the topic that each is on, or `NO_TOPIC`
    good_matches: Sequence[bool] = ()  # in their list of what is new, whether each suits them in itself

    @property
    def first_rows(self) -> list[int]:
        """Return the rows that the query names, which come first under any weights."""
        if not (by_author := self.candidates.by_author):
            return self.exact
        return self.exact + [row for row, id in enumerate(self.features.ids) if id in by_author]


class Criterion(NamedTuple):
    name: str
    measure: Callable[[Case], Measure]
    unavailable: Callable[[Plan, Reader], str | None] = lambda plan, reader: None  # says why it cannot be measured
    shown_unweighted: bool = False  # it costs so little that it is measured and explained even at weight 0
