"""Read articles from a file in any supported format, from a DataFrame or from a dict."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from esrec.errors import InvalidRequest
from esrec.formats.field_names import COLUMNS, LANGUAGE_SUFFIX, WEB_OF_SCIENCE, name_key
from esrec.formats.files.input_file import InputFile, Row
from esrec.formats.files.recognition import SAMPLE_ROWS, Dialect, listed, read_contents
from esrec.formats.options import NO_OPTIONS, ReadOptions
from esrec.formats.values.derived import DERIVERS, Deriver, PartlyRead
from esrec.formats.values.fields import READERS, ValueReader, read_extra
from esrec.formats.values.notation import BLANKS, Notation, Unreadable, notation_of
from esrec.types.article import DERIVED_KEYS, LIST_KEYS, Article, Origin, Record, united
from esrec.types.identity import normal_doi
from esrec.types.notices import notice_in
from esrec.types.report import Problem

ARTICLE_COLUMNS = COLUMNS.keys | WEB_OF_SCIENCE.keys


class ArticleFile:
    """Yield each `Record` and `Problem` of a file, in order. Iterating raises BadFile if nothing can be read."""

    def __init__(self, path: Path, options: ReadOptions = NO_OPTIONS, name: str | None = None) -> None:
        """Prepare to read `path`. `name` names the records' origin, which is otherwise the file itself."""
        self._origin = Origin(name or str(Path(path).resolve()))
        self._source = InputFile(path, options.encoding)
        self._options = options
        self._cleaner = Cleaner(Dialect(), options)
        self.format = ""
        self.size = self._source.size

    @property
    def position(self) -> int:
        """Return how many of the `size` bytes on disk have been read."""
        return self._source.position

    @property
    def columns(self) -> dict[str, list[str]]:
        """Return, for each field, the columns or tags that it was read from."""
        return self._cleaner.columns

    @property
    def unused(self) -> list[str]:
        return self._cleaner.unused

    def __iter__(self) -> Iterator[Record | Problem]:
        source = self._source
        source.remarks.clear()
        contents = read_contents(source, self._options, ARTICLE_COLUMNS)
        self.format = contents.format
        self._cleaner = Cleaner(contents.dialect, self._options, contents.sample)
        fields = {field for field, *_ in self._cleaner.plan(tuple(contents.header)).read}
        if contents.sample and "title" not in fields and (fields <= {"id", "doi"} or fields.isdisjoint(("id", "doi"))):
            raise source.refusal(
                f"has no title column (read as {self.format}, with {listed(contents.header)}): "
                "name it with --map title=COLUMN"
            )
        yield from _records(contents.rows, self._cleaner, source.name, self._origin)
        yield from source.remarks


def read_frame(frame: Any, options: ReadOptions, origin: Origin) -> Iterator[Record | Problem]:
    """Read a pandas DataFrame as a table in a file would be. An index that has a name counts as a column."""
    is_named = any(name and name not in frame.columns for name in frame.index.names)
    try:
        text = frame.reset_index(drop=not is_named).to_json(orient="records", date_format="iso", double_precision=15)
    except ValueError as error:
        raise InvalidRequest(f"The DataFrame cannot be read: {error}", "sources") from None
    rows = orjson.loads(text)
    cleaner = Cleaner(Dialect(), options, rows[:SAMPLE_ROWS])
    return _records(((f"row {number}", row) for number, row in enumerate(rows)), cleaner, "DataFrame", origin)


def _records(
    rows: Iterable[Row | Problem], cleaner: "Cleaner", name: str, origin: Origin
) -> Iterator[Record | Problem]:
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        place, raw = row
        try:
            article, remarks = cleaner.clean(raw)
        except InvalidRequest as error:
            yield Problem(name, place, str(error))
            continue
        yield Record(article, name, place, origin, raw)
        for remark in remarks:
            yield Problem(name, place, remark, dropped=False)


def clean_article(raw: Mapping[str, Any], extras: Sequence[str] = ()) -> Article:
    """Clean a dict as if it were a row of a file, except that a value that cannot be read is an error."""
    if not isinstance(raw, Mapping):
        raise InvalidRequest(f"An article is a dict with at least a title, not {type(raw).__name__}.", "article")
    try:
        article, remarks = _dict_cleaner(tuple(extras)).clean(raw)
    except InvalidRequest as error:
        raise InvalidRequest(f"Invalid article: {str(error).rstrip('.')}.", error.field) from None
    if remarks:
        raise InvalidRequest(f"Invalid article: {remarks[0]}.", remarks[0].partition(" ")[0])
    return article


# These come from every column that has them. Any other field comes from the best column.
_GATHERED = ("keywords", "issn", "version_of", "identifiers", "other_titles", "other_abstracts")
_REFINED = ("title", "pages", "type")  # what is worked out for these replaces what was read
_MAX_PLANS = 8192


class Column(NamedTuple):
    name: str  # as shown to the user
    key: str
    path: tuple[str, ...]  # within the value, in JSON
    notation: Notation


class ColumnPlan(NamedTuple):
    read: list[tuple[str, ValueReader, Column]]
    derived: list[tuple[Deriver, Column]]


class Cleaner:
    def __init__(self, dialect: Dialect, options: ReadOptions, sample: Sequence[Mapping[str, Any]] = ()) -> None:
        self._dialect, self._options, self._sample = dialect, options, sample
        self._plans: dict[tuple[str, ...], ColumnPlan] = {}
        self._notations: dict[str, Notation] = {}
        self._seen: dict[str, None] = {}
        self._fed: dict[tuple[str, str], str] = {}  # (field, column) -> the key that holds the column
        self._names = {
            field: [name for name in names if name not in dialect.ignored]
            for field, names in dialect.names.fields.items()
        }
        self._names |= {extra: [extra] for extra in options.extras if extra not in READERS}
        self._names |= {field: [column] for field, column in options.mapping.items()}
        self._names["dated_year"] = self._names.get("year", [])
        self._names["marked_type"] = [*self._names.get("type", ()), *self._names.get("marked_type", ())]
        self._extras = {*options.extras, *options.mapping.keys() - {"date"}} - READERS.keys()
        if taken := sorted(self._extras & DERIVED_KEYS):
            raise InvalidRequest(f"esrec makes '{taken[0]}' itself. Give the extra field another name.", "mapping")

    @property
    def columns(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for field, name in self._fed:
            columns.setdefault(field, []).append(name)
        return columns

    @property
    def unused(self) -> list[str]:
        """Return the columns that gave no field, apart from those that seem to hold nothing."""
        sampled = {key for row in self._sample for key in row}
        empty = sampled - {key for row in self._sample for key, value in row.items() if value not in (None, "")}
        left_out = {*self._fed.values(), *empty, "", "@key"}
        return [key for key in self._seen if key not in left_out]

    def clean(self, raw: Mapping[str, Any]) -> tuple[Article, list[str]]:
        """Return the article, and remarks on the values left out. Raise InvalidRequest if the row is no article."""
        plan = self._plans.get(tuple(raw)) or self.plan(tuple(raw))
        article: Article = {}
        faults: list[tuple[str, str]] = []
        fed = self._fed
        for field, read, (name, key, path, notation) in plan.read:
            value = _dig(raw[key], path) if path else raw[key]
            if value is None or (type(value) is str and len(value) < 40 and value.strip() in BLANKS):
                if field == "citations" and self._dialect.blank_is_zero:
                    article.setdefault(field, 0)
                continue
            if field in article and field not in _GATHERED and not (field in LIST_KEYS and LANGUAGE_SUFFIX.search(key)):
                continue
            try:
                value = read(value, notation)
            except Unreadable as fault:
                faults.append((field, _remark(name, value, fault)))
                continue
            if value or value == 0:
                article[field] = united(article[field], value) if field in article else value
                fed[field, name] = key
        remarks = self._derive(plan, raw, article)
        if faults:
            remarks = list(dict.fromkeys([remark for field, remark in faults if field not in article] + remarks))
        if "notice" not in article and (notice := notice_in(article)):
            article["notice"] = notice
        if "id" in article and (doi := normal_doi(article["id"])):
            article["id"] = doi
            article.setdefault("doi", doi)
        if "title" not in article and (article.keys() <= {"id", "doi"} or article.keys().isdisjoint(("id", "doi"))):
            raise InvalidRequest("; ".join(["the record has no title", *remarks]), "title")
        return article, remarks

    def _derive(self, plan: ColumnPlan, raw: Mapping[str, Any], article: Article) -> list[str]:
        remarks = []
        for derive, (name, key, path, notation) in plan.derived:
            value = _dig(raw[key], path) if path else raw[key]
            if not value or (type(value) is str and value.strip() in BLANKS):
                continue
            try:
                found = derive(value, notation, article)
            except PartlyRead as fault:
                found = fault.found
                remarks.append(_remark(name, value, fault))
            except Unreadable as fault:
                found = {}
                if "year" not in article or derive is not DERIVERS["date"]:
                    remarks.append(_remark(name, value, fault))
            for field, value in found.items():
                may_be_set = field not in article or field in _REFINED or field in _GATHERED
                if may_be_set and (value or value == 0):
                    article[field] = united(article.get(field, []), value) if field in _GATHERED else value
                    self._fed[field, name] = key
        return remarks

    def plan(self, keys: tuple[str, ...]) -> ColumnPlan:
        self._seen.update(dict.fromkeys(keys))
        by_name: dict[str, list[str]] = {}
        for key in keys:
            by_name.setdefault(name_key(str(key)), []).append(key)
        taken = {name_key(column) for field, column in self._options.mapping.items() if field not in self._extras}
        plan = ColumnPlan([], [])
        for field, names in self._names.items():
            is_chosen = field in self._options.mapping or field in self._extras or field in DERIVERS
            wanted = (name for name in names if is_chosen or name_key(name) not in taken)
            for column in dict.fromkeys(column for name in wanted for column in self._find(name, by_name)):
                if field == "authors" and self._dialect.family_first:
                    column = column._replace(notation=Notation(commas_separate=False))
                if field in DERIVERS and field not in self._extras:
                    plan.derived.append((DERIVERS[field], column))
                else:
                    plan.read.append((field, READERS.get(field, read_extra), column))
        plan.derived.extend(_in_other_languages(plan))
        if len(self._plans) < _MAX_PLANS:
            self._plans[keys] = plan
        return plan

    def _find(self, name: str, by_name: dict[str, list[str]]) -> list[Column]:
        if keys := by_name.get(name_key(name)):
            if name in keys:  # then only it counts, with its forms in other languages
                bare = LANGUAGE_SUFFIX.sub("", name)
                keys = [name, *(key for key in keys if key == bare or LANGUAGE_SUFFIX.search(key))]
            return [Column(key, key, (), self._notation(key)) for key in keys]
        root, *path = name.split(".")
        return [Column(name, key, tuple(path), Notation()) for key in by_name.get(name_key(root), ()) if path]

    def _notation(self, key: str) -> Notation:
        if key not in self._notations:
            self._notations[key] = notation_of((row[key] for row in self._sample if key in row), self._options)
        return self._notations[key]


def _in_other_languages(plan: ColumnPlan) -> Iterator[tuple[Deriver, Column]]:
    """Find the columns of titles and abstracts that name their language, as "dc.title[fr]" does."""
    for field, _, column in plan.read:
        if field in ("title", "abstract") and LANGUAGE_SUFFIX.search(str(column.key)):
            yield DERIVERS[f"parallel_{field}"], column


def _dig(value: Any, path: tuple[str, ...]) -> Any:
    """Return the value at a path into JSON, passing through any lists on the way."""
    if type(value) is list and value and type(value[0]) is str:
        return None
    values = [value]
    for key in path:
        values = [item[key] for item in _flattened(values) if isinstance(item, dict) and item.get(key) is not None]
    if len(values) == 1 and not isinstance(value, list):
        return values[0]
    return _flattened(values) or None


def _flattened(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _remark(column: str, value: Any, fault: Unreadable) -> str:
    return f"{column} {reprlib.repr(value)} {fault}"


@lru_cache(maxsize=16)
def _dict_cleaner(extras: tuple[str, ...]) -> Cleaner:
    return Cleaner(Dialect(), ReadOptions(extras=extras))
