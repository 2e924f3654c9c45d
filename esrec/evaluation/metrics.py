"""Measure how good a list is, and whether a difference between methods is more than chance."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.stats import bootstrap, permutation_test

from esrec.types.vectors import Floats

RESAMPLES = 2000


class Metrics(NamedTuple):
    precision: float
    recall: float
    ndcg: float  # discounted by log2(rank + 1)
    ndcg_paper: float  # the paper's: the first hit in full, then by log2(rank)


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


Curves: TypeAlias = Mapping[int, Mapping[str, Mapping[str, Estimate]]]  # by point in time, method and metric


def score(ranked: Sequence[str], gains: Mapping[str, float], k: int) -> Metrics:
    found = [gains.get(article, 0.0) for article in ranked[:k]]
    ideal = sorted(gains.values(), reverse=True)[:k]
    hits = sum(gain > 0 for gain in found)

    def ndcg(discount: Callable[[int], float]) -> float:
        got, best = (sum(gain / discount(rank) for rank, gain in enumerate(row, 1)) for row in (found, ideal))
        return got / best

    return Metrics(hits / k, hits / len(gains), ndcg(lambda r: math.log2(r + 1)), ndcg(lambda r: math.log2(max(r, 2))))


def estimate(values: Floats) -> Estimate:
    """Return the mean over readers, with a 95% bootstrap interval."""
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, mean, mean)
    resampled = bootstrap([values], np.mean, n_resamples=RESAMPLES, method="percentile", rng=0)
    return Estimate(mean, float(resampled.confidence_interval.low), float(resampled.confidence_interval.high))


def estimates(scores: Floats) -> dict[str, Estimate]:
    """Estimate each metric, given a row of `Metrics` for each reader."""
    return dict(zip(Metrics._fields, map(estimate, scores.T), strict=True))


def paired_p(one: Floats, other: Floats) -> float:
    """Test two methods on the same readers: how often does flipping each one's difference give as large a mean?"""
    if len(one) < 2:
        return 1.0

    def size_of_mean(differences: Floats, axis: int) -> Floats:
        sizes: Floats = np.abs(differences.mean(axis=axis)).round(12)
        return sizes

    flipped = {"permutation_type": "samples", "alternative": "greater", "n_resamples": RESAMPLES, "rng": 0}
    return float(permutation_test([one - other], size_of_mean, **flipped).pvalue)  # type: ignore[call-overload]
