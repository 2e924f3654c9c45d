"""The one table reader: finds the header of a CSV, TSV, spreadsheet or HTML table, and names each row's cells."""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from esrec.formats.field_names import name_key
from esrec.formats.files.delimited import Cells, split_lines
from esrec.formats.files.input_file import InputFile, Rows
from esrec.formats.files.scopus import funding_columns
from esrec.formats.files.workbooks import html_rows, is_workbook, workbook_sheets
from esrec.formats.options import ReadOptions
from esrec.types.report import Problem

_HEADER_WITHIN = 50  # rows that are not empty
_MAX_COLUMNS = 16_384  # as in Excel
_TOTALS = frozenset({"Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "合计", "总计"})
_FIGURE = re.compile(r"[\d\s.,]*")
_HTML_TABLE = re.compile(r"<tr[\s>]", re.IGNORECASE)
_WEB_OF_SCIENCE_HEADER = re.compile(r"^PT\t[A-Z]", re.MULTILINE)


class Table(NamedTuple):
    format: str
    unit: str  # what a place in it is called
    cells: Iterable[Cells]


def open_table(source: InputFile, options: ReadOptions, known: Collection[str]) -> Table:
    """With the separator, or the sheet, that shows most of the `known` column names."""
    if is_workbook(source):
        return _best_sheet(source, options, known)
    head = source.head
    if head.lstrip().startswith("<") and _HTML_TABLE.search(head):
        return Table("HTML table", "row", html_rows(source))
    if head.lstrip().startswith(("<?xml", "<!DOCTYPE", "<html", "%PDF")) or head.count("\0", 0, 1000) > 3:
        raise source.refusal("is XML, a web page or not text: export it as CSV, RIS, BibTeX or JSON")
    delimiter = max(",\t;|", key=lambda delimiter: _merit(head, delimiter, known))
    cells = split_lines(source.lines(), delimiter, quoted=not _WEB_OF_SCIENCE_HEADER.search(head))
    return Table("TSV" if delimiter == "\t" else "CSV", "line", cells)


def named_rows(source: InputFile, table: Table, known: Collection[str], header: list[str] | None = None) -> Rows:
    """Each row's cells under their names. `header` is for a table that has none."""
    rows = iter(table.cells)
    first_cell, score = None, 0
    if header is None:
        if not (start := _start(rows)):
            return
        index, score = _header_among(start, known)
        first_cell, header = start[index].values[0], _names(start[index], source)
        rows = chain(start[index + 1 :], rows)
    funding = funding_columns(header)
    for row in rows:
        number, values, repaired = row
        if is_empty(values):
            continue
        if values[0] == first_cell and _score(values, known) >= max(1, min(2, score)):
            header = _names(row, source)  # joined files, or CNKI's header for each kind of publication
            funding = funding_columns(header)
            continue
        place = f"{table.unit} {number}"
        if values[0] in _TOTALS and all(_FIGURE.fullmatch(str(value)) for value in values[1:]):
            yield Problem(source.name, place, "a row of totals")
            continue
        if funding and not repaired:
            values = funding.fitted(values)
        if len(values) != len(header):
            if not is_empty(values[len(header) :]) or (repaired and len(values) < len(header)):
                cause = "a quote mark is not closed" if repaired else "put quote marks around text with a separator"
                yield Problem(source.name, place, f"{len(values)} cells under {len(header)} columns: {cause}")
                continue
            values += [None] * (len(header) - len(values))
        yield place, dict(zip(header, values, strict=False))


def _merit(head: str, delimiter: str, known: Collection[str]) -> tuple[int, int, int]:
    """Known names count first. Under a header of one column, any separator in a row is text."""
    if not (start := _start(split_lines(io.StringIO(head), delimiter))):
        return 0, 0, 0
    index, score = _header_among(start, known)
    width, rows_split = len(start[index].values), sum(len(row.values) > 1 for row in start)
    return (score, width, -rows_split) if score else (0, rows_split, width)


def _header_among(start: list[Cells], known: Collection[str]) -> tuple[int, int]:
    """The index and score of the first row with the most known names; if none has any, of the first full one."""
    scores = [_score(row.values, known) for row in start]
    merits = scores if any(scores) else [sum(value != "" for value in row.values) for row in start]
    index = merits.index(max(merits))
    return index, scores[index]


def _best_sheet(source: InputFile, options: ReadOptions, known: Collection[str]) -> Table:
    sheets = workbook_sheets(source)
    if options.sheet is not None:
        numbered = {str(number): name for number, name in enumerate(sheets, 1)}
        name = options.sheet if options.sheet in sheets else numbered.get(options.sheet)
        if name is None:
            raise source.refusal(f"has no sheet {options.sheet!r}: its sheets are {', '.join(sheets)}")
        return Table("Excel", "row", sheets[name])
    scores = {
        name: max(_score(row.values, known) for row in start)
        for name, rows in sheets.items()
        if (start := _start(iter(rows)))
    }
    if not scores:
        raise source.refusal("is empty")
    best = max(scores, key=scores.__getitem__)
    source.remarks += [
        Problem(source.name, f"sheet {name}", f"not read: only {best} was; choose with --sheet", dropped=False)
        for name, score in scores.items()
        if score and name != best
    ]
    return Table("Excel", "row", sheets[best])


def _start(rows: Iterator[Cells]) -> list[Cells]:
    return list(islice((row for row in rows if not is_empty(row.values)), _HEADER_WITHIN))


def is_empty(values: list[Any]) -> bool:
    """Backticks alone are the fence around a table that was pasted from Markdown."""
    for value in values:  # noqa: SIM110 (a generator here costs a tenth of the time of reading events)
        if not isinstance(value, str) or value.strip().strip("`"):
            return False
    return True


def _score(values: list[Any], known: Collection[str]) -> int:
    keys = {name_key(value) for value in values if isinstance(value, str) and len(value) < 200}
    return sum(key in known for key in keys)


def _names(row: Cells, source: InputFile) -> list[str]:
    """A repeated name gets trailing stars, which keep it apart and are ignored when names are matched."""
    if len(row.values) > _MAX_COLUMNS:
        raise source.refusal(f"has a header over the limit of {_MAX_COLUMNS:,} columns")
    names: dict[str, None] = {}
    for index, value in enumerate(row.values, 1):
        name = " ".join(str(value).split()) or f"column {index}"
        starred = (name + "*" * count for count in range(10))
        names[next((free for free in starred if free not in names), f"column {index}")] = None
    return list(names)
