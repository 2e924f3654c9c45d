"""Run the steps of re-ranking, sync or async, within a time budget and behind a circuit breaker."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeGuard, TypeVar, cast

from esrec.engine.deadline import deadline
from esrec.portal.window import PortalSearch
from esrec.types.article import Json

T = TypeVar("T")


class Reply(NamedTuple):
    status: int
    body: Any  # parsed, where it is JSON
    raw: Any = None  # whatever the caller needs to pass it on


class Wait(NamedTuple):
    future: "Future[Any]"
    seconds: float


@dataclass
class Outcome:
    reply: Reply
    report: Json  # the explanation, or the reason for passing through
    fallback: str | None = None  # why esrec gave up, where it should have re-ranked
    seconds: dict[str, float] = field(default_factory=dict)
    is_changed: bool = False  # the reply's body is not as it came


class GiveUp(Exception):
    """The search should have been re-ranked, but gets the engine's own order."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


ORIGINAL = None  # a step that asks for the portal's request, untouched
Step: TypeAlias = Wait | PortalSearch | None
Steps: TypeAlias = Generator[Step, Any, Outcome]


def checked(reply: Reply) -> Reply:
    if reply.status != 200:
        raise GiveUp("engine", f"the engine refused esrec's form of the search (HTTP {reply.status})")
    return reply


def run(steps: Generator[Step, Any, T], send: Callable[[PortalSearch | None], Reply]) -> T:
    answer: Any = None
    while _is_step(step := advance(steps, answer)):
        answer = wait([step.future], step.seconds) if isinstance(step, Wait) else send(step)
    return cast(T, step)


async def run_async(steps: Generator[Step, Any, T], send: Callable[[PortalSearch | None], Awaitable[Reply]]) -> T:
    answer: Any = None
    while _is_step(step := advance(steps, answer)):
        answer = await (awaited(step) if isinstance(step, Wait) else send(step))
    return cast(T, step)


def advance(steps: Generator[Step, Any, T], answer: Any) -> Step | T:
    try:
        return steps.send(answer)
    except StopIteration as end:
        outcome: T = end.value
        return outcome


def _is_step(value: object) -> TypeGuard[Step]:
    return value is ORIGINAL or isinstance(value, Wait | PortalSearch)


async def awaited(step: Wait) -> Any:
    future = asyncio.wrap_future(step.future)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())  # the steps read the error
    return await asyncio.wait([future], timeout=step.seconds)


GRACE_SECONDS = 0.25  # so that it is the waiting which gives up, and says why


class Budget:
    """Holds esrec's own requests for one search to a time limit, by running them in other threads."""

    def __init__(self, threads: ThreadPoolExecutor, milliseconds: float) -> None:
        self._threads = threads
        self._milliseconds = milliseconds
        self._left = milliseconds / 1000

    def spend_on(self, work: Callable[[], T]) -> Generator[Step, Any, T]:
        return (yield from self.wait_for(self.start(work)))

    def start(self, work: Callable[[], T]) -> "Future[T]":
        """Start work that ends with the budget, or a hung engine would keep every thread until the client's timeout."""
        ends = time.monotonic() + self._left

        def within_budget() -> T:
            with deadline(ends - time.monotonic() + GRACE_SECONDS):
                return work()

        return self._threads.submit(within_budget)

    def wait_for(self, future: "Future[T]") -> Generator[Step, Any, T]:
        started = time.monotonic()
        if not future.done():
            yield Wait(future, max(self._left, 0))
        self._left -= time.monotonic() - started
        if future.cancel() or not future.done():
            raise GiveUp("budget", f"esrec's look-ups took over {self._milliseconds:g} ms")
        return future.result()


FAILURES_IN_A_ROW = 5
PAUSE_SECONDS = 5


class Breaker:
    """Spares a failing engine: after repeated failures it allows one try in each pause, until one succeeds."""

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
