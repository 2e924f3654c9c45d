"""Serves the routes that find and rank articles, and the related-articles box for listed sites' visitors."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from esrec.errors import InvalidRequest, UnknownArticle
from esrec.recommender import Recommender
from esrec.types.article import Article, link_of
from esrec.types.result import Hit, Result
from esrec.web.dependencies import TheCaller, TheService
from esrec.web.failures import Refusal
from esrec.web.schemas import (
    ARTICLE_REFERENCE,
    AnyListing,
    ArticleId,
    CatalogOverview,
    Listing,
    Name,
    RelatedListing,
    SearchListing,
)

router = APIRouter(prefix="/v1", tags=["Articles"])


@router.get("/search")
def search(asked: Annotated[SearchListing, Query()], caller: TheCaller, service: TheService) -> Result:
    """Articles that match a query, in the order of the reader's weights."""
    return rank(AnyListing(**dict(asked)), caller, service)


@router.get("/related")
def related(asked: Annotated[RelatedListing, Query()], caller: TheCaller, service: TheService) -> Result:
    """Articles like those in `like`."""
    return rank(AnyListing(**dict(asked)), caller, service)


@router.get("/recommendations")
def recommendations(asked: Annotated[Listing, Query()], caller: TheCaller, service: TheService) -> Result:
    """Unread articles that suit the reader. With no reader, the catalogue's leading articles."""
    return rank(AnyListing(**dict(asked)), caller, service)


@router.post("/rank")
def rank(asked: AnyListing, caller: TheCaller, service: TheService) -> Result:
    """Any of the three lists, with nothing in the URL. It also takes a long text and an engine filter."""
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
    """One article."""
    return service.recommender.article(article)


@router.get("/catalog")
def catalog(caller: TheCaller, service: TheService) -> CatalogOverview:
    """What a page needs to build its sliders and filters."""
    return CatalogOverview(**asdict(service.recommender.overview()), token_reader=caller.only_reader)


def _ranked(recommender: Recommender, asked: AnyListing, user: str | None) -> Result:
    options = asked.options()
    options["filter"], options["restricted"] = asked.filter, asked.restricted
    if asked.query is None:
        return recommender.recommend(asked.like, text=asked.text, user=user, **options)
    if asked.like or asked.text:
        raise InvalidRequest("Give `query` to search, or `like` or `text` for related articles, not both.", "query")
    return recommender.search(asked.query, user=user, as_typed=asked.as_typed, facets=asked.facets, **options)


MOST_IN_A_BOX = 20
SHOWN_AUTHORS = 4


class BoxArticle(BaseModel):
    id: str
    title: str
    authors: list[str]  # the first few
    year: int | None
    venue: str | None
    link: str | None


class Box(BaseModel):
    request: str
    articles: list[BoxArticle]


async def from_a_listed_site(request: Request, response: Response, service: TheService) -> None:
    """Refuse a site not in `box_origins`. Browsers send no Origin if the site's own server relays the request."""
    listed, origin = service.recommender.settings.box_origins, request.headers.get("origin")
    if origin in listed:
        response.headers["Access-Control-Allow-Origin"] = str(origin)
    elif not (listed and origin is None and request.headers.get("sec-fetch-site") == "same-origin"):
        raise Refusal(403, "This site is not in `box_origins`.", "Origin")


box = APIRouter(prefix="/box", tags=["The box"], dependencies=[Depends(from_a_listed_site)])


@box.get("/related")
def box_related(
    like: Annotated[ArticleId, Query()],
    service: TheService,
    request: Request,
    k: Annotated[int, Query(ge=1, le=MOST_IN_A_BOX)] = 5,
) -> Box:
    """Visible articles like a visible one. Needs no token, and knows no reader."""
    recommender = service.recommender
    visitor = service.keys.visitor(request.client.host if request.client else "", request.headers.get("user-agent", ""))
    result = recommender.recommend(like, k=min(k, recommender.settings.t), visitor=visitor)
    return Box(request=result.request, articles=[_box_article(hit) for hit in service.measured(result).hits])


@box.post("/click", status_code=204)
def box_click(request: Annotated[Name, Query()], article: Annotated[ArticleId, Query()], service: TheService) -> None:
    """It counts in a running experiment, once, if that list showed the article. It is nobody's reading."""
    service.recommender.click(request, article)


def _box_article(hit: Hit) -> BoxArticle:
    article = hit.article
    return BoxArticle(
        id=hit.id,
        title=hit.title,
        authors=article.get("authors", [])[:SHOWN_AUTHORS],
        year=article.get("year"),
        venue=article.get("venue"),
        link=link_of(article),
    )
