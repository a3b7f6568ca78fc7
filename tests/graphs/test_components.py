import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.graphs.components import components
from retold.graphs.csr import group_edges
from retold.graphs.strong import strong_components

SIZE = 12
edge_lists = st.lists(st.tuples(*[st.integers(0, SIZE - 1)] * 2), max_size=30)


def arrays(edges):
    return np.array(edges, np.int64).reshape(-1, 2).T


def twin(edges):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(range(SIZE))
    return graph


@given(edge_lists)
def test_grouped_edges_keep_their_order_and_weights(edges):
    offsets, neighbors, weights = group_edges(*arrays(edges), SIZE, np.arange(len(edges)))
    for vertex in range(SIZE):
        row = slice(offsets[vertex], offsets[vertex + 1])
        naive = [(b, at) for at, (a, b) in enumerate(edges) if a == vertex]
        assert list(zip(neighbors[row], weights[row], strict=True)) == naive


@pytest.mark.parametrize("vertex", [-1, SIZE, 2**32])
def test_a_vertex_out_of_range_never_reaches_a_kernel(vertex):
    for build in (group_edges, components):
        with pytest.raises(ValueError, match="outside"):
            build(*arrays([(0, vertex)]), SIZE)


@given(edge_lists)
def test_components_match_networkx(edges):
    labels = {v: min(part) for part in nx.weakly_connected_components(twin(edges)) for v in part}
    assert dict(enumerate(components(*arrays(edges), SIZE))) == labels


@given(edge_lists)
def test_strong_components_match_networkx_and_come_in_order(edges):
    offsets, members = strong_components(group_edges(*arrays(edges), SIZE))
    parts = [sorted(part) for part in np.split(members, offsets[1:-1])]
    assert sorted(parts) == sorted(map(sorted, nx.strongly_connected_components(twin(edges))))
    place = {vertex: at for at, part in enumerate(parts) for vertex in part}
    assert all(place[a] >= place[b] for a, b in edges)


def test_a_long_cycle_needs_no_recursion():
    vertices = np.arange(1_000_000)
    graph = group_edges(vertices, np.roll(vertices, -1), vertices.size)
    assert strong_components(graph).offsets.tolist() == [0, vertices.size]
