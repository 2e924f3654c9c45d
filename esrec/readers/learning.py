"""A reader's weights from what they read: the paper's three rules, and ours."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from esrec.ranking.terms import dot
from esrec.readers.interests import ROCCHIO_B, ROCCHIO_C
from esrec.types.auvector import Weights
from esrec.types.profile import Terms

SIMILARITY_FLOOR = 0.25
WEIGHT_RATE = 0.05
HALF_TRUSTED = 20  # a history of this many articles moves the weights half as far as a very long one


class Example(NamedTuple):
    values: Mapping[str, float]  # the article's known criteria, and its similarity to the reader's interests
    weight: float  # below 0 is a dislike
    target: float  # the rating, scaled to 0..1


def history_mean(examples: Sequence[Example]) -> Weights:
    """Each weight is the mean of that attribute over the articles read. Similarity takes the remainder."""
    weights = _means(examples, 1)
    weights.pop("similarity", None)
    return {"similarity": max(1 - sum(weights.values()), SIMILARITY_FLOOR), **weights}


def rocchio(start: Weights, examples: Sequence[Example]) -> Weights:
    """u' = a*u + b*mean(liked) - c*mean(disliked), with a = 1."""
    liked, disliked = _means(examples, 1), _means(examples, -1)
    moved = {name: u + ROCCHIO_B * liked.get(name, 0) - ROCCHIO_C * disliked.get(name, 0) for name, u in start.items()}
    return _still_topical(moved)


def widrow_hoff(start: Weights, examples: Sequence[Example]) -> Weights:
    """w' = w - 2*eta*(w.x - y)*x for each rating, oldest first."""
    weights = dict(start)
    for example in examples:
        error = dot(weights, dict(example.values)) - example.target
        weights = {name: w - 2 * WEIGHT_RATE * error * example.values.get(name, 0) for name, w in weights.items()}
    return _still_topical(weights)


def leaning(examples: Sequence[Example], typical: Mapping[str, float]) -> Weights:
    """How far a reader's choices lie from the catalogue's mean, trusted more the more of them there are."""
    liked, disliked = _means(examples, 1), _means(examples, -1)
    trust = len(examples) / (len(examples) + HALF_TRUSTED)
    return {
        name: trust * (liked.get(name, usual) - usual - ROCCHIO_C * (disliked.get(name, usual) - usual))
        for name, usual in typical.items()
    }


def preference(choices: Sequence[tuple[Sequence[str], float]]) -> Terms:
    """Liking from 0 to 1 of each category, from (an article's categories, its weight)."""
    totals: Terms = defaultdict(float)
    for categories, weight in choices:
        for category in categories:
            totals[category] += weight
    top = max(totals.values(), default=0)
    return {category: total / top for category, total in totals.items() if total > 0}


def _means(examples: Sequence[Example], sign: int) -> Weights:
    totals: Weights = defaultdict(float)
    mass: Weights = defaultdict(float)
    for example in examples:
        if example.weight * sign > 0:
            for name, value in example.values.items():
                totals[name] += example.weight * value
                mass[name] += example.weight
    return {name: total / mass[name] for name, total in totals.items()}


def _still_topical(weights: Weights) -> Weights:
    return weights | {"similarity": max(weights["similarity"], SIMILARITY_FLOOR)}
