"""Read a CSV, TSV, spreadsheet or HTML table as rows: split its lines, find its header and name each row's cells."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from esrec.formats.field_names import name_key
from esrec.formats.files.input_file import MAX_RECORD, Cells, InputFile, Rows
from esrec.formats.files.workbooks import html_rows, is_workbook, workbook_sheets
from esrec.formats.options import ReadOptions
from esrec.types.report import Problem

_HEADER_WITHIN = 50  # rows that are not empty
_MAX_COLUMNS = 16_384  # as in Excel
_TOTALS = frozenset({"Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "合计", "总计"})
_FIGURE = re.compile(r"[\d\s.,]*")
_HTML_TABLE = re.compile(r"<tr[\s>]", re.IGNORECASE)
_FIRST_TAG = re.compile(r"<([A-Za-z][\w:.-]*)")
# Any other first tag begins XML, such as JATS, whose tables are an article's content.
_BEGINS_HTML = re.compile(
    r"html|head|body|meta|link|title|style|script|table|thead|tbody|tr|div|span|p|h\d|br?|center|font|form",
    re.IGNORECASE,
)
_WEB_OF_SCIENCE_HEADER = re.compile(r"^PT\t[A-Z]", re.MULTILINE)


class Table(NamedTuple):
    format: str
    unit: str  # what a place in it is called
    cells: Iterable[Cells]


def open_table(source: InputFile, options: ReadOptions, known: Collection[str]) -> Table:
    """Open a table with the separator, or the sheet, that shows most of the `known` column names."""
    if is_workbook(source):
        return _best_sheet(source, options, known)
    head = source.head
    first_tag = _FIRST_TAG.search(head) if head.lstrip().startswith("<") else None
    has_table = bool(first_tag and _HTML_TABLE.search(head))
    if first_tag and has_table and _BEGINS_HTML.fullmatch(first_tag[1]):
        return Table("HTML table", "row", html_rows(source))
    if has_table or head.lstrip().startswith(("<?xml", "<!DOCTYPE", "<html", "%PDF")) or head.count("\0", 0, 1000) > 3:
        raise source.refusal("is XML, a web page or not text: export it as CSV, RIS, BibTeX or JSON")
    delimiter = max(",\t;|", key=lambda delimiter: _merit(head, delimiter, known))
    cells = _split_lines(source.lines(), delimiter, quoted=not _WEB_OF_SCIENCE_HEADER.search(head))
    return Table("TSV" if delimiter == "\t" else "CSV", "line", cells)


def named_rows(source: InputFile, table: Table, known: Collection[str], header: list[str] | None = None) -> Rows:
    """Yield each row's cells under their column names. Give `header` for a table that has none."""
    rows = iter(table.cells)
    first_cell, score = None, 0
    if header is None:
        if not (start := _start(rows)):
            return
        index, score = _header_among(start, known)
        first_cell, header = start[index].values[0], _names(start[index], source)
        rows = chain(start[index + 1 :], rows)
    funding = _funding_columns(header)
    for row in rows:
        number, values, repaired = row
        if is_empty(values):
            continue
        if values[0] == first_cell and _score(values, known) >= max(1, min(2, score)):
            header = _names(row, source)  # joined files, or CNKI's header for each kind of publication
            funding = _funding_columns(header)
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
    """Score a separator, first by the known names it reveals. Under a header of one column, any separator is text."""
    if not (start := _start(_split_lines(io.StringIO(head), delimiter))):
        return 0, 0, 0
    index, score = _header_among(start, known)
    width, rows_split = len(start[index].values), sum(len(row.values) > 1 for row in start)
    return (score, width, -rows_split) if score else (0, rows_split, width)


def _header_among(start: list[Cells], known: Collection[str]) -> tuple[int, int]:
    """Return the header's index and score: the first row with the most known names, or else the first full row."""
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
    """Tell whether all cells are blank. Backticks count as blank, since they fence a table pasted from Markdown."""
    for value in values:  # noqa: SIM110 (a generator here costs a tenth of the time of reading events)
        if not isinstance(value, str) or value.strip().strip("`"):
            return False
    return True


def _score(values: list[Any], known: Collection[str]) -> int:
    keys = {name_key(value) for value in values if isinstance(value, str) and len(value) < 200}
    return sum(key in known for key in keys)


def _names(row: Cells, source: InputFile) -> list[str]:
    """Return a header's column names. A repeated one gets trailing stars, which are ignored when names are matched."""
    if len(row.values) > _MAX_COLUMNS:
        raise source.refusal(f"has a header over the limit of {_MAX_COLUMNS:,} columns")
    names: dict[str, None] = {}
    for index, value in enumerate(row.values, 1):
        name = " ".join(str(value).split()) or f"column {index}"
        starred = (name + "*" * count for count in range(10))
        names[next((free for free in starred if free not in names), f"column {index}")] = None
    return list(names)


# A cell that a program kept from becoming a formula or a number: '=1+1 and ="007"
_GUARDED = re.compile(r"""'('*\s*[=+\-@＝＋－＠].*)|="([^"]*)\"""", re.DOTALL)


def _split_lines(lines: Iterable[str], delimiter: str, *, quoted: bool = True) -> Iterator[Cells]:
    """Split lines of CSV or TSV into cells. A stray quote mark spoils at most its own row.

    `quoted` is false for Web of Science, which writes quote marks as plain text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if '"' not in line or not quoted:
            cells = line.rstrip("\n").split(delimiter)
            yield Cells(number, _unguarded(cells if quoted else [*map(_unquoted, cells)], line))
            continue
        taken = [line]
        while taken:
            reader = csv.reader(_feed(taken, numbered), delimiter=delimiter, strict=True, skipinitialspace=True)
            try:
                cells = next(reader)
            except csv.Error:
                spoilt, taken = (taken[:-1], taken[-1:]) if len(taken) > 1 else (taken, [])  # the last may start a row
                for text in spoilt:
                    yield Cells(number, _split_loosely(text, delimiter), repaired=True)
                    number += 1
            else:
                yield Cells(number, _unguarded(cells, "".join(taken)))
                break


def _feed(taken: list[str], numbered: Iterator[tuple[int, str]]) -> Iterator[str]:
    """Yield the row's first line, then as many more as the parser asks for, adding those to `taken`."""
    yield taken[0]
    length = 0
    for _, line in numbered:
        taken.append(line)
        if (length := length + len(line)) > MAX_RECORD:
            return
        yield line


def _split_loosely(line: str, delimiter: str) -> list[str]:
    """Split a line whose quote marks do not pair up.

    A cell that opens with a lone quote mark runs on to a piece that ends with one, if there is any.
    """
    pieces = line.rstrip("\n").split(delimiter)
    last_closing = max((index for index, piece in enumerate(pieces) if piece.rstrip().endswith('"')), default=-1)
    cells, start = [], 0
    while start < len(pieces):
        end, piece = start, pieces[start].strip()
        if piece.startswith('"') and piece.count('"') % 2 and (piece == '"' or not piece.endswith('"')):
            ends = (index for index in range(start + 1, last_closing + 1) if pieces[index].rstrip().endswith('"'))
            end = next(ends, start)
        cell = delimiter.join(pieces[start : end + 1]).strip()
        cells.append(cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == '"' == cell[-1] else cell)
        start = end + 1
    return cells


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == '"' == cell[-1] and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _unguarded(cells: list[str], line: str) -> list[str]:
    if "'" not in line and '="' not in line:
        return cells
    return list(map(_without_guard, cells))


def _without_guard(cell: str) -> str:
    guarded = _GUARDED.fullmatch(cell)
    return guarded[guarded.lastindex or 0] if guarded else cell


# Later columns whose values are unmistakable. The last may have been typed over, where it ran past the header.
_LANDMARKS = {"source": re.compile("Scopus"), "eid": re.compile(r"2-s2\.0-\d+")}


class FundingColumns(NamedTuple):
    """Realign Scopus rows, which have a cell for each of their funding texts, however many the header names."""

    start: int
    end: int
    landmarks: Mapping[int, re.Pattern[str]]  # by column

    def fitted(self, values: list[Any]) -> list[Any]:
        surplus = self._surplus(values)
        if not surplus or self.end + surplus < self.start:
            return values
        return [*values[: self.start], *[None] * (self.end - self.start), *values[self.end + surplus :]]

    def _surplus(self, values: list[Any]) -> int:
        """Return how far the row is out of step. The nearest match counts, as a user's own column may match too."""
        offsets = [
            place - column
            for place, value in enumerate(values[self.start :], self.start)
            for column, landmark in self.landmarks.items()
            if landmark.fullmatch(str(value).strip())
        ]
        return min(offsets, key=abs, default=0)


def _funding_columns(header: Sequence[str]) -> FundingColumns | None:
    keys = list(map(name_key, header))
    funding = [column for column, key in enumerate(keys) if key.startswith(("fundingdetails", "fundingtext"))]
    if not funding or funding[-1] - funding[0] >= len(funding):
        return None
    start, end = funding[0], funding[-1] + 1
    landmarks = {keys.index(key, end): pattern for key, pattern in _LANDMARKS.items() if key in keys[end:]}
    return FundingColumns(start, end, landmarks)
