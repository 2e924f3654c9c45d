"""Turn every error into a status and a one-line message that names the field at fault."""

import json
import logging
from dataclasses import asdict, dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from esrec.errors import (
    ConfigError,
    EngineError,
    EngineUnavailable,
    EsrecError,
    InvalidRequest,
    MissingIndex,
    UnknownArticle,
)
from esrec.monitoring import Monitor
from esrec.web.schemas import ONE, SEVERAL

RETRY_SOON = {"Retry-After": "5"}

log = logging.getLogger("esrec")


@dataclass
class Failure:
    error: str
    field: str  # empty if no one field is at fault


class Refusal(HTTPException):
    def __init__(self, status: int, message: str, field: str = "", headers: dict[str, str] | None = None) -> None:
        super().__init__(status, message, headers)
        self.field = field

    def response(self) -> Response:
        # ASCII escapes, because the message may quote input that is not valid Unicode.
        body = json.dumps(asdict(Failure(self.detail, self.field)))
        return Response(body, self.status_code, self.headers, "application/json")


def engine_down() -> Refusal:
    return Refusal(503, "The search engine is unavailable. Try again shortly.", headers=RETRY_SOON)


def explain_failures(app: FastAPI, monitor: Monitor) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        field = getattr(error, "field", "body" if error.status_code == 400 else "")
        return Refusal(error.status_code, error.detail, field, dict(error.headers or {})).response()

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        field = next(
            (part for part in first["loc"][1:] if isinstance(part, str) and part not in (ONE, SEVERAL)), "body"
        )
        return Refusal(422, f"`{field}`: {first['msg'].removeprefix('Value error, ')}.", field).response()

    @app.exception_handler(EsrecError)
    async def failed(request: Request, error: EsrecError) -> Response:
        if isinstance(error, EngineUnavailable):
            monitor.fallbacks.labels("engine_unavailable").inc()
        return _refusal_for(error).response()


def _refusal_for(error: EsrecError) -> Refusal:
    if isinstance(error, InvalidRequest):
        return Refusal(422, str(error), error.field)
    if isinstance(error, UnknownArticle):
        return Refusal(404, "No article has this id or DOI.", "article")
    if isinstance(error, EngineError):
        # The engine's own words may quote a query or a reader. With no status they are esrec's, and cannot.
        log.warning("%s", f"The engine answered HTTP {error.status} ({error.kind})." if error.status else error)
        if isinstance(error, EngineUnavailable):
            return engine_down()
        return Refusal(502, "The search engine refused the request. Check the set-up with `esrec doctor`.")
    log.warning("%s", error if isinstance(error, MissingIndex | ConfigError) else type(error).__name__)
    return Refusal(503, "The catalogue is not ready. The server's log says why.", headers=RETRY_SOON)
