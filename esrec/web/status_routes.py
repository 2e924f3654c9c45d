"""Routes for whoever runs the server."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from esrec.web.access import TheCaller
from esrec.web.replies import Status
from esrec.web.service import TheService

router = APIRouter(tags=["Operations"])


@router.get("/health")
async def health() -> Status:
    """The process is running, whatever the engine's state. Needs no token."""
    return Status(status="alive")


@router.get("/ready")
def ready(service: TheService) -> Status:
    """The engine answers and has the catalogue. Needs no token."""
    service.recommender.check()
    return Status(status="ready")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(caller: TheCaller, service: TheService) -> Response:
    """For Prometheus, summed over the workers. Needs the service token."""
    caller.require_service()
    return Response(service.monitor.render(), media_type=service.monitor.content_type)
