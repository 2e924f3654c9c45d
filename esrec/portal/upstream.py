"""Forward a caller's request to the engine, with the caller's credentials and never esrec's."""

from collections.abc import Mapping
from typing import Any

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from esrec.engine.transport import Address

HOP_BY_HOP = {
    "connection",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "host",
    "expect",
}
OF_THE_BODY = {"content-length", "content-encoding", "accept-encoding"}
LONGEST_HEADER = 1 << 16  # more than the engine takes, so that it is the one to refuse
SMALL_BODY = 1 << 16  # sent in one piece, which is quicker than a stream


def passed_on(headers: Mapping[str, str], rewritten: bool = False) -> CIMultiDict[str]:
    dropped = HOP_BY_HOP | OF_THE_BODY if rewritten else HOP_BY_HOP
    return CIMultiDict(
        (name, value)
        for name, value in headers.items()
        if (low := name.lower()) not in dropped and not low.startswith("x-esrec")
    )


class Upstream:
    def __init__(self, address: Address) -> None:
        self._url = address.url
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=address.tls or False),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),  # the caller decides how long to wait
            cookie_jar=aiohttp.DummyCookieJar(),  # one caller's cookies must not reach the next
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        )

    def send(self, method: str, target: str, headers: Mapping[str, str], body: Any) -> Any:
        url = URL(self._url + target, encoded=True)
        return self.session.request(method, url, headers=headers, data=body or None, allow_redirects=False)

    async def relay(self, request: web.Request, body: bytes | None = None) -> web.StreamResponse:
        """Pass a request on untouched, and stream it if it is large. `body` is its own, if that was already read."""
        if body is None and request.body_exists and (request.content_length or SMALL_BODY) < SMALL_BODY:
            body = await request.read()
        data = request.content if body is None and request.body_exists else body
        async with self.send(request.method, request.rel_url.raw_path_qs, passed_on(request.headers), data) as reply:
            headers = passed_on(reply.headers)
            if request.method != "HEAD" and (reply.content_length or SMALL_BODY) < SMALL_BODY:
                return web.Response(status=reply.status, headers=headers, body=await reply.read())
            response = web.StreamResponse(status=reply.status, headers=headers)
            await response.prepare(request)
            try:
                async for chunk in reply.content.iter_any():
                    await response.write(chunk)
            except aiohttp.ClientError:
                if request.transport:
                    request.transport.close()  # too late for a status: the caller must see that it is cut off
            return response
