"""Read the sheets of a spreadsheet, or the HTML table that CNKI calls one, as cells.

A small file that would fill the memory is refused before the library lays it out in full.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any

from esrec.formats.files.input_file import MAX_RECORD, MAX_UNPACKED_RATIO, MAX_WHOLE_FILE, Cells, InputFile
from esrec.formats.values.text import plain

_HTML_ROW = re.compile(r"<tr\b[^<>]*>", re.IGNORECASE)
_HTML_CELL = re.compile(r"<t[dh]\b[^<>]*>", re.IGNORECASE)
_HTML_CELL_END = re.compile(r"</t(?:[dhr]|able)>", re.IGNORECASE)


def is_workbook(source: InputFile) -> bool:
    return source.sample.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_sheets(source: InputFile) -> dict[str, list[Cells]]:
    from python_calamine import CalamineWorkbook

    content = source.content()
    if content.startswith(b"PK"):
        _check_archive(content, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a damaged file can make the library panic, which is no Exception
        raise source.refusal(f"is not a spreadsheet that can be read ({error}): unpack it, or save it as CSV") from None
    _check_cells(sum((sheet.total_height + 1) * (sheet.total_width + 1) for sheet in sheets.values()), source)
    return {
        name: [
            Cells(number, [*map(_value, row)]) for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1)
        ]
        for name, sheet in sheets.items()
    }


def html_rows(source: InputFile) -> list[Cells]:
    return [
        Cells(number, [plain(_HTML_CELL_END.split(cell, maxsplit=1)[0]) for cell in _HTML_CELL.split(row)[1:]])
        for number, row in enumerate(_HTML_ROW.split(source.text())[1:], 1)
    ]


def _value(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return cell.isoformat() if isinstance(cell, date | time) else cell


MAX_CELLS = 50_000_000
CELLS_ALWAYS_ALLOWED = 1_000_000
CELLS_PER_BYTE = 10  # of the file. A filled cell takes a few bytes, so beyond this nearly all are empty

_ROW_OR_CELL = re.compile(rb"<(?:\w+:)?(?P<tag>row|c)(?P<attributes>[\s/][^<>]*)?>")
_ADDRESS = re.compile(rb"""\sr\s*=\s*["'](?P<column>[A-Za-z]{0,7})(?P<row>\d{1,10})""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_OPEN_ROW = re.compile(rb"<table:table-row\b")
_OPEN_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b")
_REPEATS = re.compile(rb"""[^<>]*?-repeated=["'](\d{1,9})""")


def _check_archive(content: bytes, source: InputFile) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WHOLE_FILE:
                raise source.too_large()
            if any(name.lower().endswith("workbook.bin") for name in archive.namelist()):
                raise source.refusal("is a binary workbook (.xlsb): save it as .xlsx or CSV")
            sizes = [*_excel_sizes(archive), *_open_document_sizes(archive)]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise source.refusal(f"is a damaged spreadsheet or archive ({error})") from None
    _check_cells(sum(cells for cells, _ in sizes), source)
    limit = min(max(MAX_RECORD, source.size * MAX_UNPACKED_RATIO), MAX_WHOLE_FILE)
    if sum(text for _, text in sizes) > limit:
        raise source.refusal(f"repeats its text to over the limit of {limit // 10**6} MB for a file of its size")


def _check_cells(cells: int, source: InputFile) -> None:
    limit = min(max(CELLS_ALWAYS_ALLOWED, source.size * CELLS_PER_BYTE), MAX_CELLS)
    if cells > limit:
        raise source.refusal(
            f"spans {cells:,} cells, over the limit of {limit:,} for a file of its size: "
            "delete any stray cell far from the table, or save it as CSV"
        )


def _excel_sizes(archive: zipfile.ZipFile) -> Iterator[tuple[int, int]]:
    """Yield, for each sheet, the number of cells that it spans and the bytes of shared text that they hold."""
    names = archive.namelist()
    shared = b"".join(archive.read(name) for name in names if name.lower().endswith("sharedstrings.xml"))
    lengths = dict(enumerate(map(len, _SHARED_STRING.split(shared)[1:])))
    for sheet in (archive.read(name) for name in names if "worksheets/" in name):
        width = height = 0
        for row, column in _filled_cells(sheet):
            width, height = max(width, column), max(height, row)
        yield width * height, sum(lengths.get(int(cell[1]), 0) for cell in _SHARED_CELL.finditer(sheet))


def _filled_cells(sheet: bytes) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each filled cell. A row or cell with no address follows the one before it."""
    row = column = 0
    for element in _ROW_OR_CELL.finditer(sheet):
        attributes = element["attributes"] or b""
        address = _ADDRESS.search(attributes)
        if element["tag"] == b"row":
            row, column = int(address["row"]) if address else row + 1, 0
            continue
        column = _column_number(address["column"].upper()) if address else column + 1
        if not attributes.endswith(b"/"):
            yield int(address["row"]) if address else row, column


def _open_document_sizes(archive: zipfile.ZipFile) -> Iterator[tuple[int, int]]:
    """Yield the cells and bytes of text of each OpenDocument sheet, counting repeated rows and cells in full."""
    content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    for sheet in content.split(b"</table:table>"):
        width = height = rows = text = 0
        for row in _OPEN_ROW.split(sheet)[1:]:
            row_repeats, columns = _repeats(row), 0
            rows += row_repeats
            for cell in _OPEN_CELL.split(row)[1:]:
                columns += _repeats(cell)
                if b"value-type" in cell:
                    width, height = max(width, columns), rows
                    text += len(cell) * _repeats(cell) * row_repeats
        yield width * height, text


def _repeats(element: bytes) -> int:
    stated = _REPEATS.match(element)
    return int(stated[1]) if stated else 1


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number
