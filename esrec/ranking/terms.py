"""Arithmetic on sparse vectors of terms."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import chain, count
from operator import itemgetter

import numpy as np

from esrec.ranking.vikor import Floats
from esrec.types.profile import Terms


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


def pairwise_dots(vectors: Sequence[Terms]) -> Floats:
    """It multiplies only entries that share a term, which is far less work than a product of matrices."""
    size, column_of = len(vectors), defaultdict[str, int](count().__next__)
    columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(vectors)), np.intp)
    by_term = np.argsort(columns, kind="stable")
    rows = np.repeat(np.arange(size), list(map(len, vectors)))[by_term]
    values = np.fromiter(chain.from_iterable(vector.values() for vector in vectors), float)[by_term]

    holders = np.bincount(columns)
    partners, first_partner = holders.repeat(holders), (holders.cumsum() - holders).repeat(holders)
    left = np.arange(len(rows)).repeat(partners)
    right = np.arange(len(left)) + (first_partner - (partners.cumsum() - partners)).repeat(partners)
    dots = np.bincount(rows[left] * size + rows[right], values[left] * values[right], size * size)
    return dots.astype(float).reshape(size, size)
