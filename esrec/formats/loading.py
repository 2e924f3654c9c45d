"""Turn what callers give to be loaded (paths, dicts and events) into streams of records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, TypedDict, runtime_checkable

from esrec.config import Settings
from esrec.errors import BadFile, InvalidRequest
from esrec.formats.articles import ArticleFile, clean_article, read_frame
from esrec.formats.entries import Bibliography
from esrec.formats.events import EventFile, EventRows
from esrec.formats.files.input_file import Row
from esrec.formats.level_tables import read_levels
from esrec.formats.options import ReadOptions
from esrec.types.article import ARTICLE_KEYS, FROM_GRAPH, LevelKind, LevelTable, Origin, Record
from esrec.types.event import Event
from esrec.types.identity import id_text
from esrec.types.report import FileSummary, ImportReport, IndexReport, Problem, Progress, ignore_progress

File: TypeAlias = str | PathLike[str]


@runtime_checkable
class DataFrame(Protocol):
    """Stands for pandas' class, which esrec does not depend on."""

    def reset_index(self) -> Any: ...

    def to_json(self) -> Any: ...

    def iterrows(self) -> Any: ...


ArticleSources: TypeAlias = File | DataFrame | Iterable[File | DataFrame | Mapping[str, Any]]
EventSources: TypeAlias = File | Iterable[File | Event]

PROGRESS_EVERY = 500
LABEL_FIELDS = ("label", "label_included", "final_included", "included", "asreview_label", "relevant")
RATING_OF_LABEL = dict.fromkeys(("1", "true", "yes", "include", "included", "relevant"), 3)
RATING_OF_LABEL |= dict.fromkeys(("0", "false", "no", "exclude", "excluded", "irrelevant"), 1)
OF_TABLES = ("name", "level", "acronym")  # of the fields that can be mapped


class Owner(NamedTuple):
    """Say whose bibliographies the files are, and give the library name by which a later import can replace them."""

    user: str | None
    library: str | None

    def library_of(self, path: File) -> str:
        return self.library or Path(path).name


class LevelFiles(TypedDict, total=False):
    venues: File | Iterable[File]
    authors: File | Iterable[File]
    affiliations: File | Iterable[File]


def read_articles(
    sources: ArticleSources,
    name: str | None,
    options: ReadOptions,
    settings: Settings,
    report: IndexReport,
    progress: Progress,
) -> Iterator[Record | Problem]:
    """Yield the articles of files and dicts, keeping any extra field that a configured criterion uses.

    With no `name`, each file is an origin of its own, and all dicts and DataFrames share one.
    """
    if name is not None:
        id_text(name, "source")
    used = [key for c in settings.criteria.values() for key in (*c.indicators, c.field) if key]
    computed = ("date", "published", "readers", "recent_readers", *FROM_GRAPH)
    extras = [*options.extras, *(key for key in used if key not in (*ARTICLE_KEYS, *computed))]
    for number, source in enumerate(each(sources), 1):
        if isinstance(source, Mapping):
            try:
                yield Record(clean_article(source, extras), "articles", f"item {number}", Origin(name or "articles"))
            except InvalidRequest as error:
                yield Problem("articles", f"item {number}", str(error))
        elif isinstance(source, DataFrame):
            yield from read_frame(source, replace(options, extras=extras), Origin(name or "articles"))
        else:
            file = ArticleFile(Path(source), replace(options, extras=extras), name)
            yield from _tracked(file, Path(source), progress)
            report.files.append(FileSummary(str(source), file.format, file.columns, file.unused))


def read_events(
    sources: EventSources,
    options: ReadOptions,
    owner: Owner,
    pattern: str | None,
    report: ImportReport,
    progress: Progress,
) -> Iterator[Event | Problem]:
    for source in each(sources):
        if isinstance(source, Event):
            yield source
        elif not isinstance(source, str | PathLike):
            raise InvalidRequest(f"Give paths or esrec.Event objects, not {type(source).__name__}.", "sources")
        else:
            file = EventFile(Path(source), options, user=owner.user, url_pattern=pattern)
            yield from _as_events(_tracked(file, Path(source), progress), owner, source)
            report.skipped += file.skipped


def read_ubi(name: str, rows: Iterable[Row], report: ImportReport) -> Iterator[Event | Problem]:
    reader = EventRows(name)
    yield from reader.of_ubi(rows)
    report.skipped += reader.skipped


def read_library(path: Path, owner: Owner) -> Iterator[Event | Problem]:
    return _as_events(_tracked(ArticleFile(path), path, ignore_progress), owner, path)


def read_labels(path: Path, options: ReadOptions) -> Iterator[Event | Problem]:
    """Read the articles of a screened file as one reader's ratings. An empty label rates nothing."""
    file = ArticleFile(path, replace(options, extras=[*options.extras, *LABEL_FIELDS]))
    bibliography = Bibliography("reader", None)
    for item in file:
        if isinstance(item, Problem):
            yield item
        elif labels := [item.article[field] for field in LABEL_FIELDS if field in item.article]:
            label = str(labels[0]).lower().removesuffix(".0")
            if label in RATING_OF_LABEL:
                yield replace(bibliography.save(item), rating=RATING_OF_LABEL[label])
            elif label != "-1":  # ASReview's mark of what has not been screened
                yield Problem(item.source, item.place, f"the label {labels[0]!r} is neither 1 nor 0")
    if file.columns.keys().isdisjoint(LABEL_FIELDS):
        raise BadFile(f"{path} has no column of labels: name it with --map label=COLUMN.")


def _as_events(items: Iterable[Record | Event | Problem], owner: Owner, path: File) -> Iterator[Event | Problem]:
    bibliography = Bibliography(owner.user or "", owner.library_of(path))
    for item in items:
        yield from bibliography.events(item) if isinstance(item, Record) else [item]


def read_tables(
    files: LevelFiles, options: ReadOptions, with_articles: bool, report: IndexReport
) -> tuple[ReadOptions, dict[LevelKind, LevelTable]]:
    """Read the tables of levels, and return them after the options that are left for the articles."""
    tables: dict[LevelKind, LevelTable] = {}
    kinds: dict[str, LevelKind] = {"venues": "venue", "authors": "author", "affiliations": "affiliation"}
    own = {key: column for key, column in options.mapping.items() if key in OF_TABLES or not with_articles}
    for name, paths in files.items():
        if name not in kinds:
            raise InvalidRequest(f"Unknown argument {name!r}: tables of ranks are {', '.join(kinds)}.", name)
        for path in each(paths or ()):
            table, problems = read_levels(Path(path), kinds[name], replace(options, mapping=own))
            tables[kinds[name]] = tables.get(kinds[name], LevelTable()).updated(table)
            for problem in problems:
                report.note(problem)
    left = {key: column for key, column in options.mapping.items() if not tables or key not in own}
    return replace(options, mapping=left), tables


def each(sources: Any) -> Iterable[Any]:
    return [sources] if isinstance(sources, str | PathLike | Mapping | DataFrame) else sources


def _tracked(file: ArticleFile | EventFile, path: Path, progress: Progress) -> Iterator[Any]:
    """Yield a file's items and report progress. A bad or broken-off file is a `Problem`, so the others still load."""
    try:
        for count, item in enumerate(file):
            if count % PROGRESS_EVERY == 0:
                progress(f"Reading {path.name}", file.position, file.size)
            yield item
    except BadFile as error:
        yield Problem("", "", str(error))
