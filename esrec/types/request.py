"""Describe and check what a caller asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from numbers import Integral
from typing import Any, TypedDict

from esrec.errors import InvalidRequest
from esrec.threads import lazy
from esrec.types.article import Json
from esrec.types.auvector import StatedWeights, check_v
from esrec.types.clock import day_of, moment_of
from esrec.types.identity import dois_meant, id_text, identifier_in, identifiers_meant
from esrec.types.query import ParsedQuery, parse_query
from esrec.types.scripts import narrowed
from esrec.types.text import did_you_mean

MAX_QUERY = 1000
MAX_TEXT = 100_000
MAX_LIKED = 500
MAX_INTERESTS = 10


class Options(TypedDict, total=False):
    """Lists the options that `recommend` and `search` both take. `Recommender.recommend` describes them."""

    weights: StatedWeights | None
    k: int | None
    t: int | None
    v: float | None
    page: int | None
    library: str | None
    exclude: Sequence[str] | None
    years: tuple[int | None, int | None] | None
    since: date | str | None
    new: bool | date | timedelta | str | None
    author: str | Sequence[str] | None
    venue: str | Sequence[str] | None
    type: str | Sequence[str] | None
    language: str | Sequence[str] | None
    filter: Json | None
    visitor: str | None
    experiment: bool | None
    restricted: bool | None
    visibility: Json | None


class SearchOptions(Options, total=False):
    """Lists the options that only `search` takes, beside those of `Options`."""

    as_typed: bool | None
    facets: bool | None


@dataclass(frozen=True)
class Request:
    k: int
    t: int
    query: str | None = None
    text: str | None = None
    like: Sequence[str] = ()
    user: str | None = None
    library: str | None = None
    weights: StatedWeights | None = None
    v: float | None = None
    page: int = 1
    exclude: Sequence[str] = ()
    years: tuple[int | None, int | None] = (None, None)
    since: date | None = None
    new: datetime | bool = False
    author: Sequence[str] = ()
    venue: Sequence[str] = ()
    type: Sequence[str] = ()
    language: Sequence[str] = ()
    filter: Json | None = None
    visitor: str | None = None
    experiment: bool = True
    restricted: bool = False
    visibility: Json | None = None
    as_typed: bool = False
    facets: bool = True
    relaxed: bool = False  # its phrases and operators are read as words

    def __post_init__(self) -> None:
        for name in ("k", "t", "page"):
            check_count(getattr(self, name), name)
        if self.k > self.t:
            raise InvalidRequest(f"k ({self.k}) cannot exceed t ({self.t}): raise t or lower k.", "k")
        if self.v is not None:
            check_v(self.v)
        for name in ("user", "library", "visitor"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, id_text(getattr(self, name), name))
        if self.library and not self.user:
            raise InvalidRequest("A library is a reader's: name the user too.", "library")
        for name in ("like", "exclude", "author", "venue", "type", "language"):
            if getattr(self, name) != ():
                object.__setattr__(self, name, names_in(getattr(self, name), name))
        for name, limit in (("query", MAX_QUERY), ("text", MAX_TEXT)):
            text = getattr(self, name)
            if text is not None and not (isinstance(text, str) and text.strip() and len(text) <= limit):
                raise InvalidRequest(f"The {name} must have from 1 to {limit:,} characters.", name)
        if len(self.like) > MAX_LIKED:
            raise InvalidRequest(f"Give at most {MAX_LIKED} liked articles, or import them as a library.", "like")
        if self.since is not None:
            object.__setattr__(self, "since", day_of(self.since, "since"))
        if not isinstance(self.new, bool):
            object.__setattr__(self, "new", moment_of(self.new, "new"))
        self._check_filters()

    @lazy
    def dois(self) -> list[str]:
        """Return the DOIs that the query may name, the likeliest first."""
        return dois_meant(self._unquoted)

    @lazy
    def identifiers(self) -> list[str]:
        """Return the PMID, PMCID, ISBN or handle that the query may be."""
        return identifiers_meant(self._unquoted)

    @lazy
    def identifier(self) -> str | None:
        """Return the identifier that the query surely is, and nothing else. Then its words are not searched for."""
        if self.dois and " " not in self._unquoted.lower().removeprefix("doi").lstrip(": "):
            return self.dois[0]
        return identifier_in(self._unquoted) if self.identifiers else None

    @lazy
    def parsed(self) -> ParsedQuery:
        parsed = parse_query(self.query) if self.query and not self.identifier else ParsedQuery()
        return parsed.relaxed() if self.relaxed else parsed

    @lazy
    def _unquoted(self) -> str:
        return narrowed(self.query or "").strip().strip("\"'“”<> ")

    @property
    def is_filtered(self) -> bool:
        """Tell whether anything narrows the list: a filter, or a condition in the query."""
        return self.has_filters or bool(self.parsed.conditions)

    @property
    def has_filters(self) -> bool:
        by_date = any(self.years) or self.since or self.new
        by_field = self.author or self.venue or self.type or self.language
        return bool(by_date or by_field or self.filter or self.exclude)

    def _check_filters(self) -> None:
        if self.filter is not None and not isinstance(self.filter, dict):
            raise InvalidRequest('The filter must be one engine query, such as {"term": {"venue": "CHI"}}.', "filter")
        if self.visibility is not None and not (self.visibility and isinstance(self.visibility, dict)):
            raise InvalidRequest("A request's visibility must be one engine query.", "visibility")
        pair = isinstance(self.years, tuple | list) and len(self.years) == 2
        if not pair or any(year is not None and year not in range(1, 10_000) for year in self.years):
            raise InvalidRequest("Years are a pair, such as (2015, 2020) or (2015, None).", "years")
        if (self.years[0] or 1) > (self.years[1] or 9999):
            raise InvalidRequest("The first year is after the last: swap them.", "years")


def names_in(value: Any, name: str) -> list[str]:
    """Read one or several ids or values as distinct texts."""
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return list(dict.fromkeys(id_text(item, f"{name} value", name).strip() for item in values))


def interests_in(given: str | Sequence[str]) -> list[str]:
    texts = [str(text).strip() for text in ([given] if isinstance(given, str) else given)]
    interests = list(dict.fromkeys(filter(None, texts)))
    if len(interests) > MAX_INTERESTS or any(len(text) > MAX_QUERY for text in interests):
        raise InvalidRequest(f"Give at most {MAX_INTERESTS} interests of {MAX_QUERY:,} characters.", "interests")
    return interests


def check_keywords(given: Iterable[str], options: type) -> None:
    """Refuse a keyword as Python would, but say what may have been meant."""
    known = options.__annotations__
    for name in given:
        if name not in known:
            raise TypeError(
                f"Unexpected keyword argument {name!r}.{did_you_mean(name, [*known, 'like', 'text', 'user'])}"
            )


def check_limits(queries: Iterable[str], field: str) -> None:
    """Refuse queries that are past the grammar's limits. A stored interest or a portal's own query is never refused."""
    for text in queries:
        if reason := parse_query(text).over_limit:
            raise InvalidRequest(reason, field)


def check_count(value: object, name: str) -> None:
    if not isinstance(value, int | Integral) or not 1 <= int(value) < 2**31:
        raise InvalidRequest(f"{name} must be a whole number from 1, not {value!r}.", name)
