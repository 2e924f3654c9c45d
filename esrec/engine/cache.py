"""A value that is slow to load and changes slowly."""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from esrec.engine.deadline import deadline, seconds_left, too_late
from esrec.errors import EsrecError, MissingIndex

T = TypeVar("T")

LIFE_PER_LOAD = 300  # so reloading costs a third of a percent of the time, at any size
SHORTEST_LIFE, LONGEST_LIFE = 5, 300

log = logging.getLogger("esrec")


class Cached(Generic[T]):
    """Only the first use waits. Later ones get the last good value while a thread loads the next."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._loading = threading.Lock()
        self._expires = 0.0
        self.current: T | None = None

    def get(self) -> T:
        if (value := self.current) is None:
            return self._first()
        if time.monotonic() > self._expires and self._loading.acquire(blocking=False):
            threading.Thread(target=self._refresh, daemon=True).start()
        return value

    def forget(self) -> None:
        with self._loading:
            self.current = None

    def _first(self) -> T:
        """One caller loads it, however long that takes: under a deadline, a large catalogue's might never load."""
        if not self._loading.acquire(timeout=seconds_left(threading.TIMEOUT_MAX)):
            raise too_late()
        try:
            with deadline(math.inf):
                return self._reload() if self.current is None else self.current
        finally:
            self._loading.release()

    def _reload(self) -> T:
        started = time.monotonic()
        self.current = value = self._load()
        now = time.monotonic()
        self._expires = now + min(max((now - started) * LIFE_PER_LOAD, SHORTEST_LIFE), LONGEST_LIFE)
        return value

    def _refresh(self) -> None:
        try:
            self._expires = time.monotonic() + SHORTEST_LIFE
            self._reload()
        except MissingIndex:
            self.current = None
        except EsrecError as error:
            log.warning("Keeping the last statistics: %s", error)
        finally:
            self._loading.release()
