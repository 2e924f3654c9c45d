"""What goes into esrec: articles, events and tables of ranks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from esrec.errors import InvalidRequest

T = TypeVar("T")
Json: TypeAlias = dict[str, Any]

# The keys below, and any extra field that was asked for. What is unknown is absent, never empty or None.
Article: TypeAlias = dict[str, Any]

TEXT_KEYS = ("id", "doi", "title", "abstract", "venue", "type", "language", "url")
LIST_KEYS = ("keywords", "authors", "affiliations", "references", "issn")
COUNT_KEYS = ("citations", "downloads", "views", "browsing_time")
NUMBER_KEYS = ("year", "month", "venue_level", "author_rank", "affiliation_rank", *COUNT_KEYS)
ARTICLE_KEYS = (*TEXT_KEYS, *LIST_KEYS, *NUMBER_KEYS)

Action: TypeAlias = Literal["view", "download", "save", "dismiss", "rate"]
ACTIONS: tuple[Action, ...] = get_args(Action)
MAX_ID_BYTES = 512  # the engine's limit on a document id


class Record(NamedTuple):
    """An article as read. It has an `id` only if the file gave one."""

    article: Article
    source: str  # the file's path
    place: str  # within the file, such as "line 12"


class Problem(NamedTuple):
    """A record that was left out, or a remark on one that was kept."""

    source: str
    place: str
    message: str
    dropped: bool = True

    def __str__(self) -> str:
        return f"{self.source}, {self.place}: {self.message}" if self.source else self.message


class FileSummary(NamedTuple):
    path: str
    format: str
    columns: dict[str, list[str]]  # field -> the columns that fed it
    unused: list[str]


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that a reader did. A rating makes the action `rate`."""

    user: str
    article: str
    action: Action = "save"
    rating: int | None = None
    time: datetime | None = None  # without a zone it is UTC
    seconds: float | None = None  # browsing time
    text: str | None = None  # title and abstract of a library entry that the catalogue lacks

    def __post_init__(self) -> None:
        check_id(self.user, "user")
        check_id(self.article, "article")
        object.__setattr__(self, "article", self.article.strip())
        if self.action not in ACTIONS:
            raise InvalidRequest(f"Unknown action {self.action!r}: use one of {', '.join(ACTIONS)}.", "action")
        if self.rating is not None or self.action == "rate":
            if self.action == "dismiss" and self.rating != 1:
                raise InvalidRequest("A dismissal cannot have a good rating: give one or the other.", "rating")
            if self.rating not in (1, 2, 3) or self.rating is True:
                raise InvalidRequest(f"A rating is 1 (poor), 2 or 3 (good), not {self.rating!r}.", "rating")
            object.__setattr__(self, "action", "rate")
        if self.time is not None:
            if not isinstance(self.time, datetime) or not 1900 <= self.time.year <= date.today().year + 1:
                raise InvalidRequest(f"The time must be a date from 1900 to next year, not {self.time}.", "time")
            object.__setattr__(
                self, "time", self.time.astimezone(UTC) if self.time.tzinfo else self.time.replace(tzinfo=UTC)
            )
        if self.seconds is not None and not (isinstance(self.seconds, Real) and 0 <= self.seconds < 1e9):
            raise InvalidRequest(f"Browsing time is a number of seconds from 0, not {self.seconds!r}.", "seconds")


@dataclass
class RankTable:
    """Levels from 0 to 4 of venues, authors or affiliations, under normalised keys."""

    by_name: dict[str, float] = field(default_factory=dict)
    by_issn: dict[str, float] = field(default_factory=dict)
    by_acronym: dict[str, float] = field(default_factory=dict)


@dataclass
class Report:
    """What reading files came to. Every problem is counted, and the first thousand are kept."""

    dropped: int = 0
    remarks: int = 0
    problems: list[Problem] = field(default_factory=list)

    def note(self, problem: Problem) -> None:
        self.dropped += problem.dropped
        self.remarks += not problem.dropped
        if (self.dropped if problem.dropped else self.remarks) <= 1000:
            self.problems.append(problem)

    def sift(self, items: Iterable[T | Problem]) -> Iterator[T]:
        for item in items:
            if isinstance(item, Problem):
                self.note(item)
            else:
                yield item


Progress: TypeAlias = Callable[[str, int, int], None]  # stage, done, total


def ignore_progress(stage: str, done: int, total: int) -> None:
    """The default `Progress`."""


def check_id(value: object, name: str, field: str = "") -> None:
    if not isinstance(value, str) or not value.strip():
        raise InvalidRequest(f"The {name} must be a text that is not empty.", field or name)
    if not value.isprintable() or len(value.encode()) > MAX_ID_BYTES:
        raise InvalidRequest(f"The {name} must be printable text of at most {MAX_ID_BYTES} bytes.", field or name)
