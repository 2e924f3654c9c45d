"""Fits the catalogue's default weights and v, for each use, to what was held out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from esrec.config import STANDARD_CRITERIA
from esrec.context import Context
from esrec.criteria.criterion import Measure
from esrec.evaluation.exams import Exam, exams_from_citations, exams_from_events
from esrec.evaluation.fitting import choice_weights
from esrec.evaluation.metrics import paired_p, score
from esrec.evaluation.splits import hold_out
from esrec.evaluation.trial import NothingToPredict, open_trial
from esrec.pipeline.arrange import Ranked, arrange
from esrec.pipeline.stages import Pipeline
from esrec.ranking.candidates import Candidates, looked_up
from esrec.ranking.scaling import stretched
from esrec.types.vectors import Floats
from esrec.ranking.weights import DEFAULTS
from esrec.recommender import Recommender
from esrec.types.auvector import Weights, normalised
from esrec.types.profile import Fit, Tuned
from esrec.types.report import Progress, ignore_progress
from esrec.types.request import USES, Use

LEAST_READERS = 20
LEAST_REQUESTS = 50  # of any other use
LEAST_WEIGHT = 0.01  # so that no criterion is switched off, and a new reader's list has something to go by
LEAST_SIMILARITY = 0.2  # wherever something was asked for
V_CHOICES = (0.5, 0.75, 1.0)
GAIN_CHOICES = (0.1, 0.3)


@dataclass(frozen=True)
class Trialled:
    requests: int
    before: float  # NDCG@k with the defaults in force
    after: float  # with the new ones, each request scored by a fit to the other half
    p: float
    stored: bool


@dataclass(frozen=True)
class Tuning:
    """`readers` to `stored` are those of the first use: the reader's own list, where there are events."""

    readers: int
    by_time: bool
    before: float
    after: float
    p: float
    stored: bool
    defaults: Tuned  # the fits, stored or not
    uses: dict[Use, Trialled]


class _Case(NamedTuple):
    context: Context
    candidates: Candidates
    measures: Mapping[str, Measure]
    gains: dict[str, float]


def tune(recommender: Recommender, readers: int = 1500, progress: Progress = ignore_progress) -> Tuning:
    """Stores a fit only if it beats the defaults in force on requests that it was not fitted to."""
    stores = recommender.stores.with_settings(weights={}, v=None, learner="fitted")
    split = hold_out(list(stores.events.all()))
    cases: dict[Use, list[_Case]] = {}
    with suppress(NothingToPredict), open_trial(stores, split, readers, progress) as trial:
        cases |= _gathered(exams_from_events(trial), progress)
    cases |= _gathered(exams_from_citations(stores, progress), progress)
    if not cases:
        raise NothingToPredict(
            f"Tuning needs {LEAST_READERS} readers with held-out events, or {LEAST_REQUESTS} recent articles that cite "
            "earlier ones in the catalogue. Import more feedback first."
        )

    pipeline, in_force = Pipeline(stores), stores.profiles.load([])[1] or Tuned()
    kept, fitted, uses = in_force, in_force, {}
    for done, (use, own) in enumerate(cases.items()):
        progress("Fitting", done, len(cases))
        best, uses[use] = _trialled(pipeline, use, own, kept)
        fitted = replace(fitted, gain=best.gain).with_fit(use, best.fit_for(use) or DEFAULTS[use])
        kept = best if uses[use].stored else kept
    if kept != in_force:
        stores.profiles.save_defaults(kept)
    first = next(iter(uses.values()))
    return Tuning(
        len(cases.get("reader", ())), split.by_time, first.before, first.after, first.p, first.stored, fitted, uses
    )


def _gathered(exams: Mapping[Use, Exam], progress: Progress) -> dict[Use, list[_Case]]:
    cases: dict[Use, list[_Case]] = {}
    for use, exam in exams.items():
        if len(exam.questions) < (LEAST_READERS if use == "reader" else LEAST_REQUESTS):
            continue
        everything = dict.fromkeys([*DEFAULTS[use].weights, *exam.stores.settings.criteria], 1.0)
        cases[use] = []
        for question in exam.questions:
            progress(f"Gathering candidates for {USES[use]}", len(cases[use]), len(exam.questions))
            cases[use].append(_case(exam.rank(question, weights=everything), question.gains))
    return cases


def _case(ranked: Ranked, gains: dict[str, float]) -> _Case:
    """Only what ordering them again needs, because thousands are held at once."""
    context, found = ranked.context, ranked.candidates
    unloaded = replace(context.vectors)
    return _Case(
        replace(context, request=replace(context.request, weights=None), vectors=unloaded),
        Candidates(found.ids, found.words, {}, {}, interest_of=found.interest_of),
        {name: Measure(measure.values, {}, ties=measure.ties) for name, measure in ranked.measures.items()},
        gains,
    )


def _trialled(pipeline: Pipeline, use: Use, cases: Sequence[_Case], old: Tuned) -> tuple[Tuned, Trialled]:
    halves = cases[::2], cases[1::2]
    before = np.concatenate([_ndcg(pipeline, half, old) for half in halves])
    after = np.concatenate(
        [_ndcg(pipeline, scored, _fit(pipeline, use, other, old)) for scored, other in (halves, halves[::-1])]
    )
    new = _fit(pipeline, use, cases, old)
    is_better = bool(after.mean() > before.mean()) and new != old
    return new, Trialled(len(cases), float(before.mean()), float(after.mean()), paired_p(after, before), is_better)


def _fit(pipeline: Pipeline, use: Use, cases: Sequence[_Case], old: Tuned) -> Tuned:
    weights = _weights(cases)
    if use != "reader":
        weights["similarity"] = max(weights["similarity"], LEAST_SIMILARITY)
    usual = {name: float(np.mean([c.context.profile.learned.weights.get(name, 0) for c in cases])) for name in weights}
    choices = []
    for v, gain in product(V_CHOICES, GAIN_CHOICES if use == "reader" else [old.gain]):
        # The average reader's leaning is added back when serving, so it comes off here.
        unleaned = {name: _not_off(weight - gain * usual[name]) for name, weight in weights.items()}
        choices.append(replace(old, gain=gain).with_fit(use, Fit(unleaned, v)))
    return max(choices, key=lambda tuned: _ndcg(pipeline, cases, tuned).mean())


def _not_off(weight: float) -> float:
    return round(weight, 3) if abs(weight) > LEAST_WEIGHT else LEAST_WEIGHT


def _weights(cases: Sequence[_Case]) -> Weights:
    names = list(dict.fromkeys(name for case in cases for name in case.measures))
    lists = []
    for _, candidates, measures, gains in (case for case in cases if case.candidates.ids):
        absent = np.zeros(len(candidates.ids))
        features = [stretched(measures[name].values) if name in measures else absent for name in names]
        lists.append((np.array(features).T, looked_up(gains, candidates.ids)))
    may_be_negative = np.array([name in STANDARD_CRITERIA for name in names])  # readers may prefer the less known
    return normalised(dict(zip(names, choice_weights(lists, may_be_negative).tolist(), strict=True)))


def _ndcg(pipeline: Pipeline, cases: Sequence[_Case], tuned: Tuned) -> Floats:
    scores = []
    for context, candidates, measures, gains in cases:
        weighting, k = pipeline.weigher.weighting(replace(context, tuned=tuned)), context.request.k
        scores.append(score(arrange(context.weighed_as(weighting), candidates, measures).top(k), gains, k).ndcg)
    return np.array(scores)
