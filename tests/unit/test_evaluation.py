import math
import random
from datetime import UTC, datetime

import ir_measures
import numpy as np
import pytest

from esrec import Event
from esrec.evaluation.metrics import estimate, paired_p, score
from esrec.evaluation.splits import hold_out, points_in_time
from esrec.evaluation.tuning import proven_best


@pytest.mark.parametrize("seed", range(20))
def test_metrics_agree_with_ir_measures(seed):
    chance, articles = random.Random(seed), [f"a{n}" for n in range(30)]
    gains = {article: chance.choice([1, 2]) for article in chance.sample(articles, chance.randint(1, 15))}
    ranked = chance.sample(articles, chance.randint(3, 20))
    measures = [ir_measures.P @ 10, ir_measures.R @ 10, ir_measures.nDCG @ 10]
    theirs = ir_measures.calc_aggregate(measures, {"u": gains}, {"u": {a: -float(n) for n, a in enumerate(ranked)}})
    assert score(ranked, gains, 10)[:3] == pytest.approx([theirs[measure] for measure in measures])


def test_the_papers_ndcg_does_not_discount_the_second_hit():
    assert score(["x", "a"], {"a": 1}, 10).ndcg_paper == 1
    assert score(["x", "y", "a"], {"a": 1}, 10).ndcg_paper == pytest.approx(1 / math.log2(3))


def test_tuning_leaves_its_first_choice_for_a_real_gain_but_not_for_noise():
    first = np.random.default_rng(1).random(400)
    lucky = first + np.tile([0.102, -0.1], 200)
    assert lucky.mean() > first.mean()
    assert proven_best([first, lucky, first - 0.02]) == 0
    assert proven_best([first, lucky, first + 0.02]) == 2


def test_intervals_and_the_paired_test():
    values = np.random.default_rng(1).normal(0.5, 0.1, 400)
    mean, low, high = estimate(values)
    assert (mean - low, high - mean) == pytest.approx((0.0098, 0.0098), rel=0.2)
    assert paired_p(values + 0.01, values) < 0.001
    assert paired_p(values, values[::-1]) == 1


def test_the_cut_is_one_moment_for_all_readers():
    events = [Event(f"u{n % 7}", f"a{n}", time=datetime(2000 + n // 10, 1, 1, tzinfo=UTC)) for n in range(100)]
    split = hold_out(events)
    assert split.by_time and {event.time.year for event in split.test} == {2008, 2009}
    assert [len(point.train) + len(point.test) for point in points_in_time(events)] == [20, 40, 60, 80, 100]


def test_without_times_an_article_is_never_on_both_sides():
    split = hold_out([Event("u", f"a{n}", action) for n in range(500) for action in ("view", "save")])
    assert not {event.article for event in split.train} & {event.article for event in split.test}
    assert 150 < len(split.test) < 250
