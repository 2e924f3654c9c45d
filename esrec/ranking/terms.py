"""Arithmetic on sparse vectors of terms."""

import math
from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from operator import itemgetter

from esrec.model.profile import Terms


def unit(vector: Terms, terms: int | None = None) -> Terms:
    """The heaviest `terms` of the vector, at unit length."""
    kept = [item for item in nlargest(terms or len(vector), vector.items(), key=itemgetter(1, 0)) if item[1] > 0]
    length = math.hypot(*(weight for _, weight in kept))
    return {term: weight / length for term, weight in kept}


def dot(one: Terms, other: Terms) -> float:
    return sum(weight * other.get(term, 0.0) for term, weight in one.items())


def weighted_mean(weighted: Iterable[tuple[Terms, float]]) -> Terms:
    total: Terms = defaultdict(float)
    mass = 0.0
    for vector, weight in weighted:
        mass += weight
        for term, value in vector.items():
            total[term] += weight * value
    return {term: value / mass for term, value in total.items()}
