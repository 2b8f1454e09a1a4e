"""The paper's claims, and the known values that need no data files."""

import itertools

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal_colours import classes, one_wl, three_wl_separates
from sample_graphs import cycles, graphs, k33_and_prism, rook_and_shrikhande, shuffled

import sgn_fast

ATLAS = nx.graph_atlas_g()


def separates(first, second, delta, mode="bfs"):
    return sgn_fast.graph_hash(first, delta, mode) != sgn_fast.graph_hash(second, delta, mode)


def refines(fine, coarse):
    return all(any(part <= whole for whole in classes(coarse)) for part in classes(fine))


def cfi_pair(base):
    """The Cai-Fürer-Immerman graphs of `base`, plain and with one edge twisted."""

    def build(twisted):
        graph = nx.Graph()
        for v in base:
            for bits in itertools.product((0, 1), repeat=base.degree(v)):
                if sum(bits) % 2 == (twisted and v == 0):
                    ends = zip(base[v], bits, strict=True)
                    graph.add_edges_from(((v, bits), (frozenset((v, w)), bit)) for w, bit in ends)
        return graph

    return build(False), build(True)


@given(graphs(30))
def test_bfc_1_is_1_wl(graph):
    assert classes(sgn_fast.colour(graph, 1)) == classes(one_wl(graph))


@given(st.integers(0, 2**32), st.integers(1, 4))
def test_each_bfc_refines_the_one_before(seed, delta):
    graph = nx.disjoint_union_all([nx.random_regular_graph(3, 12, seed), cycles(5, 7, 9, 14)])
    assert refines(sgn_fast.colour(graph, delta + 1), sgn_fast.colour(graph, delta))


@pytest.mark.parametrize("delta", [1, 2, 3, 4, 5])
def test_each_bfc_is_strictly_stronger(delta):
    pair = cycles(2 * delta + 1, 2 * delta + 1), cycles(4 * delta + 2)
    assert not separates(*pair, delta)
    assert separates(*pair, delta + 1)


def test_bfc_never_separates_what_3_wl_does_not():
    for pair in (rook_and_shrikhande(), cfi_pair(nx.complete_graph(4))):
        assert not three_wl_separates(*pair)
        assert not any(separates(*pair, delta) for delta in range(1, 9))


def test_3_wl_separates_what_no_bfc_does():
    pair = cfi_pair(nx.house_graph())
    assert three_wl_separates(*pair)
    assert not any(separates(*pair, delta) for delta in (1, 2, 3, 4, 255))


def ego_shortest_path_graph(graph, root, delta):
    distance = nx.single_source_shortest_path_length(graph, root, delta)
    espg = nx.Graph((u, w) for u in distance for w in graph[u] if distance.get(w) == distance[u] + 1)
    espg.add_nodes_from((u, {"distance": d}) for u, d in distance.items())
    return espg


def same_espg(first, second):
    return nx.is_isomorphic(first, second, node_match=lambda a, b: a == b)


def test_equal_ego_shortest_path_graphs_give_equal_colours():
    graph = nx.disjoint_union_all(ATLAS[20:53] + ATLAS[100:110])
    colours = sgn_fast.colour(graph, 2, rounds=1)
    espgs = [ego_shortest_path_graph(graph, v, 2) for v in graph]
    alike = [(u, v) for u, v in itertools.combinations(graph, 2) if same_espg(espgs[u], espgs[v])]
    assert len(alike) > 500
    assert all(colours[u] == colours[v] for u, v in alike)
    assert separates(*k33_and_prism(), 2)


def test_equal_colours_do_not_give_equal_ego_shortest_path_graphs():
    pair = cycles(20), cycles(10, 10)
    for graph in pair:
        graph.add_edges_from((20, v) for v in range(0, 20, 2))
    assert not same_espg(*(ego_shortest_path_graph(graph, 20, 2) for graph in pair))
    colours = sgn_fast.colour(nx.disjoint_union(*pair), 2)
    assert colours[20] == colours[41]


@given(graphs(30))
def test_dfc_1_refines_1_wl(graph):
    assert refines(sgn_fast.colour(graph, 1, "dfs"), one_wl(graph))


def test_dfc_1_is_strictly_stronger_than_1_wl():
    pair = cycles(3, 3), cycles(6)
    assert len(classes(one_wl(nx.disjoint_union(*pair)))) == 1
    assert separates(*pair, 1, "dfs")


def test_a_larger_dfc_need_not_be_stronger():
    assert separates(*k33_and_prism(), 1, "dfs")
    assert not separates(*k33_and_prism(), 2, "dfs")


def test_dfc_and_3_wl_are_incomparable():
    assert separates(*rook_and_shrikhande(), 1, "dfs")
    assert not three_wl_separates(*rook_and_shrikhande())
    pair = cycles(5, 5), cycles(10)
    assert (separates(*pair, 1, "dfs"), separates(*pair, 2, "dfs")) == (False, True)
    assert three_wl_separates(*pair)


def test_dfc_solves_biconnectivity():
    graph = nx.disjoint_union_all(ATLAS[1:])
    colours = sgn_fast.colour(graph, 6, "dfs")
    cuts, bridges = set(nx.articulation_points(graph)), set(map(frozenset, nx.bridges(graph)))
    assert {colours[v] for v in cuts}.isdisjoint(colours[v] for v in graph if v not in cuts)
    end_colours = {True: set(), False: set()}
    for edge in graph.edges:
        end_colours[frozenset(edge) in bridges].add(frozenset(colours[list(edge)]))
    assert end_colours[True].isdisjoint(end_colours[False])


def test_edge_mode_beats_3_wl_on_strongly_regular_graphs():
    assert separates(*rook_and_shrikhande(), 2, "edge")


@pytest.mark.parametrize(
    ("mode", "delta", "count"),
    [
        ("bfs", 1, 1022),
        ("bfs", 2, 1044),
        ("bfs", 3, 1044),
        ("dfs", 1, 1041),
        ("dfs", 2, 286),
        ("dfs", 3, 161),
    ],
)
def test_graphs_on_seven_vertices_told_apart(mode, delta, count):
    sevens = [shuffled(graph, seed)[0] for seed, graph in enumerate(ATLAS) if len(graph) == 7]
    assert len({sgn_fast.graph_hash(graph, delta, mode) for graph in sevens}) == count
