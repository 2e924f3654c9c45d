"""Read dates as months, in whatever form an index holds them."""

import math
import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from esrec.ranking.scaling import months

FIRST_YEAR = 1000

_YEAR_MONTH = re.compile(r"\D{0,12}(?:\d\d?\D{1,12}){0,2}(\d{4})(?:[-/.]?(0[1-9]|1[0-2])|[-/.]([1-9])(?!\d))?")
_EPOCH_TEXT = re.compile(r"-?\d{9,13}(?:\.\d+)?")
_PER_SECOND = {"epoch_second": 1, "epoch_millis": 1000, "epoch_micros": 10**6}
_PATTERN_PART = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNIT_OF_LETTER = {"y": "year", "u": "year", "Y": "year", "M": "month", "L": "month"}
_DAY_AND_TIME_LETTERS = "dHhms"


def months_of(last_year: int, value: Any, formats: str = "") -> float:
    """Read a date by the mapping's formats, or else as 1994, 199409, 19940901, epoch time, or ISO or EDTF text."""
    by_format = (_by_format(format, str(value)) for format in formats.split("||") if format)
    year, month = next(filter(None, by_format), None) or _guessed(value)
    return months(year, month) if FIRST_YEAR <= year <= last_year and month <= 12 else math.nan


def _guessed(value: Any) -> tuple[int, int]:
    if isinstance(value, str) and not _EPOCH_TEXT.fullmatch(value):
        match = _YEAR_MONTH.match(value)
        return (int(match[1]), int(match[2] or match[3] or 0)) if match else (0, 0)
    if not isinstance(value, str | int | float) or not abs(number := float(value)) < 1e13:
        return 0, 0
    if abs(number) > 1e8:
        return _of_epoch(number if abs(number) < 1e10 else number / 1000)
    if number > 1e7:  # 19940901
        return divmod(int(number // 100), 100)
    if number > 1e5:  # 199409
        return divmod(int(number), 100)
    return int(number), 0


def _by_format(format: str, text: str) -> tuple[int, int] | None:
    if format in _PER_SECOND:
        is_epoch = re.fullmatch(r"-?\d{1,17}(?:\.\d+)?", text) and len(text) != 4
        return _of_epoch(float(text) / _PER_SECOND[format]) if is_epoch else None
    match = _expression(format).match(text)
    if not match or not (year := match.groupdict().get("year")):
        return None
    month = (match.groupdict().get("month") or "0").lower()
    number = int(month) if month.isdigit() else _MONTH_NAMES.index(month[:3]) + 1
    return int(year) + 2000 * (len(year) == 2), number


@lru_cache
def _expression(pattern: str) -> re.Pattern[str]:
    """Translate a Java pattern such as dd/MM/yyyy, or the name of a built-in format, which starts with the year."""
    if "_" in pattern or pattern in ("date", "year", "weekyear"):
        month = "" if "week" in pattern or "ordinal" in pattern else r"(?:-?(?P<month>\d\d?))?"
        return re.compile(r"(?P<year>\d{4})" + ("" if "basic" in pattern else r"(?!\d)") + month)
    pieces, named = [], set[str]()
    for part in _PATTERN_PART.finditer(pattern):
        letter, width = part[2], len(part[0])
        unit = _UNIT_OF_LETTER.get(letter)
        if unit and unit not in named:
            named.add(unit)
            pieces.append(f"(?P<{unit}>{_year_or_month(unit, width)})")
        elif letter:
            pieces.append(_passed_over(letter, width))
        else:
            pieces.append({"[": "(?:", "]": ")?"}.get(part[0]) or re.escape(part[1] or part[0]))
    return re.compile("".join(pieces) + "$", re.IGNORECASE)


def _year_or_month(unit: str, width: int) -> str:
    if unit == "year":
        return r"\d\d" if width == 2 else r"\d{4}"
    return f"(?:{'|'.join(_MONTH_NAMES)})[a-z]*" if width > 2 else r"\d\d?"


def _passed_over(letter: str, width: int) -> str:
    if letter not in _DAY_AND_TIME_LETTERS:
        return r"\S*?"
    return r"\d{1,9}?" if width == 1 else r"\d\d"


def _of_epoch(seconds: float) -> tuple[int, int]:
    if not -3e10 < seconds < 1e11:
        return 0, 0
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return moment.year, moment.month
