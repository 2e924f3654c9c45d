"""Serve the box of related articles to the visitors of listed sites."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel

from esrec.types.article import link_of
from esrec.types.result import Hit
from esrec.web.dependencies import TheService
from esrec.web.failures import Refusal
from esrec.web.schemas import ArticleId, Name

MOST_IN_A_BOX = 20
SHOWN_AUTHORS = 5


class BoxArticle(BaseModel):
    id: str
    title: str
    authors: list[str]  # the first few
    et_al: bool  # there are more
    year: int | None
    venue: str | None
    link: str | None


class Box(BaseModel):
    request: str
    articles: list[BoxArticle]


async def from_a_listed_site(request: Request, service: TheService) -> None:
    """Refuse a site not in `box_origins`. Browsers send no Origin if the site's own server relays the request."""
    listed, origin = service.recommender.settings.box_origins, request.headers.get("origin")
    is_relayed = listed and origin is None and request.headers.get("sec-fetch-site") == "same-origin"
    if origin not in listed and not is_relayed:
        raise Refusal(403, "This site is not in `box_origins`.", "Origin")


router = APIRouter(prefix="/box", tags=["The box"], dependencies=[Depends(from_a_listed_site)])


@router.get("/related")
def box_related(
    like: Annotated[ArticleId, Query()],
    service: TheService,
    request: Request,
    k: Annotated[int, Query(ge=1, le=MOST_IN_A_BOX)] = 5,
) -> Box:
    """List visible articles like a visible one. It needs no token, and knows no reader."""
    recommender = service.recommender
    visitor = service.keys.visitor(request.client.host if request.client else "", request.headers.get("user-agent", ""))
    result = recommender.recommend(like, k=min(k, recommender.settings.t), visitor=visitor)
    return Box(request=result.request, articles=[_box_article(hit) for hit in service.measured(result).hits])


@router.post("/click", status_code=204)
def box_click(request: Annotated[Name, Query()], article: Annotated[ArticleId, Query()], service: TheService) -> None:
    """Count a click in a running experiment, once, if that list showed the article. It is nobody's reading."""
    service.recommender.click(request, article)


def _box_article(hit: Hit) -> BoxArticle:
    article = hit.article
    return BoxArticle(
        id=hit.id,
        title=hit.title,
        authors=article.get("authors", [])[:SHOWN_AUTHORS],
        et_al=len(article.get("authors", ())) > SHOWN_AUTHORS,
        year=article.get("year"),
        venue=article.get("venue"),
        link=link_of(article),
    )
