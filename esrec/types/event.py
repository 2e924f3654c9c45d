"""Define the events that record what readers did."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from numbers import Real
from typing import Literal, TypeAlias, get_args

from esrec.errors import InvalidRequest
from esrec.types.article import Article
from esrec.types.identity import digest, id_text, normal_name

Action: TypeAlias = Literal["view", "download", "save", "dismiss", "rate"]

ACTIONS: tuple[Action, ...] = get_args(Action)
LATEST = "latest"  # as a request: the last list that showed the article to the reader
MOST_SECONDS = 1e9


@dataclass(frozen=True, slots=True)
class Event:
    """Describes one thing that a reader did.

    Attributes:
        user: The reader.
        article: An id or a DOI.
        action: "save", "view", "download", "dismiss" or "rate".
        rating: 1 (poor), 2 or 3 (good). It makes the action "rate".
        time: When it happened. Without a zone it is UTC.
        seconds: The browsing time of a view.
        text: The title and abstract of a bibliography's entry, for when the catalogue lacks it.
        entry: All that the bibliography says of it.
        library: The name of that bibliography, or of the reader's project.
        received: When esrec got it, if it has no time or a time after that.
        request: That of the list which showed the article. It is not stored.
    """

    user: str
    article: str
    action: Action = "save"
    rating: int | None = None
    time: datetime | None = None
    seconds: float | None = None
    text: str | None = None
    entry: Article | None = field(default=None, hash=False)
    library: str | None = None
    received: datetime | None = None
    request: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "user", id_text(self.user, "user"))
        object.__setattr__(self, "article", id_text(self.article, "article").strip())
        if self.request is not None:
            id_text(self.request, "request")
        if self.library is not None:
            id_text(self.library, "library")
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
        if self.seconds is not None and not (isinstance(self.seconds, Real) and 0 <= self.seconds < MOST_SECONDS):
            raise InvalidRequest(f"Browsing time is a number of seconds from 0, not {self.seconds!r}.", "seconds")

    @property
    def id(self) -> str:
        seconds = None if self.seconds is None else float(self.seconds)
        parts = (self.user, normal_name(self.article), self.action, self.rating, self.time, seconds)
        return digest(*parts, *filter(None, [self.library, self.entry and self.entry.get("namesake")]))

    @property
    def is_dislike(self) -> bool:
        return self.action == "dismiss" or self.rating == 1

    @property
    def happened_at(self) -> float:
        """Return the time in seconds since 1970, or 0 if it is unknown. It is never later than `received`."""
        return max((self.received or self.time).timestamp(), 0.0) if self.time else 0.0

    @property
    def said_at(self) -> float:
        """Return the time that orders a reader's events. One with no time counts from when it was received."""
        return self.received.timestamp() if self.received else self.happened_at

    def received_at(self, now: datetime) -> "Event":
        return self if self.time and self.time <= now else replace(self, received=now)
