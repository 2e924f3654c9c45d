"""Compare esrec's default with the paper's method and other baselines, and sum up how they did."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from esrec.config import Learner
from esrec.engine.queries.clauses import any_of
from esrec.engine.queries.content import boosted_natively, weighted_words
from esrec.engine.queries.scope import Scope
from esrec.engine.replies import hits_of
from esrec.evaluation.metrics import Estimate, Metrics, estimate, estimates, paired_p, score
from esrec.evaluation.query_sets import QuerySet, sets_from_citations, sets_from_events
from esrec.evaluation.runs import EvaluationRun, NothingToPredict, Replay, evaluation_run
from esrec.evaluation.splits import Split, points_in_time
from esrec.ranking.plan import Reader
from esrec.recommender import Recommender
from esrec.scenarios import SCENARIOS
from esrec.types.auvector import PAPERS_CRITERIA
from esrec.types.event import Event
from esrec.types.identity import digest
from esrec.types.profile import Tuned
from esrec.types.report import Progress, ignore_progress
from esrec.types.request import Request

CONTENT, DEFAULT = "content order (CB)", "default"
PLOTTED = (CONTENT, "paper (PO), widrow-hoff", "paper (PO), history", DEFAULT)


class Method(NamedTuple):
    learner: Learner
    top: Callable[[Replay, Reader], list[str]]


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
    tuned = recommender.stores.profiles.load_tuned()
    methods = {
        name: method
        for name, method in all_methods(tuned if tuned.fits else None).items()
        if only is None or name in (*only, DEFAULT)
    }
    k, size = recommender.settings.k, recommender.stores.catalog.statistics.size
    with evaluation_run(recommender.pipeline, split, readers, progress) as run:
        lists = _lists(run, methods, progress)
        read = run.stores.profiles.counts.get().readers
    scores = {
        name: np.array([score(ranked, gains, k) for ranked, gains in zip(tops, run.gains.values(), strict=True)])
        for name, tops in lists.items()
    }
    ndcg = Metrics._fields.index("ndcg")
    rows = {}
    for name, tops in lists.items():
        p = paired_p(scores[name][:, ndcg], scores[DEFAULT][:, ndcg])
        listed = {id for ranked in tops for id in ranked}
        with_an_unread = [ranked for ranked in tops if any(id not in read for id in ranked)]
        rows[name] = Row(
            estimates(scores[name]), p, coverage=len(listed) / size, unread=len(with_an_unread) / len(tops)
        )
    return Comparison(len(run.gains), k, split.by_time, bool(tuned.fits), rows)


@dataclass(frozen=True)
class ScenarioRow:
    requests: int
    content: Estimate  # NDCG in content order
    default: Estimate
    p: float


def by_scenario(
    recommender: Recommender, split: Split, readers: int, progress: Progress = ignore_progress
) -> dict[str, ScenarioRow]:
    """Compare the default with content order, for the scenarios other than a reader's list."""
    rows: dict[str, ScenarioRow] = {}
    with suppress(NothingToPredict), evaluation_run(recommender.pipeline, split, readers, progress) as run:
        rows |= _scenario_rows({"personal": sets_from_events(run)["personal"]}, recommender, progress)
    return rows | _scenario_rows(sets_from_citations(recommender.pipeline, progress), recommender, progress)


def _scenario_rows(sets: Mapping[str, QuerySet], live: Recommender, progress: Progress) -> dict[str, ScenarioRow]:
    rows, k, tuned = {}, live.settings.k, live.stores.profiles.load_tuned()
    for name, own in sets.items():
        scores: list[list[float]] = []
        for query in own.queries:
            progress(f"Ranking {SCENARIOS[name].label}", len(scores), len(own.queries))
            lists = own.rank(query, weights="content"), own.rank(query, tuned)
            scores.append([score(ranked.top(k), query.gains, k).ndcg for ranked in lists])
        if scores:
            content, default = np.array(scores).T
            rows[name] = ScenarioRow(len(scores), estimate(content), estimate(default), paired_p(content, default))
    return rows


def over_time(
    recommender: Recommender, events: Sequence[Event], readers: int = 300, progress: Progress = ignore_progress
) -> dict[int, Comparison]:
    """Compare at five points in time. A point too early to have anything to predict is left out."""
    points = {}
    for point, split in enumerate(points_in_time(events), 1):
        with suppress(NothingToPredict):
            points[point] = compare(recommender, split, readers, progress, PLOTTED)
    return points


def _lists(run: EvaluationRun, methods: Mapping[str, Method], progress: Progress) -> dict[str, list[list[str]]]:
    lists: dict[str, list[list[str]]] = {name: [] for name in methods}
    for learner in dict.fromkeys(method.learner for method in methods.values()):
        for reader in run.readers(learner):
            for name, method in methods.items():
                if method.learner == learner:
                    lists[name].append(method.top(run, reader))
            progress("Recommending", sum(map(len, lists.values())), len(methods) * len(run.gains))
    return lists


def all_methods(tuned: Tuned | None) -> dict[str, Method]:
    paper: tuple[Learner, ...] = ("history", "rocchio", "widrow-hoff")
    return {
        CONTENT: _served("history", weights="content"),
        **{f"paper (PO), {learner}": _served(learner) for learner in paper},
        "random AUVector": Method("history", _random_weights),
        "function_score": Method("history", _function_score),
        "most read": Method("fitted", _most_read),
        "weighted sum": Method("fitted", lambda run, reader: _weighted_sum(run, reader, tuned)),
        **({"default, untuned": _served("fitted")} if tuned else {}),
        DEFAULT: _served("fitted", tuned),
    }


def _served(learner: Learner, tuned: Tuned | None = None, **options: object) -> Method:
    def top(run: Replay, reader: Reader) -> list[str]:
        return run.rank(reader, learner, tuned, **options).top(run.stores.settings.k)

    return Method(learner, top)


def _random_weights(run: Replay, reader: Reader) -> list[str]:
    draws = np.random.default_rng(int(digest(reader.profile.user), 16)).random(len(PAPERS_CRITERIA))
    return _served("history", weights=dict(zip(PAPERS_CRITERIA, draws, strict=True))).top(run, reader)


def _weighted_sum(run: Replay, reader: Reader, tuned: Tuned | None) -> list[str]:
    """Rank the default's candidates by its criteria and weights, but without VIKOR."""
    ranked = run.rank(reader, "fitted", tuned)
    totals = sum(weight * ranked.case.measures[name].values for name, weight in ranked.weighting.weights.items())
    by_total = np.argsort(-totals, kind="stable").tolist()
    return replace(ranked, order=by_total).top(run.stores.settings.k)


def _most_read(run: Replay, reader: Reader) -> list[str]:
    readers, seen, k = run.stores.profiles.counts.get().readers, reader.profile.library, run.stores.settings.k
    return [id for id in nlargest(k + len(seen), readers, key=readers.__getitem__) if id not in seen][:k]


def _function_score(run: Replay, reader: Reader) -> list[str]:
    """Rank in the engine's own way: the text score, times the logarithms of the counts and a decay by age."""
    stores, k = run.stores, run.stores.settings.k
    schema = stores.catalog.schema
    content = any_of([weighted_words(schema, topic.words) for topic in reader.profile.learned.topics])
    scope = Scope(schema, Request(k, k), stores.catalog.visible, reader.profile.library, with_notices=False)
    [reply] = stores.connection.searches([scope.best(boosted_natively(schema, stores.catalog.statistics, content), k)])
    return list(stores.catalog.library_ids(schema.ids(hits_of(reply))).values())
