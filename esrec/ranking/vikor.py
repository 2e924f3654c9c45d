"""VIKOR (Opricovic and Tzeng, 2004) ranks by closeness to the ideal, on the whole and at the weakest point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from esrec.errors import InvalidRequest
from esrec.types.auvector import check_v
from esrec.types.vectors import Floats

ROUNDING = 1e-12


@dataclass(frozen=True)
class Ranking:
    """Holds VIKOR's outcome. Each array has one entry for each candidate, and lower is better."""

    q: Floats
    s: Floats
    r: Floats
    regret: Floats  # candidates by criteria
    v: float
    order: NDArray[np.intp]  # row numbers, best first. Ties keep the order given

    @property
    def advantage(self) -> bool:
        """Tell whether the runner-up's Q is at least 1 / (candidates - 1) above the best."""
        return len(self._close_to_best()) <= 1

    @property
    def stability(self) -> bool:
        """Tell whether the best by Q is also the best by S or by R."""
        return any(x[best] <= x.min() + ROUNDING for best in self.order[:1] for x in (self.s, self.r))

    @property
    def compromise(self) -> list[int]:
        """Return the rows that VIKOR cannot tell from the best, best first."""
        close = self._close_to_best()
        return close if len(close) > 1 or self.stability else self.order[:2].tolist()

    def _close_to_best(self) -> list[int]:
        if len(self.q) < 2:
            return list(range(len(self.q)))
        count = np.count_nonzero(self.q - self.q.min() < 1 / (len(self.q) - 1) - ROUNDING)
        rows: list[int] = self.order[:count].tolist()
        return rows


def vikor(matrix: ArrayLike, weights: ArrayLike, v: float = 0.5) -> Ranking:
    """Rank the rows of a matrix by VIKOR.

        regret_ij = w_j * (best_j - f_ij) / (best_j - worst_j)
        S_i = sum_j regret_ij,  R_i = max_j regret_ij
        Q_i = v * (S_i - min S) / (max S - min S) + (1 - v) * (R_i - min R) / (max R - min R)

    A range that is zero up to rounding contributes 0.

    Args:
        matrix: A row for each candidate, and a column for each criterion.
        weights: One for each column. A negative one prefers low values, and magnitudes are scaled to sum to 1.
        v: 1 ranks by total regret, and 0 by the worst regret.

    Returns:
        Q, S, R, the regrets and the order.

    Raises:
        InvalidRequest: The shapes do not fit, a number is not finite, or all weights are 0.
    """
    try:
        criteria = np.ascontiguousarray(np.asarray(matrix, dtype=float).T)  # reductions along rows are far faster
        signed = np.asarray(weights, dtype=float)
    except (TypeError, ValueError):
        raise InvalidRequest("The matrix and the weights must be rectangular arrays of numbers.", "matrix") from None
    if criteria.ndim != 2 or signed.shape != criteria.shape[:1]:
        raise InvalidRequest("Give a matrix with a row per candidate, and one weight per column.", "matrix")
    total = np.abs(signed).sum()
    if not 0 < total < np.inf:
        raise InvalidRequest("Weights must be finite, and at least one must not be 0.", "weights")
    check_v(v)
    if not criteria.size:
        return Ranking(np.empty(0), np.empty(0), np.empty(0), criteria.T, v, np.empty(0, np.intp))

    high, low = criteria.max(axis=1), criteria.min(axis=1)
    spread = high - low
    if not np.isfinite(spread).all():
        raise InvalidRequest("The matrix holds NaN or infinity: fill in missing values first.", "matrix")
    spread[spread <= ROUNDING * np.abs(high)] = np.inf
    regret = np.where(signed < 0, low, high)[:, None] - criteria
    regret *= (signed / total / spread)[:, None]
    regret += 0.0  # no negative zeros
    s, r = regret.sum(axis=0), regret.max(axis=0)
    q = _stretched(s, v) + _stretched(r, 1 - v) if v < 1 else _stretched(s, 1)
    return Ranking(q, s, r, regret.T, v, _order(q, s, v))


def _order(q: Floats, s: Floats, v: float) -> NDArray[np.intp]:
    rounded = np.rint(q / ROUNDING)
    if v < 1e-6:  # Q is then R alone, and a row can tie with one that dominates it: S settles that
        return np.lexsort((np.rint(s / ROUNDING), rounded))
    return rounded.argsort(kind="stable")


def _stretched(values: Floats, top: float) -> Floats:
    low = values.min()
    spread = values.max() - low
    return (values - low) / spread * top if spread > ROUNDING else np.zeros_like(values)
