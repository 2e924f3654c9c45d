from datetime import UTC, datetime, timedelta

import pytest

from esrec import Event
from esrec.errors import InvalidRequest
from esrec.ranking.terms import dot, pairwise_dots, unit
from esrec.readers import learning
from esrec.readers.interests import Reading, learn_interests
from esrec.readers.learning import Example
from esrec.types.history import History

DAY = datetime(2025, 1, 1, tzinfo=UTC)


def weights_of(*events):
    return History().after(events, {"old-name": "a"}, half_life_days=100).weights


def test_wang_2015_history_mean():
    examples = [Example({"recentness": value}, 1, 1) for value in [0.167] * 5 + [0.583] * 5]
    assert learning.history_mean(examples) == pytest.approx({"similarity": 0.625, "recentness": 0.375})
    assert learning.history_mean([Example({"recentness": 0.9, "authority": 0.9}, 1, 1)])["similarity"] == 0.25


def test_rocchio():
    examples = [
        Example({"authority": 0.8}, 1, 1),
        Example({"authority": 0.4}, 1, 1),
        Example({"authority": 0.2}, -1, 0),
    ]
    assert learning.rocchio({"similarity": 0.5, "authority": 0.5}, examples)["authority"] == pytest.approx(
        0.5 + 0.75 * 0.6 - 0.25 * 0.2
    )


def test_widrow_hoff():
    learned = learning.widrow_hoff(
        {"similarity": 0.5, "authority": 0.5}, [Example({"similarity": 0.2, "authority": 1}, 1, 1)]
    )
    assert learned == pytest.approx({"similarity": 0.5 + 0.1 * 0.4 * 0.2, "authority": 0.5 + 0.1 * 0.4})


def test_a_longer_history_moves_the_weights_further():
    short, long = (learning.leaning([Example({"recentness": 0.1}, 1, 1)] * n, {"recentness": 0.7}) for n in (2, 50))
    assert long["recentness"] < short["recentness"] < 0


def test_old_events_and_glances_count_for_less():
    assert weights_of(Event("u", "a", time=DAY), Event("u", "b", time=DAY + timedelta(100))) == {"a": 0.5, "b": 1}
    assert weights_of(Event("u", "a", "view"), Event("u", "b", "view", seconds=600)) == {"a": 0.3, "b": 0.8}


def test_the_last_word_decides_and_a_later_view_does_not_undo_it():
    saved, dismissed = Event("u", "a", time=DAY), Event("u", "old-name", "dismiss", time=DAY + timedelta(1))
    assert weights_of(dismissed, saved, Event("u", "a", "view", time=DAY + timedelta(2))) == {"a": -1}
    assert weights_of(dismissed, Event("u", "a", rating=3, time=DAY + timedelta(2))) == {"a": 1}


@pytest.mark.parametrize("learner", ["fitted", "history", "rocchio", "widrow-hoff"])
def test_unrelated_reading_makes_two_interests_and_a_dislike_keeps_the_topic(learner):
    readings = [
        Reading(unit({topic: 1, f"{topic}{n}": 1}), 1, 1)
        for topic, size in (("coral", 6), ("aria", 2))
        for n in range(size)
    ]
    interests = learn_interests([*readings, Reading({"coral": 1.0}, -1, 0)], {}, learner)
    assert [(share, next(iter(terms))[:4]) for share, terms, _ in interests] == [(0.75, "cora"), (0.25, "aria")]
    assert interests[0].terms["coral"] > 0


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


def test_pairwise_dots_are_those_of_each_pair():
    vectors = [{"a": 1.0, "b": 2.0}, {"c": 3.0}, {"b": 4.0, "c": 5.0, "a": 0.5}]
    assert pairwise_dots(vectors).tolist() == [[dot(one, other) for other in vectors] for one in vectors]
