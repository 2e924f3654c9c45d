"""Stops esrec from adding to the load of an engine that is already failing."""

import time

FAILURES_IN_A_ROW = 5
PAUSE_SECONDS = 5


class Breaker:
    """After repeated failures it allows one try per pause, until one succeeds."""

    def __init__(self) -> None:
        self._failures = 0
        self._next_try = 0.0

    def allows(self) -> bool:
        if self._failures < FAILURES_IN_A_ROW:
            return True
        if due := time.monotonic() >= self._next_try:
            self._next_try = time.monotonic() + PAUSE_SECONDS
        return due

    def failed(self) -> None:
        self._failures += 1
        self._next_try = time.monotonic() + PAUSE_SECONDS

    def succeeded(self) -> None:
        self._failures = 0
