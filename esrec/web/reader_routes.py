"""Serve the routes for one reader: their feedback, profile and library, and the tokens that act as them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import orjson
from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import PlainTextResponse

from esrec.engine.stores.events import event_document, event_from
from esrec.errors import InvalidRequest
from esrec.formats.writing import ArticleFormat
from esrec.readers.rights import SHOWN_ARTICLES
from esrec.types.event import Action, Event
from esrec.types.result import Feedback, LibraryPage, ReaderSummary
from esrec.web.dependencies import TheCaller, TheReader, TheService
from esrec.web.failures import Refusal
from esrec.web.keys import Pass
from esrec.web.schemas import (
    MAX_LIBRARY_PAGE,
    ArticleId,
    Deletion,
    Export,
    GivenClick,
    Library,
    LibraryImport,
    Name,
    OneOrMoreEvents,
    ProfileChange,
    ReaderToken,
    Restoration,
    TokenOrder,
    Withdrawal,
    Words,
)

router = APIRouter(prefix="/v1", tags=["Readers"])


@router.post("/feedback", status_code=204)
def feedback(given: OneOrMoreEvents, caller: TheCaller, service: TheService) -> None:
    """Record one event, or a list of them: all or none. Once this answers, the readers' next lists reflect them."""
    batch = given if isinstance(given, list) else [given]
    readers = [caller.reader(event.user) for event in batch]
    if any(event.time for event in batch):  # a false date would move what counts as recently read for everyone
        caller.require_service("time")
    ids = service.recommender.ids_of([event.article for event in batch])
    start = datetime.now(UTC) - timedelta(microseconds=len(batch))  # events with no time keep the list's order
    times = [event.time or start + timedelta(microseconds=number) for number, event in enumerate(batch)]
    service.recommender.record_all(
        Event(reader, id, event.action, event.rating, time, event.seconds, library=event.library, request=event.request)
        for reader, id, time, event in zip(readers, ids, times, batch, strict=True)
    )


@router.post("/click", status_code=204)
def click(given: GivenClick, caller: TheCaller, service: TheService) -> None:
    """Record an anonymous visitor's click, for an experiment. It is nobody's reading."""
    service.recommender.click(given.request, given.article)


@router.get("/feedback")
def feedback_on(article: Annotated[ArticleId, Query()], reader: TheReader, service: TheService) -> Feedback | None:
    """Return what the reader has said of an article, as far as it still counts, or null if there is nothing."""
    return service.recommender.feedback(reader, article)


@router.delete("/feedback")
def withdraw(
    article: Annotated[ArticleId, Query()],
    reader: TheReader,
    service: TheService,
    action: Action | None = None,
    library: Library | None = None,
) -> Withdrawal:
    """Take back one action, or all that the reader did with an article, even one that has left the catalogue."""
    owner = Pass(reader, service.recommender.access(reader))
    events = service.recommender.take_back(reader, article, action, library=library)
    receipt = service.keys.receipt(orjson.dumps(list(map(event_document, events))), owner)
    return Withdrawal(events=len(events), receipt=receipt)


@router.post("/feedback/restore", status_code=204)
def restore(given: Restoration, caller: TheCaller, service: TheService) -> None:
    """Undo a withdrawal. The events come back with their libraries, and with the reader's own entries."""
    reader = caller.reader(given.user)
    content = service.keys.content_of(given.receipt, Pass(reader, service.recommender.access(reader)))
    if content is None:
        raise InvalidRequest("This receipt is not this reader's, or their access has been revoked since.", "receipt")
    service.recommender.record_all(map(event_from, orjson.loads(content)))


@router.get("/profile")
def profile(reader: TheReader, service: TheService) -> ReaderSummary:
    """Return the reader's weights, interests and latest articles. A new reader has the defaults."""
    return service.recommender.profile(reader)


@router.patch("/profile")
def set_profile(change: ProfileChange, caller: TheCaller, service: TheService) -> ReaderSummary:
    """State weights or interests, which learning never overwrites."""
    reader = caller.reader(change.user)
    service.recommender.set_profile(reader, **change.model_dump(exclude={"user"}))
    return service.recommender.profile(reader)


@router.get("/profile/export")
def export_profile(reader: TheReader, service: TheService) -> Export:
    """Export all that is held on the reader."""
    return Export(**service.recommender.export_profile(reader))


@router.delete("/profile")
def delete_profile(reader: TheReader, service: TheService) -> Deletion:
    """Delete all that is held on the reader, and revoke their tokens and feed address."""
    return Deletion(events=service.recommender.delete_profile(reader))


@router.post("/profile/revoke", status_code=204)
def revoke_access(reader: TheReader, service: TheService) -> None:
    """End the reader's tokens, this one too, and their feed address. Their data stays."""
    service.recommender.revoke(reader)


@router.post("/tokens")
def mint_token(order: TokenOrder, caller: TheCaller, service: TheService, request: Request) -> ReaderToken:
    """Make a token that lets a browser act as this reader only. It needs the service token."""
    caller.require_service()
    if not service.keys.has_secret:
        raise Refusal(409, "This server needs no tokens. To use them, start it with ESREC_SECRET.")
    expires = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=order.seconds)
    reader = caller.reader(order.user)
    token = service.keys.reader_token(reader, expires, service.recommender.access(reader))
    return ReaderToken(token=token, expires=expires, page=f"{request.base_url}#token={token}")


SUFFIXES = {"bibtex": "bib", "ris": "ris", "csv": "csv"}
PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")  # workbooks and gzip, which can unpack to any size
FILE = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}


async def body_of(request: Request) -> bytes:
    return await request.body()


@router.post("/library/import", openapi_extra=FILE)
def import_library(
    library: Annotated[Name, Query(description="What to call it, such as the file's name.")],
    reader: TheReader,
    service: TheService,
    content: Annotated[bytes, Depends(body_of)],
    replace: bool = False,
) -> LibraryImport:
    """Save each entry of a bibliography, which is the body."""
    if content.startswith(PACKED):
        raise InvalidRequest("Save the bibliography as BibTeX, RIS, CSV or JSON, and do not pack it.", "body")
    with TemporaryDirectory() as folder:
        path = Path(folder, "bibliography")
        path.write_bytes(content)
        report = service.recommender.import_library(reader, path, library=library, replace=replace)
    problems = [str(problem).replace(str(path), "The file") for problem in report.problems if problem.dropped]
    if problems and not report.readers:
        raise InvalidRequest(problems[0], "body")
    return LibraryImport(
        added=report.added,
        repeated=report.repeated,
        removed=report.removed,
        unmatched=report.unmatched,
        unindexed=report.unindexed,
        dropped=report.dropped,
        problems=problems,
    )


@router.get("/libraries")
def libraries(reader: TheReader, service: TheService) -> dict[str, int]:
    """List the names of the reader's libraries, each with its number of articles."""
    return service.recommender.libraries(reader)


@router.get("/library")
def library(
    reader: TheReader,
    service: TheService,
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    k: Annotated[int, Query(ge=1, le=MAX_LIBRARY_PAGE)] = SHOWN_ARTICLES,
    library: Library | None = None,
    query: Annotated[Words | None, Query(description="Only entries with words that begin like these.")] = None,
    start: Annotated[Name | None, Query(description="The `next` of the page before.")] = None,
) -> LibraryPage:
    """List all that the reader has saved, rated, dismissed or opened, newest first."""
    return service.recommender.library(reader, page=page, k=k, library=library, query=query, start=start)


@router.get("/library/export", response_class=PlainTextResponse)
def export_library(
    reader: TheReader, service: TheService, format: ArticleFormat = "bibtex", library: Library | None = None
) -> PlainTextResponse:
    """Export the whole library as a file. BibTeX and RIS leave out what the reader dislikes."""
    attachment = {"Content-Disposition": f'attachment; filename="library.{SUFFIXES[format]}"'}
    return PlainTextResponse(service.recommender.export_library(reader, format, library=library), headers=attachment)
