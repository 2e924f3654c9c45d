"""Learns a reader's interests, weights and preferences from the articles that count most."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from esrec.config import Learner
from esrec.model.history import History
from esrec.model.profile import Interest, Learned, Terms
from esrec.model.verdict import Verdict
from esrec.model.weights import Weights
from esrec.ranking.terms import dot, unit
from esrec.readers import learning
from esrec.readers.interests import Reading, learn_interests, marks_of_dislike

STUDIED_LIKES = 100
STUDIED_DISLIKES = 10
MOST_CITED = 1000


class Facts(NamedTuple):
    """What learning needs to know of one article."""

    terms: Terms
    values: Mapping[str, float] = {}  # by numeric criterion
    categories: Mapping[str, Sequence[str]] = {}  # by categorical criterion
    references: Sequence[str] = ()
    doi: str | None = None


def studied(history: History) -> list[Verdict]:
    """The part of a history that content and weights are learned from, oldest first."""
    return history.most_telling(STUDIED_LIKES, STUDIED_DISLIKES)


def learn(
    read: Sequence[tuple[Verdict, Facts]], stated: Sequence[Terms], learner: Learner, typical: Mapping[str, float]
) -> Learned:
    readings = [Reading(facts.terms, verdict.weight, _target(verdict)) for verdict, facts in read]
    interests = learn_interests(readings, stated, learner)
    examples = [learning.Example(facts.values, verdict.weight, _target(verdict)) for verdict, facts in read]
    if learner != "fitted":  # the paper's rules learn the weight of similarity too
        examples = [
            example._replace(values={**example.values, "similarity": _similarity(reading.terms, interests)})
            for example, reading in zip(examples, readings, strict=True)
        ]
    cited: Terms = defaultdict(float)
    for verdict, facts in read:
        for reference in facts.references if verdict.weight > 0 else ():
            cited[reference] += verdict.weight
    return Learned(
        interests=interests,
        dislikes=[marks for r in readings if r.weight < 0 and (marks := marks_of_dislike(r.terms, interests))],
        weights=_weights(examples, learner, typical),
        preferences={
            name: learning.preference([(facts.categories.get(name, ()), verdict.weight) for verdict, facts in read])
            for name in sorted({name for _, facts in read for name in facts.categories})
        },
        cited={reference: round(cited[reference], 3) for reference in unit(cited, MOST_CITED)},
        dois={facts.doi: v.weight for v, facts in read if facts.doi and facts.doi != v.article and v.weight > 0},
    )


def _similarity(terms: Terms, interests: Sequence[Interest]) -> float:
    return max((dot(terms, interest.terms) for interest in interests), default=0.0)


def _target(verdict: Verdict) -> float:
    return (verdict.rating - 1) / 2 if verdict.action == "rate" else float(verdict.weight > 0)


def _weights(examples: Sequence[learning.Example], learner: Learner, typical: Mapping[str, float]) -> Weights:
    if not examples:
        return {}
    if learner == "fitted":
        return learning.leaning(examples, typical)
    if learner == "history":
        return learning.history_mean(examples)
    even = dict.fromkeys(("similarity", *typical), 1 / (len(typical) + 1))
    return (learning.rocchio if learner == "rocchio" else learning.widrow_hoff)(even, examples)
