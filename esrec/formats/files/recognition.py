"""Any file as rows, in the format that its content shows. Its name plays no part."""

from collections.abc import Collection
from itertools import chain, islice
from typing import Any, NamedTuple

from esrec.formats.field_names import BIBTEX, name_key
from esrec.formats.files.bibtex import bibtex_rows, is_bibtex
from esrec.formats.files.dialects import Dialect, dialect_of
from esrec.formats.files.input_file import InputFile, Rows
from esrec.formats.files.json_records import json_document, json_format, json_lines
from esrec.formats.files.tables import named_rows, open_table
from esrec.formats.files.tagged import layout_of, tagged_rows
from esrec.formats.files.workbooks import is_workbook
from esrec.formats.options import ReadOptions
from esrec.types.report import Problem

_SAMPLE_ROWS = 1000


class Contents(NamedTuple):
    format: str
    dialect: Dialect
    rows: Rows
    sample: list[dict[str, Any]]  # the first rows, which show how each column is written

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.sample)))


def read_contents(source: InputFile, options: ReadOptions, known: Collection[str]) -> Contents:
    """`known` holds the keys of the column names by which a table's header is found."""
    known = {*known, *map(name_key, options.mapping.values())}
    format, dialect, rows = _recognise(source, options, known)
    start = list(islice(rows, _SAMPLE_ROWS))
    if not start:
        raise source.refusal(f"has no records (read as {format})")
    sample = [row[1] for row in start if not isinstance(row, Problem)]
    if dialect is None:
        dialect = dialect_of(sample)
        format = f"{dialect.exporter} {format}".strip()
    if not is_workbook(source) and not source.encoding.lower().startswith("utf"):
        format += f" in {source.encoding}"  # so that a wrong guess can be seen
    contents = Contents(format, dialect, chain(start, rows), sample)
    keys = set(map(name_key, contents.header))
    for field, column in options.mapping.items():
        if sample and keys.isdisjoint((name_key(column), name_key(column.partition(".")[0]))):
            raise source.refusal(f"has no column {column!r} for --map {field}: it has {listed(contents.header)}")
    return contents


def listed(header: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in header[:30]) + (" and more" if len(header) > 30 else "")


def _recognise(source: InputFile, options: ReadOptions, known: Collection[str]) -> tuple[str, Dialect | None, Rows]:
    if not is_workbook(source):
        if not source.head.strip() and source.size < 1000:
            raise source.refusal("is empty")
        if format := json_format(source.head):
            return format, None, json_document(source) if format == "JSON" else json_lines(source)
        if layout := layout_of(source.head):
            return layout.format, Dialect(names=layout.names, family_first=True), tagged_rows(source, layout)
        if is_bibtex(source.head, known):
            return "BibTeX", Dialect(names=BIBTEX, family_first=True), bibtex_rows(source)
    table = open_table(source, options, known)
    return table.format, None, named_rows(source, table, known)
