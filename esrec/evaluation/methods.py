"""The methods that are compared. Each gives the top k for every scored reader of a trial."""

from collections.abc import Callable
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from esrec.config import STANDARD_CRITERIA, Learner
from esrec.engine.queries.clauses import any_of
from esrec.engine.queries.content import boosted_natively, weighted_terms
from esrec.engine.queries.scope import Scope
from esrec.engine.replies import hits_of
from esrec.evaluation.trial import Trial
from esrec.types.identity import digest
from esrec.types.profile import Profile, Tuned
from esrec.types.request import Request

CONTENT, DEFAULT = "content order (CB)", "default"
PAPERS_CRITERIA = ("similarity", *STANDARD_CRITERIA)


class Method(NamedTuple):
    learner: Learner
    top: Callable[[Trial, Profile], list[str]]


def all_methods(tuned: Tuned | None) -> dict[str, Method]:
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


def _served(learner: Learner, tuned: Tuned | None = None, **options: object) -> Method:
    def top(trial: Trial, profile: Profile) -> list[str]:
        return trial.rank(profile, learner, tuned, **options).top(trial.stores.settings.k)

    return Method(learner, top)


def _random_weights(trial: Trial, profile: Profile) -> list[str]:
    draws = np.random.default_rng(int(digest(profile.user), 16)).random(len(PAPERS_CRITERIA))
    return _served("history", weights=dict(zip(PAPERS_CRITERIA, draws, strict=True))).top(trial, profile)


def _weighted_sum(trial: Trial, profile: Profile, tuned: Tuned | None) -> list[str]:
    """The default's candidates, criteria and weights, without VIKOR."""
    ranked = trial.rank(profile, "fitted", tuned)
    totals = sum(weight * ranked.measures[name].values for name, weight in ranked.context.weighting.weights.items())
    return [ranked.candidates.ids[row] for row in np.argsort(-totals, kind="stable")[: trial.stores.settings.k]]


def _most_read(trial: Trial, profile: Profile) -> list[str]:
    readers, seen, k = trial.stores.profiles.counts.get().readers, profile.library, trial.stores.settings.k
    return [id for id in nlargest(k + len(seen), readers, key=readers.__getitem__) if id not in seen][:k]


def _function_score(trial: Trial, profile: Profile) -> list[str]:
    """The engine's own way: the text score, multiplied by the logarithms of the counts and a decay by age."""
    stores, k = trial.stores, trial.stores.settings.k
    schema = stores.catalog.schema
    content = any_of([weighted_terms(schema, interest.terms, ()) for interest in profile.learned.interests])
    scope = Scope(schema, Request(k, k), stores.catalog.visible, profile.library, columns=())
    [reply] = stores.connection.searches([scope.best(boosted_natively(schema, stores.catalog.statistics, content), k)])
    return schema.ids(hits_of(reply))
