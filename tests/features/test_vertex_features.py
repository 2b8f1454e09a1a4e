"""`vertex_features` against networkx, and what all three feature functions share."""

import math
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal_features import vertex_row
from sample_graphs import edges_of, graphs, poster_graph, random_edges

import sgn_fast


@given(graphs(), st.integers(1, 4), st.none() | st.integers(0, 5))
def test_rows_equal_the_definition(graph, delta, max_degree):
    found = sgn_fast.vertex_features(graph, delta, max_degree=max_degree)
    assert np.array_equal(found.values, [vertex_row(graph, v, delta, max_degree) for v in graph])


@pytest.mark.parametrize("max_degree", [None, 12])
def test_large_balls_for_given_roots(max_degree):
    graph, roots = nx.powerlaw_cluster_graph(600, 2, 0.5, seed=0), [599, 0, 7, 0, 300]
    found = sgn_fast.vertex_features(graph, 3, roots=roots, max_degree=max_degree)
    assert np.array_equal(found.values, [vertex_row(graph, v, 3, max_degree) for v in roots])
    assert found.index.tolist() == roots


def test_a_table_holds_names_and_named_columns():
    graph = sgn_fast.Graph(edges_of(poster_graph()), names=list("abcdefghi"))
    found = pickle.loads(pickle.dumps(sgn_fast.vertex_features(graph, 1, roots=[3])))
    assert found.to_arrow().to_pylist() == [
        {"vertex": "d", "reached_1": 4, "paths_1": 4, "blocks": 1, "bridges": 1, "largest_block": 4}
    ]


def test_values_are_handed_over_without_a_copy():
    found = sgn_fast.vertex_features(random_edges(50, 100))
    assert not found.values.flags.owndata
    assert np.asarray(found) is found.values


def test_path_counts_pass_64_bits():
    found = sgn_fast.vertex_features(nx.grid_2d_graph(41, 41), 80, roots=[0])
    assert found.values[0, found.columns.index("paths_80")] == pytest.approx(math.comb(80, 40), rel=1e-12)


def test_path_counts_never_become_infinite():
    ends = np.mgrid[:255, :17, :17].reshape(3, -1)
    layers = np.stack([17 * ends[0] + ends[1], 17 * ends[0] + 17 + ends[2]])
    with pytest.raises(ValueError, match="lower delta"):
        sgn_fast.vertex_features(layers, 255, roots=[0])
    with pytest.raises(ValueError, match="lower delta"):
        sgn_fast.pair_features(layers, [[0], [1]], 255)


def test_parallel_edges_are_not_taken_for_a_bridge():
    with pytest.raises(ValueError, match="parallel edges"):
        sgn_fast.vertex_features(nx.MultiGraph([(0, 1), (0, 1)]))


def test_no_roots():
    assert sgn_fast.vertex_features([[0], [1]], roots=[]).to_arrow().shape == (0, 8)


PAIRS = np.stack([np.arange(4000), np.arange(4000) + 1])
CALLS = {
    "vertices": lambda edges, size, **job: sgn_fast.vertex_features(edges, size, **job).values,
    "pairs": lambda edges, size, **job: (
        sgn_fast.pair_features(edges, np.tile(PAIRS, size), size, **job).values
    ),
    "cycles": lambda edges, size, **job: sgn_fast.cycle_counts(edges, size + 3, **job).edge,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
class TestJobs:
    def test_threads_change_nothing(self, call):
        edges = random_edges(5000, 30_000)
        assert np.array_equal(call(edges, 2, threads=1), call(edges, 2, threads=3))

    def test_the_memory_limit_holds(self, call):
        with pytest.raises(MemoryError, match="max_memory"):
            call(sgn_fast.Graph(random_edges(5000, 30_000)), 3, max_memory=200_000)

    def test_progress_can_stop_the_work(self, call):
        def stop(*_):
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            call(sgn_fast.Graph(random_edges(30_000, 150_000)), 6, progress=stop)
