"""How re-ranking asks its caller to send or wait, and the sync and async loops that oblige."""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from esrec.model.json import Json
from esrec.portal.window import PortalSearch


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


def run(steps: Steps, send: Callable[[PortalSearch | None], Reply]) -> Outcome:
    answer: Any = None
    while not isinstance(step := advance(steps, answer), Outcome):
        answer = wait([step.future], step.seconds) if isinstance(step, Wait) else send(step)
    return step


async def run_async(steps: Steps, send: Callable[[PortalSearch | None], Awaitable[Reply]]) -> Outcome:
    answer: Any = None
    while not isinstance(step := advance(steps, answer), Outcome):
        answer = await (awaited(step) if isinstance(step, Wait) else send(step))
    return step


def advance(steps: Steps, answer: Any) -> Step | Outcome:
    try:
        return steps.send(answer)
    except StopIteration as end:
        outcome: Outcome = end.value
        return outcome


async def awaited(step: Wait) -> Any:
    future = asyncio.wrap_future(step.future)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())  # the steps read the error
    return await asyncio.wait([future], timeout=step.seconds)
