"""What readers did, from a table, JSON Lines or an access log; or one reader's library."""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from esrec.errors import BadFile, InvalidRequest
from esrec.formats.articles import ARTICLE_COLUMNS, ArticleFile
from esrec.formats.field_names import COLUMNS, Names, name_key
from esrec.formats.files.access_log import compile_url_pattern, is_access_log, log_rows
from esrec.formats.files.input_file import InputFile, Row
from esrec.formats.files.recognition import Contents, listed, read_contents
from esrec.formats.files.workbooks import is_workbook
from esrec.formats.options import ReadOptions
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import BLANKS, Ambiguous, Notation, Unreadable, notation_of, read_number
from esrec.formats.values.times import read_time
from esrec.model.article import Record
from esrec.model.event import MOST_SECONDS, Event
from esrec.model.identity import normal_name
from esrec.model.json import Json
from esrec.model.report import Problem

_COLUMNS = Names(
    user="user | user id | username | reader | reader id | patron | patron id | member id | uid | 用户 | 用户ID | 读者",
    article="""article | article id | paper id | item id | document id | doc id | record id | doi | item | paper
        | document | 文章 | 文献 | 文献ID | 论文""",
    action="action | event | event type | action type | activity | interaction | behavior | behaviour | 行为 | 操作",
    rating="rating | stars | score | 评分",
    time="time | timestamp | datetime | event time | created at | date | ts | when | 时间 | 日期",
    seconds="seconds | browsing time | duration | dwell | dwell time | time spent | 时长 | 浏览时长",
)
_ACTIONS = Names(
    view="view | views | viewed | pageview | click | clicked | open | opened | read | visit | abstract | 浏览 | 查看",
    download="download | downloads | downloaded | pdf | fulltext | 下载",
    save="save | saved | like | liked | bookmark | bookmarked | favorite | favourite | star | add | cite | 收藏",
    dismiss="dismiss | dismissed | dislike | disliked | hide | hidden | reject | not interested | 不感兴趣",
    rate="rate | rated | rating | 评分",
)
_ACTION_OF = {name_key(name): action for action, names in _ACTIONS.fields.items() for name in names}
_CLOCK = re.compile(r"(\d{1,3}):(\d\d):(\d\d(?:\.\d+)?)")


class _Column(NamedTuple):
    field: str
    name: str
    notation: Notation


class EventFile:
    """Iterate for each `Event` and `Problem`; for a reader's library, each `Record` and `Problem`.

    `user` is the reader of a library, and of the rows that name none.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
        *,
        user: str | None = None,
        url_pattern: str | None = None,
    ) -> None:
        self._source = InputFile(path, options.encoding)
        self._options = options
        self._user = user
        self._pattern = None if url_pattern is None else compile_url_pattern(url_pattern)
        self._library: ArticleFile | None = None
        self.format = ""
        self.size = self._source.size
        self.skipped = 0  # lines of a log that are no events

    @property
    def position(self) -> int:
        return (self._library or self._source).position

    def __iter__(self) -> Iterator[Event | Record | Problem]:
        source = self._source
        source.remarks.clear()
        self.skipped = 0
        is_log = not is_workbook(source) and is_access_log(source.head)
        if is_log != (self._pattern is not None):
            raise source.refusal(
                "is an access log: pass --url-pattern, such as '/record/(?P<article>[^/?]+)'"
                if is_log
                else "is not an access log in combined format: leave out --url-pattern"
            )
        if self._pattern:
            self.format = "access log"
            columns = [_Column(field, field, Notation()) for field in ("user", "article", "action", "time")]
            yield from self._events(log_rows(source, self._pattern), columns)
        else:
            contents = read_contents(source, self._options, _COLUMNS.keys | ARTICLE_COLUMNS)
            self.format = contents.format
            found = self._find_columns(contents)
            if self._is_library(contents, found):
                self._library = ArticleFile(source.path, self._options)
                yield from self._library
                return
            yield from self._events(contents.rows, self._checked(found, contents))
        yield from source.remarks

    def _find_columns(self, contents: Contents) -> dict[str, str]:
        header, mapping = contents.header, self._options.mapping
        free = [name for name in header if name_key(name) not in map(name_key, mapping.values())]
        found = {field: columns[0] for field in _COLUMNS.fields if (columns := _COLUMNS.columns(field, free))}
        by_key = {name_key(name): name for name in header}
        if "id" in by_key and "user" not in found:  # beside a user, it is more likely the event's own number
            found.setdefault("article", by_key["id"])
        for name in free:  # taking every action for a save would be a grave misreading, so look for them anywhere
            if name not in found.values() and _holds_actions(row.get(name) for row in contents.sample):
                found.setdefault("action", name)
        return found | {field: by_key.get(name_key(column), column) for field, column in mapping.items()}

    def _is_library(self, contents: Contents, found: dict[str, str]) -> bool:
        has_titles = "title" in found or contents.dialect.names.columns("title", contents.header)
        has_events = "user" in found or ("article" in found and not found.keys().isdisjoint(("action", "rating")))
        if not has_titles or (has_events and not contents.dialect.exporter and contents.dialect.names is COLUMNS):
            return False
        if self._user is None:
            raise self._source.refusal(f"is a bibliography ({self.format}): pass --user to say whose library it is")
        return True

    def _checked(self, found: dict[str, str], contents: Contents) -> list[_Column]:
        if unknown := found.keys() - _COLUMNS.fields.keys():
            message = f"An event has no field {min(unknown)!r}: --map takes {', '.join(_COLUMNS.fields)}."
            raise InvalidRequest(message, "map")
        for field in ("article", "user") if self._user is None else ("article",):
            if field not in found and contents.sample:
                fix = f"name it with --map {field}=COLUMN" + (", or pass --user" if field == "user" else "")
                raise self._source.refusal(f"has no {field} column, only {listed(contents.header)}: {fix}")
        if name_key(found.get("time", "")) == "time" and (
            days := Names(day="date | day").columns("day", contents.header)
        ):
            found = {"day": days[0]} | found
        return [
            _Column(field, column, notation_of((row.get(column) for row in contents.sample), self._options))
            for field, column in found.items()
        ]

    def _events(self, rows: Iterable[Row | Problem | None], columns: list[_Column]) -> Iterator[Event | Problem]:
        day = next((column for column in columns if column.field == "day"), None)
        if day:  # the date and the clock are apart
            columns = [c._replace(notation=day.notation) if c.field == "time" else c for c in columns if c is not day]
        for row in rows:
            if row is None:
                self.skipped += 1
            elif isinstance(row, Problem):
                yield row
            else:
                yield from self._event(*row, columns, day)

    def _event(self, place: str, raw: Json, columns: list[_Column], day: _Column | None) -> Iterator[Event | Problem]:
        name = self._source.name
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


def _holds_actions(values: Iterable[Any]) -> bool:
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
