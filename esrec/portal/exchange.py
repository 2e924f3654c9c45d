"""Re-ranks one HTTP request to `_search` or `_msearch`."""

import asyncio
import json
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from esrec.portal.reranker import Reranker, Visitor
from esrec.portal.steps import Outcome, Reply, Step, Wait, advance, awaited, run_async
from esrec.portal.upstream import Upstream, passed_on
from esrec.portal.window import PortalSearch


class Exchange:
    """Carries one request through. It uses the standard `json`, which keeps integers of any size in records."""

    def __init__(
        self, upstream: Upstream, reranker: Reranker, request: web.Request, body: bytes, visitor: Visitor
    ) -> None:
        self._upstream = upstream
        self._reranker = reranker
        self._request = request
        self._body = body
        self._reader = visitor
        self._index = request.match_info.get("index", "")
        self._headers = passed_on(request.headers, rewritten=True)

    async def search(self) -> tuple[Reply, list[Outcome]]:
        """Re-rank a `_search`. Raise ValueError, before anything is sent, if the body is not JSON."""
        search = PortalSearch(json.loads(self._body or "{}"), dict(self._request.query))
        outcome = await run_async(self._reranker.steps(self._index, search, self._reader), self._send_one)
        return outcome.reply, [outcome]

    async def multi_search(self) -> tuple[Reply, list[Outcome]]:
        """Re-rank the searches of an `_msearch` together, so that each round is one `_msearch`."""
        lines = self._body.removeprefix(b"\n").split(b"\n")
        if lines.pop() or not lines:
            raise ValueError("the engine wants a final newline")
        pairs = list(zip(lines[::2], lines[1::2], strict=True))
        params = dict(self._request.query)
        if params.keys() & {"filter_path", "format", "source"}:
            raise ValueError("the reply may lack its responses")
        runs = []
        for head, body in pairs:
            header = dict(json.loads(head or "{}"))
            index = header.get("index", self._index)
            name = ",".join(map(str, index)) if isinstance(index, list) else str(index)
            runs.append(
                self._reranker.steps(name, PortalSearch(json.loads(body), header | params), self._reader, alone=False)
            )

        steps: list[Step | Outcome] = [advance(run, None) for run in runs]
        whole, took = Reply(200, {}), 0
        while pending := [row for row, step in enumerate(steps) if not isinstance(step, Outcome)]:
            answers: list[Any]
            if waits := {row: step for row in pending if isinstance(step := steps[row], Wait)}:
                pending, answers = list(waits), await asyncio.gather(*map(awaited, waits.values()))
            else:
                payload = b"".join(_lines(*pairs[row], steps[row]) for row in pending)
                whole = await self._send(self._request.rel_url.raw_path_qs, payload)
                if whole.status != 200:
                    return await self._send_one(None), []
                took += whole.body.get("took", 0)
                answers = [Reply(item.get("status", 200), item) for item in whole.body["responses"]]
            for row, answer in zip(pending, answers, strict=True):
                steps[row] = advance(runs[row], answer)
        outcomes = [step for step in steps if isinstance(step, Outcome)]
        whole.body.update(took=took, responses=[outcome.reply.body for outcome in outcomes])
        return whole, outcomes

    async def _send_one(self, search: PortalSearch | None) -> Reply:
        url = self._request.rel_url
        if search is None:
            return await self._send(url.raw_path_qs, self._body)
        if not self._body:
            accepted = self._headers.get("accept", "")
            self._headers["content-type"] = accepted if "compatible-with" in accepted else "application/json"
        path = url.raw_path.rstrip("/").removesuffix("_search") + search.endpoint
        return await self._send(f"{path}?{urlencode(search.params)}".removesuffix("?"), _encoded(search.body))

    async def _send(self, target: str, payload: bytes) -> Reply:
        async with self._upstream.send(self._request.method, target, self._headers, payload) as reply:
            data, body = await reply.read(), None
        with suppress(ValueError):
            body = json.loads(data)
        return Reply(reply.status, body, (passed_on(reply.headers, rewritten=True), data))


def response_for(request: web.Request, reply: Reply, changed: bool) -> web.Response:
    headers, data = reply.raw
    if changed and reply.status == 200 and reply.body is not None:
        data = _encoded(reply.body, indent=None if request.query.get("pretty", "false") == "false" else 2)
    response = web.Response(status=reply.status, headers=headers, body=data)
    if "gzip" in request.headers.get("accept-encoding", ""):
        response.enable_compression(web.ContentCoding.gzip)
    return response


def _lines(head: bytes, body: bytes, step: Step | Outcome) -> bytes:
    """Write one search of an `_msearch`: esrec's form of it, or else the portal's."""
    if isinstance(step, PortalSearch):
        head = _encoded(json.loads(head or "{}") | {"preference": step.params["preference"]})
        body = _encoded(step.body)
    return b"%s\n%s\n" % (head or b"{}", body)


def _encoded(body: Any, indent: int | None = None) -> bytes:
    return json.dumps(body, separators=(",", ":"), indent=indent).encode()
