"""Re-rank the searches of one `_msearch` together, so that each round of their requests is one `_msearch`."""

import json
from collections.abc import Generator
from typing import Any, NamedTuple

from esrec.portal.reranker import Reranker, Visitor
from esrec.portal.steps import ORIGINAL, Outcome, Reply, Step, Wait, advance
from esrec.portal.window import Params, PortalSearch, encoded
from esrec.types.article import Json


class Outcomes(NamedTuple):
    reply: Reply
    each: list[Outcome]  # none if the request went to the engine as it was


MultiSteps = Generator[Step, Any, Outcomes]


def multi_steps(reranker: Reranker, index: str, payload: bytes, params: Params, visitor: Visitor) -> MultiSteps:
    """Return the steps of an `_msearch`. Raise ValueError, before anything is sent, if it is not understood."""
    lines = payload.removeprefix(b"\n").split(b"\n")
    if lines.pop() or not lines:
        raise ValueError("the engine wants a final newline")
    if params.keys() & {"filter_path", "format", "source"}:
        raise ValueError("the reply may lack its responses")
    originals = list(zip(lines[::2], lines[1::2], strict=True))
    headers: list[Json] = [dict(json.loads(head or "{}")) for head, _ in originals]
    runs = []
    for header, (_, body) in zip(headers, originals, strict=True):
        named = header.get("index", index)
        name = ",".join(map(str, named)) if isinstance(named, list) else str(named)
        runs.append(reranker.steps(name, PortalSearch(json.loads(body), header | params), visitor, alone=False))

    def lines_of(row: int, step: Step | Outcome) -> bytes:
        head, body = originals[row]
        if isinstance(step, PortalSearch):
            head, body = encoded(headers[row] | {"preference": step.params["preference"]}), encoded(step.body)
        return b"%s\n%s\n" % (head or b"{}", body)

    def steps() -> MultiSteps:
        wanted = [advance(run, None) for run in runs]
        whole, took = Reply(200, {}), 0
        while pending := [row for row, step in enumerate(wanted) if not isinstance(step, Outcome)]:
            if waits := {row: step for row in pending if isinstance(step := wanted[row], Wait)}:
                row, wait = min(waits.items())
                wanted[row] = advance(runs[row], (yield wait))
                continue
            whole = yield PortalSearch(b"".join(lines_of(row, wanted[row]) for row in pending), params, "_msearch")
            if whole.status != 200:
                return Outcomes((yield ORIGINAL), [])
            took += whole.body.get("took", 0)
            for row, item in zip(pending, whole.body["responses"], strict=True):
                wanted[row] = advance(runs[row], Reply(item.get("status", 200), item))
        outcomes = [step for step in wanted if isinstance(step, Outcome)]
        whole.body.update(took=took, responses=[outcome.reply.body for outcome in outcomes])
        return Outcomes(whole, outcomes)

    return steps()
