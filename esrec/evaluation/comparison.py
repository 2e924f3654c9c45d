"""Runs the methods through a trial, and sums up how they did."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from esrec.engine.stores.bundle import Stores
from esrec.evaluation.exams import Exam, exams_from_citations, exams_from_events
from esrec.evaluation.methods import CONTENT, DEFAULT, Method, all_methods
from esrec.evaluation.metrics import Estimate, Metrics, estimate, paired_p, score
from esrec.evaluation.splits import Split, points_in_time
from esrec.evaluation.trial import NothingToPredict, Trial, open_trial
from esrec.recommender import Recommender
from esrec.types.event import Event
from esrec.types.report import Progress, ignore_progress
from esrec.types.request import USES, Use

PLOTTED = (CONTENT, "paper (PO), widrow-hoff", "paper (PO), history", DEFAULT)


@dataclass(frozen=True)
class Row:
    metrics: dict[str, Estimate]
    p: float  # of the difference from the default's NDCG
    coverage: float  # share of the catalogue that is in some reader's list
    unread: float  # share of lists that hold an article which nobody had read


@dataclass(frozen=True)
class Comparison:
    readers: int
    k: int
    by_time: bool
    tuned: bool
    methods: dict[str, Row]


def compare(
    recommender: Recommender,
    split: Split,
    readers: int = 1000,
    progress: Progress = ignore_progress,
    only: Sequence[str] | None = None,
) -> Comparison:
    _, tuned = recommender.stores.profiles.load([])
    methods = {name: method for name, method in all_methods(tuned).items() if only is None or name in (*only, DEFAULT)}
    k, size = recommender.settings.k, recommender.stores.catalog.statistics.size
    with open_trial(recommender.stores, split, readers, progress) as trial:
        lists = _lists(trial, methods, progress)
        read = trial.stores.profiles.counts.get().readers
    scores = {
        name: np.array([score(ranked, gains, k) for ranked, gains in zip(tops, trial.gains.values(), strict=True)])
        for name, tops in lists.items()
    }
    ndcg = Metrics._fields.index("ndcg")
    rows = {}
    for name, tops in lists.items():
        metrics = dict(zip(Metrics._fields, map(estimate, scores[name].T), strict=True))
        p = paired_p(scores[name][:, ndcg], scores[DEFAULT][:, ndcg])
        listed = {id for ranked in tops for id in ranked}
        with_an_unread = [ranked for ranked in tops if any(id not in read for id in ranked)]
        rows[name] = Row(metrics, p, coverage=len(listed) / size, unread=len(with_an_unread) / len(tops))
    return Comparison(len(trial.gains), k, split.by_time, tuned is not None, rows)


@dataclass(frozen=True)
class UseRow:
    requests: int
    content: Estimate  # NDCG in content order
    default: Estimate
    p: float


def by_use(
    recommender: Recommender, split: Split, readers: int, progress: Progress = ignore_progress
) -> dict[Use, UseRow]:
    """The default beside content order, for the uses other than a reader's list."""
    stores = recommender.stores
    rows: dict[Use, UseRow] = {}
    with suppress(NothingToPredict), open_trial(stores, split, readers, progress) as trial:
        rows |= _use_rows({"personal": exams_from_events(trial)["personal"]}, stores, progress)
    return rows | _use_rows(exams_from_citations(stores, progress), stores, progress)


def _use_rows(exams: Mapping[Use, Exam], live: Stores, progress: Progress) -> dict[Use, UseRow]:
    rows, k, (_, tuned) = {}, live.settings.k, live.profiles.load([])
    for use, exam in exams.items():
        scores: list[list[float]] = []
        for question in exam.questions:
            progress(f"Ranking {USES[use]}", len(scores), len(exam.questions))
            lists = exam.rank(question, weights="content"), exam.rank(question, tuned)
            scores.append([score(ranked.top(k), question.gains, k).ndcg for ranked in lists])
        if scores:
            content, default = np.array(scores).T
            rows[use] = UseRow(len(scores), estimate(content), estimate(default), paired_p(content, default))
    return rows


def over_time(
    recommender: Recommender, events: Sequence[Event], readers: int = 300, progress: Progress = ignore_progress
) -> dict[int, Comparison]:
    """By point in time, from 1 to 5. A point too early to have anything to predict is left out."""
    points = {}
    for point, split in enumerate(points_in_time(events), 1):
        with suppress(NothingToPredict):
            points[point] = compare(recommender, split, readers, progress, PLOTTED)
    return points


def _lists(trial: Trial, methods: Mapping[str, Method], progress: Progress) -> dict[str, list[list[str]]]:
    lists: dict[str, list[list[str]]] = {name: [] for name in methods}
    for learner in dict.fromkeys(method.learner for method in methods.values()):
        for profile in trial.profiles(learner):
            for name, method in methods.items():
                if method.learner == learner:
                    lists[name].append(method.top(trial, profile))
            progress("Recommending", sum(map(len, lists.values())), len(methods) * len(trial.gains))
    return lists
