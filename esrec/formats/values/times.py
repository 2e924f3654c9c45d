"""The time of an event, as programs and spreadsheets write it."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from esrec.formats.values.notation import SPREADSHEET_EPOCH, Ambiguous, Notation, Unreadable, read_date

_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?(?:[eE]\+?\d\d?)?", re.ASCII)
_CLOCK = re.compile(
    r"(?:^|[\sT:])(?P<half>[上下]午)?\s?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s?(?P<meridiem>[ap]\.?m\b\.?)?\s?(?:Z|UTC|GMT)?\s?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?P<year> \d{4})?$",
    re.IGNORECASE,
)
_COMPACT = {length: "%Y%m%d%H%M%S"[: length - 2] for length in range(4, 15, 2)} | {17: "%Y%m%d%H%M%S%f"}
_FIRST_UNIX_TIME = datetime(1990, 1, 1, tzinfo=UTC).timestamp()  # a smaller number is something else
_PLAUSIBLE_YEARS = range(1970, datetime.now(UTC).year + 2)


def read_time(value: Any, notation: Notation) -> datetime:
    """In UTC, which is also what a time with no zone is taken to be."""
    text = str(value).strip()
    try:
        if len(text) > 80:
            raise Unreadable("is not a time")
        time = _from_number(text) if _NUMBER.fullmatch(text) else _from_text(text, notation)
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except Ambiguous:
        raise
    except (ValueError, OverflowError, OSError):
        raise Unreadable("is not a time such as 2024-03-31T14:05:00Z") from None
    if time.year not in _PLAUSIBLE_YEARS:
        raise Unreadable("is not a plausible time")
    return time


def _from_number(text: str) -> datetime:
    digits = re.sub(r"[.,]0+$", "", text)
    is_past_unix_time = len(digits) == 10 and digits.isdigit() and int(digits) < datetime.now(UTC).timestamp()
    if digits.isdigit() and digits.startswith(("19", "20")) and len(digits) in _COMPACT and not is_past_unix_time:
        return datetime.strptime(digits, _COMPACT[len(digits)])
    number = float(text.replace(",", "."))
    if number < 100_000:
        return datetime(*SPREADSHEET_EPOCH.timetuple()[:3]) + timedelta(seconds=round(number * 86_400))
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    if number < _FIRST_UNIX_TIME:
        raise Unreadable
    return datetime.fromtimestamp(number, UTC)


def _from_text(text: str, notation: Notation) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        clock = _CLOCK.search(text)
    day_text = text[: clock.start()] + (clock["year"] or "") if clock else text
    year, month, day, doubt = read_date(day_text, notation.date_order)
    if doubt:
        raise (Unreadable if notation.date_order else Ambiguous)(doubt)
    if not year or not month or ":" in day_text:  # a clock that was not understood, as with a zone's name
        raise Unreadable
    midnight = datetime(year, month, day or 1)
    return midnight + _since_midnight(clock) if clock else midnight


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), float((clock["second"] or "0").replace(",", "."))
    if hour > 24 or minute > 59 or second >= 61:
        raise Unreadable
    if half := clock["meridiem"] or clock["half"]:
        hour = hour % 12 + (12 if half[0] in "pP下" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return timedelta(hours=hour, minutes=minute, seconds=second) - (-offset if clock["sign"] == "-" else offset)
