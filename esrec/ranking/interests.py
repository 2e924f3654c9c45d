"""What a reader reads about: TF-IDF vectors of articles become a few weighted lists of terms."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from esrec.config import Learner
from esrec.ranking.compromise import Floats

Vector: TypeAlias = dict[str, float]

MAX_INTERESTS = 3
TERMS_IN_ALL = 50
LEAST_TERMS = 15
UNRELATED = 0.01  # mean cosine below which two groups of articles are separate interests
LEAST_SHARE = 0.1
LATEST_TURN = 5
SEATS = 10
ROCCHIO_B, ROCCHIO_C = 0.75, 0.25
TERM_RATE = 0.25
DISLIKE_TERMS = 12


class Interest(NamedTuple):
    share: float
    terms: Vector


class Reading(NamedTuple):
    terms: Vector  # of unit length
    weight: float  # below 0 is a dislike
    target: float  # the rating, scaled to 0..1


def unit(vector: Vector, terms: int | None = None) -> Vector:
    """The heaviest `terms` of the vector, at unit length."""
    kept = [item for item in nlargest(terms or len(vector), vector.items(), key=itemgetter(1, 0)) if item[1] > 0]
    length = math.hypot(*(weight for _, weight in kept))
    return {term: weight / length for term, weight in kept}


def dot(one: Vector, other: Vector) -> float:
    return sum(weight * other.get(term, 0.0) for term, weight in one.items())


def mean(weighted: Iterable[tuple[Vector, float]]) -> Vector:
    total: Vector = defaultdict(float)
    mass = 0.0
    for vector, weight in weighted:
        mass += weight
        for term, value in vector.items():
            total[term] += weight * value
    return {term: value / mass for term, value in total.items()}


def learn_interests(readings: Sequence[Reading], stated: Sequence[Vector], learner: Learner) -> list[Interest]:
    """Largest first. Each stated interest counts as much as the main learned one."""
    liked = [reading for reading in readings if reading.weight > 0 and reading.terms]
    disliked = [reading for reading in readings if reading.weight < 0]
    found = [(sum(reading.weight for reading in group), _content(group, disliked, learner)) for group in _groups(liked)]
    found += [(found[0][0] if found else 1.0, vector) for vector in stated if vector]
    total = sum(mass for mass, _ in found)
    interests = [
        Interest(mass / total, unit(terms, max(LEAST_TERMS, round(TERMS_IN_ALL * mass / total))))
        for mass, terms in found
    ]
    return sorted((interest for interest in interests if interest.terms), key=lambda interest: -interest.share)


def marks_of_dislike(disliked: Vector, interests: Sequence[Interest]) -> list[str]:
    """The terms that set a disliked article apart from the reader's topics."""
    topical = {term for interest in interests for term in list(interest.terms)[:5]}
    return [term for term in unit(disliked) if term not in topical][:DISLIKE_TERMS]


def turns(interests: Sequence[Interest]) -> list[int]:
    """The place at which each interest gets its first turn: one a third the size of the main one comes third."""
    return [min(round(interests[0].share / interest.share), LATEST_TURN) for interest in interests]


def with_seats(order: Sequence[int], interest_of: Sequence[int | None], shares: Sequence[float]) -> list[int]:
    """Where the first ten rows would leave an interest out, its best rows take the last of those places."""
    seated = set()
    for interest, share in enumerate(shares):
        own = [row for row in order if interest_of[row] == interest]
        seated.update(own[: max(int(SEATS * share / 2), 1)])
    first = seated.union([row for row in order if row not in seated][: max(SEATS - len(seated), 0)])
    return sorted(order, key=lambda row: row not in first)


def factor_for_turn(main: Floats, other: Floats, turn: int) -> float:
    """What makes the best score of `other` equal the score at place `turn` of `main`."""
    if not main.any() or not other.any():
        return 1.0
    return float(np.sort(main[main > 0])[-turn:][0] / other.max())


def _content(liked: Sequence[Reading], disliked: Sequence[Reading], learner: Learner) -> Vector:
    if learner == "widrow-hoff":
        terms: Vector = defaultdict(float)
        for reading in (*liked, *disliked):
            step = 2 * TERM_RATE * abs(reading.weight) * (dot(reading.terms, terms) - reading.target)
            for term, value in reading.terms.items():
                terms[term] -= step * value
        return terms
    good = mean((reading.terms, reading.weight) for reading in liked)
    if learner == "history":
        return good
    bad = mean((reading.terms, -reading.weight) for reading in disliked)
    # A term keeps half its weight at least, so that a dislike cannot delete the topic.
    return {
        term: max(ROCCHIO_B * value - ROCCHIO_C * bad.get(term, 0), ROCCHIO_B * value / 2)
        for term, value in good.items()
    }


def _groups(liked: Sequence[Reading]) -> list[list[Reading]]:
    """Unrelated groups, largest first. Strays join the largest."""
    if not liked:
        return []
    mass = np.array([reading.weight for reading in liked])
    groups = sorted(_average_linkage(_cosines(liked)), key=lambda group: -mass[group].sum())
    apart = [
        group
        for group in groups[1:MAX_INTERESTS]
        if mass[group].sum() >= LEAST_SHARE * mass.sum() and (len(group) > 1 or len(liked) <= 5)
    ]
    main = sorted(set(range(len(liked))).difference(*apart))
    return [[liked[row] for row in sorted(group)] for group in (main, *apart)]


def _cosines(readings: Sequence[Reading]) -> Floats:
    columns: dict[str, int] = {}
    places = [[columns.setdefault(term, len(columns)) for term in reading.terms] for reading in readings]
    matrix = np.zeros((len(readings), len(columns)))
    for row, place, reading in zip(matrix, places, readings, strict=True):
        row[place] = list(reading.terms.values())
    return matrix @ matrix.T


def _average_linkage(closeness: Floats) -> list[list[int]]:
    groups = {row: [row] for row in range(len(closeness))}
    np.fill_diagonal(closeness, -np.inf)
    while True:
        kept, joined = divmod(int(closeness.argmax()), len(closeness))
        if closeness[kept, joined] < UNRELATED:
            return list(groups.values())
        share = len(groups[kept]) / (len(groups[kept]) + len(groups[joined]))
        closeness[kept] = closeness[:, kept] = share * closeness[kept] + (1 - share) * closeness[joined]
        closeness[joined] = closeness[:, joined] = -np.inf
        groups[kept] += groups.pop(joined)
