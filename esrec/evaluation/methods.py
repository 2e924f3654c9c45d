"""The methods that are compared. Each gives the top k for every scored reader of a trial."""

from collections.abc import Callable
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from esrec.config import Learner
from esrec.engine import queries
from esrec.engine.connection import hits_of
from esrec.evaluation.trial import Trial
from esrec.identity import digest
from esrec.ranking.pool import Pool
from esrec.ranking.profile import Defaults, Profile
from esrec.ranking.weights import FOR_QUERY

CONTENT, DEFAULT = "content order (CB)", "default"


class Method(NamedTuple):
    learner: Learner
    top: Callable[[Trial, Profile], list[str]]


def all_methods(tuned: Defaults | None) -> dict[str, Method]:
    paper: tuple[Learner, ...] = ("history", "rocchio", "widrow-hoff")
    return {
        CONTENT: _served("history", weights="content"),
        **{f"paper (PO), {learner}": _served(learner) for learner in paper},
        "random AUVector": Method("history", _random_weights),
        "function_score": Method("history", _function_score),
        "most read": Method("fitted", _most_read),
        "weighted sum": Method("fitted", lambda trial, profile: _weighted_sum(trial, profile, tuned)),
        **({"default, untuned": _served("fitted")} if tuned else {}),
        DEFAULT: _served("fitted", tuned),
    }


def _pool(trial: Trial, profile: Profile, learner: Learner, tuned: Defaults | None = None, **options: object) -> Pool:
    run = trial.run(profile, learner, tuned, **options)
    return run.ranker.pool(run.plan, trial.candidates(run))


def _served(learner: Learner, tuned: Defaults | None = None, **options: object) -> Method:
    return Method(
        learner, lambda trial, p: _pool(trial, p, learner, tuned, **options).ranked_ids(trial.catalog.settings.k)
    )


def _random_weights(trial: Trial, profile: Profile) -> list[str]:
    draws = np.random.default_rng(int(digest(profile.user), 16)).random(len(FOR_QUERY))
    return _served("history", weights=dict(zip(FOR_QUERY, draws, strict=True))).top(trial, profile)


def _weighted_sum(trial: Trial, profile: Profile, tuned: Defaults | None) -> list[str]:
    """The default's candidates, criteria and weights, without VIKOR."""
    pool = _pool(trial, profile, "fitted", tuned)
    totals = np.array(list(pool.weights.values())) @ pool.values
    return [pool.candidates.ids[row] for row in np.argsort(-totals, kind="stable")[: trial.catalog.settings.k]]


def _most_read(trial: Trial, profile: Profile) -> list[str]:
    readers, seen, k = trial.store.audience.get().readers, profile.library, trial.catalog.settings.k
    return [id for id in nlargest(k + len(seen), readers, key=readers.__getitem__) if id not in seen][:k]


def _function_score(trial: Trial, profile: Profile) -> list[str]:
    """The engine's own way: the text score, multiplied by the logarithms of the counts and a decay by age."""
    catalog, survey = trial.catalog, trial.catalog.survey.get()
    schema = survey.schema
    content = queries.any_of([queries.weighted_terms(schema, i.terms, ()) for i in profile.taste.interests])
    seen = queries.having(schema.roles["id"], profile.library)
    query = queries.restricted(content, [*catalog.visible, *filter(None, [trial.filter])], [seen])
    body = {"query": queries.boosted_natively(schema, survey.statistics, query), "size": catalog.settings.k}
    return schema.ids(hits_of(catalog.connection.search(catalog.settings.index, body | schema.fetching(()))))
