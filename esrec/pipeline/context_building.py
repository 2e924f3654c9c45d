"""Gathers what is known of a request before any candidate is sought."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from esrec.context import Anchors, Context
from esrec.engine.fields.schema import Schema
from esrec.engine.stores.articles import Catalog
from esrec.engine.stores.bundle import Stores
from esrec.request_vectors import RequestVectors
from esrec.types.article import Json
from esrec.types.profile import Profile, Tuned
from esrec.types.request import Request

MOST_ANCHORS = 500  # of the likes in a library, and as many dislikes
NEW_YEARS = 2  # the last may have only just begun


def context_for(stores: Stores, request: Request, profile: Profile, tuned: Tuned | None, is_portals: bool) -> Context:
    description = stores.catalog.description.get()
    if request.new is True:
        request = _for_what_is_new(stores.catalog, request)
    catalog = stores.catalog.unrestricted() if request.restricted else stores.catalog
    liked = catalog.hits_named(request.like) if request.like else {}
    return Context(
        request=request,
        kind="search" if is_portals else request.kind,
        is_portals=is_portals,
        stores=stores,
        description=description,
        counts=stores.profiles.counts.get(),
        profile=profile,
        tuned=tuned,
        liked_texts={id: description.schema.content(hit) for id, hit in liked.items()},
        anchors=_liked_anchors(description.schema, liked) if liked else _library_anchors(profile),
        vectors=RequestVectors(
            stores.vectors, stores.vectors.space, request.text or request.parsed.words, list(liked), profile
        ),
    )


def with_query_of(context: Context, query: str) -> Context:
    request = replace(context.request, query=query)
    return replace(context, request=request, vectors=replace(context.vectors, typed=request.parsed.words))


def _for_what_is_new(catalog: Catalog, request: Request) -> Request:
    """Where arrivals are not recorded, it is what was published last."""
    if since := catalog.latest_arrivals():
        return replace(request, new=since)
    first, last = request.years
    if catalog.statistics.years:
        first_new_year = catalog.statistics.years[1] - NEW_YEARS + 1
        first = max(first_new_year, first or 1)
        first = min(first, last or first)
    return replace(request, new=False, years=(first, last))


def _liked_anchors(schema: Schema, liked: Mapping[str, Json]) -> Anchors:
    lists = schema.candidates(list(liked.values()), ("references", "doi")).lists
    dois = {doi: 1.0 for cell in lists["doi"] for doi in cell[:1]}
    cited = Counter(chain.from_iterable(lists["references"]))
    return Anchors(dict.fromkeys(liked, 1.0), dois, cited, citers=cited, is_library=False)


def _library_anchors(profile: Profile) -> Anchors:
    learned = profile.learned
    weights = profile.history.strongest(MOST_ANCHORS, MOST_ANCHORS)
    return Anchors(weights, learned.dois, learned.cited, learned.citers, is_library=True)
