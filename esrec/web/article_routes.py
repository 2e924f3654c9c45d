"""Serve the routes that find and rank articles."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from esrec.errors import InvalidRequest, UnknownArticle
from esrec.recommender import Recommender
from esrec.types.article import Article
from esrec.types.result import Result
from esrec.web.dependencies import TheCaller, TheService
from esrec.web.failures import Refusal
from esrec.web.schemas import (
    ARTICLE_REFERENCE,
    AnyListing,
    ArticleExport,
    ArticleId,
    CatalogOverview,
    Listing,
    RelatedListing,
    SearchListing,
)

router = APIRouter(prefix="/v1", tags=["Articles"])


@router.get("/search")
def search(asked: Annotated[SearchListing, Query()], caller: TheCaller, service: TheService) -> Result:
    """List the articles that match a query, in the order of the reader's weights."""
    return rank(AnyListing(**dict(asked)), caller, service)


@router.get("/related")
def related(asked: Annotated[RelatedListing, Query()], caller: TheCaller, service: TheService) -> Result:
    """List articles like those in `like`."""
    return rank(AnyListing(**dict(asked)), caller, service)


@router.get("/recommendations")
def recommendations(asked: Annotated[Listing, Query()], caller: TheCaller, service: TheService) -> Result:
    """List unread articles that suit the reader. With no reader, list the catalogue's leading articles."""
    return rank(AnyListing(**dict(asked)), caller, service)


@router.post("/rank")
def rank(asked: AnyListing, caller: TheCaller, service: TheService) -> Result:
    """Make any of the three lists, with nothing in the URL. It also takes a long text and an engine filter."""
    if asked.filter is not None:
        caller.require_service("filter")
    if asked.restricted:
        caller.require_service("restricted")
    try:
        return service.measured(_ranked(service.recommender, asked, caller.acting_for(asked.user)))
    except UnknownArticle:
        raise Refusal(404, "No article has one of these ids or DOIs.", "like") from None


@router.get("/article", responses={200: {"content": {"application/json": {"schema": ARTICLE_REFERENCE}}}})
def article(article: Annotated[ArticleId, Query()], caller: TheCaller, service: TheService) -> Article:
    """Return one article."""
    return dict(service.recommender.article(article))


@router.post("/articles/export", response_class=PlainTextResponse)
def export_articles(asked: ArticleExport, caller: TheCaller, service: TheService) -> str:
    """Export articles as BibTeX, RIS or CSV, in the order given."""
    return service.recommender.export_articles(asked.articles, asked.format)


@router.get("/catalog")
def catalog(caller: TheCaller, service: TheService) -> CatalogOverview:
    """Return what a page needs to build its sliders and filters."""
    return CatalogOverview(**asdict(service.recommender.overview()), token_reader=caller.only_reader)


def _ranked(recommender: Recommender, asked: AnyListing, user: str | None) -> Result:
    options = asked.options()
    options["filter"], options["restricted"] = asked.filter, asked.restricted
    if asked.query is None:
        return recommender.recommend(asked.like, text=asked.text, user=user, **options)
    if asked.like or asked.text:
        raise InvalidRequest("Give `query` to search, or `like` or `text` for related articles, not both.", "query")
    return recommender.search(asked.query, user=user, as_typed=asked.as_typed, facets=asked.facets, **options)
