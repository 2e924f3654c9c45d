"""Serve each reader's Atom feed of new articles, and its address."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import APIRouter, Query, Request, Response

from esrec.types.article import ArticleFields, link_of
from esrec.types.result import Hit
from esrec.web.dependencies import TheReader, TheService
from esrec.web.failures import Refusal
from esrec.web.schemas import Arrived, FeedAddress, Library, arrived_since

FEED_LENGTH = 20

router = APIRouter(tags=["Feeds"])


class AtomResponse(Response):
    media_type = "application/atom+xml"


@router.get("/v1/profile/feed")
def feed_address(
    reader: TheReader, service: TheService, request: Request, library: Library | None = None
) -> FeedAddress:
    """Return the address of the reader's feed. It lasts until it is revoked, and does not show their name."""
    path = _path(service.keys.feed_address(reader, service.recommender.access(reader)), library)
    return FeedAddress(url=f"{request.base_url}{path}", path=f"/{path}")


@router.get("/feeds/{address}", response_class=AtomResponse)
def feed(
    address: str,
    service: TheService,
    request: Request,
    new: Annotated[Arrived, Query()] = True,
    library: Library | None = None,
) -> AtomResponse:
    """List the reader's good matches among those that have arrived lately, as Atom. It needs no token."""
    if not (reader := service.holder_of(service.keys.pass_of_feed(address))):
        raise Refusal(404, "There is no such feed.", "address")
    recommender = service.recommender
    result = recommender.recommend(
        user=reader,
        library=library,
        new=arrived_since(new),
        experiment=False,
        k=min(FEED_LENGTH, recommender.settings.t),
    )
    hits = [hit for hit in service.measured(result).hits if hit.good_match]
    return AtomResponse(atom_feed(hits, recommender.settings.index, address, str(request.base_url), library))


def _path(address: str, library: str | None) -> str:
    return f"feeds/{address}?{urlencode({'library': library})}" if library else f"feeds/{address}"


NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


def atom_feed(hits: Sequence[Hit], index: str, address: str, site: str, library: str | None = None) -> bytes:
    """Write hits as an Atom feed (RFC 4287). Nothing from an article becomes markup."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, "id", uuid5(NAMESPACE_URL, f"esrec:feed:{address}{library or ''}").urn)
    _add(feed, "title", f"New articles for {library or 'you'}")
    _add(feed, "updated", datetime.now(UTC).isoformat(timespec="seconds"))
    _add(feed, "link", rel="self", href=f"{site}{_path(address, library)}")
    _add(feed, "link", href=site)
    _add(_add(feed, "author"), "name", "esrec")
    feed.extend(_entry(hit, index) for hit in hits)
    document: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return document


def _entry(hit: Hit, index: str) -> Element:
    entry, article = Element("entry"), hit.article
    _add(entry, "id", uuid5(NAMESPACE_URL, f"esrec:{index}:{hit.id}").urn)
    _add(entry, "title", hit.title, type="text")
    _add(entry, "updated", article.get("arrived") or _published(article).isoformat())
    if link := link_of(article):
        _add(entry, "link", href=link)
    for author in article.get("authors", ()):
        _add(_add(entry, "author"), "name", author)
    source = ", ".join(str(article[key]) for key in ("venue", "year") if key in article)
    _add(entry, "content", "\n\n".join(filter(None, [source, article.get("abstract")])), type="text")
    return entry


def _published(article: ArticleFields) -> datetime:
    try:
        return datetime(article["year"], article.get("month", 1), 1, tzinfo=UTC)
    except (KeyError, ValueError):
        return UNDATED


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    child = SubElement(parent, tag, {name: NOT_IN_XML.sub("", value) for name, value in attributes.items()})
    child.text = NOT_IN_XML.sub("", text)
    return child
