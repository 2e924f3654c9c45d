"""Do work in the background, so that no request waits for it. A program's end does wait for it."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextvars import copy_context
from typing import Generic, TypeVar

from esrec.engine.deadline import deadline
from esrec.errors import EngineUnavailable, EsrecError
from esrec.threads import after_fork, new_lock

T = TypeVar("T")

MOST_WAITING_JOBS = 200
JOB_SECONDS = 30
MOST_WAITING_ITEMS = 20_000
ITEMS_PER_WRITE = 1000
SECONDS_BETWEEN_TRIES = 5

log = logging.getLogger("esrec")


class Background:
    """Runs jobs one after another.

    Each job only prepares what can be worked out again. So where the engine fails or jobs pile up, they are dropped.
    """

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Callable[[], object]] = {}
        self._lock = new_lock()
        self._thread: threading.Thread | None = None
        after_fork(self, lambda background: background._jobs.clear())

    def submit(self, name: Hashable, job: Callable[[], object]) -> None:
        """Queue a job, unless one of its name is waiting."""
        with self._lock:
            if len(self._jobs) < MOST_WAITING_JOBS:
                self._jobs.setdefault(name, job)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="esrec upkeep", daemon=False)
                self._thread.start()

    def wait(self) -> None:
        while (thread := self._thread) and thread.is_alive():
            thread.join()

    def _work(self) -> None:
        while job := self._next():
            try:
                with deadline(JOB_SECONDS):
                    job()
            except EsrecError as error:  # credentials that may only read still get their answers
                log.info("Upkeep was left undone: %s", error)
                with self._lock:
                    self._jobs.clear()

    def _next(self) -> Callable[[], object] | None:
        with self._lock:
            if self._jobs:
                return self._jobs.pop(next(iter(self._jobs)))
            self._thread = None
            return None


class Outbox(Generic[T]):
    """Queues items, and writes them in batches a moment later. While the engine is down they wait, up to a limit."""

    def __init__(self, write: Callable[[list[T]], object], name: str, seconds: float) -> None:
        """Take what writes a batch, which may be given it twice, and the items' plural name for the log."""
        self._write = write
        self._name = name
        self._seconds = seconds
        self._waiting = deque[T](maxlen=MOST_WAITING_ITEMS)
        self._writing, self._scheduled = new_lock(), new_lock()
        self._has_overflowed = False
        after_fork(self, lambda outbox: outbox._waiting.clear())  # they are the parent's to write

    def add(self, item: T) -> None:
        self._has_overflowed |= len(self._waiting) == self._waiting.maxlen
        self._waiting.append(item)
        self._schedule(self._seconds)

    def flush(self) -> None:
        """Write all that is waiting. If the engine is down it goes on waiting, and if it is refused it is dropped."""
        with self._writing, deadline(math.inf):
            if self._has_overflowed:
                self._has_overflowed = False
                log.warning("Over %d %s were waiting, so some were dropped.", MOST_WAITING_ITEMS, self._name)
            for _ in range(0, len(self._waiting), ITEMS_PER_WRITE):
                batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), ITEMS_PER_WRITE))]
                try:
                    self._write(batch)
                except EngineUnavailable:
                    self._waiting.extendleft(reversed(batch))
                    raise

    def try_to_flush(self) -> bool:
        try:
            self.flush()
        except EsrecError as error:
            log.warning("Storing queued %s failed (%s).", self._name, type(error).__name__)
            return False
        return True

    def _schedule(self, seconds: float) -> None:
        if self._scheduled.acquire(blocking=False):
            # In the caller's context, which a client such as Flask's may need.
            threading.Thread(target=copy_context().run, args=(self._flush_after, seconds), daemon=False).start()

    def _flush_after(self, seconds: float) -> None:
        is_running, due = threading.main_thread().is_alive, time.monotonic() + seconds
        while is_running() and time.monotonic() < due:
            time.sleep(0.05)
        try:
            succeeded = self.try_to_flush()
        finally:
            self._scheduled.release()
        if self._waiting and (succeeded or is_running()):
            self._schedule(self._seconds if succeeded else SECONDS_BETWEEN_TRIES)
