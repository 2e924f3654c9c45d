"""Routes for one reader: feedback, their profile, and tokens that act as them."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request

from esrec.types.event import Action, Event
from esrec.types.result import ReaderSummary
from esrec.web.access import TheCaller, TheReader
from esrec.web.failures import Refusal
from esrec.web.inputs import ArticleId, GivenClick, OneOrMoreEvents, ProfileChange, TokenOrder
from esrec.web.replies import Deletion, Export, ReaderToken
from esrec.web.service import TheService

router = APIRouter(prefix="/v1", tags=["Readers"])


@router.post("/feedback", status_code=204)
def feedback(given: OneOrMoreEvents, caller: TheCaller, service: TheService) -> None:
    """Records one event, or a list of them: all or none. Once this answers, the readers' next lists reflect them."""
    batch = given if isinstance(given, list) else [given]
    readers = [caller.reader(event.user) for event in batch]
    if any(event.time for event in batch):  # a false date would move what counts as recently read for everyone
        caller.require_service("time")
    ids = service.recommender.ids_of([event.article for event in batch])
    start = datetime.now(UTC) - timedelta(microseconds=len(batch))  # events with no time keep the list's order
    times = [event.time or start + timedelta(microseconds=number) for number, event in enumerate(batch)]
    service.recommender.record_all(
        Event(reader, id, event.action, event.rating, time, event.seconds, request=event.request)
        for reader, id, time, event in zip(readers, ids, times, batch, strict=True)
    )


@router.post("/click", status_code=204)
def click(given: GivenClick, caller: TheCaller, service: TheService) -> None:
    """An anonymous visitor's click, for an experiment. It is nobody's reading."""
    service.recommender.click(given.request, given.article)


@router.delete("/feedback")
def withdraw(
    article: Annotated[ArticleId, Query()], reader: TheReader, service: TheService, action: Action | None = None
) -> Deletion:
    """Takes back one action, or all that the reader did with an article, even one that has left the catalogue."""
    return Deletion(events=service.recommender.withdraw(reader, article, action))


@router.get("/profile")
def profile(reader: TheReader, service: TheService) -> ReaderSummary:
    """The reader's weights, interests and latest articles. A new reader has the defaults."""
    return service.recommender.profile(reader)


@router.patch("/profile")
def set_profile(change: ProfileChange, caller: TheCaller, service: TheService) -> ReaderSummary:
    """States weights or interests, which learning never overwrites."""
    reader = caller.reader(change.user)
    service.recommender.set_profile(reader, **change.model_dump(exclude={"user"}))
    return service.recommender.profile(reader)


@router.get("/profile/export")
def export_profile(reader: TheReader, service: TheService) -> Export:
    """All that is held on the reader."""
    return Export(**service.recommender.export_profile(reader))


@router.delete("/profile")
def delete_profile(reader: TheReader, service: TheService) -> Deletion:
    """Deletes all that is held on the reader, and revokes their tokens and feed address."""
    return Deletion(events=service.recommender.delete_profile(reader))


@router.post("/profile/revoke", status_code=204)
def revoke_access(reader: TheReader, service: TheService) -> None:
    """Ends the reader's tokens, this one too, and their feed address. Their data stays."""
    service.recommender.revoke(reader)


@router.post("/tokens")
def mint_token(order: TokenOrder, caller: TheCaller, service: TheService, request: Request) -> ReaderToken:
    """A token that lets a browser act as this reader only. Needs the service token."""
    caller.require_service()
    if not service.keys.has_secret:
        raise Refusal(409, "This server needs no tokens. To use them, start it with ESREC_SECRET.")
    expires = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=order.seconds)
    reader = caller.reader(order.user)
    token = service.keys.reader_token(reader, expires, service.recommender.access(reader))
    return ReaderToken(token=token, expires=expires, page=f"{request.base_url}#token={token}")
