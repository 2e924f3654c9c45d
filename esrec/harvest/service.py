"""Call a service at the rate that it allows, and turn its replies into pages of records."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any, NamedTuple

import httpx2

from esrec.catalog.sources import HarvestSource
from esrec.errors import HarvestError, InvalidRequest
from esrec.formats.articles import Cleaner
from esrec.formats.files.recognition import Dialect
from esrec.formats.options import ReadOptions
from esrec.types.article import Json, Record
from esrec.types.report import Problem

SECONDS_BETWEEN = {"arxiv.org": 3.0, "zenodo.org": 2.0}  # as they ask
USUAL_SECONDS_BETWEEN = 0.1
TIMEOUT_SECONDS = 180  # arXiv can take minutes to begin a list
BUSY = (429, 500, 502, 503, 504)
ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 1
LONGEST_WAIT_SECONDS = 600


class PoliteClient(httpx2.Client):
    """This HTTP client keeps to a service's rate, and waits when it is told to."""

    def __init__(self, headers: dict[str, str] | None = None) -> None:
        identity = {"user-agent": f"esrec/{version('esrec')}"}
        super().__init__(headers=identity | (headers or {}), timeout=TIMEOUT_SECONDS, follow_redirects=True)
        self._not_before = 0.0

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        host = request.url.host
        for attempt in range(ATTEMPTS):
            time.sleep(max(self._not_before - time.monotonic(), 0))
            pause = FIRST_PAUSE_SECONDS * 2.0**attempt
            try:
                response = super().send(request, **options)
            except httpx2.RequestError as error:
                trouble = f"cannot be reached ({error or type(error).__name__})"
            else:
                if response.status_code not in BUSY:
                    self._not_before = time.monotonic() + seconds_between(host)
                    return response
                trouble, pause = f"is busy or down (HTTP {response.status_code})", max(_asked_wait(response), pause)
            if pause > LONGEST_WAIT_SECONDS:
                raise HarvestError(f"{host} asks for a wait of {pause / 3600:.1f} hours: its allowance may be spent.")
            self._not_before = time.monotonic() + max(pause, seconds_between(host))
        raise HarvestError(f"{host} {trouble}.")


def seconds_between(host: str) -> float:
    return SECONDS_BETWEEN.get(".".join(host.split(".")[-2:]), USUAL_SECONDS_BETWEEN)


def _asked_wait(response: httpx2.Response) -> float:
    """Return the seconds that Retry-After asks for. The header holds a number of seconds or a date."""
    asked = response.headers.get("retry-after", "").strip()
    with suppress(ValueError, TypeError):
        return int(asked) if asked.isdigit() else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    return 0


class Page(NamedTuple):
    """A page holds what a service gives in one reply."""

    items: Sequence[Record | Problem]
    cursor: Json  # from which to go on after it
    deleted: Sequence[str] = ()  # ids
    expected: int | None = None  # records in the whole harvest, on its first page and if the service says


def records_of(
    source: HarvestSource, dialect: Dialect, rows: Mapping[str, Mapping[str, object]]
) -> Iterator[Record | Problem]:
    """Clean rows, given by their ids, into records and the problems found in them."""
    cleaner = Cleaner(dialect, ReadOptions())
    for id, row in rows.items():
        try:
            article, remarks = cleaner.clean(row)
        except InvalidRequest as error:
            article, remarks = {}, [str(error)]
        # Every service has some records that are no use, and a nightly run must not fail for them.
        if "title" in article and "id" in article:
            yield Record(article, source.name, id, source.origin)
        yield from (Problem(source.name, id, remark, dropped=False) for remark in remarks)
