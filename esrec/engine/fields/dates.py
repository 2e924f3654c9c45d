"""Dates, in whatever form an index holds them, as months."""

import math
import re
from datetime import datetime, timedelta
from typing import Any

from esrec.ranking.candidates import months

FIRST_YEAR = 1000
_YEAR_MONTH = re.compile(r"\D{0,12}(\d{4})(?:[-/.]?(0[1-9]|1[0-2])|[-/.]([1-9])(?!\d))?")


def months_of(last_year: int, value: Any) -> float:
    """From 1994, 199409, 19940901, epoch seconds or milliseconds, or the start of ISO or EDTF text. Else NaN."""
    if isinstance(value, str):
        match = _YEAR_MONTH.match(value)
        year, month = (int(match[1]), int(match[2] or match[3] or 0)) if match else (0, 0)
    elif not isinstance(value, int | float) or not abs(value) < 1e13:
        return math.nan
    elif abs(value) > 1e8:
        moment = datetime(1970, 1, 1) + timedelta(seconds=value if abs(value) < 1e10 else value / 1000)
        year, month = moment.year, moment.month
    elif value > 1e5:
        year, month = divmod(int(value // 100 if value > 1e7 else value), 100)
    else:
        year, month = int(value), 0
    return months(year, month) if FIRST_YEAR <= year <= last_year and month <= 12 else math.nan
