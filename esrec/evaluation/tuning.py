"""Fits the catalogue's default weights and v to held-out events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from esrec.evaluation.metrics import paired_p, score
from esrec.evaluation.splits import hold_out
from esrec.evaluation.trial import NothingToPredict, open_trial
from esrec.model.profile import Tuned
from esrec.model.report import Progress, ignore_progress
from esrec.model.weights import Weights, normalised
from esrec.pipeline.arrange import Ranked, arrange
from esrec.pipeline.stages import Pipeline
from esrec.ranking.vikor import Floats
from esrec.recommender import Recommender

LEAST_READERS = 20
LEAST_WEIGHT = 0.01  # so that no criterion is switched off, and a new reader's list has something to go by
V_CHOICES = (0.5, 0.75, 1.0)
GAIN_CHOICES = (0.1, 0.3)
RIDGE = 0.05


@dataclass(frozen=True)
class Tuning:
    readers: int
    by_time: bool
    before: float  # NDCG@k with the defaults in force
    after: float  # with the new ones, each reader scored by a fit to the other half
    p: float
    stored: bool
    defaults: Tuned  # the fit, stored or not


class _Case(NamedTuple):
    ranked: Ranked  # with every criterion measured
    gains: dict[str, float]


def tune(recommender: Recommender, readers: int = 1500, progress: Progress = ignore_progress) -> Tuning:
    """Stores the fit only if it beats the defaults in force on readers that it was not fitted to."""
    stores = recommender.stores.with_settings(weights={}, v=None, learner="fitted")
    _, old = stores.profiles.load([])
    split = hold_out(list(stores.events.all()))
    with open_trial(stores, split, readers, progress) as trial:
        if len(trial.gains) < LEAST_READERS:
            raise NothingToPredict(
                f"Tuning needs {LEAST_READERS} readers with held-out events, and there are {len(trial.gains)}. "
                "Import more feedback first."
            )
        pipeline, cases = Pipeline(trial.stores), []
        for profile in trial.profiles("fitted"):
            ranked = trial.rank(profile, weights=dict.fromkeys(pipeline.weigher.names, 1.0))
            cases.append(_Case(ranked, trial.gains[profile.user]))
            progress("Gathering candidates", len(cases), len(trial.gains))

        halves = cases[::2], cases[1::2]
        fits: list[Tuned] = []
        for part in (halves[1], halves[0], cases):
            progress("Fitting", len(fits), 3)
            fits.append(_fit(pipeline, part))
        before = np.concatenate([_ndcg(pipeline, half, old) for half in halves])
        after = np.concatenate([_ndcg(pipeline, half, fit) for half, fit in zip(halves, fits, strict=False)])
    better = bool(after.mean() > before.mean()) and fits[-1] != old
    if better:
        stores.profiles.save_defaults(fits[-1])
    return Tuning(
        len(cases), split.by_time, float(before.mean()), float(after.mean()), paired_p(after, before), better, fits[-1]
    )


def _fit(pipeline: Pipeline, cases: Sequence[_Case]) -> Tuned:
    weights = _choice_model(cases)
    usual = {
        name: float(np.mean([case.ranked.context.profile.learned.weights.get(name, 0) for case in cases]))
        for name in weights
    }
    choices = [
        # The average reader's leaning is added back when serving, so it comes off here.
        Tuned({name: round(max(w - gain * usual[name], LEAST_WEIGHT), 3) for name, w in weights.items()}, v, gain)
        for v, gain in product(V_CHOICES, GAIN_CHOICES)
    ]
    return max(choices, key=lambda defaults: _ndcg(pipeline, cases, defaults).mean())


def _choice_model(cases: Sequence[_Case]) -> Weights:
    """Newton's method on a softmax over each reader's candidates: smooth, where NDCG itself is too noisy to climb."""
    names = list(dict.fromkeys(name for case in cases for name in case.ranked.context.weighting.weights))
    lists = []
    for ranked, gains in cases:
        measured = ranked.context.weighting.weights
        chosen = np.array([gains.get(id, 0.0) for id in ranked.candidates.ids])
        if chosen.any():
            features = np.zeros((len(chosen), len(names)))
            features[:, [names.index(name) for name in measured]] = -ranked.ranking.regret * len(measured)
            lists.append((features, chosen / np.sqrt(chosen.sum())))  # a busy reader counts more, but not in proportion
    weights = np.zeros(len(names))
    for _ in range(20):
        gradient, hessian = -RIDGE * weights, RIDGE * np.eye(len(names))
        for features, chosen in lists:
            odds = np.exp((scores := features @ weights) - scores.max())
            centred = features - (share := odds / odds.sum()) @ features
            gradient += chosen @ centred
            hessian += chosen.sum() * (centred.T * share) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights += step / max(np.abs(step).max() / 2, 1)  # a full step from far away can overshoot
    return normalised(dict(zip(names, weights.clip(0).tolist(), strict=True)))


def _ndcg(pipeline: Pipeline, cases: Sequence[_Case], defaults: Tuned | None) -> Floats:
    scores = []
    for ranked, gains in cases:
        request = replace(ranked.context.request, weights=None)
        context = pipeline.weighed(replace(ranked.context, request=request, tuned=defaults))
        top = arrange(context, ranked.candidates, ranked.measures).top(request.k)
        scores.append(score(top, gains, request.k).ndcg)
    return np.array(scores)
