"""Assemble the application, with its routes for health and metrics, and run it in one process or several."""

import json
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from pydantic import SecretStr

from esrec.config import Settings
from esrec.errors import ConfigError
from esrec.monitoring import Monitor
from esrec.recommender import Recommender
from esrec.web import article_routes, box_routes, feed_routes, reader_routes
from esrec.web.dependencies import Service, TheCaller, TheService
from esrec.web.failures import Failure, explain_failures
from esrec.web.keys import Keys
from esrec.web.middleware import Admission, Guard, Meter, is_loopback
from esrec.web.schemas import Status, describe_articles

STATIC = Path(__file__).parent / "static"
FAILURE = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}


def create_app(recommender: Recommender) -> FastAPI:
    """Build the application. It does not call the engine, so that a server can start while the engine is down."""
    service = Service(recommender, Keys(recommender.settings), Monitor())

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        recommender.stores.impressions.outbox.try_to_flush()

    app = FastAPI(
        lifespan=lifespan,
        title="esrec",
        summary="Personalised, explained scholarly search and recommendations",
        version=version("esrec"),
        docs_url=None,  # both viewers load their code from another site
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": {"model": Failure, "content": FAILURE, "description": "The request is wrong: `field` says where."},
            "5XX": {"model": Failure, "content": FAILURE, "description": "503 while the engine is down."},
        },
    )
    app.state.service = service
    for router in (article_routes.router, reader_routes.router, feed_routes.router, box_routes.router, operations):
        app.include_router(router)
    app.add_api_route("/", _page, include_in_schema=False)
    app.add_api_route("/box.js", _box, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    describe_articles(app.openapi())
    explain_failures(app, service.monitor)

    app.add_middleware(Admission)
    app.add_middleware(Guard, local_only=not service.keys.has_secret, box_origins=recommender.settings.box_origins)
    app.add_middleware(Meter, monitor=service.monitor)
    if service.keys.has_secret:  # there are no cookies, so a site can do only what its token allows
        app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["Authorization"])
    return app


async def _page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


async def _box() -> FileResponse:
    return FileResponse(STATIC / "box.js")


operations = APIRouter(tags=["Operations"])


@operations.get("/health")
async def health() -> Status:
    """Confirm that the process is running, whatever the engine's state. It needs no token."""
    return Status(status="alive")


@operations.get("/ready")
def ready(service: TheService) -> Status:
    """Confirm that the engine answers and has the catalogue. It needs no token."""
    service.recommender.check()
    return Status(status="ready")


@operations.get("/metrics", response_class=PlainTextResponse)
def metrics(caller: TheCaller, service: TheService) -> Response:
    """Return the metrics for Prometheus, summed over the workers. Needs the service token."""
    caller.require_service()
    return Response(service.monitor.render(), media_type=service.monitor.content_type)


WORKER_SETTINGS = "ESREC_WORKER_SETTINGS"
# An access log would be a reading history, and would hold the feeds' addresses.
QUIET: dict[str, Any] = {"access_log": False, "log_level": "warning", "server_header": False, "ws": "none"}
# The parser's own refusal of a long URL names no cause, so it takes more than all the API's lists hold together.
OPTIONS: dict[str, Any] = QUIET | {"http": "h11", "h11_max_incomplete_event_size": 2 << 20}


def run(settings: Settings, host: str, port: int, workers: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the URL once the address and the settings have been accepted."""
    _check_address(settings, host, port)
    app = create_app(Recommender(config=settings))  # with several workers too, so that a bad setting is told once
    announce(f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/")
    if workers == 1:
        uvicorn.run(app, host=host, port=port, **OPTIONS)
        return
    with TemporaryDirectory(prefix="esrec-metrics-") as metrics:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        os.environ[WORKER_SETTINGS] = json.dumps(settings.model_dump(), default=_as_text)
        uvicorn.run(f"{__name__}:worker_app", factory=True, host=host, port=port, workers=workers, **OPTIONS)


def worker_app() -> FastAPI:
    return create_app(Recommender(config=Settings(**json.loads(os.environ[WORKER_SETTINGS]))))


def _as_text(value: object) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)


def _check_address(settings: Settings, host: str, port: int) -> None:
    if not settings.secret and not is_loopback(host):
        raise ConfigError(
            f"On '{host}', other machines could read and change readers' data. "
            "Set ESREC_SECRET (make one with `openssl rand -hex 32`), or leave out --host."
        )
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise ConfigError(f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port.") from None
