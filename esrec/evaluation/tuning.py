"""Fit the catalogue's default weights and v, for each scenario, to what was held out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esrec.config import STANDARD_CRITERIA
from esrec.evaluation.metrics import paired_p, score
from esrec.evaluation.query_sets import QuerySet, sets_from_citations, sets_from_events
from esrec.evaluation.runs import NothingToPredict, evaluation_run
from esrec.evaluation.splits import hold_out
from esrec.pipeline import Pipeline
from esrec.ranking.plan import Case, Measure
from esrec.ranking.rank import Ranked, arrange
from esrec.ranking.scaling import stretched
from esrec.ranking.weights import Weigher
from esrec.recommender import Recommender
from esrec.scenarios import SCENARIOS
from esrec.types.auvector import Weights, normalised
from esrec.types.profile import Fit, Tuned
from esrec.types.report import Progress, ignore_progress
from esrec.types.vectors import Floats, looked_up

LEAST_READERS = 20
LEAST_REQUESTS = 50  # of any other scenario
LEAST_WEIGHT = 0.01  # so that no criterion is switched off, and a new reader's list has something to go by
LEAST_SIMILARITY = 0.2  # wherever something was asked for
SIGNIFICANT = 0.05
V_CHOICES = (1.0, 0.75, 0.5)  # the weights are fitted to a weighted sum, which is the first
GAIN_CHOICES = (0.1, 0.3)


@dataclass(frozen=True)
class Outcome:
    requests: int
    before: float  # NDCG@k with the defaults in force
    after: float  # with the new ones, each request scored by a fit to the other half
    p: float
    stored: bool


@dataclass(frozen=True)
class Tuning:
    """Reports on a tuning. `readers` to `stored` are of the first scenario: a reader's list, where there are events."""

    readers: int
    by_time: bool
    before: float
    after: float
    p: float
    stored: bool
    defaults: Tuned  # the fits, stored or not
    uses: dict[str, Outcome]


class _Judged(NamedTuple):
    case: Case
    gains: dict[str, float]


def tune(recommender: Recommender, readers: int = 1500, progress: Progress = ignore_progress) -> Tuning:
    """Fit each scenario's weights, and store a fit only if it gains significantly on requests it was not fitted to."""
    settings = recommender.settings.model_copy(update={"weights": {}, "v": None, "learner": "fitted"})
    stores = replace(recommender.stores, settings=settings)
    pipeline, split = Pipeline(stores), hold_out(list(stores.events.all()))
    cases: dict[str, list[_Judged]] = {}
    with suppress(NothingToPredict), evaluation_run(pipeline, split, readers, progress) as run:
        cases |= _gathered(sets_from_events(run), progress)
    cases |= _gathered(sets_from_citations(pipeline, progress), progress)
    if not cases:
        raise NothingToPredict(
            f"Tuning needs {LEAST_READERS} readers with held-out events, or {LEAST_REQUESTS} recent articles that cite "
            "earlier ones in the catalogue. Import more feedback first."
        )

    in_force = stores.profiles.load_tuned()
    kept, fitted, outcomes = in_force, in_force, {}
    for done, (name, own) in enumerate(cases.items()):
        progress("Fitting", done, len(cases))
        best, outcomes[name] = _cross_validated(pipeline.weigher, name, own, kept)
        fitted = replace(fitted, gain=best.gain).with_fit(name, best.fits[name])
        kept = best if outcomes[name].stored else kept
    if kept != in_force:
        stores.profiles.save_defaults(kept)
    first, count = next(iter(outcomes.values())), len(cases.get("reader", ()))
    return Tuning(count, split.by_time, first.before, first.after, first.p, first.stored, fitted, outcomes)


def reset(recommender: Recommender) -> None:
    """Go back to esrec's own defaults."""
    recommender.stores.profiles.save_defaults(Tuned())


def _gathered(sets: Mapping[str, QuerySet], progress: Progress) -> dict[str, list[_Judged]]:
    cases: dict[str, list[_Judged]] = {}
    for name, own in sets.items():
        if len(own.queries) < (LEAST_READERS if name == "reader" else LEAST_REQUESTS):
            continue
        everything = dict.fromkeys([*SCENARIOS[name].defaults.weights, *own.replay.stores.settings.criteria], 1.0)
        cases[name] = []
        for query in own.queries:
            progress(f"Gathering candidates for {SCENARIOS[name].label}", len(cases[name]), len(own.queries))
            cases[name].append(_Judged(_slim(own.rank(query, weights=everything)), query.gains))
    return cases


def _slim(ranked: Ranked) -> Case:
    """Keep only what ordering the candidates again needs, because thousands of lists are held at once."""
    case = ranked.case
    measures = {name: Measure(m.values, m.indicators, is_related=m.is_related) for name, m in case.measures.items()}
    plan = case.plan._replace(request=replace(case.plan.request, weights=None))
    return replace(case, plan=plan, measures=measures, features=case.features.released())


def _cross_validated(weigher: Weigher, scenario: str, cases: Sequence[_Judged], old: Tuned) -> tuple[Tuned, Outcome]:
    halves = cases[::2], cases[1::2]
    before = np.concatenate([_ndcg(weigher, half, old) for half in halves])
    after = np.concatenate(
        [_ndcg(weigher, scored, _fit(weigher, scenario, other, old)) for scored, other in (halves, halves[::-1])]
    )
    new = _fit(weigher, scenario, cases, old)
    p = paired_p(after, before)
    is_better = bool(after.mean() > before.mean()) and p < SIGNIFICANT and new != old
    return new, Outcome(len(cases), float(before.mean()), float(after.mean()), p, is_better)


def _fit(weigher: Weigher, scenario: str, cases: Sequence[_Judged], old: Tuned) -> Tuned:
    weights = _weights(cases)
    if scenario != "reader":
        weights["similarity"] = max(weights["similarity"], LEAST_SIMILARITY)
    offsets = [case.reader.profile.learned.weights for case, _ in cases]
    usual = {name: float(np.mean([offset.get(name, 0) for offset in offsets])) for name in weights}

    def with_fit(v: float, gain: float) -> Tuned:
        # The average reader's offset is added back when serving, so it comes off here.
        centred = {name: _not_off(weight - gain * usual[name]) for name, weight in weights.items()}
        return replace(old, gain=gain).with_fit(scenario, Fit(centred, v))

    gain = old.gain
    if scenario == "reader":
        gain = max(GAIN_CHOICES, key=lambda gain: _ndcg(weigher, cases, with_fit(V_CHOICES[0], gain)).mean())
    choices = [with_fit(v, gain) for v in V_CHOICES]
    return choices[proven_best([_ndcg(weigher, cases, choice) for choice in choices])]


def proven_best(scores: Sequence[Floats]) -> int:
    """Return which choice scores best on the same requests. The first stays unless it is beaten by more than chance."""
    best = int(np.mean(scores, axis=1).argmax())
    return best if best and paired_p(scores[best], scores[0]) < SIGNIFICANT else 0


def _not_off(weight: float) -> float:
    return round(weight, 3) if abs(weight) > LEAST_WEIGHT else LEAST_WEIGHT


def _weights(cases: Sequence[_Judged]) -> Weights:
    names = list(dict.fromkeys(name for case, _ in cases for name in case.measures))
    lists = []
    for case, gains in (judged for judged in cases if judged.case.features):
        absent = np.zeros(len(case.features))
        columns = [stretched(case.measures[name].values) if name in case.measures else absent for name in names]
        lists.append((np.array(columns).T, looked_up(gains, case.features.library_ids)))
    may_be_negative = np.array([name in STANDARD_CRITERIA for name in names])  # readers may prefer the less known
    return normalised(dict(zip(names, choice_weights(lists, may_be_negative).tolist(), strict=True)))


def _ndcg(weigher: Weigher, cases: Sequence[_Judged], tuned: Tuned) -> Floats:
    scores = []
    for case, gains in cases:
        plan, k = case.plan._replace(weighting=weigher.weighting(case.plan, case.reader, tuned)), case.plan.request.k
        scores.append(score(arrange(replace(case, plan=plan)).top(k), gains, k).ndcg)
    return np.array(scores)


RIDGE = 0.05
NEWTON_STEPS = 20


def choice_weights(lists: Sequence[tuple[Floats, Floats]], may_be_negative: NDArray[np.bool_]) -> Floats:
    """Find the weights under which the wanted candidates are likeliest, from each list's criteria and gains.

    A weight that comes out negative, and may not be, is left out and the rest are fitted again. Just raising it to 0
    would leave the others making up for it.
    """
    kept, weights = np.ones(len(may_be_negative), bool), np.zeros(len(may_be_negative))
    while kept.any():
        weights[kept] = _most_likely([(features[:, kept], gains) for features, gains in lists], int(kept.sum()))
        worst = np.where(may_be_negative, 0, weights).argmin()
        if may_be_negative[worst] or weights[worst] >= 0:
            break
        kept[worst], weights[worst] = False, 0
    return weights


def _most_likely(lists: Sequence[tuple[Floats, Floats]], size: int) -> Floats:
    """Run Newton's method on a softmax over each list. That is smooth, where NDCG itself is too noisy to climb."""
    # A list with many answers counts for more, but not in proportion.
    useful = [(features, gains / np.sqrt(gains.sum())) for features, gains in lists if gains.any()]
    weights = np.zeros(size)
    for _ in range(NEWTON_STEPS):
        gradient, hessian = -RIDGE * weights, RIDGE * np.eye(size)
        for features, chosen in useful:
            scores = features @ weights
            odds = np.exp(scores - scores.max())
            share = odds / odds.sum()
            centred = features - share @ features
            gradient += chosen @ centred
            hessian += chosen.sum() * (centred.T * share) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights += step / max(np.abs(step).max() / 2, 1)  # a full step from far away can overshoot
    return weights
