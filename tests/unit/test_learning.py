from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from esrec import Event
from esrec.errors import InvalidRequest
from esrec.readers.learning import learned_weights, trust_in
from esrec.types.history import History

DAY = datetime(2025, 1, 1, tzinfo=UTC)


def weights_of(*events):
    return History().after(events, {"old-name": "a"}, half_life_days=100).weights


def learned(learner, typical, weights=None, **attributes):
    attributes = {name: np.array(values) for name, values in attributes.items()}
    weights = np.array(weights or [1.0] * len(next(iter(attributes.values()))))
    return learned_weights(attributes, weights, weights > 0, learner, typical)


def test_wang_2015_history_mean():
    five_and_five = [0.167] * 5 + [0.583] * 5
    assert learned("history", {}, recentness=five_and_five) == pytest.approx({"similarity": 0.625, "recentness": 0.375})
    assert learned("history", {}, recentness=[0.9], authority=[0.9])["similarity"] == 0.25


def test_rocchio():
    weights = learned("rocchio", {"authority": 0}, [1, 1, -1], authority=[0.8, 0.4, 0.2])
    assert weights["authority"] == pytest.approx(0.5 + 0.75 * 0.6 - 0.25 * 0.2)


def test_widrow_hoff():
    weights = learned("widrow-hoff", {"authority": 0}, similarity=[0.2], authority=[1.0])
    assert weights == pytest.approx({"similarity": 0.5 + 0.1 * 0.4 * 0.2, "authority": 0.5 + 0.1 * 0.4})


def test_a_longer_history_moves_the_weights_further():
    short, long = (learned("fitted", {"recentness": 0.7}, recentness=[0.1] * n) for n in (2, 50))
    assert long["recentness"] < short["recentness"] < 0


def test_an_attribute_that_does_not_tell_likes_from_dislikes_gives_way():
    weights, telling = np.array([1.0] * 10 + [-1] * 10), np.linspace(1, 0, 20)
    trust = trust_in({"authority": telling, "recentness": np.tile(telling[:10], 2)}, weights)
    assert trust["authority"] == 1 and trust["recentness"] < 0.4
    assert trust_in({"recentness": telling}, np.ones(20)) == {}


def test_old_events_and_glances_count_for_less():
    assert weights_of(Event("u", "a", time=DAY), Event("u", "b", time=DAY + timedelta(100))) == {"a": 0.5, "b": 1}
    assert weights_of(Event("u", "a", "view"), Event("u", "b", "view", seconds=600)) == {"a": 0.3, "b": 0.8}


def test_the_last_word_decides_and_a_later_view_does_not_undo_it():
    saved, dismissed = Event("u", "a", time=DAY), Event("u", "old-name", "dismiss", time=DAY + timedelta(1))
    assert weights_of(dismissed, saved, Event("u", "a", "view", time=DAY + timedelta(2))) == {"a": -1}
    assert weights_of(dismissed, Event("u", "a", rating=3, time=DAY + timedelta(2))) == {"a": 1}


@pytest.mark.parametrize(
    "wrong",
    [
        {"rating": 4},
        {"action": "like"},
        {"action": "rate"},
        {"seconds": -1},
        {"user": " "},
        {"time": "now"},
        {"rating": True},
        {"seconds": "3"},
        {"action": "dismiss", "rating": 3},
        {"time": DAY.replace(year=2199)},
    ],
)
def test_bad_events_are_refused(wrong):
    with pytest.raises(InvalidRequest):
        Event(**{"user": "u", "article": "a"} | wrong)
