"""Set a time by which a whole piece of work must be done, however many requests to the engine it takes."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from esrec.errors import EngineUnavailable

_ends_at: ContextVar[float] = ContextVar("esrec_deadline", default=math.inf)


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Set a deadline in place of any that is in force."""
    token = _ends_at.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _ends_at.reset(token)


def deadline_of_at_least(seconds: float) -> AbstractContextManager[None]:
    return deadline(max(_ends_at.get() - time.monotonic(), seconds))


def seconds_left(at_most: float) -> float:
    if (left := min(_ends_at.get() - time.monotonic(), at_most)) <= 0:
        raise too_late()
    return left


def too_late() -> EngineUnavailable:
    return EngineUnavailable("The engine did not answer within the request's deadline.", kind="timeout")
