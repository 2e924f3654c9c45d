"""Gives each of a reader's interests a share of the top of the list."""

from collections.abc import Sequence

import numpy as np

from esrec.ranking.vikor import Floats

LATEST_TURN = 5
TOP = 10


def factors_for_turns(scores: Sequence[Floats], shares: Sequence[float]) -> list[float]:
    """For each interest, the factor that brings its best article level with the main interest's at its turn.

    An interest a third the size of the main one has its turn third.
    """
    main = np.sort(scores[0][scores[0] > 0])
    factors = []
    for own, share in zip(scores, shares, strict=True):
        turn = min(round(shares[0] / share), LATEST_TURN)
        factors.append(float(main[-turn:][0] / own.max()) if main.size and own.any() else 1.0)
    return factors


def with_every_interest(order: Sequence[int], interest_of: Sequence[int | None], shares: Sequence[float]) -> list[int]:
    """Where the first ten rows would leave an interest out, its best rows take the last of those places."""
    reserved = set()
    for interest, share in enumerate(shares):
        own = [row for row in order if interest_of[row] == interest]
        reserved.update(own[: max(int(TOP * share / 2), 1)])
    others = [row for row in order if row not in reserved]
    top = reserved.union(others[: max(TOP - len(reserved), 0)])
    return sorted(order, key=lambda row: row not in top)
