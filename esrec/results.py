"""Turn a ranked list into a result: fetch the page's articles, and have them explained."""

from collections.abc import Sequence
from typing import NamedTuple

from esrec.engine.stores.articles import Catalog
from esrec.features.store import Features
from esrec.ranking.content import nearest_of
from esrec.ranking.explain import (
    based_on,
    basis_of,
    good_matches_in,
    hits_on,
    notes_on,
    unknown_syntax,
    unmatched_interests,
    why_short,
)
from esrec.ranking.plan import Page
from esrec.ranking.rank import Ranked
from esrec.types.request import Request
from esrec.types.result import Result


class RankedList(NamedTuple):
    """Holds a request's whole list, before any article is fetched."""

    ranked: Ranked
    ids: Sequence[str]  # in the order to show
    rows: Sequence[int]  # of the page, among the candidates
    request_id: str
    catalog: Catalog  # as the visitor may see it
    features: Features
    suggestion: str | None


def result_of(made: RankedList, request: Request) -> Result:
    """Fetch the page's articles, and explain them."""
    ranked, rows, start = made.ranked, made.rows, (request.page - 1) * request.k
    case, weighting, ids = ranked.case, ranked.weighting, ranked.case.features.ids
    nearest = _nearest_liked(ranked, rows, made.features)
    mentioned = [name for name in nearest.values() if name in case.reader.profile.learned.exemplars]
    articles = made.catalog.articles(list(dict.fromkeys([*(ids[row] for row in rows), *mentioned])))
    notes = notes_on(ranked)
    if len(made.ids) < start + request.k:
        notes.append(why_short(ranked, len(made.ids), made.features.metadata.arrivals.is_first_loading))
    respelled, total = case.plan.request.query != request.query, case.candidates.total
    if made.suggestion:
        instead = f"These are the hits for “{made.suggestion}”, since “{request.query}” looks misspelt."
        notes.insert(0, instead if respelled else f"Did you mean “{made.suggestion}”?")
    return Result(
        request=made.request_id,
        hits=hits_on(ranked, rows, start + 1, Page(articles, nearest)),
        weights=weighting.weights,
        weights_source=weighting.source,
        v=weighting.v,
        basis=basis_of(ranked),
        candidates=len(made.ids),
        page=request.page,
        compromise=[ids[row] for row in ranked.ranking.compromise],
        notes=notes,
        partial=case.candidates.partial,
        wanted_weights=weighting.wanted,
        suggestion=made.suggestion,
        respelled=respelled,
        relaxed=case.plan.request.relaxed,
        malformed=request.parsed.is_malformed,
        unknown_syntax=unknown_syntax(ranked),
        identifier=request.identifier,
        based_on=based_on(ranked),
        unmatched_interests=unmatched_interests(ranked),
        good_matches=good_matches_in(ranked),
        total=max(total or 0, len(made.ids)) if request.query and request.facets else None,
        facets=case.candidates.facets,
    )


def _nearest_liked(ranked: Ranked, rows: Sequence[int], features: Features) -> dict[int, str]:
    """Find what each hit is close to in the reader's library or interests, for its reasons."""
    case = ranked.case
    mean, ids = case.plan.corpus.mean_embedding, case.reader.profile.learned.exemplars
    is_for_reader = "interest" in case.measures or case.plan.scenario.similar_to == "reader"
    if mean is None or not is_for_reader or not rows:
        return {}
    exemplars = list(filter(None, map(features.cache.get, ids)))
    if len(exemplars) < len(ids):
        exemplars = [row for _, row in sorted(features.of_ids(ids).items(), key=lambda item: ids.index(item[0]))]
    nearest = nearest_of(case.reader, case.features.embeddings_of(rows), features.as_arrays(exemplars), mean)
    return {row: name for row, name in zip(rows, nearest, strict=True) if name}
