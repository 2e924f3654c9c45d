"""Steps in between a client and its transport, for one search.

The client still turns its arguments into a request, and the reply into its own type or error.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from esrec.engine.transport import is_async
from esrec.portal.reranker import Reranker, Visitor
from esrec.portal.steps import Outcome, Reply, run, run_async
from esrec.portal.window import PortalSearch


def intercepted(client: Any, reranker: Callable[[], Reranker], visitor: Visitor) -> Any:
    clone = copy(client)
    elastic = "_transport" in vars(client)  # elasticsearch 8 and later
    setattr(clone, "_transport" if elastic else "transport", _Transport(client, elastic, reranker, visitor))
    return clone


class _Transport:
    def __init__(self, client: Any, elastic: bool, reranker: Callable[[], Reranker], visitor: Visitor) -> None:
        self._real = client.transport
        self._async = is_async(client)
        self._elastic = elastic
        self._reranker = reranker
        self._reader = visitor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def perform_request(self, method: str, target: str, **arguments: Any) -> Any:
        path, _, query = target.partition("?")
        body: Any = arguments.get("body") or {}
        if isinstance(body, str | bytes):
            with suppress(ValueError):
                body = json.loads(body)
        given = dict(parse_qsl(query, True)) if self._elastic else arguments.get("params") or {}
        params = {name: value.decode() if isinstance(value, bytes) else value for name, value in given.items()}
        steps = self._reranker().steps(unquote(path.split("/")[1]), PortalSearch(body, params), self._reader)

        def perform(search: PortalSearch | None) -> Any:
            if search is None:
                return self._real.perform_request(method, target, **arguments)
            aimed = path.removesuffix("_search") + search.endpoint
            if not self._elastic:
                own = {name: params[name] for name in ("request_timeout", "ignore") if name in params}  # the client's
                return self._real.perform_request(
                    method, aimed, **arguments | {"body": search.body, "params": search.params | own}
                )
            headers = arguments["headers"].copy()
            headers.setdefault("content-type", headers["accept"])  # the portal's search may have had no body
            changed = f"{aimed}?{urlencode(search.params)}" if search.params else aimed
            return self._real.perform_request(method, changed, **arguments | {"body": search.body, "headers": headers})

        def send(search: PortalSearch | None) -> Reply:
            try:
                return self._reply(perform(search))
            except Exception as error:
                return _refusal(error)

        async def send_async(search: PortalSearch | None) -> Reply:
            try:
                return self._reply(await perform(search))
            except Exception as error:
                return _refusal(error)

        async def answer_async() -> Any:
            return _answer(await run_async(steps, send_async))

        return answer_async() if self._async else _answer(run(steps, send))

    def _reply(self, raw: Any) -> Reply:
        if self._elastic:
            return Reply(raw.meta.status, raw.body, raw)
        return Reply(raw.get("status", 200) if isinstance(raw, dict) else 200, raw, raw)  # an error, if it was ignored


def _refusal(error: Exception) -> Reply:
    """An engine that cannot be reached is not asked a second time: the client has done its own retries."""
    if isinstance(status := getattr(error, "status_code", None), int):
        return Reply(status, None, error)
    raise error


def _answer(outcome: Outcome) -> Any:
    if isinstance(outcome.reply.raw, Exception):
        raise outcome.reply.raw
    return outcome.reply.raw  # its body was changed in place
