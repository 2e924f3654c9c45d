"""Describe what comes out of esrec: hits that explain themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from textwrap import shorten
from typing import Literal, NamedTuple, TypeAlias, overload

import orjson

from esrec.types.article import Article, Json, ShownArticle
from esrec.types.experiment import new_request_id
from esrec.types.text import counted

Highlight: TypeAlias = tuple[int, int]  # the start and the end of a part of a text, in characters
Basis: TypeAlias = Literal["history", "library", "interests", "leading"]
Facets: TypeAlias = dict[str, dict[str, int]]  # for year, venue and type: the number of matches with each value


SHOWN_AUTHORS = 2


@dataclass(slots=True)
class Score:
    """Holds one criterion of one hit.

    Attributes:
        value: From 0 to 1.
        weight: The criterion's weight in this list.
        regret: The weighted distance from the best candidate: 0 is the best, and the weight's size the worst.
        indicators: The raw values behind it, each None where it is missing.
        missing: Whether the value is wholly or partly an estimate.
    """

    value: float
    weight: float
    regret: float
    indicators: Json
    missing: bool


@dataclass(slots=True)
class Feedback:
    """Says what a reader did with an article, as far as it still counts.

    Attributes:
        action: The one that decides whether they like it.
        rating: From 1 (poor) to 3 (good).
        saved: Whether they have saved it.
        dismissed: Whether they have dismissed it.
    """

    action: str
    rating: int | None
    saved: bool
    dismissed: bool


@dataclass(slots=True, repr=False)
class Hit:
    """Holds one article of a list, with the reasons for its place.

    Attributes:
        id: The article's id.
        title: Its title.
        rank: Its place in the whole list, from 1.
        content_rank: Its place by similarity alone.
        q: VIKOR's Q, from 0 for the best to 1.
        s: Its total regret.
        r: Its largest regret.
        criteria: Its score on each criterion.
        exact_match: Whether it has the title or identifier that was searched for.
        article: All its fields, as `ArticleFields` lists them.
        reasons: Why it is there, in a reader's words, the weightiest first.
        feedback: What the request's reader did with it, if anything.
        good_match: In a reader's list of what is new, False where it only fills the page.
        topic: In a reader's list, the number of the topic that it is on.
        title_language: The language of its title, if that is known not to be English.
        highlights: For `title` and `abstract`, the start and the end of each of the query's words, in characters.
    """

    id: str
    title: str
    rank: int
    content_rank: int
    q: float
    s: float
    r: float
    criteria: dict[str, Score]
    exact_match: bool
    article: ShownArticle
    reasons: list[str] = field(default_factory=list)
    feedback: Feedback | None = None
    good_match: bool = True
    topic: int | None = None
    title_language: str | None = None
    highlights: dict[str, list[Highlight]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Hit {self.rank}: {shorten(self.title, 80, placeholder='…')!r} ({self.id})>"


@dataclass(slots=True, repr=False)
class Result:
    """Holds one page of a list. It has a length, can be indexed and iterated over, and shows as a table in a notebook.

    Attributes:
        hits: The page's hits, best first.
        weights: The weights as they were used.
        weights_source: Where they came from: `request`, `stated`, `learned`, `tuned`, `settings` or `default`.
        v: VIKOR's balance, as it was used.
        basis: What the list is based on, in words.
        candidates: How many articles were ranked, on all pages together.
        page: The page's number, from 1.
        compromise: The ids that VIKOR cannot tell from the best.
        notes: Sentences on what was dropped or changed, or on why the list is short.
        partial: Whether part of the engine did not answer.
        wanted_weights: The weights before any criterion was dropped. Store these, to keep a ranking.
        suggestion: A likelier spelling of the query.
        respelled: Whether the hits are those of the suggestion.
        relaxed: Whether nothing met the query's phrases and operators, so that they were read as words.
        malformed: Whether its operators and brackets did not fit together, so that they were read as words.
        unknown_syntax: A part of the query that is syntax in other databases, such as `au:`, and was read as words.
        identifier: The DOI or other identifier that the query is.
        based_on: For a reader's list: any of `history`, `library`, `interests` and `leading`.
        unmatched_interests: The reader's stated interests that no unread article matches.
        good_matches: In a reader's list of what is new, how many hits suit them.
        total: How many articles match a search. The best of them are its candidates.
        facets: For `year`, `venue` and `type`, how many of those matches have each value.
        request: Names this page, for feedback on it in an experiment.
        seconds: The time that each stage took.
    """

    hits: list[Hit]
    weights: dict[str, float]
    weights_source: str
    v: float
    basis: str
    candidates: int
    page: int
    compromise: list[str]
    notes: list[str]
    partial: bool
    wanted_weights: dict[str, float] = field(default_factory=dict)
    suggestion: str | None = None
    respelled: bool = False
    relaxed: bool = False
    malformed: bool = False
    unknown_syntax: str | None = None
    identifier: str | None = None
    based_on: list[Basis] = field(default_factory=list)
    unmatched_interests: list[str] = field(default_factory=list)
    good_matches: int | None = None
    total: int | None = None
    facets: Facets = field(default_factory=dict)
    request: str = field(default_factory=new_request_id, compare=False)
    seconds: dict[str, float] = field(default_factory=dict, compare=False)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, place: int) -> Hit: ...

    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...

    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        return self.hits[place]

    def __repr__(self) -> str:
        return f"<Result: {counted(len(self), 'hit')} of {counted(self.candidates, 'candidate')}, page {self.page}>"

    def _repr_html_(self) -> str:
        """Make the table that a notebook shows."""
        headings = _row("th", ["#", "Title", "Authors", "Year", "Id", "Why"])
        rows = [
            _row(
                "td",
                [hit.rank, hit.title, byline(hit.article), hit.article.get("year", ""), hit.id, "; ".join(hit.reasons)],
            )
            for hit in self
        ]
        notes = [f"<p>{escape(note)}</p>" for note in self.notes]
        return f"<table><thead>{headings}</thead><tbody>{''.join(rows)}</tbody></table>{''.join(notes)}"

    def to_dict(self) -> Json:
        """Return the result as plain dicts and lists, just as `--json` and the HTTP API give it."""
        plain: Json = orjson.loads(orjson.dumps(self, option=orjson.OPT_SERIALIZE_NUMPY))
        del plain["seconds"]
        return plain


def byline(article: ShownArticle) -> str:
    authors = article.get("authors", [])
    return f"{authors[0]} et al." if len(authors) > SHOWN_AUTHORS else " and ".join(authors)


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: start">{escape(str(cell))}</{tag}>' for cell in cells) + "</tr>"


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
    """Holds one article of a reader's library, beside the fields of `Feedback`.

    Attributes:
        id: The article's id.
        title: The catalogue's, or else that of the reader's own bibliography, or else empty.
        article: Its fields, or None if the catalogue lacks it or hides it.
        own_entry: In that case, what the reader's bibliography says of it.
        title_language: The language of its title, if that is known not to be English.
    """

    id: str
    title: str
    article: Article | None
    own_entry: Article | None = None
    title_language: str | None = None


@dataclass(slots=True)
class LibraryPage:
    """Holds one page of a reader's library.

    Attributes:
        entries: The newest first.
        articles: How many the whole library has, or how many match the query.
        page: The page's number, from 1.
        next: As `start`, it gives the next page whatever is withdrawn from this one meanwhile.
    """

    entries: list[LibraryEntry]
    articles: int
    page: int
    next: str | None = None


@dataclass(slots=True)
class TopicSummary:
    """Describes one of a reader's topics.

    Attributes:
        number: From 1. It can be muted by this.
        words: Its main words.
        share: Its share of the reader's list, which is 0 if it is muted.
        stated: The interest that it comes from. It is empty if the topic was learned.
    """

    number: int
    words: list[str]
    share: float
    stated: str


@dataclass(slots=True)
class ReaderSummary:
    """Describes a reader.

    Attributes:
        user: The reader's id.
        weights: The weights that their next list will use.
        weights_source: Where those come from, as in `Result`.
        stated_weights: The weights that they have stated, if any.
        stated_interests: The interests that they have stated.
        terms: The main words of each topic.
        events: How many events they have.
        articles: How many articles those are about.
        library: The latest 200 of those, newest first.
        topics: Their topics, in the order of `terms`.
    """

    user: str
    weights: dict[str, float]
    weights_source: str
    stated_weights: dict[str, float]
    stated_interests: list[str]
    terms: list[list[str]]
    events: int
    articles: int
    library: list[LibraryEntry]
    topics: list[TopicSummary] = field(default_factory=list)


@dataclass(slots=True)
class Overview:
    """Holds what a page needs to build its sliders and filters.

    Attributes:
        articles: How many are visible.
        criteria: The names that weights can have.
        presets: The named weights.
        t: The most hits that one page can have.
        venues: The commonest first.
        years: The first and the last, or none if no article has a date.
        v: The balance that keeps the order close to the default's when weights are stated.
        longest_text: How many characters of a text are compared.
    """

    articles: int
    criteria: list[str]
    presets: dict[str, dict[str, float]]
    t: int
    venues: list[str]
    years: list[int]
    v: float
    longest_text: int
