"""How good a list is, and whether a difference between methods is more than chance."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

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


def score(ranked: Sequence[str], gains: Mapping[str, float], k: int) -> Metrics:
    found = [gains.get(article, 0.0) for article in ranked[:k]]
    ideal = sorted(gains.values(), reverse=True)[:k]
    hits = sum(gain > 0 for gain in found)

    def ndcg(discount: Callable[[int], float]) -> float:
        got, best = (sum(gain / discount(rank) for rank, gain in enumerate(row, 1)) for row in (found, ideal))
        return got / best

    return Metrics(hits / k, hits / len(gains), ndcg(lambda r: math.log2(r + 1)), ndcg(lambda r: math.log2(max(r, 2))))


def estimate(values: Floats) -> Estimate:
    """The mean over readers, with a 95% bootstrap interval."""
    means = np.random.default_rng(0).choice(values, (RESAMPLES, len(values))).mean(axis=1)
    return Estimate(float(values.mean()), *np.percentile(means, [2.5, 97.5]).tolist())


def paired_p(one: Floats, other: Floats) -> float:
    """Two-sided randomisation test: how often flipping each reader's difference gives as large a mean."""
    difference = one - other
    flipped = np.random.default_rng(0).choice([-1.0, 1.0], (RESAMPLES, len(difference))) @ difference
    return float((np.count_nonzero(np.abs(flipped) >= abs(difference.sum()) - 1e-12) + 1) / (RESAMPLES + 1))
