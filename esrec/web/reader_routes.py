"""Routes for one reader: feedback, their profile, and tokens that act as them."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request

from esrec.model.result import ReaderSummary
from esrec.web.access import TheCaller, TheReader
from esrec.web.failures import Refusal
from esrec.web.inputs import Feedback, ProfileChange, TokenOrder
from esrec.web.replies import Deletion, Export, ReaderToken
from esrec.web.service import TheService

router = APIRouter(prefix="/v1", tags=["Readers"])


@router.post("/feedback", status_code=204)
def feedback(event: Feedback, caller: TheCaller, service: TheService) -> None:
    """Records what a reader did. Once this answers, the event is durable and their next list reflects it."""
    reader = caller.reader(event.user)
    if event.time:  # a false date would move what counts as recently read for everyone
        caller.require_service("time")
    article = service.recommender.article(event.article)["id"]
    service.recommender.record(
        reader, article, event.action, rating=event.rating, seconds=event.seconds, time=event.time
    )


@router.get("/profile")
def profile(reader: TheReader, service: TheService) -> ReaderSummary:
    """The reader's weights, interests and latest articles. A new reader has the defaults."""
    return service.recommender.profile(reader)


@router.patch("/profile")
def set_profile(change: ProfileChange, caller: TheCaller, service: TheService) -> ReaderSummary:
    """States weights or interests, which learning never overwrites."""
    reader = caller.reader(change.user)
    service.recommender.set_profile(reader, weights=change.weights, interests=change.interests)
    return service.recommender.profile(reader)


@router.get("/profile/export")
def export_profile(reader: TheReader, service: TheService) -> Export:
    """All that is held on the reader."""
    return Export(**service.recommender.export_profile(reader))


@router.delete("/profile")
def delete_profile(reader: TheReader, service: TheService) -> Deletion:
    """Deletes all that is held on the reader."""
    return Deletion(events=service.recommender.delete_profile(reader))


@router.post("/tokens")
def mint_token(order: TokenOrder, caller: TheCaller, service: TheService, request: Request) -> ReaderToken:
    """A token that lets a browser act as this reader only. Needs the service token."""
    caller.require_service()
    if not service.keys.has_secret:
        raise Refusal(409, "This server needs no tokens. To use them, start it with ESREC_SECRET.")
    expires = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=order.seconds)
    token = service.keys.reader_token(caller.reader(order.user), expires)
    return ReaderToken(token=token, expires=expires, page=f"{request.base_url}#token={token}")
