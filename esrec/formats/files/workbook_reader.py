"""Read the workbook on standard input, and write its sheets to standard output as a pickle.

It runs as a program of its own, so that whoever starts it can stop it when a small file grows to fill the memory.
"""

import io
import pickle
import sys
from datetime import date, time, timedelta
from typing import Any

from python_calamine import CalamineWorkbook


def sheets_of(content: bytes) -> dict[str, list[list[Any]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    return {
        name: [list(map(_value, row)) for row in sheet.to_python(skip_empty_area=False)]
        for name, sheet in sheets.items()
    }


def _value(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return cell.isoformat() if isinstance(cell, date | time) else cell


if __name__ == "__main__":
    pickle.dump(sheets_of(sys.stdin.buffer.read()), sys.stdout.buffer)
