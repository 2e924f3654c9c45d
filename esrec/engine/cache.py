"""Keep what comes from the engine in memory."""

import logging
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from esrec.engine.deadline import deadline, seconds_left, too_late
from esrec.errors import EsrecError, MissingIndex
from esrec.threads import new_lock

T = TypeVar("T")

LIFE_PER_LOAD = 300  # so reloading costs a third of a percent of the time, at any size
SHORTEST_LIFE, LONGEST_LIFE = 5, 300

log = logging.getLogger("esrec")


class Cached(Generic[T]):
    """Holds a value that is slow to load. Only its first use waits: later ones get the last while the next loads."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._loading = new_lock()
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
        """Let one caller load it, however long that takes: under a deadline, a large one might never load."""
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


class SizedCache(Generic[T]):
    """Holds values by name, up to a total size. The oldest go first, so that reading one costs nothing more."""

    def __init__(self, limit: float, size_of: Callable[[T], int]) -> None:
        self._limit = limit
        self._size_of = size_of
        self._values = OrderedDict[str, T]()
        self._lock = new_lock()
        self.get = self._values.get
        self.size = 0

    def put(self, name: str, value: T) -> None:
        with self._lock:
            self._remove(name)
            self._values[name] = value
            self.size += self._size_of(value)
            while self.size > self._limit:
                self._remove(next(iter(self._values)))

    def drop(self, name: str) -> None:
        with self._lock:
            self._remove(name)

    def drop_where(self, is_unwanted: Callable[[T], bool]) -> None:
        with self._lock:
            for name in [name for name, value in self._values.items() if is_unwanted(value)]:
                self._remove(name)

    def _remove(self, name: str) -> None:
        if (value := self._values.pop(name, None)) is not None:
            self.size -= self._size_of(value)
