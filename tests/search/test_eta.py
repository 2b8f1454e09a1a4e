"""Balls, η and cuts against the literal reference."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal_search import literal_cuts, literal_eta
from sample_graphs import MODES, graphs, poster_graph, star_edges

import sgn_fast


def assert_literal(graph, delta, mode, roots=None):
    search = sgn_fast.precompute(graph, delta, mode, roots=roots)
    ptr, index = search.eta_csr()
    assert search.roots.tolist() == (list(graph) if roots is None else roots)
    for root, start, end in zip(search.roots.tolist(), search.root_ptr, search.root_ptr[1:], strict=False):
        expected = literal_eta(graph, root, delta, mode)
        assert search.vertex[start] == root
        assert search.ball(root).tolist() == sorted(expected)
        for pair in range(start, end):
            u, row = int(search.vertex[pair]), index[ptr[pair] : ptr[pair + 1]].tolist()
            assert search.distance[pair] == expected[u][0]
            assert search.eta(root, u).tolist() == sorted(expected[u][1])
            assert row == sorted(row)
            assert all(start <= heard < end for heard in row)
            assert sorted(search.vertex[row].tolist()) == sorted(expected[u][1])
    return search


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("delta", [1, 2, 3, 4])
def test_the_atlas(delta, mode):
    atlas = nx.graph_atlas_g()
    assert len(atlas) == 1253
    for graph in atlas:
        assert_literal(graph, delta, mode)


@given(graphs(24), st.integers(1, 6), st.sampled_from(MODES))
def test_random_graphs(graph, delta, mode):
    assert_literal(graph, delta, mode)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "graph",
    [
        nx.barabasi_albert_graph(400, 2, seed=1),
        nx.powerlaw_cluster_graph(300, 3, 0.6, seed=2),
        nx.random_geometric_graph(300, 0.12, seed=3),
        nx.windmill_graph(12, 14),
        nx.wheel_graph(150),
        nx.bipartite.random_graph(100, 60, 0.06, seed=4),
        nx.compose(nx.complete_bipartite_graph(138, 4), nx.Graph([(140, 141)])),
    ],
)
def test_hubs_and_clusters(graph, mode):
    for delta in (1, 2, 3):
        assert_literal(graph, delta, mode, roots=[140, 0, 77])


def test_the_posters_example():
    search = sgn_fast.precompute(poster_graph(), delta=5, mode="dfs")
    clique, triangle = [0, 1, 2, 3], [6, 7, 8]
    expected = [[], clique, clique, clique, [3], [4], [5, *triangle], triangle, triangle]
    assert [search.eta(0, u).tolist() for u in range(9)] == expected
    assert search.eta(7, 3).tolist() == [0, 1, 2, 3, 4]
    assert search.cut_vertices().tolist() == [3, 4, 5, 6]
    assert search.cut_edges().tolist() == [[3, 4, 5], [4, 5, 6]]


@given(graphs(20), st.integers(1, 5), st.data())
def test_local_cuts(graph, delta, data):
    roots = data.draw(st.lists(st.sampled_from(list(graph))))
    search = sgn_fast.precompute(graph, delta, "dfs", roots=roots)
    vertices, edges = literal_cuts(graph, delta, roots)
    assert search.cut_vertices().tolist() == vertices
    assert search.cut_edges().shape == (2, len(edges))
    assert list(map(tuple, search.cut_edges().T.tolist())) == edges


@given(graphs(20))
def test_cuts_are_the_true_ones_from_the_diameter_on(graph):
    search = sgn_fast.precompute(graph, 255, "dfs")
    assert search.cut_vertices().tolist() == sorted(nx.articulation_points(graph))
    assert search.cut_edges().T.tolist() == sorted(map(sorted, nx.bridges(graph)))


def test_cuts_need_dfs():
    search = sgn_fast.precompute(poster_graph())
    for query in (search.cut_vertices, search.cut_edges):
        with pytest.raises(ValueError, match='mode "dfs"'):
            query()


def test_the_deepest_search():
    search = sgn_fast.precompute(nx.path_graph(300), 255, roots=[0])
    assert search.distance.tolist() == list(range(256))


def test_a_stars_leaves_do_not_scan_the_hub():
    # Scanning it from each leaf would take 10^12 steps.
    search = sgn_fast.precompute(np.hstack([star_edges(10**6), [[1], [2]]]) % (10**6 + 1), 1, "dfs")
    assert search.eta(1, 0).tolist() == [0, 1, 2]
    two_hubs = np.hstack([star_edges(10**6) + 1, star_edges(10**6) + np.array([[0], [1]]), [[0], [1]]])
    assert sgn_fast.precompute(two_hubs, 1, "dfs").eta(99, 0).tolist() == [0, 1, 99]


@pytest.mark.parametrize(("v", "u"), [(1, 1), (-1, 0), (99, 0), (2**70, 0), (0, 5), (0, -1), (0, 2**40)])
def test_unknown_pairs_are_key_errors(v, u):
    search = sgn_fast.precompute(poster_graph(), 2, roots=[7, 0, 3])
    with pytest.raises(KeyError):
        search.eta(v, u)
