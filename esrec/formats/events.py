"""Read events from a table, JSON, a User Behavior Insights (UBI) export or an access log, or one reader's library."""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from esrec.errors import BadFile, InvalidRequest
from esrec.formats.articles import ARTICLE_COLUMNS, ArticleFile
from esrec.formats.entries import OF_ESRECS_EXPORT
from esrec.formats.field_names import COLUMNS, Names, name_key
from esrec.formats.files.input_file import InputFile, Row
from esrec.formats.files.recognition import Contents, listed, read_contents
from esrec.formats.files.workbooks import is_workbook
from esrec.formats.options import NO_OPTIONS, ReadOptions
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import BLANKS, Ambiguous, Notation, Unreadable, notation_of, read_number, read_time
from esrec.types.article import Json, Record
from esrec.types.event import MOST_SECONDS, Event
from esrec.types.identity import normal_name
from esrec.types.report import Problem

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


class EventColumn(NamedTuple):
    field: str
    name: str
    notation: Notation


class EventFile:
    """Yield each `Event` and `Problem` of a file, or each `Record` and `Problem` if it is a reader's library.

    `user` is the reader of a library, and of the rows that name none.
    """

    def __init__(
        self, path: Path, options: ReadOptions = NO_OPTIONS, *, user: str | None = None, url_pattern: str | None = None
    ) -> None:
        self._source = InputFile(path, options.encoding)
        self._options = options
        self._user = user
        self._pattern = None if url_pattern is None else _compile_url_pattern(url_pattern)
        self._library: ArticleFile | None = None
        self.format = ""
        self.size = self._source.size
        self._rows = EventRows(self._source.name, user)

    @property
    def skipped(self) -> int:
        return self._rows.skipped

    @property
    def position(self) -> int:
        return (self._library or self._source).position

    def __iter__(self) -> Iterator[Event | Record | Problem]:
        source = self._source
        source.remarks.clear()
        self._rows.skipped = 0
        is_log = not is_workbook(source) and _is_access_log(source.head)
        if is_log != (self._pattern is not None):
            raise source.refusal(
                "is an access log: pass --url-pattern, such as '/record/(?P<article>[^/?]+)'"
                if is_log
                else "is not an access log in combined format: leave out --url-pattern"
            )
        if self._pattern:
            self.format = "access log"
            yield from self._rows.named(_log_rows(source, self._pattern))
        else:
            contents = read_contents(source, self._options, _COLUMNS.keys | ARTICLE_COLUMNS)
            self.format = contents.format
            found = self._find_columns(contents)
            if self._is_library(contents, found):
                self._library = ArticleFile(source.path, self._options)
                yield from self._library
                return
            if _is_ubi(contents.sample) and not self._options.mapping:
                yield from self._rows.of_ubi(contents.rows)
            else:
                yield from self._rows.events(contents.rows, self._checked(found, contents))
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
        is_esrecs_export = OF_ESRECS_EXPORT.issubset(contents.header)
        has_feedback = "article" in found and not found.keys().isdisjoint(("action", "rating"))
        has_events = "user" in found or (has_feedback and not is_esrecs_export)
        if not has_titles or (has_events and not contents.dialect.exporter and contents.dialect.names is COLUMNS):
            return False
        if self._user is None:
            raise self._source.refusal(f"is a bibliography ({self.format}): pass --user to say whose library it is")
        return True

    def _checked(self, found: dict[str, str], contents: Contents) -> list[EventColumn]:
        if unknown := found.keys() - _COLUMNS.fields.keys():
            message = f"An event has no field {min(unknown)!r}: --map takes {', '.join(_COLUMNS.fields)}."
            raise InvalidRequest(message, "map")
        for field in ("article", "user") if self._user is None else ("article",):
            if field not in found and contents.sample:
                fix = f"name it with --map {field}=COLUMN" + (", or pass --user" if field == "user" else "")
                raise self._source.refusal(f"has no {field} column, only {listed(contents.header)}: {fix}")
        days = Names(day="date | day").columns("day", contents.header)
        if days and name_key(found.get("time", "")) == "time":
            found = {"day": days[0]} | found
        return [
            EventColumn(field, column, notation_of((row.get(column) for row in contents.sample), self._options))
            for field, column in found.items()
        ]


class EventRows:
    """Turn rows into events. A row given as None is not an event, and is only counted in `skipped`."""

    def __init__(self, name: str, user: str | None = None) -> None:
        self._name = name
        self._user = user
        self.skipped = 0

    def named(self, rows: Iterable[Row | Problem | None]) -> Iterator[Event | Problem]:
        """Read rows whose keys are already `user`, `article`, `action` and `time`."""
        return self.events(
            rows, [EventColumn(field, field, Notation()) for field in ("user", "article", "action", "time")]
        )

    def of_ubi(self, rows: Iterable[Row | Problem]) -> Iterator[Event | Problem]:
        return self.named(_ubi_rows(rows))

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
    return normal_name(_id(value, notation))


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


_UBI_ACTIONS = {
    **dict.fromkeys(("click_through", "item_click", "result_click", "watch"), "view"),
    **dict.fromkeys(("add_to_cart", "add_to_list"), "save"),
    "purchase": "download",
}


def _is_ubi(sample: Iterable[Mapping[str, Any]]) -> bool:
    return any("action_name" in row.get("_source", row) and _ubi_user(row.get("_source", row)) for row in sample)


def _ubi_rows(rows: Iterable[Row | Problem]) -> Iterator[Row | Problem | None]:
    """Yield a row for each UBI event, which may be wrapped in a search hit.

    An event that is not reading, such as an impression, a search or a scroll, gives None.
    """
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        place, event = row[0], row[1].get("_source", row[1])
        attributes = event.get("event_attributes")
        thing = attributes.get("object") if isinstance(attributes, dict) else None
        article = thing.get("object_id") if isinstance(thing, dict) else event.get("event_attributes.object.object_id")
        name = str(event.get("action_name")).lower()
        action = _UBI_ACTIONS.get(name, name)
        if article not in (None, "") and name_key(action) in _ACTION_OF:
            time = event.get("timestamp")
            yield place, {"user": _ubi_user(event), "article": article, "action": action, "time": time}
        else:
            yield None


def _ubi_user(event: Mapping[str, Any]) -> Any:
    return event.get("user_id") or event.get("client_id")


# After any virtual host, the address and the identity: the user, time, request and status.
_LOG_LINE = re.compile(r'(?:\S+:\d+ )?\S+ \S+ ([^\[]+) \[([^\]]+)\] "((?:[^"\\]++|\\.)*+)" (\d{3}) ')
_DOWNLOAD = re.compile(r"\.pdf$|/download", re.IGNORECASE)
_SERVED = ("200", "206", "304")  # 206 is part of a PDF; 304 is a page that the browser had kept


def _is_access_log(head: str) -> bool:
    return any(map(_LOG_LINE.match, head.split("\n", 20)[:20]))


def _compile_url_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InvalidRequest(f"The URL pattern is not a regular expression: {error}.", "url_pattern") from None
    if "article" not in compiled.groupindex:
        message = "The URL pattern needs a group named article, as in '/record/(?P<article>[^/?]+)'."
        raise InvalidRequest(message, "url_pattern")
    return compiled


def _log_rows(source: InputFile, pattern: re.Pattern[str]) -> Iterator[Row | Problem | None]:
    """Yield a row for each line of a combined or common log, or None if it is anonymous, failed or for another URL."""
    for number, line in enumerate(source.lines(), 1):
        if match := _LOG_LINE.match(line):
            event = _log_event(pattern, *match.groups())
            yield (f"line {number}", event) if event else None
        elif line.strip():
            yield Problem(source.name, f"line {number}", "not a line of an access log in combined format")


def _log_event(pattern: re.Pattern[str], user: str, time: str, request: str, status: str) -> dict[str, str] | None:
    if status not in _SERVED or not request.startswith("GET "):
        return None
    url = request.split(" ", 2)[1]
    # Matched as logged first, since an encoded slash in a DOI is not a slash of the path.
    if not (match := pattern.search(url) or ("%" in url and pattern.search(unquote(url)))):
        return None
    groups = {name: unquote(value) if match.string is url else value for name, value in match.groupdict("").items()}
    reader = groups.get("user") or user
    if reader in ("-", '""') or not groups["article"]:
        return None
    action = groups.get("action") or ("download" if _DOWNLOAD.search(url.partition("?")[0]) else "view")
    return {"user": reader, "article": groups["article"], "action": action, "time": time}
