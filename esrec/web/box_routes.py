"""The box of related articles, for anonymous visitors of the sites that the operator lists."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from esrec.types.article import link_of
from esrec.types.experiment import new_request_id
from esrec.types.result import Hit
from esrec.web.failures import Refusal
from esrec.web.inputs import ArticleId, Name
from esrec.web.service import TheService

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
    """Browsers send no Origin where the site's own server passes the request on."""
    listed, origin = service.recommender.settings.box_origins, request.headers.get("origin")
    if origin in listed:
        response.headers["Access-Control-Allow-Origin"] = str(origin)
    elif not (listed and origin is None and request.headers.get("sec-fetch-site") == "same-origin"):
        raise Refusal(403, "This site is not in `box_origins`.", "Origin")


router = APIRouter(prefix="/box", tags=["The box"], dependencies=[Depends(from_a_listed_site)])


@router.get("/related")
def box_related(
    like: Annotated[ArticleId, Query()], service: TheService, k: Annotated[int, Query(ge=1, le=MOST_IN_A_BOX)] = 5
) -> Box:
    """Visible articles like a visible one. Needs no token, and knows no reader."""
    recommender = service.recommender
    result = recommender.recommend(like, k=min(k, recommender.settings.t), visitor=new_request_id())
    return Box(request=result.request, articles=[_shown(hit) for hit in service.measured(result).hits])


@router.post("/click", status_code=204)
def box_click(request: Annotated[Name, Query()], article: Annotated[ArticleId, Query()], service: TheService) -> None:
    """It counts in a running experiment, once, if that list showed the article. It is nobody's reading."""
    service.recommender.click(request, article)


def _shown(hit: Hit) -> BoxArticle:
    article = hit.article
    return BoxArticle(
        id=hit.id,
        title=hit.title,
        authors=article.get("authors", [])[:SHOWN_AUTHORS],
        year=article.get("year"),
        venue=article.get("venue"),
        link=link_of(article),
    )
