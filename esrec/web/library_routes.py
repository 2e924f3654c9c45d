"""Routes for a reader's whole library."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import PlainTextResponse

from esrec.errors import InvalidRequest
from esrec.formats.writing import ArticleFormat
from esrec.readers.summary import SHOWN_ARTICLES
from esrec.types.result import LibraryPage
from esrec.web.access import TheReader
from esrec.web.inputs import MAX_LIBRARY_PAGE, Name
from esrec.web.replies import LibraryImport
from esrec.web.service import TheService

SUFFIXES = {"bibtex": "bib", "ris": "ris", "csv": "csv"}
PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")  # workbooks and gzip, which can unpack to any size
FILE = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}

router = APIRouter(prefix="/v1", tags=["Readers"])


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
    """Saves each entry of a bibliography, which is the body."""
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
        problems=problems,
    )


@router.get("/library")
def library(
    reader: TheReader,
    service: TheService,
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    k: Annotated[int, Query(ge=1, le=MAX_LIBRARY_PAGE)] = SHOWN_ARTICLES,
) -> LibraryPage:
    """All that the reader has saved, rated, dismissed or opened, newest first."""
    return service.recommender.library(reader, page=page, k=k)


@router.get("/library/export", response_class=PlainTextResponse)
def export_library(reader: TheReader, service: TheService, format: ArticleFormat = "bibtex") -> PlainTextResponse:
    """The whole library as a file. BibTeX and RIS leave out what the reader dislikes."""
    attachment = {"Content-Disposition": f'attachment; filename="library.{SUFFIXES[format]}"'}
    return PlainTextResponse(service.recommender.export_library(reader, format), headers=attachment)
