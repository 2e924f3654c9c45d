"""Fits the catalogue's default weights and v to held-out events."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from esrec.evaluation.metrics import paired_p, score
from esrec.evaluation.splits import hold_out
from esrec.evaluation.trial import NothingToPredict, open_trial
from esrec.model import Progress, ignore_progress
from esrec.ranker import Ranker
from esrec.ranking.compromise import Floats
from esrec.ranking.pool import Pool
from esrec.ranking.profile import Defaults, Profile
from esrec.ranking.weights import Weights, normalised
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
    defaults: Defaults  # the fit, stored or not


class _Case(NamedTuple):
    profile: Profile
    pool: Pool
    gains: dict[str, float]


def tune(recommender: Recommender, readers: int = 1500, progress: Progress = ignore_progress) -> Tuning:
    """Stores the fit only if it beats the defaults in force on readers that it was not fitted to."""
    catalog = copy(recommender.catalog)
    catalog.settings = catalog.settings.model_copy(update={"weights": {}, "v": None})
    _, old = recommender.ranker.profiles.load([])
    split = hold_out(list(recommender.readers.events.all()))
    with open_trial(catalog, split, readers, progress) as trial:
        if len(trial.gains) < LEAST_READERS:
            raise NothingToPredict(
                f"Tuning needs {LEAST_READERS} readers with held-out events, and there are {len(trial.gains)}. "
                "Import more feedback first."
            )
        ranker, cases = trial.ranker("fitted"), []
        for profile in trial.profiles("fitted"):
            run = trial.run(profile, weights=dict.fromkeys(ranker.criteria, 1.0))
            candidates = trial.candidates(run)
            cases.append(_Case(profile, ranker.pool(run.plan, candidates), trial.gains[profile.user]))
            progress("Gathering candidates", len(cases), len(trial.gains))

        halves = cases[::2], cases[1::2]
        fits: list[Defaults] = []
        for part in (halves[1], halves[0], cases):
            progress("Fitting", len(fits), 3)
            fits.append(_fit(ranker, part))
        before = np.concatenate([_ndcg(ranker, half, old) for half in halves])
        after = np.concatenate([_ndcg(ranker, half, fit) for half, fit in zip(halves, fits, strict=False)])
    better = bool(after.mean() > before.mean()) and fits[-1] != old
    if better:
        recommender.ranker.profiles.save_defaults(fits[-1])
    return Tuning(
        len(cases), split.by_time, float(before.mean()), float(after.mean()), paired_p(after, before), better, fits[-1]
    )


def _fit(ranker: Ranker, cases: Sequence[_Case]) -> Defaults:
    weights = _choice_model(cases)
    usual = {name: float(np.mean([case.profile.taste.weights.get(name, 0) for case in cases])) for name in weights}
    choices = [
        # The average reader's leaning is added back when serving, so it comes off here.
        Defaults({name: round(max(w - gain * usual[name], LEAST_WEIGHT), 3) for name, w in weights.items()}, v, gain)
        for v, gain in product(V_CHOICES, GAIN_CHOICES)
    ]
    return max(choices, key=lambda defaults: _ndcg(ranker, cases, defaults).mean())


def _choice_model(cases: Sequence[_Case]) -> Weights:
    """Newton's method on a softmax over each reader's candidates: smooth, where NDCG itself is too noisy to climb."""
    names = list(dict.fromkeys(name for case in cases for name in case.pool.weights))
    lists = []
    for _, pool, gains in cases:
        chosen = np.array([gains.get(id, 0.0) for id in pool.candidates.ids])
        if chosen.any():
            features = np.zeros((len(chosen), len(names)))
            features[:, [names.index(name) for name in pool.weights]] = -pool.ranking.regret * len(pool.weights)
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


def _ndcg(ranker: Ranker, cases: Sequence[_Case], defaults: Defaults | None) -> Floats:
    scores = []
    for profile, pool, gains in cases:
        plan = ranker.plan(None, None, profile, defaults, feed=True)
        weights = {name: plan.weights.get(name, 0.0) for name in pool.weights}
        ranked = Pool(pool.candidates, pool.scoring, weights, plan.v, pool.values).ranked_ids(ranker.settings.k)
        scores.append(score(ranked, gains, ranker.settings.k).ndcg)
    return np.array(scores)
