"""Fetch pages of records from an OAI-PMH repository, in Dublin Core, which every repository offers.

Most elements of Dublin Core hold several kinds of thing. They are read as arXiv, DSpace, EPrints, OJS and Zenodo
fill them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

import httpx2
from lxml import etree
from oaipmh_scythe import Scythe, exceptions
from oaipmh_scythe.models import Record as OaiRecord

from esrec.catalog.sources import HarvestSource
from esrec.errors import HarvestError
from esrec.formats.files.recognition import Dialect
from esrec.harvest.service import Page, PoliteClient, records_of
from esrec.types.article import Json
from esrec.types.identity import arxiv_doi, normal_doi

OAI = "{http://www.openarchives.org/OAI/2.0/}"
OVERLAP = timedelta(days=1)  # DSpace offers a change only after its nightly job, under the time of the change

_LAST_TAG = re.compile(rb"</(?:\w+:)?OAI-PMH\s*>")
_EU_REPO = "info:eu-repo/"
_STATUS = re.compile(r"peer.?reviewed|version$|^text$", re.IGNORECASE)
_TIMESTAMP = re.compile(r"T\d\d:")  # DSpace lists the times of the deposit beside the date of issue
_ISSUE = re.compile(  # OJS's "Journal; Vol. 3 No. 2 (2019); 10-20"
    r"(?P<venue>[^;]+);(?:\s*Vol\.? ?(?P<volume>\w+))?(?:,?\s*No\.? ?(?P<issue>[\w-]+))?.*?(?:;\s*(?P<pages>[\w-]+))?"
)


class _Repository(Scythe):
    def __init__(self, url: str, client: PoliteClient) -> None:
        super().__init__(url)
        self._polite = client

    @property
    def client(self) -> httpx2.Client:
        return self._polite


def oai_pages(source: HarvestSource) -> Iterator[Page]:
    if source.cursor and not source.cursor["token"]:
        return  # it was stopped after its last page
    with PoliteClient() as client:
        repository = _Repository(source.wanted["url"], client)
        token, may_restart = source.cursor.get("token"), True
        while True:
            try:
                reply = _list_records(repository, {"resumptionToken": token} if token else _first_query(source))
            except exceptions.BadResumptionToken:  # they expire, some within minutes
                if not may_restart:
                    raise HarvestError("The repository keeps refusing its own resumption tokens.") from None
                token, may_restart = None, False
                continue
            if reply is None:
                return
            following, size = _resumption_in(reply)
            if following and following == token:
                raise HarvestError("The repository gives the same page again and again.")
            is_first = not token
            yield _page(source, reply)._replace(cursor={"token": following}, expected=size if is_first else None)
            if not following:
                return
            token = following


def _resumption_in(reply: etree._Element) -> tuple[str | None, int | None]:
    """Return the next page's token, if there is one, and the size of the whole list, if the repository gives it."""
    element = reply.find(f".//{OAI}resumptionToken")
    if element is None:
        return None, None
    size = element.get("completeListSize", "")
    return (element.text or "").strip(), int(size) if size.isdecimal() else None


def _first_query(source: HarvestSource) -> dict[str, str]:
    """Return the query for the first page. It asks by whole days, which every repository understands."""
    since = source.wanted["since"]
    if source.harvested:
        since = max((datetime.fromisoformat(source.harvested) - OVERLAP).date().isoformat(), since or "")
    query = {"metadataPrefix": "oai_dc", "set": source.wanted["set"], "from": since}
    return {name: value for name, value in query.items() if value}


def _list_records(repository: _Repository, query: dict[str, str]) -> etree._Element | None:
    """Fetch one page of ListRecords, or return None if no records match."""
    try:
        reply = repository.harvest({"verb": "ListRecords", **query})
    except exceptions.NoRecordsMatch:
        return None
    except exceptions.BadResumptionToken:
        raise
    except exceptions.OAIPMHException as error:
        raise HarvestError(f"The repository refused the request ({type(error).__name__}: {error}).") from None
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        if "resumptionToken" in query and status in (400, 422):
            raise exceptions.BadResumptionToken from None
        raise HarvestError(f"The repository answered HTTP {status}. Check the URL.") from None
    except AttributeError:  # the library's way of meeting a reply with no XML in it
        reply = None
    # The library mends broken XML, so a page that was cut off would pass for the last one.
    if reply is None or not _LAST_TAG.search(reply.http_response.content):
        raise HarvestError("The reply is not OAI-PMH, or was cut off. Check that the URL is the OAI-PMH address.")
    return reply.xml


def _page(source: HarvestSource, reply: etree._Element) -> Page:
    records = {record.header.identifier or "": record for record in map(OaiRecord, reply.iterfind(f"*/{OAI}record"))}
    rows = {id: row_of(id, record.metadata) for id, record in records.items() if not record.deleted}
    deleted = [id for id, record in records.items() if record.deleted]
    return Page(list(records_of(source, Dialect(family_first=True), rows)), {}, deleted)


def row_of(identifier: str, elements: Mapping[str, Sequence[str | None]]) -> Json:
    """Return a record's Dublin Core elements under esrec's field names, not yet cleaned."""

    def values(name: str) -> list[str]:
        return [text.strip() for text in elements.get(name, ()) if text and text.strip()]

    names = values("identifier")
    doi = next(filter(None, map(normal_doi, names)), None)
    descriptions = [text for text in values("description") if not text.startswith("Comment:")]
    links = [name for name in names if name.startswith("http") and not normal_doi(name)]
    row = {
        "id": identifier,
        "doi": doi,
        "title": values("title"),
        "abstract": max(descriptions, key=len, default=None),
        "authors": values("creator"),
        "keywords": values("subject"),
        "date": _date_of_issue(values("date")),
        "type": _type(values("type")),
        "language": values("language"),
        "publisher": values("publisher"),
        "url": links[0] if links else None,
        "issn": [text for text in values("source") if len(text) == 9],
        **_place(values("source")),
    }
    if "arxiv.org" in identifier.lower() and (own := arxiv_doi(identifier)):  # any DOI there is the journal's
        row |= {"doi": own, "published_as": None if doi == own else doi, "type": "preprint", "venue": "arXiv"}
    return row


def _date_of_issue(dates: Sequence[str]) -> str | None:
    """Return the earliest date, because arXiv lists one for each version. A timestamp is the last resort."""
    dates = [date for date in dates if date[:4].isdigit()]
    return min([date for date in dates if not _TIMESTAMP.search(date)] or dates, default=None)


def _type(types: Sequence[str]) -> str | None:
    names = [text.rpartition("/")[2] if text.startswith(_EU_REPO) else text for text in types]
    kinds = ["thesis" if name.endswith("Thesis") else name for name in names]
    return ";".join(kind for kind in kinds if not _STATUS.search(kind)) or None


def _place(sources: Sequence[str]) -> Json:
    named = next((text for text in sources if not re.match(r"\d|http|info:", text)), None)
    issue = _ISSUE.fullmatch(named or "")
    return issue.groupdict() if issue else {"venue": named}
