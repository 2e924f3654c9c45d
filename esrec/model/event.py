"""What a reader did."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from numbers import Real
from typing import Literal, TypeAlias, get_args

from esrec.errors import InvalidRequest
from esrec.model.identity import check_id

Action: TypeAlias = Literal["view", "download", "save", "dismiss", "rate"]

ACTIONS: tuple[Action, ...] = get_args(Action)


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
