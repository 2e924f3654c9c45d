"""Finds the weights under which the wanted candidates are likeliest to be chosen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from esrec.types.vectors import Floats

RIDGE = 0.05
NEWTON_STEPS = 20


def choice_weights(lists: Sequence[tuple[Floats, Floats]], may_be_negative: NDArray[np.bool_]) -> Floats:
    """From each list's criteria (a column each) and gains.

    A weight that comes out negative, and may not be, is left out and the rest are fitted again. Just raising it to 0
    would leave the others making up for it.
    """
    kept, weights = np.ones(len(may_be_negative), bool), np.zeros(len(may_be_negative))
    while kept.any():
        weights[kept] = _most_likely([(features[:, kept], gains) for features, gains in lists], int(kept.sum()))
        worst = np.where(may_be_negative, 0, weights).argmin()
        if may_be_negative[worst] or weights[worst] >= 0:
            break
        kept[worst], weights[worst] = False, 0
    return weights


def _most_likely(lists: Sequence[tuple[Floats, Floats]], size: int) -> Floats:
    """Newton's method on a softmax over each list: that is smooth, where NDCG itself is too noisy to climb."""
    # A list with many answers counts for more, but not in proportion.
    useful = [(features, gains / np.sqrt(gains.sum())) for features, gains in lists if gains.any()]
    weights = np.zeros(size)
    for _ in range(NEWTON_STEPS):
        gradient, hessian = -RIDGE * weights, RIDGE * np.eye(size)
        for features, chosen in useful:
            scores = features @ weights
            odds = np.exp(scores - scores.max())
            share = odds / odds.sum()
            centred = features - share @ features
            gradient += chosen @ centred
            hessian += chosen.sum() * (centred.T * share) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights += step / max(np.abs(step).max() / 2, 1)  # a full step from far away can overshoot
    return weights
