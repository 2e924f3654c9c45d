"""Describes what comes out of esrec: hits that explain themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from esrec.types.article import Article, Json
from esrec.types.experiment import new_request_id

Span: TypeAlias = tuple[int, int]  # the start and the end of a part of a text, in characters
Basis: TypeAlias = Literal["history", "library", "interests", "leading"]
Facets: TypeAlias = dict[str, dict[str, int]]  # for year, venue and type: the number of matches with each value


@dataclass(slots=True)
class Score:
    """Holds one criterion of one hit."""

    value: float  # from 0 to 1
    weight: float
    regret: float  # weighted distance from the best candidate: 0 is the best, the weight's size the worst
    indicators: Json  # raw values; None where missing
    missing: bool  # the value is wholly or partly an estimate


@dataclass(slots=True)
class Feedback:
    """Says what a reader did with an article."""

    action: str  # the one that decides whether they like it
    rating: int | None
    saved: bool
    dismissed: bool


@dataclass(slots=True)
class Hit:
    id: str
    title: str
    rank: int
    content_rank: int  # by similarity alone
    q: float
    s: float
    r: float
    criteria: dict[str, Score]
    exact_match: bool  # it has the title, DOI or id that was searched for
    article: Article
    reasons: list[str] = field(default_factory=list)  # in a reader's words, the weightiest first
    feedback: Feedback | None = None  # from the reader of the request
    good_match: bool = True  # in a reader's list of what is new, False where it only fills the page
    topic: int | None = None  # in a reader's list, the number of the topic that it is on
    title_language: str | None = None  # if it is known not to be English
    highlights: dict[str, list[Span]] = field(default_factory=dict)  # the query's words in the title and the abstract


@dataclass(slots=True)
class Result:
    hits: list[Hit]
    weights: dict[str, float]  # as used
    weights_source: str
    v: float
    basis: str  # what the list is based on
    candidates: int
    page: int
    compromise: list[str]  # ids that VIKOR cannot tell from the best
    notes: list[str]  # what was dropped, or why the list is short
    partial: bool  # part of the engine did not answer
    wanted_weights: dict[str, float] = field(default_factory=dict)  # before any criterion was dropped
    suggestion: str | None = None  # a likelier spelling of the query
    respelled: bool = False  # the hits are the suggestion's, because it is sure or the query as typed found nothing
    relaxed: bool = False  # nothing met the query's phrases and operators, so they were read as words
    malformed: bool = False  # the query's operators and brackets do not fit together, so they were read as words
    identifier: str | None = None  # the DOI or other identifier that the query is
    based_on: list[Basis] = field(default_factory=list)  # of a reader's list
    unmatched_interests: list[str] = field(default_factory=list)  # stated ones that no unread article matches
    good_matches: int | None = None  # in a reader's list of what is new, how many suit them
    total: int | None = None  # of a search: the articles that match, of which the best are candidates
    facets: Facets = field(default_factory=dict)
    request: str = field(default_factory=new_request_id, compare=False)  # names this page, for feedback on it
    seconds: dict[str, float] = field(default_factory=dict, compare=False, repr=False)  # by stage

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def to_dict(self) -> Json:
        return {name: value for name, value in asdict(self).items() if name != "seconds"}


class ListOrder(NamedTuple):
    """Holds the whole order behind a list's first page, which its later pages keep to."""

    user: str | None
    time: float
    ids: Sequence[str] = ()  # none where that page had the engine's own order
    engine_ranks: Sequence[int] = ()  # of a portal's hits: where the engine had each, from 0
    experiment: str | None = None
    teams: Sequence[int] = ()  # there, whose pick each was


@dataclass(slots=True)
class LibraryEntry(Feedback):
    id: str
    title: str  # the catalogue's, else that of the reader's own bibliography, else empty
    article: Article | None  # None if the catalogue lacks it or hides it
    own_entry: Article | None = None  # then, what the reader's bibliography says of it
    title_language: str | None = None


@dataclass(slots=True)
class LibraryPage:
    entries: list[LibraryEntry]  # newest first
    articles: int  # in the whole library, or that match the query
    page: int
    next: str | None = None  # as `start`, it gives the next page whatever is withdrawn from this one meanwhile


@dataclass(slots=True)
class TopicSummary:
    number: int  # from 1, by which it can be muted
    words: list[str]
    share: float  # of the reader's list; 0 if it is muted
    stated: str  # the interest that it comes from, unless it was learned


@dataclass(slots=True)
class ReaderSummary:
    user: str
    weights: dict[str, float]  # as their next recommendation will use them
    weights_source: str
    stated_weights: dict[str, float]
    stated_interests: list[str]
    terms: list[list[str]]  # the main words of each interest
    events: int
    articles: int
    library: list[LibraryEntry]  # the latest, newest first
    topics: list[TopicSummary] = field(default_factory=list)  # in the order of `terms`


@dataclass(slots=True)
class Overview:
    """Holds what a page needs to build its sliders and filters."""

    articles: int
    criteria: list[str]
    presets: dict[str, dict[str, float]]
    t: int  # the most hits that one page can have
    venues: list[str]  # the commonest first
    years: list[int]  # the first and the last, or none if no article has a date
    v: float  # that keeps the order close to the default's when weights are stated
    longest_text: int  # the characters of a text that are compared
