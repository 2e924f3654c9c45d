import json

import numpy as np
import pytest
import skcriteria
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skcriteria.agg.vikor import VIKOR

from esrec import vikor
from esrec.errors import InvalidRequest
from tests.paths import SHARED


@st.composite
def problems(draw):
    rows, columns = draw(st.integers(2, 12)), draw(st.integers(1, 5))
    matrix = draw(arrays(float, (rows, columns), elements=st.integers(-20, 20)))
    weights = draw(arrays(float, columns, elements=st.integers(-5, 5).filter(bool)))
    return matrix, weights, draw(st.sampled_from([0, 0.25, 0.5, 1]))


def test_opricovic_and_tzeng_2004_mountain_climber():
    ranking = vikor([[1, 3000], [2, 3750], [5, 4500]], [-1, 1])
    assert ranking.s.tolist() == [0.5, 0.375, 0.5]
    assert ranking.r.tolist() == [0.5, 0.25, 0.5]
    assert ranking.q.tolist() == [1, 0, 1]
    assert (ranking.order.tolist(), ranking.compromise) == ([1, 0, 2], [1])


@pytest.mark.shared
def test_published_examples_and_edge_cases():
    cases = json.loads((SHARED / "data/vikor-examples.json").read_text())
    assert (len(cases["examples"]), len(cases["edge_cases"])) == (8, 12)
    for case in cases["examples"] + cases["edge_cases"]:
        signed = [w if way == "max" else -w for w, way in zip(case["weights_raw"], case["directions"], strict=True)]
        exact = case.get("recomputed_exact") or case["exact_with_zero_range_as_0"]
        if exact is None:
            with pytest.raises(InvalidRequest, match="NaN"):
                vikor(case["matrix"], signed)
            continue
        ranking = vikor(case["matrix"], signed, case["v"])
        found = {"S": ranking.s, "R": ranking.r, "Q": ranking.q}
        conditions = {"acceptable_advantage": ranking.advantage, "acceptable_stability": ranking.stability}
        found |= conditions | {"compromise_set": sorted(ranking.compromise)}
        for name, values in exact.items():
            assert found[name] == pytest.approx(values, abs=1e-8), case["id"]
        for name, values in case.get("expected", {}).items():
            assert found[name] == pytest.approx(values, abs=case["abs_tolerance"]), case["id"]
        rival = case.get("observed", {}).get("scikit-criteria")
        if isinstance(rival, dict) and rival["Q"] == pytest.approx(ranking.q, abs=1e-3):
            assert sorted(ranking.compromise) == rival["set"], case["id"]
        if "exact_without_last_row" in case:
            assert vikor(case["matrix"][:-1], signed).q == pytest.approx(case["exact_without_last_row"]["Q"])


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_scikit_criteria(seed):
    chance = np.random.default_rng(seed)
    matrix, weights, v = chance.random((chance.integers(3, 30), 4)), chance.dirichlet([1] * 4), chance.random()
    signs = chance.choice([-1, 1], 4)
    theirs = (
        VIKOR(v=v).evaluate(skcriteria.mkdm(matrix, [max if sign > 0 else min for sign in signs], weights=weights)).e_
    )
    ours = vikor(matrix, weights * signs, v)
    assert np.allclose([ours.q, ours.s, ours.r], [theirs.q_k, theirs.s_k, theirs.r_k])
    assert sorted(ours.compromise) == sorted(theirs.compromise_set)


@given(problems())
def test_q_lies_within_0_and_1(problem):
    q = vikor(*problem).q
    assert ((q >= 0) & (q <= 1)).all()


@given(problems(), st.sampled_from([1e-9, 0.1, 7, 1e9]), st.integers(-100, 100))
def test_units_change_nothing(problem, scale, shift):
    matrix, weights, v = problem
    assert vikor((matrix + shift) * scale, weights * 3, v).q == pytest.approx(vikor(*problem).q, abs=1e-9)


@given(problems(), st.randoms())
def test_row_order_changes_nothing(problem, chance):
    matrix, weights, v = problem
    rows = chance.sample(range(len(matrix)), len(matrix))
    assert vikor(matrix[rows], weights, v).q == pytest.approx(vikor(*problem).q[rows])


@given(problems())
def test_a_dominated_row_never_wins(problem):
    matrix, weights, _ = problem
    lead = (matrix - matrix[vikor(*problem).order[0]]) * np.sign(weights)
    assert not ((lead >= 0).all(axis=1) & (lead > 0).any(axis=1)).any()


def test_ties_keep_their_order_and_nothing_ranks_as_nothing():
    assert vikor([[0.1 + 0.2], [0.3], [0.3]], [1]).order.tolist() == [0, 1, 2]
    assert vikor(np.empty((0, 2)), [1, 1]).compromise == []


@pytest.mark.parametrize(
    "arguments",
    [
        ([[1, 2]], [0, 0]),
        ([[1, 2]], [1, np.nan]),
        ([[1, 2]], [1]),
        ([[1], [np.inf]], [1]),
        ([[1], [2, 3]], [1]),
        ([[1]], [1], 2),
    ],
)
def test_bad_input_is_refused(arguments):
    with pytest.raises(InvalidRequest):
        vikor(*arguments)
