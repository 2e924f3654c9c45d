"""Define what changes to the catalogue and imports report back: counts, problems, differences and edits."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from esrec.types.article import Article


class Difference(NamedTuple):
    """Describe a change to one field of one article. None means that the field has no value."""

    id: str
    field: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Edit:
    """Describe a librarian's corrections to an article, or its removal."""

    id: str
    title: str
    time: str  # ISO 8601
    removed: bool = False
    corrections: list[Difference] = field(default_factory=list)  # from what its sources say now


def differences(old: Article, new: Article, keys: Iterable[str]) -> list[Difference]:
    return [Difference(new["id"], key, old.get(key), new.get(key)) for key in keys if old.get(key) != new.get(key)]


T = TypeVar("T")

MOST_LISTED = 1000
MOST_IDS = 50_000


class Problem(NamedTuple):
    """Describe a record that was left out, or remark on one that was kept."""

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


@dataclass
class Report:
    """Count every problem. The first thousand are kept, and so is any about a whole file."""

    dropped: int = 0
    remarks: int = 0
    problems: list[Problem] = field(default_factory=list)

    def note(self, problem: Problem) -> None:
        self.dropped += problem.dropped
        self.remarks += not problem.dropped
        if (self.dropped if problem.dropped else self.remarks) <= MOST_LISTED or not problem.source:
            self.problems.append(problem)

    def sift(self, items: Iterable[T | Problem]) -> Iterator[T]:
        for item in items:
            if isinstance(item, Problem):
                self.note(item)
            else:
                yield item


@dataclass
class EmbedReport:
    """Says what `Recommender.embed` did.

    Attributes:
        embedded: How many articles got an embedding.
        foreign: How many are in a language that the model does not know.
        waiting: How many others `esrec embed` has yet to see.
        stored: How many ALVectors were new or changed.
    """

    embedded: int = 0
    foreign: int = 0
    waiting: int = 0
    stored: int = field(default=0, compare=False)


@dataclass
class IndexReport(Report):
    """Says what a change to the catalogue did, beside the `dropped` and `problems` of every report.

    Attributes:
        added: The number of new articles.
        updated: The number of records that changed an article.
        unchanged: The number that changed nothing.
        deleted: The number of articles that a harvested source withdrew.
        kept_out: The number of records of articles that were removed by hand.
        total: The number of articles in the catalogue afterwards.
        changed_fields: The number of changes to each field.
        changes: The first thousand of those.
        files: For each file, which column fed which field.
        matched: The share of the articles that each new table of ranks matched.
        unmatched_venues: The commonest venues that it did not.
        ids: The ids of the records' articles, or None if they are many.
    """

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    kept_out: int = 0
    total: int = 0
    changed_fields: Counter[str] = field(default_factory=Counter)
    changes: list[Difference] = field(default_factory=list)
    files: list[FileSummary] = field(default_factory=list)
    matched: dict[str, float] = field(default_factory=dict)
    unmatched_venues: list[tuple[str, int]] = field(default_factory=list)
    ids: set[str] | None = field(default_factory=set, repr=False)

    def note_update(self, changes: Sequence[Difference]) -> None:
        self.updated += bool(changes)
        self.unchanged += not changes
        self.changed_fields.update(change.field for change in changes)
        self.changes += changes[: MOST_LISTED - len(self.changes)]

    def note_id(self, id: str) -> None:
        if self.ids is not None and len(self.ids) < MOST_IDS:
            self.ids.add(id)
        else:
            self.ids = None


@dataclass
class ImportReport(Report):
    """Says what an import of events did, beside the `dropped` and `problems` of every report.

    Attributes:
        added: The number of new events.
        repeated: The number that were stored already.
        unindexed: The number that name an article which the catalogue lacks. They are kept all the same.
        unmatched: The first of those, by title or else by name.
        removed: The number withdrawn from a library that was replaced.
        readers: The number of readers concerned.
        skipped: The number of a log's lines that are no event.
        erased: The number that were not kept, because their reader was erased during the import.
    """

    added: int = 0
    repeated: int = 0
    unindexed: int = 0
    unmatched: list[str] = field(default_factory=list)
    removed: int = 0
    readers: int = 0
    skipped: int = 0
    erased: int = 0

    def note_unmatched(self, label: str) -> None:
        self.unindexed += 1
        if len(self.unmatched) < MOST_LISTED and label not in self.unmatched:
            self.unmatched.append(label)


Progress: TypeAlias = Callable[[str, int, int], None]  # stage, done, total


def ignore_progress(stage: str, done: int, total: int) -> None:
    """Do nothing. This is the default `Progress`."""
