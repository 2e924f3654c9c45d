import numpy as np
import pytest

from esrec.catalog.citations import Graph


def test_pagerank_and_self_citations():
    graph = Graph(4, np.array([0, 1, 1, 2]), np.array([2, 2, 3, 3]), np.array([True, False, False, False]))
    assert graph.pagerank() == pytest.approx([0, 0, 0.85 * 1.5, 0.85 * (0.5 + 1 + 0.85 * 1.5)])
    assert graph.self_citations().tolist() == [0, 0, 1, 0]


def test_two_articles_that_cite_each_other_converge():
    graph = Graph(2, np.array([0, 1]), np.array([1, 0]), np.zeros(2, bool))
    assert graph.pagerank() == pytest.approx([0.85 / 0.15] * 2, abs=1e-3)


@pytest.mark.parametrize("size", [0, 1, 3])
def test_a_graph_without_citations_gives_zeros(size):
    graph = Graph(size, np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, bool))
    assert graph.pagerank().tolist() == graph.self_citations().tolist() == [0] * size
