"""Hide the differences between a URL, an `elasticsearch` client and an `opensearch-py` client.

Each becomes a `Send`: a function from a request to a status and a parsed body.
"""

import asyncio
import inspect
import math
import re
import ssl
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias
from urllib.parse import unquote, urlencode, urlsplit

import elastic_transport
import orjson

from esrec.config import Settings
from esrec.engine.deadline import seconds_left
from esrec.errors import ConfigError, EngineUnavailable, EsrecError
from esrec.local.server import LocalEngine
from esrec.threads import after_fork

JSON = "application/json"
NDJSON = "application/x-ndjson"
LOOP_SECONDS = 60  # a loop that closes meanwhile would never answer

# method, path, URL parameters, body, content type
Send: TypeAlias = Callable[[str, str, dict[str, str], bytes | None, str], tuple[int, Any]]


@dataclass(frozen=True)
class Address:
    """Says where the engine is, with the credentials kept apart from what may be printed."""

    url: str
    headers: dict[str, str] = field(repr=False)
    tls: ssl.SSLContext | None = field(repr=False)

    @classmethod
    def of(cls, url: str, settings: Settings) -> "Address":
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.path
        except ValueError:
            valid = False
        if not valid or parts.query or parts.fragment:
            raise ConfigError(
                "The engine's URL must look like http://host:9200 or https://host. "
                "Put credentials in ESREC_USERNAME and ESREC_PASSWORD, or in ESREC_API_KEY."
            )
        username = unquote(parts.username or "") or settings.username
        password = unquote(parts.password or "") or (settings.password.get_secret_value() if settings.password else "")
        headers = {}
        if settings.api_key:
            key = settings.api_key.get_secret_value().strip()
            if not (key.isascii() and key.isprintable()):
                raise ConfigError("The API key must be the encoded one, or id:key, on one line.")
            headers["authorization"] = f"ApiKey {b64encode(key.encode()).decode() if ':' in key else key}"
        elif username:
            headers["authorization"] = f"Basic {b64encode(f'{username}:{password}'.encode()).decode()}"
        bare = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        return cls(bare, headers, _tls(settings) if parts.scheme == "https" else None)


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise ConfigError(f"Cannot use {settings.ca_file} as a CA file ({error.strerror}): name a PEM file.") from None
    if settings.ca_file:  # from Python 3.13 this is on, and rejects the CAs that Elasticsearch made until April 2025
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not settings.verify_tls:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def to_address(address: Address, timeout: float) -> Send:
    """Send through the layer below the official client, which has no product check and so serves OpenSearch too."""
    parts = urlsplit(address.url)
    node = elastic_transport.Urllib3HttpNode(
        elastic_transport.NodeConfig(
            parts.scheme,
            parts.hostname or "",
            parts.port or (443 if address.tls else 80),
            path_prefix=parts.path,
            headers={"accept": JSON, **address.headers},
            request_timeout=timeout,
            connections_per_node=64,
            ssl_context=address.tls,
            verify_certs=not address.tls or address.tls.check_hostname,
        )
    )
    after_fork(node, _leave_connections)

    def send(method: str, path: str, params: dict[str, str], body: bytes | None, media: str) -> tuple[int, Any]:
        target = f"{path}?{urlencode(params)}" if params else path
        seconds = seconds_left(timeout)
        try:
            meta, data = node.perform_request(
                method, target, body, elastic_transport.HttpHeaders({"content-type": media}), seconds
            )
        except elastic_transport.TlsError as error:
            raise _tls_failure(address.url, error) from None
        except elastic_transport.ConnectionTimeout:
            raise EngineUnavailable(
                f"The engine at {address.url} did not answer in {seconds:.3g} s. Check its load, or raise `timeout`.",
                kind="timeout",
            ) from None
        except elastic_transport.TransportError:
            raise EngineUnavailable(
                f"Cannot reach the engine at {address.url}. Check that it is running, and the URL's scheme and port."
            ) from None
        with suppress(orjson.JSONDecodeError):
            return meta.status, orjson.loads(data)
        return meta.status, None

    return send


def _tls_failure(url: str, error: elastic_transport.TlsError) -> EsrecError:
    cause = " ".join(map(str, error.errors)) or str(error.message)
    if re.search("EOF|closed|reset", cause, re.IGNORECASE):
        return EngineUnavailable(f"The engine at {url} closed the connection during the TLS handshake. Try again.")
    return ConfigError(
        f"TLS to {url} failed ({cause}). If a private authority signed its certificate, set ESREC_CA_FILE; "
        "if it has no TLS, use http://."
    )


def to_client(given: Any, loop: asyncio.AbstractEventLoop | None = None) -> Send:
    """Send through a caller's client. An async one needs its `loop`, and must then be used from another thread."""

    @cache
    def real_client() -> Any:
        """Return the client itself, where a proxy for it works only in its own context or thread, as Flask's does."""
        if not hasattr(given, "transport"):
            raise ConfigError("Give a URL, an `elasticsearch` client or an `opensearch-py` client.")
        if is_async(given) and not loop:
            raise ConfigError("Recommender needs a synchronous client. Wrap an async one with personalize().")
        after_fork(given.transport, _leave_clients_connections)
        return copy(given)

    with suppress(RuntimeError):  # the proxy has no context yet, so its first use must have one
        real_client()

    def perform(method: str, path: str, params: dict[str, Any], **rest: Any) -> Any:
        """Call the client, which keeps its own timeout unless there is a deadline."""
        client = real_client()
        limit = {"request_timeout": left} if (left := seconds_left(math.inf)) < math.inf else {}
        if hasattr(client, "perform_request"):  # from elasticsearch 8 on, credentials are added above the transport
            return (client.options(**limit) if limit else client).perform_request(method, path, params=params, **rest)
        return client.transport.perform_request(method, path, params=params | limit, **rest)

    def send(method: str, path: str, params: dict[str, str], body: bytes | None, media: str) -> tuple[int, Any]:
        if loop and not loop.is_running():
            raise ConfigError("The async client's event loop has ended.")
        try:
            headers = {"accept": JSON, "content-type": media}
            reply = perform(method, path, params=dict(params), body=body, headers=headers)
            if loop:
                reply = asyncio.run_coroutine_threadsafe(reply, loop).result(LOOP_SECONDS)
        except EsrecError:
            raise
        except Exception as error:  # the clients share no base class
            status = getattr(error, "status_code", None)
            if isinstance(status, int) and status >= 400:
                return status, getattr(error, "info", None)
            seconds_left(math.inf)  # raises if that is why
            raise _client_failure(error) from error
        return 200, getattr(reply, "body", reply)

    return send


def _client_failure(error: Exception) -> EsrecError:
    """Blame the engine only for a failure to reach it. Those errors may quote a request, so they are only named."""
    kind = type(error)
    if not isinstance(error, OSError) and not kind.__module__.startswith(("elastic", "opensearch", "urllib3")):
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return ConfigError(f"The client failed before it reached the engine ({kind.__name__}: {cause}).")
    tls = re.search(r"certificate verify failed[^(]*", str(error))
    return EngineUnavailable(
        f"The client could not use the engine ({tls[0].strip() if tls else kind.__name__}). "
        "Check that it is running, and that the client is made for this engine."
    )


def _leave_clients_connections(transport: Any) -> None:
    if inspect.iscoroutinefunction(transport.perform_request):  # no event loop outlives a fork
        return
    nodes = transport.node_pool.all() if hasattr(transport, "node_pool") else transport.connection_pool.connections
    for node in nodes:
        _leave_connections(node)


def _leave_connections(node: Any) -> None:
    """Leave the open connections to the parent. Two processes that share one get each other's replies."""
    if session := getattr(node, "session", None):  # of `requests`
        session.close()
    elif (pool := getattr(node, "pool", None)) and pool.pool:  # of `urllib3`
        pool.pool = unconnected = pool.QueueCls(pool.pool.maxsize)
        while not unconnected.full():
            unconnected.put(None)


def is_async(client: Any) -> bool:
    return inspect.iscoroutinefunction(client.transport.perform_request)


def address_of(settings: Settings) -> Address:
    """Return the configured address, even if it is down, or else start the local engine."""
    url = settings.url.get_secret_value() if settings.url else LocalEngine(settings.home).start()
    return Address.of(url, settings)
