"""What readers did, from a table, JSON Lines or an access log; or one reader's library."""

from collections.abc import Iterator
from pathlib import Path

from esrec.errors import InvalidRequest
from esrec.formats.articles import ARTICLE_COLUMNS, ArticleFile
from esrec.formats.event_rows import EventColumn, EventRows, holds_actions
from esrec.formats.field_names import COLUMNS, Names, name_key
from esrec.formats.files.access_log import compile_url_pattern, is_access_log, log_rows
from esrec.formats.files.input_file import InputFile
from esrec.formats.files.recognition import Contents, listed, read_contents
from esrec.formats.files.workbooks import is_workbook
from esrec.formats.options import ReadOptions
from esrec.formats.ubi import is_ubi
from esrec.formats.values.notation import notation_of
from esrec.types.article import Record
from esrec.types.event import Event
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
        is_log = not is_workbook(source) and is_access_log(source.head)
        if is_log != (self._pattern is not None):
            raise source.refusal(
                "is an access log: pass --url-pattern, such as '/record/(?P<article>[^/?]+)'"
                if is_log
                else "is not an access log in combined format: leave out --url-pattern"
            )
        if self._pattern:
            self.format = "access log"
            yield from self._rows.named(log_rows(source, self._pattern))
        else:
            contents = read_contents(source, self._options, _COLUMNS.keys | ARTICLE_COLUMNS)
            self.format = contents.format
            found = self._find_columns(contents)
            if self._is_library(contents, found):
                self._library = ArticleFile(source.path, self._options)
                yield from self._library
                return
            if is_ubi(contents.sample) and not self._options.mapping:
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
            if name not in found.values() and holds_actions(row.get(name) for row in contents.sample):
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

    def _checked(self, found: dict[str, str], contents: Contents) -> list[EventColumn]:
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
            EventColumn(field, column, notation_of((row.get(column) for row in contents.sample), self._options))
            for field, column in found.items()
        ]
