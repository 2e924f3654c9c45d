"""What a service gives, one reply at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from esrec.catalog.sources import HarvestSource
from esrec.errors import InvalidRequest
from esrec.formats.cleaning import Cleaner
from esrec.formats.files.dialects import Dialect
from esrec.formats.options import ReadOptions
from esrec.types.article import Json, Record
from esrec.types.report import Problem


class Page(NamedTuple):
    items: Sequence[Record | Problem]
    cursor: Json  # from which to go on after it
    deleted: Sequence[str] = ()  # ids
    expected: int | None = None  # records in the whole harvest, on its first page and if the service says


def records_of(
    source: HarvestSource, dialect: Dialect, rows: Mapping[str, Mapping[str, object]]
) -> Iterator[Record | Problem]:
    """`rows` are by id."""
    cleaner = Cleaner(dialect, ReadOptions())
    for id, row in rows.items():
        try:
            article, remarks = cleaner.clean(row)
        except InvalidRequest as error:
            article, remarks = {}, [str(error)]
        # Every service has some records that are no use, and a nightly run must not fail for them.
        if "title" in article and "id" in article:
            yield Record(article, source.name, id, source.origin)
        yield from (Problem(source.name, id, remark, dropped=False) for remark in remarks)
