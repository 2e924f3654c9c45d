"""Rows of reader, article, action and the rest, as events."""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from esrec.errors import BadFile, InvalidRequest
from esrec.formats.field_names import Names, name_key
from esrec.formats.files.input_file import Row
from esrec.formats.ubi import ubi_rows
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import BLANKS, Ambiguous, Notation, Unreadable, read_number
from esrec.formats.values.times import read_time
from esrec.types.article import Json
from esrec.types.event import MOST_SECONDS, Event
from esrec.types.identity import normal_name
from esrec.types.report import Problem

_ACTIONS = Names(
    view="view | views | viewed | pageview | click | clicked | open | opened | read | visit | abstract | 浏览 | 查看",
    download="download | downloads | downloaded | pdf | fulltext | 下载",
    save="save | saved | like | liked | bookmark | bookmarked | favorite | favourite | star | add | cite | 收藏",
    dismiss="dismiss | dismissed | dislike | disliked | hide | hidden | reject | not interested | 不感兴趣",
    rate="rate | rated | rating | 评分",
)

_ACTION_OF = {name_key(name): action for action, names in _ACTIONS.fields.items() for name in names}

_CLOCK = re.compile(r"(\d{1,3}):(\d\d):(\d\d(?:\.\d+)?)")


class EventColumn(NamedTuple):
    field: str
    name: str
    notation: Notation


class EventRows:
    """Turns rows into events. None stands for a row that is no event, and is only counted."""

    def __init__(self, name: str, user: str | None = None) -> None:
        self._name = name
        self._user = user
        self.skipped = 0

    def named(self, rows: Iterable[Row | Problem | None]) -> Iterator[Event | Problem]:
        """From rows whose keys are the fields' own names."""
        return self.events(
            rows, [EventColumn(field, field, Notation()) for field in ("user", "article", "action", "time")]
        )

    def of_ubi(self, rows: Iterable[Row | Problem]) -> Iterator[Event | Problem]:
        return self.named(ubi_rows(rows, lambda name: name_key(name) in _ACTION_OF))

    def events(self, rows: Iterable[Row | Problem | None], columns: list[EventColumn]) -> Iterator[Event | Problem]:
        day = next((column for column in columns if column.field == "day"), None)
        if day:  # the date and the clock are apart
            columns = [c._replace(notation=day.notation) if c.field == "time" else c for c in columns if c is not day]
        for row in rows:
            if row is None:
                self.skipped += 1
            elif isinstance(row, Problem):
                yield row
            else:
                yield from self._event(row[0], row[1], columns, day)

    def _event(
        self, place: str, raw: Json, columns: list[EventColumn], day: EventColumn | None
    ) -> Iterator[Event | Problem]:
        name = self._name
        values: Json = {"user": self._user, "article": None}
        for field, column, notation in columns:
            value = raw.get(column)
            if day and field == "time" and len(str(value or "")) < 12:
                value = f"{raw.get(day.name) or ''} {value or ''}"
            if value is None or (type(value) is str and (value := value.strip()) in BLANKS):
                continue
            try:
                values[field] = _READERS[field](value, notation)
            except Ambiguous as fault:
                raise BadFile(f"{name}, {place}: {column} {value!r} {fault}.") from None
            except Unreadable as fault:
                is_needed = field != "seconds"  # without any other value, the event would say something else
                yield Problem(name, place, f"{column} {reprlib.repr(value)} {fault}", dropped=is_needed)
                if is_needed:
                    return
        missing = [field for field in ("user", "article") if values[field] is None]
        try:
            yield Problem(name, place, f"the event has no {missing[0]}") if missing else Event(**values)
        except InvalidRequest as error:
            yield Problem(name, place, str(error))


def _id(value: Any, notation: Notation) -> str:
    if isinstance(value, bool | list | dict):
        raise Unreadable("is not an id")
    return value if type(value) is str else text_of(value)


def _article(value: Any, notation: Notation) -> str:
    text = value if type(value) is str else _id(value, notation)
    return normal_name(text)


def _action(value: Any, notation: Notation) -> str:
    if action := _ACTION_OF.get(name_key(str(value))):
        return action
    raise Unreadable(f"is not an action: use {', '.join(_ACTIONS.fields)}")


def holds_actions(values: Iterable[Any]) -> bool:
    keys = {name_key(str(value)) for value in values if value}
    return bool(keys) and keys <= _ACTION_OF.keys()


def _seconds(value: Any, notation: Notation) -> float:
    if isinstance(value, str) and (clock := _CLOCK.fullmatch(value)):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    if not 0 <= (seconds := read_number(value, notation)) < MOST_SECONDS:
        raise Unreadable("is not a number of seconds")
    return seconds


_READERS: dict[str, Callable[[Any, Notation], Any]] = {
    "user": _id,
    "article": _article,
    "action": _action,
    "rating": lambda value, notation: read_number(value, notation._replace(decimal=notation.decimal or ".")),
    "time": read_time,
    "seconds": _seconds,
}
