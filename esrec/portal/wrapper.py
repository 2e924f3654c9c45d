"""`personalize(client)` gives a portal's own client, whose `search` and `msearch` also take a reader.

For one search, it steps in between the client and its transport. So the client still turns its arguments into a
request, and the reply into its own type or error.
"""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import suppress
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from esrec.config import Settings, load_settings
from esrec.engine.transport import NDJSON, is_async, to_client
from esrec.portal.multi import Outcomes, multi_steps
from esrec.portal.reranker import Reranker, Visitor
from esrec.portal.steps import Outcome, Reply, Step, run, run_async
from esrec.portal.window import Params, PortalSearch
from esrec.ranking.criteria import Scorer, criterion_from
from esrec.types.auvector import StatedWeights
from esrec.types.identity import UserId


def personalize(
    client: Any,
    config: str | Path | Settings | None = None,
    *,
    user: UserId | None = None,
    weights: StatedWeights | None = None,
    **settings: Any,
) -> "Personalized":
    """Wrap a portal's client, so that its searches can name a reader.

    Make one wrapper and keep it, because it caches ALVectors and readers. `bind` is the cheap way to one per reader.

    Args:
        client: A sync or async `elasticsearch` or `opensearch-py` client.
        config: A settings file, or settings that are already loaded.
        user: The reader of every search that names no other.
        weights: The weights of every search that gives no others.
        **settings: Override those in the environment and in `config`, such as `index="records"`.

    Returns:
        A client that does all that `client` does.

    Raises:
        ConfigError: A setting is wrong.

    Example:
        >>> personalize(client, "esrec.toml").search(index="records", body=request, user="u1")
    """
    loaded = load_settings(config, **settings)

    @cache  # made at first use: an async client needs its loop, and a proxy for a client its context
    def reranker() -> Reranker:
        return Reranker(to_client(client, asyncio.get_running_loop() if is_async(client) else None), loaded)

    return Personalized(client, reranker, Visitor()).bind(user, weights)


class Personalized:
    """Stands in for a portal's client. All but the calls below go to that client unchanged."""

    def __init__(self, client: Any, reranker: Callable[[], Reranker], visitor: Visitor) -> None:
        self._client = client
        self._reranker = reranker
        self._visitor = visitor

    def search(self, *args: Any, **kwargs: Any) -> Any:
        """Call the client's own `search`, which here also takes `user`, `weights`, `visitor` and `esrec_explain`.

        With `esrec_explain`, the reply's `esrec` key explains the order.
        """
        return self._client_for(kwargs).search(*args, **kwargs)

    def msearch(self, *args: Any, **kwargs: Any) -> Any:
        """Call the client's own `msearch`, with the same additions as `search`."""
        return self._client_for(kwargs).msearch(*args, **kwargs)

    def bind(
        self,
        user: UserId | None = None,
        weights: StatedWeights | None = None,
        explain: bool = False,
        visitor: str | None = None,
    ) -> "Personalized":
        """Return a wrapper for one reader, as `Search(using=...)` needs. What is not given stays as it is here."""
        return Personalized(self._client, self._reranker, self._visitor_with(user, weights, explain, visitor))

    def options(self, **options: Any) -> "Personalized":
        return Personalized(self._client.options(**options), self._reranker, self._visitor)

    def register_criterion(self, name: str, score: Scorer) -> None:
        """Add a criterion, as `Recommender.register_criterion` does. An async client's loop must be running."""
        self._reranker().pipeline.weigher.add(criterion_from(name, score))

    @property
    def esrec_counts(self) -> Counter[str]:
        """Count how many searches were `reranked`, `passed` through by rule, or `fallbacks` after a failure."""
        return self._reranker().counts.copy()

    def _visitor_with(
        self, user: UserId | None, weights: StatedWeights | None, explain: bool, visit: str | None
    ) -> Visitor:
        bound = self._visitor
        return Visitor(
            bound.user if user is None else str(user),
            bound.weights if weights is None else weights,
            explain or bound.explain,
            bound.visit if visit is None else str(visit),
        )

    def _client_for(self, arguments: dict[str, Any]) -> Any:
        """Take esrec's own arguments out of a call's, and return the client that should get the rest."""
        own = [arguments.pop(name, None) for name in ("user", "weights", "esrec_explain", "visitor")]
        visitor = self._visitor_with(*own)
        if visitor.weights is None and not (visitor.user or visitor.visit or visitor.explain):
            return self._client
        return intercepted(self._client, self._reranker, visitor)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_client"), name)

    def __enter__(self) -> "Personalized":
        self._client.__enter__()
        return self

    def __exit__(self, *details: Any) -> None:
        self._reranker().finish()
        self._client.__exit__(*details)

    async def __aenter__(self) -> "Personalized":
        await self._client.__aenter__()
        return self

    async def __aexit__(self, *details: Any) -> None:
        await asyncio.to_thread(self._reranker().finish)
        await self._client.__aexit__(*details)


def intercepted(client: Any, reranker: Callable[[], Reranker], visitor: Visitor) -> Any:
    clone = copy(client)
    elastic = "_transport" in vars(clone)  # elasticsearch 8 and later
    setattr(clone, "_transport" if elastic else "transport", _Transport(client, elastic, reranker, visitor))
    return clone


class _Transport:
    def __init__(self, client: Any, elastic: bool, reranker: Callable[[], Reranker], visitor: Visitor) -> None:
        self._real = client.transport
        self._async = is_async(client)
        self._elastic = elastic
        self._reranker = reranker
        self._visitor = visitor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def perform_request(self, method: str, target: str, **arguments: Any) -> Any:
        path, _, query = target.partition("?")
        given = dict(parse_qsl(query, True)) if self._elastic else arguments.get("params") or {}
        params = {name: value.decode() if isinstance(value, bytes) else value for name, value in given.items()}
        try:
            steps = self._steps(path, arguments.get("body"), params)
        except (ValueError, TypeError):  # the engine will say what is wrong with it
            return self._real.perform_request(method, target, **arguments)

        def perform(search: PortalSearch | None) -> Any:
            if search is None:
                return self._real.perform_request(method, target, **arguments)
            if isinstance(search.body, bytes):
                return self._real.perform_request(method, target, **arguments | {"body": search.body})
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

    def _steps(self, path: str, body: Any, params: Params) -> Generator[Step, Any, Outcome | Outcomes]:
        index = unquote(path.rpartition("/")[0].lstrip("/"))
        if path.endswith("/_msearch"):
            lines = self._real.serializers.dumps(body, NDJSON) if self._elastic else body
            payload = lines.encode() if isinstance(lines, str) else lines
            return multi_steps(self._reranker(), index, payload, params, self._visitor)
        if isinstance(body, str | bytes):
            with suppress(ValueError):
                body = json.loads(body)
        return self._reranker().steps(index, PortalSearch(body or {}, params), self._visitor)

    def _reply(self, raw: Any) -> Reply:
        if self._elastic:
            return Reply(raw.meta.status, raw.body, raw)
        return Reply(raw.get("status", 200) if isinstance(raw, dict) else 200, raw, raw)  # an error, if it was ignored


def _refusal(error: Exception) -> Reply:
    """Make a reply of a refusal. An unreachable engine is not asked again: the client has done its own retries."""
    if isinstance(status := getattr(error, "status_code", None), int):
        return Reply(status, None, error)
    raise error


def _answer(outcome: Outcome | Outcomes) -> Any:
    if isinstance(outcome.reply.raw, Exception):
        raise outcome.reply.raw
    return outcome.reply.raw  # its body was changed in place
