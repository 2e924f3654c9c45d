"""A request's part in an experiment: two rankings of one set of candidates, drafted into one list."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np

from esrec.context import Context, Enrolment, Weighting
from esrec.pipeline.arrange import Ranked
from esrec.ranking.candidates import Candidates
from esrec.ranking.interleaving import team_draft
from esrec.types.auvector import normalised
from esrec.types.clock import now_as_text
from esrec.types.experiment import Draft, Impression
from esrec.types.identity import digest


def takes_part(context: Context) -> bool:
    """Someone who has said how they want their list ranked gets just that."""
    request = context.request
    has_own_ranking = request.weights is not None or request.v is not None or context.profile.stated_weights
    return request.experiment and bool(request.user or request.visitor) and not has_own_ranking


def for_both(weightings: Sequence[Weighting | None]) -> Weighting:
    """What the candidates are sought by: it weighs all that either ranking does."""
    weights = {"similarity": 1.0}
    for weighting in filter(None, weightings):
        weights |= {name: weight or weights.get(name, 0.0) for name, weight in weighting.weights.items()}
    return Weighting(normalised(weights))


def interleaved(
    context: Context, enrolment: Enrolment, candidates: Candidates, rank: Callable[[Context], Ranked]
) -> Ranked:
    """The hits are explained by the treatment's weights, unless that is the engine."""
    control, treatment = (
        rank(context.weighed_as(weighting)) if weighting else None for weighting in enrolment.weightings
    )
    rows = np.arange(len(candidates.ids)) if context.is_portals else np.argsort(-candidates.words, kind="stable")
    orders = [ranked.order if ranked else rows.tolist() for ranked in (control, treatment)]
    request = context.request
    seed = digest(enrolment.name, request.user or request.visitor, request.query, request.text, request.like)  # no page
    order, teams = team_draft(orders[0], orders[1], seed)
    if request.user and request.page > 1:
        order, teams = _as_on_first_page(context, candidates, order, teams)
    return replace(treatment or control or rank(context), order=order, teams=teams)


def log_shown(ranked: Ranked, request_id: str, rows: Sequence[int], first_position: int) -> None:
    context, ids = ranked.context, ranked.candidates.ids
    if not rows or not (context.enrolment or context.settings.keep_impressions):
        return
    user, visitor, shown = context.request.user, context.request.visitor, [ids[row] for row in rows]
    impression = Impression(
        request_id, user, visitor, shown, first_position, now_as_text(), access=context.profile.access
    )
    if context.enrolment:
        impression = impression._replace(experiment=context.enrolment.name, teams=[ranked.teams[row] for row in rows])
    if context.enrolment and user and first_position == 1:
        picks = [(_mark(ids[row]), ranked.teams[row]) for row in ranked.order]
        impression = impression._replace(draft=Draft(_list_key(context, ranked.candidates), picks))
    context.stores.impressions.add(impression)


def _as_on_first_page(
    context: Context, candidates: Candidates, order: list[int], teams: dict[int, int]
) -> tuple[list[int], dict[int, int]]:
    """A click on that page has changed the reader's profile, and with it the order."""
    first = context.stores.impressions.draft_of(_list_key(context, candidates))
    place_of = {mark: place for place, (mark, _) in enumerate(first)}
    places = {row: place_of.get(_mark(candidates.ids[row]), len(first)) for row in order}
    earlier_teams = {row: first[place][1] for row, place in places.items() if place < len(first)}
    return sorted(order, key=places.__getitem__), teams | earlier_teams


def _list_key(context: Context, candidates: Candidates) -> str:
    """The same for all pages. A portal's filters show only in the hits of its window."""
    request = replace(context.request, page=1, k=1, new=bool(context.request.new))
    return digest(
        context.enrolment and context.enrolment.name, request, sorted(candidates.ids) if context.is_portals else ""
    )


def _mark(id: str) -> int:
    return crc32(id.encode())
