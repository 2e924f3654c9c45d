"""Take a request through an experiment: two rankings of one set of candidates are drafted into one list.

The drafting is team-draft interleaving (Radlinski, Kurup and Joachims, 2008).
"""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import shake_128
from typing import NamedTuple

import numpy as np

from esrec.ranking.alvectors import ALVectors
from esrec.ranking.plan import Candidates, Plan, Reader, Weighting
from esrec.ranking.rank import Ranked, rank
from esrec.types.auvector import normalised
from esrec.types.clock import now_as_text
from esrec.types.experiment import Impression
from esrec.types.identity import digest
from esrec.types.request import Request
from esrec.types.result import ListOrder


class Enrolment(NamedTuple):
    """Holds a request's part in an experiment."""

    name: str
    weightings: Sequence[Weighting | None]  # the control's and the treatment's. None is the engine's own order

    def for_both(self) -> Weighting:
        """Return what the candidates are sought by, which weighs all that either ranking does."""
        weights = {"similarity": 1.0}
        for weighting in filter(None, self.weightings):
            weights |= {name: weight or weights.get(name, 0.0) for name, weight in weighting.weights.items()}
        return Weighting(normalised(weights))


def takes_part(request: Request, reader: Reader) -> bool:
    """Tell whether a request may be enrolled. Someone who has said how they want their list ranked gets just that."""
    has_own_ranking = request.weights is not None or request.v is not None or reader.profile.stated_weights
    return request.experiment and bool(request.user or request.visitor) and not has_own_ranking


def interleaved(
    enrolment: Enrolment, plan: Plan, reader: Reader, candidates: Candidates, features: ALVectors
) -> Ranked:
    """Draft the two rankings into one. The hits are explained by the treatment's weights, unless that is the engine."""
    control, treatment = (
        rank(plan._replace(weighting=weighting), reader, candidates, features) if weighting else None
        for weighting in enrolment.weightings
    )
    shown = treatment or control or rank(plan, reader, candidates, features)
    engines = list(range(len(features)))
    if not candidates.is_portals:
        engines = np.argsort(-np.asarray(shown.case.measures["similarity"].indicators["score"]), kind="stable").tolist()
    request = plan.request
    seed = digest(enrolment.name, request.user or request.visitor, request.query, request.text, request.like)  # no page
    order, teams = team_draft(control.order if control else engines, treatment.order if treatment else engines, seed)
    return replace(shown, order=order, teams=teams)


def impression_of(ranked: Ranked, order: ListOrder, request_id: str, rows: Sequence[int], first: int) -> Impression:
    """Describe the page that shows these rows from the position `first` on."""
    request, shown = ranked.case.plan.request, [ranked.case.features.ids[row] for row in rows]
    impression = Impression(request_id, request.user, request.visitor, shown, first, now_as_text())
    team_of = dict(zip(order.ids, order.teams, strict=False))
    if not team_of.keys() >= set(shown):  # there is no experiment, or a hit has come since its first page
        return impression
    return impression._replace(experiment=order.experiment, teams=[team_of[id] for id in shown])


def team_draft(control: Sequence[int], treatment: Sequence[int], seed: str) -> tuple[list[int], dict[int, int]]:
    """Merge two orders of the same rows. Also return the team that picked each row: 0 or 1.

    In each round both pick their best row that is left, and a coin says who goes first. So clicks that depend only on
    the position favour neither.
    """
    wishes = iter(control), iter(treatment)
    picked: dict[int, int] = {}
    for coin in shake_128(seed.encode()).digest((len(control) + 1) // 2):
        for team in (coin & 1, ~coin & 1):
            for row in wishes[team]:
                if row not in picked:
                    picked[row] = team
                    break
    return list(picked), picked
