"""Serve the engine's protocol, for portals in any language."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable

import aiohttp
from aiohttp import web

from esrec.config import Settings
from esrec.engine.transport import address_of, to_address
from esrec.errors import EsrecError
from esrec.monitoring import Monitor
from esrec.portal.exchange import Exchange, response_for
from esrec.portal.reranker import Reranker, Visitor
from esrec.portal.steps import awaited
from esrec.portal.upstream import Upstream

LARGEST_SEARCH = 10 << 20  # a larger body passes through
ENGINE_LIMIT = 100 << 20

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Proxy:
    def __init__(self, settings: Settings) -> None:
        self.address = address_of(settings)
        self._reranker = Reranker(to_address(self.address, settings.timeout), settings)
        self._monitor = Monitor()

    def application(self) -> web.Application:
        app = web.Application(client_max_size=ENGINE_LIMIT, handler_args={"auto_decompress": False})
        app.cleanup_ctx.append(self._lifetime)
        app.router.add_get("/_esrec/health", self._health)
        app.router.add_get("/_esrec/ready", self._ready)
        app.router.add_get("/_esrec/metrics", self._metrics)
        for path in ("/{endpoint:_m?search}{slash:/?}", "/{index}/{endpoint:_m?search}{slash:/?}"):
            app.router.add_route("*", path, self._counted("search", self._search))
        app.router.add_route(
            "*", "/{rest:(?s:.*)}", self._counted("other", lambda request: self._upstream.relay(request))
        )
        return app

    async def _lifetime(self, _app: web.Application) -> AsyncIterator[None]:
        self._upstream = Upstream(self.address)
        await awaited(self._reranker.warm_up())
        yield
        await asyncio.to_thread(self._reranker.finish)
        await self._upstream.session.close()

    def _counted(self, route: str, handler: Handler) -> Handler:
        async def counted(request: web.Request) -> web.StreamResponse:
            try:
                response = await handler(request)
            except (aiohttp.ClientError, TimeoutError):
                error = {"type": "esrec_proxy_exception", "reason": "esrec's proxy cannot reach the engine"}
                response = web.json_response({"error": {"root_cause": [error], **error}, "status": 502}, status=502)
            self._monitor.requests.labels(route, response.status).inc()
            return response

        return counted

    async def _search(self, request: web.Request) -> web.StreamResponse:
        headers = request.headers
        explain = headers.get("x-esrec-explain", "false").lower() not in ("false", "0")
        user, weights, visit = (headers.get(f"x-esrec-{name}") or None for name in ("user", "weights", "visitor"))
        visitor = Visitor(user, weights, explain, visit)
        if not (user or weights or visit or explain) or not _is_rerankable(request):
            return await self._upstream.relay(request)
        raw = await request.read()
        try:
            exchange = Exchange(self._upstream, self._reranker, request, _unpacked(raw, request), visitor)
            single = request.match_info["endpoint"] == "_search"
            reply, outcomes = await (exchange.search() if single else exchange.multi_search())
        except (ValueError, TypeError, RecursionError, zlib.error):  # the engine will say what is wrong with it
            return await self._upstream.relay(request, raw)
        for outcome in outcomes:
            self._monitor.observe(outcome.seconds)
            if outcome.fallback:
                self._monitor.fallbacks.labels(outcome.fallback).inc()
        reranked = any(outcome.report["reranked"] for outcome in outcomes)
        response = response_for(request, reply, changed=not single or outcomes[0].is_changed)
        response.headers["X-Esrec"] = "reranked" if reranked else "passed"
        if reranked and single:
            response.headers["X-Esrec-Request"] = outcomes[0].report["request"]
        return response

    async def _health(self, _request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _ready(self, _request: web.Request) -> web.Response:
        try:
            await asyncio.to_thread(self._reranker.catalog.check)
        except EsrecError as error:
            return web.json_response({"status": "not ready", "reason": str(error)}, status=503)
        return web.json_response({"status": "ready"})

    async def _metrics(self, _request: web.Request) -> web.Response:
        return web.Response(body=self._monitor.render(), headers={"content-type": self._monitor.content_type})


def _is_rerankable(request: web.Request) -> bool:
    """Tell whether it is JSON both ways, vendor types included, and not YAML, CBOR or SMILE."""
    accepted = request.headers.get("accept", "*/*")
    return (
        request.method in ("GET", "POST")
        and (request.content_length or 0) <= LARGEST_SEARCH
        and ("json" in request.content_type or not request.body_exists)
        and ("json" in accepted or "*/*" in accepted)
    )


def _unpacked(raw: bytes, request: web.Request) -> bytes:
    if not raw or request.headers.get("content-encoding", "identity") == "identity":
        return raw
    unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS)  # gzip or deflate
    body = unpacker.decompress(raw, LARGEST_SEARCH)
    if not unpacker.eof:
        raise ValueError("too large, or cut off")
    return body
