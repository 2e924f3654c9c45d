"""The sheets of a spreadsheet file, or of the HTML table that CNKI calls one, as cells."""

import io
import re
import zipfile
import zlib
from datetime import date, time, timedelta
from typing import Any

from esrec.formats.files.delimited import Cells
from esrec.formats.files.input_file import MAX_WHOLE_FILE, InputFile
from esrec.formats.values.text import plain

MAX_CELLS = 50_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_HTML_ROW = re.compile(r"<tr\b[^<>]*>", re.IGNORECASE)
_HTML_CELL = re.compile(r"<t[dh]\b[^<>]*>", re.IGNORECASE)
_HTML_CELL_END = re.compile(r"</t(?:[dhr]|able)>", re.IGNORECASE)


def is_workbook(source: InputFile) -> bool:
    return source.sample.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_sheets(source: InputFile) -> dict[str, list[Cells]]:
    from python_calamine import CalamineWorkbook

    content = source.content()
    if content.startswith(b"PK"):
        _check_limits(content, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a damaged file can make the library panic, which is no Exception
        raise source.refusal(f"is not a spreadsheet that can be read ({error}): unpack it, or save it as CSV") from None
    return {
        name: [Cells(number, [*map(_value, row)]) for number, row in enumerate(rows, 1)]
        for name, rows in sheets.items()
    }


def html_rows(source: InputFile) -> list[Cells]:
    return [
        Cells(number, [plain(_HTML_CELL_END.split(cell, maxsplit=1)[0]) for cell in _HTML_CELL.split(row)[1:]])
        for number, row in enumerate(_HTML_ROW.split(source.text())[1:], 1)
    ]


def _check_limits(content: bytes, source: InputFile) -> None:
    """The library lays each sheet out in full, so one cell in a far corner would exhaust the memory."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WHOLE_FILE:
                raise source.too_large()
            for name in (name for name in archive.namelist() if "worksheets/" in name):
                width = height = 0
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    width, height = max(width, _column_number(cell[1])), max(height, int(cell[2]))
                if width * height > MAX_CELLS:
                    raise source.refusal(f"has a sheet over the limit of {MAX_CELLS:,} cells: save it as CSV")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise source.refusal(f"is a damaged spreadsheet or archive ({error})") from None


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _value(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return cell.isoformat() if isinstance(cell, date | time) else cell
