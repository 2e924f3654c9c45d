"""Re-rank one HTTP request to `_search` or `_msearch`."""

import json
from contextlib import suppress
from urllib.parse import urlencode

from aiohttp import web

from esrec.portal.multi import multi_steps
from esrec.portal.reranker import Reranker, Visitor
from esrec.portal.steps import Outcome, Reply, run_async
from esrec.portal.upstream import Upstream, passed_on
from esrec.portal.window import PortalSearch, encoded


class Exchange:
    """Carries one request through. It uses the standard `json`, which keeps integers of any size in records."""

    def __init__(
        self, upstream: Upstream, reranker: Reranker, request: web.Request, body: bytes, visitor: Visitor
    ) -> None:
        self._upstream = upstream
        self._reranker = reranker
        self._request = request
        self._body = body
        self._visitor = visitor
        self._index = request.match_info.get("index", "")
        self._headers = passed_on(request.headers, rewritten=True)

    async def search(self) -> tuple[Reply, list[Outcome]]:
        """Re-rank a `_search`. Raise ValueError, before anything is sent, if the body is not JSON."""
        search = PortalSearch(json.loads(self._body or "{}"), dict(self._request.query))
        outcome = await run_async(self._reranker.steps(self._index, search, self._visitor), self._send_one)
        return outcome.reply, [outcome]

    async def multi_search(self) -> tuple[Reply, list[Outcome]]:
        steps = multi_steps(self._reranker, self._index, self._body, dict(self._request.query), self._visitor)
        return await run_async(steps, self._send_one)

    async def _send_one(self, search: PortalSearch | None) -> Reply:
        url = self._request.rel_url
        if search is None:
            return await self._send(url.raw_path_qs, self._body)
        if isinstance(search.body, bytes):
            return await self._send(url.raw_path_qs, search.body)
        if not self._body:
            accepted = self._headers.get("accept", "")
            self._headers["content-type"] = accepted if "compatible-with" in accepted else "application/json"
        path = url.raw_path.rstrip("/").removesuffix("_search") + search.endpoint
        return await self._send(f"{path}?{urlencode(search.params)}".removesuffix("?"), encoded(search.body))

    async def _send(self, target: str, payload: bytes) -> Reply:
        async with self._upstream.send(self._request.method, target, self._headers, payload) as reply:
            data, body = await reply.read(), None
        with suppress(ValueError):
            body = json.loads(data)
        return Reply(reply.status, body, (passed_on(reply.headers, rewritten=True), data))


def response_for(request: web.Request, reply: Reply, changed: bool) -> web.Response:
    headers, data = reply.raw
    if changed and reply.status == 200 and reply.body is not None:
        data = encoded(reply.body, indent=None if request.query.get("pretty", "false") == "false" else 2)
    response = web.Response(status=reply.status, headers=headers, body=data)
    if "gzip" in request.headers.get("accept-encoding", ""):
        response.enable_compression(web.ContentCoding.gzip)
    return response
