"""Routes that find and rank articles."""

from typing import Annotated

from fastapi import APIRouter, Query

from esrec.errors import InvalidRequest, UnknownArticle
from esrec.model import Article
from esrec.recommender import Recommender
from esrec.result import Result
from esrec.web.access import TheCaller
from esrec.web.failures import Refusal
from esrec.web.inputs import ArticleId, Listing, Ranking, Related, Search
from esrec.web.replies import ARTICLE_REFERENCE, Overview
from esrec.web.service import TheService

LISTED_VENUES = 200

router = APIRouter(prefix="/v1", tags=["Articles"])


@router.get("/search")
def search(asked: Annotated[Search, Query()], caller: TheCaller, service: TheService) -> Result:
    """Articles that match plain words, in the order of the reader's weights."""
    return rank(Ranking(**dict(asked)), caller, service)


@router.get("/related")
def related(asked: Annotated[Related, Query()], caller: TheCaller, service: TheService) -> Result:
    """Articles like those in `like`."""
    return rank(Ranking(**dict(asked)), caller, service)


@router.get("/recommendations")
def recommendations(asked: Annotated[Listing, Query()], caller: TheCaller, service: TheService) -> Result:
    """Unread articles that suit the reader. With no reader, the catalogue's leading articles."""
    return rank(Ranking(**dict(asked)), caller, service)


@router.post("/rank")
def rank(asked: Ranking, caller: TheCaller, service: TheService) -> Result:
    """Any of the three lists, with nothing in the URL. It also takes a long text and an engine filter."""
    if asked.filter is not None:
        caller.require_service("filter")
    try:
        return service.measured(_ranked(service.recommender, asked, caller.acting_for(asked.user)))
    except UnknownArticle:
        raise Refusal(404, "No article has one of these ids or DOIs.", "like") from None


@router.get("/article", responses={200: {"content": {"application/json": {"schema": ARTICLE_REFERENCE}}}})
def article(article: Annotated[ArticleId, Query()], caller: TheCaller, service: TheService) -> Article:
    """One article."""
    return service.recommender.article(article)


@router.get("/catalog")
def catalog(caller: TheCaller, service: TheService) -> Overview:
    """What a page needs to build its sliders and filters."""
    recommender = service.recommender
    recommender.catalog.require_visibility()
    return Overview(
        articles=recommender.catalog.survey.get().statistics.size,
        criteria=recommender.ranker.criteria,
        presets=recommender.ranker.presets,
        venues=recommender.catalog.commonest("venue", LISTED_VENUES),
        years=service.years(),
        token_reader=caller.only_reader,
    )


def _ranked(recommender: Recommender, asked: Ranking, user: str | None) -> Result:
    options = asked.options()
    options["filter"] = asked.filter
    if asked.query is None:
        return recommender.recommend(asked.like, text=asked.text, user=user, **options)
    if asked.like or asked.text:
        raise InvalidRequest("Give `query` to search, or `like` or `text` for related articles, not both.", "query")
    return recommender.search(asked.query, user=user, **options)
