from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from esrec.experiments.interleaving import team_draft
from esrec.experiments.report import share_interval, tally, winner_of
from esrec.types.experiment import Impression


@given(st.integers(0, 30).flatmap(lambda size: st.permutations(range(size))), st.text())
def test_each_team_picks_its_best_that_is_left_once_a_round(treatment, seed):
    rankings = sorted(treatment), treatment
    order, teams = team_draft(*rankings, seed)
    assert sorted(order) == rankings[0]
    assert all(teams[one] != teams[other] for one, other in zip(order[::2], order[1::2], strict=False))
    for place, row in enumerate(order):
        assert row == next(wish for wish in rankings[teams[row]] if wish not in order[:place])


def ever_has_a_winner(run, days):
    """Readers come back at very different rates, repeat their queries, and click by position alone."""
    chance, impressions, clicks = np.random.default_rng(run), [], []
    activity = chance.pareto(1.2, 150) + 1
    for day in range(days):
        for visit, reader in enumerate(chance.choice(150, 12, p=activity / activity.sum())):
            order, teams = team_draft(range(6), range(6), f"{run} {reader} {chance.integers(4)}")
            shown = Impression(f"{day} {visit}", str(reader), None, order, 1, "", "aa", [teams[row] for row in order])
            impressions.append(shown)
            clicks += [
                (shown.request, shown.user, row) for row in np.flatnonzero(chance.random(6) < 0.5 / np.arange(1, 7))
            ]
        wins = tally(impressions, clicks)["wins"]
        if winner_of(share_interval(wins["treatment"], wins["control"])):
            return True
    return False


@pytest.mark.slow
def test_daily_looks_at_clicks_by_position_seldom_find_a_winner():
    assert sum(ever_has_a_winner(run, days=30) for run in range(200)) <= 10


@pytest.mark.parametrize("share", [0.5, 0.6])
def test_the_interval_holds_the_true_share_through_a_year_of_looks(share):
    daily_wins = np.random.default_rng(0).binomial(40, share, (300, 365)).cumsum(axis=1)
    interval = cache(share_interval)
    missed = [
        any(
            not (ends := interval(won, 40 * day - won))[0] <= share <= ends[1]
            for day, won in enumerate(run.tolist(), 1)
        )
        for run in daily_wins
    ]
    assert np.mean(missed) <= 0.05
