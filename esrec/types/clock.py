"""Write times as they are stored, and read them as people give them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from esrec.errors import InvalidRequest

_SPAN = re.compile(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)")
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def now_as_text() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def day_of(given: object, field: str) -> date:
    parts = re.fullmatch(r"([1-9]\d{3})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?", str(given).strip())
    with suppress(ValueError):
        if parts and int(parts[1]) < 9998:
            return date(int(parts[1]), int(parts[2] or 1), int(parts[3] or 1))
    or_a_span = ", or a span such as 7d" if field == "new" else ""
    raise InvalidRequest(f"Cannot read {given!r} as a date: write 2026, 2026-06 or 2026-06-15{or_a_span}.", field)


def moment_of(given: object, field: str) -> datetime:
    """Read a date, a time, or a span ago such as "7d". A time with no zone is taken to be in UTC."""
    if isinstance(given, timedelta):
        return datetime.now(UTC) - given
    text = str(given).strip()
    if span := _SPAN.fullmatch(text.lower()):
        return datetime.now(UTC) - timedelta(**{_UNITS[span[2][0]]: int(span[1])})
    day = day_of(given, field)
    try:
        moment = datetime.fromisoformat(text) if len(text) > 10 else datetime(day.year, day.month, day.day)
    except ValueError:
        raise InvalidRequest(f"Cannot read {given!r} as a time: write 2026-06-15T08:00Z.", field) from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
