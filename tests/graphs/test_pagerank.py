import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.graphs import pagerank as module
from retold.graphs.pagerank import pagerank

SIZE = 9


def solve_densely(sources, targets, size, weights=1.0, teleport=None, damping=0.85):
    teleport = np.full(size, 1 / size) if teleport is None else teleport / teleport.sum()
    links = np.zeros((size, size))
    np.add.at(links, (sources, targets), weights)
    links[links.sum(axis=1) == 0] = teleport
    links /= links.sum(axis=1, keepdims=True)
    return np.linalg.solve(np.eye(size) - damping * links.T, (1 - damping) * teleport)


@given(
    st.lists(st.tuples(*[st.integers(0, SIZE - 1)] * 3), max_size=30),
    st.booleans(),
    st.none() | st.lists(st.integers(0, 2), min_size=SIZE, max_size=SIZE).filter(any).map(np.array),
    st.sampled_from([0, 1e-300, 0.1, 0.85, 0.999]),
)
def test_matches_a_dense_solution(edges, weighted, teleport, damping):
    sources, targets, weights = np.array(edges, np.int64).reshape(-1, 3).T
    options = {"teleport": teleport, "damping": damping} | (
        {"weights": weights} if weighted else {}
    )
    ranking = pagerank(sources, targets, SIZE, **options)
    exact = solve_densely(sources, targets, SIZE, **options)
    assert np.abs(ranking.scores - exact).sum() <= ranking.error + 1e-12 <= 1e-8


@pytest.mark.parametrize("error", [1e-2, 1e-5, 1e-10])
@pytest.mark.parametrize("seed", range(4))
def test_the_stated_error_holds_for_an_early_stop(monkeypatch, error, seed):
    monkeypatch.setattr(module, "_SMALL_GRAPH", 0)
    random = np.random.default_rng(seed)
    sources = random.integers(0, 400, 1200)
    targets = (sources + random.integers(-6, 6, 1200)) % 400
    ranking = pagerank(sources, targets, 400, error=error)
    actual = np.abs(ranking.scores - solve_densely(sources, targets, 400)).sum()
    assert 1e-15 < actual <= ranking.error <= error


def test_isolated_vertices_do_not_loosen_the_tolerance():
    scores = pagerank(np.array([0, 1]), np.array([1, 2]), 2_000_003).scores
    assert scores[:3] / scores[0] == pytest.approx([1, 1.85, 2.5725])


@pytest.mark.parametrize("scale", [1e-320, 1e307])
def test_only_the_proportions_of_weights_matter(scale):
    sources, targets, weights = np.array([[0, 0, 1, 2], [1, 2, 0, 0], [8, 16, 4, 4]])
    scores = pagerank(sources, targets, 3, weights=weights * scale).scores
    assert scores == pytest.approx(solve_densely(sources, targets, 3, weights))


def test_no_vertices():
    assert pagerank(np.empty(0), np.empty(0), 0).scores.size == 0


def test_a_failure_to_converge_is_reported(monkeypatch, caplog):
    solve = module._solve
    monkeypatch.setattr(module, "_solve", lambda *arguments: solve(*arguments[:-1], 1))
    assert pagerank(np.array([0, 1, 1, 2]), np.array([1, 0, 2, 0]), 3).error > 1e-8
    assert "short of 1e-08" in caplog.text
