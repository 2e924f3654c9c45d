"""Wrap every route: check a request's origin and size, limit how many run at once, and count and time them."""

import time
import traceback
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esrec.engine.deadline import deadline
from esrec.monitoring import Monitor
from esrec.readers.erasure import as_one_write
from esrec.web.failures import Refusal, engine_down, log

MAX_BODY_BYTES = 512 * 1024
MAX_LIBRARY_BYTES = 10 << 20
MAX_URL_BYTES = 16 * 1024

BOX_PATHS = ("/box.js", "/box/related", "/box/click")  # its routes check the site themselves
REPLY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    """Refuse a request that is too large or from the wrong site, and add the security headers to every reply.

    `local_only` is for a server with no secret, which only its own page and local programs may call.
    """

    def __init__(self, app: ASGIApp, local_only: bool, box_origins: Collection[str]) -> None:
        self._app = app
        self._local_only = local_only
        self._box_origins = box_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_body_size(scope, received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(REPLY_HEADERS | self._for_the_box(scope))
            await send(message)

        app = self._app
        try:
            if scope["type"] == "http":
                self._check(scope, Headers(scope=scope))
        except Refusal as refusal:
            app = refusal.response()
        await app(scope, receive_within_limit, send_with_headers)

    def _for_the_box(self, scope: Scope) -> dict[str, str]:
        """Let a listed site read the box's replies. Those include errors, or its console could not give their cause."""
        origin = Headers(scope=scope).get("origin", "") if scope["path"] in BOX_PATHS else ""
        return {"Access-Control-Allow-Origin": origin} if origin in self._box_origins else {}

    def _check(self, scope: Scope, headers: Headers) -> None:
        if self._local_only:
            _check_source(headers, is_for_other_sites=scope["path"] in BOX_PATHS)
        if len(scope["path"]) + len(scope["query_string"]) > MAX_URL_BYTES:
            raise Refusal(414, f"A URL may have {MAX_URL_BYTES:,} bytes. Use POST /v1/rank for more.", "url")
        _check_body_size(scope, int(headers.get("content-length", 0)))


def _check_body_size(scope: Scope, size: int) -> None:
    limit = MAX_LIBRARY_BYTES if scope.get("path") == "/v1/library/import" else MAX_BODY_BYTES
    if size > limit:
        raise Refusal(413, f"A body may have {limit:,} bytes.", "body")


def _check_source(headers: Headers, is_for_other_sites: bool) -> None:
    host = headers.get("host", "")
    if not is_loopback(_name_in(host)):  # another site's name that resolves to this machine
        raise Refusal(403, "Without ESREC_SECRET, this server answers only as localhost.", "Host")
    if is_for_other_sites:
        return
    # Images and scripts of other sites send no Origin. A person who follows a link is let through.
    is_from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    embedded = is_from_elsewhere and headers.get("sec-fetch-dest") != "document"
    if embedded or headers.get("origin") not in (None, f"http://{host}"):
        raise Refusal(403, "Without ESREC_SECRET, other sites may not call this server.", "Origin")


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


# Together they leave some of the server's 40 threads free for the page, its files and the metrics.
SLOTS, SLOTS_FOR_READY = 30, 4
SECONDS, SECONDS_FOR_READY, SECONDS_FOR_A_WHOLE_LIBRARY = 10, 2, 120
ENGINE_ROUTES = ("/v1/", "/feeds/", "/box/")
WHOLE_LIBRARY_PATHS = ("/v1/library/import", "/v1/library/export", "/v1/profile/export")


class Admission:
    """Give each request that needs the engine a slot and a deadline, so that a hung engine stalls nothing else."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._slots = anyio.Semaphore(SLOTS)
        self._slots_for_ready = anyio.Semaphore(SLOTS_FOR_READY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if path == "/ready":
            slots, seconds = self._slots_for_ready, SECONDS_FOR_READY
        elif path.startswith(ENGINE_ROUTES):
            is_long = path in WHOLE_LIBRARY_PATHS or (scope["method"], path) == ("DELETE", "/v1/profile")
            slots, seconds = self._slots, SECONDS_FOR_A_WHOLE_LIBRARY if is_long else SECONDS
        else:
            await self._app(scope, receive, send)
            return
        with deadline(seconds), as_one_write():
            slot = _Slot(slots, anyio.current_time() + seconds)
            try:
                await slot.take()
                await self._app(scope, partial(slot.while_receiving, receive), send)
            except Refusal as refusal:
                await refusal.response()(scope, receive, send)
            finally:
                slot.give_back()


class _Slot:
    def __init__(self, slots: anyio.Semaphore, ends: float) -> None:
        self._slots = slots
        self._ends = ends
        self._is_held = False

    async def take(self) -> None:
        with anyio.CancelScope(deadline=self._ends):
            await self._slots.acquire()
            self._is_held = True
        if not self._is_held:
            raise engine_down()

    def give_back(self) -> None:
        if self._is_held:
            self._is_held = False
            self._slots.release()

    async def while_receiving(self, receive: Receive) -> Message:
        """Wait for the body without the slot, so that callers who stall keep nobody else out."""
        self.give_back()
        with anyio.CancelScope(deadline=self._ends):
            message = await receive()
            if not message.get("more_body"):
                await self.take()
            return message
        raise Refusal(408, "The body took too long to arrive.", "body")


class Meter:
    """Count and time requests. This takes the place of an access log, which would be a reading history."""

    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app = app
        self._monitor = monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        answered = False

        async def send_counted(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                route = getattr(scope.get("route"), "path", "other")  # the pattern, never the address asked for
                self._monitor.requests.labels(route, message["status"]).inc()
                if route.startswith(ENGINE_ROUTES):
                    self._monitor.observe({"total": time.perf_counter() - started})
            await send(message)

        try:
            await self._app(scope, receive, send_counted)
        except Exception as error:
            if scope["type"] != "http":
                raise
            # Without its message, which may quote the request.
            log.error("Unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not answered:
                refusal = Refusal(500, "esrec failed. The server's log says where.")
                await refusal.response()(scope, receive, send_counted)
