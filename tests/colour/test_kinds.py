"""Direction, parallel edges and loops."""

import itertools
import pickle
import random

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from literal_colours import as_simple, classes, literal_colours
from sample_graphs import path_edges, poster_graph

import sgn_fast
from sgn_fast import graph_hash

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


@given(st.sampled_from(KINDS), st.integers(0, 2**32), st.sampled_from(["bfs", "edge"]), st.integers(1, 3))
def test_colours_follow_the_rules(kind, seed, mode, delta):
    rng = random.Random(seed)
    size, num_labels, rounds = rng.randint(3, 8), rng.choice([1, 2]), rng.choice([None, 1])
    graph = kind(nx.disjoint_union(nx.cycle_graph(size), nx.cycle_graph(size)))
    graph.remove_edges_from(rng.sample(list(graph.edges), rng.randint(0, 4)))
    graph.add_edges_from(
        (v, rng.choice([v, v ^ 1, 0])) for v in rng.choices(list(graph), k=rng.randint(0, 4))
    )
    for *_, edge in graph.edges(data=True):
        edge["label"] = int(rng.random() < 0.2 * (num_labels - 1))
    colours = sgn_fast.colour(
        graph, delta, mode, rounds=rounds, edge_attr="label" if num_labels > 1 else None
    )
    assert classes(colours) == classes(literal_colours(as_simple(graph), delta, mode, rounds))


@pytest.mark.parametrize(("mode", "delta"), [("bfs", 1), ("bfs", 2), ("edge", 1)])
def test_partial_rounds_equal_full_ones(mode, delta):
    graph = nx.disjoint_union_all([nx.path_graph(size, nx.DiGraph) for size in (200, 90, 31, 30, 30)])
    graph.add_edges_from([(51, 50), (100, 250)])
    for rounds in (3, 9, 200):
        expected = classes(sgn_fast.vertex_hash(graph, delta, mode, rounds=rounds))
        assert classes(sgn_fast.colour(graph, delta, mode, rounds=rounds)) == expected


def subsets(size, pairs, **kind):
    pairs = np.array(list(pairs)).T
    masks = itertools.product([False, True], repeat=pairs.shape[1])
    return [sgn_fast.Graph(pairs[:, list(mask)], size, **kind) for mask in masks]


@pytest.mark.parametrize(
    ("size", "pairs", "directed", "count"),
    [
        (4, itertools.permutations, True, 218),
        (6, itertools.combinations, True, 5984),
        (4, itertools.combinations_with_replacement, False, 90),
    ],
    ids=["digraphs", "acyclic digraphs", "graphs with loops"],
)
def test_small_graphs_are_all_told_apart(size, pairs, directed, count):
    assert len(set(graph_hash(subsets(size, pairs(range(size), 2), directed=directed)))) == count


@pytest.mark.parametrize("mode", ["bfs", "dfs", "edge"])
def test_a_simple_graph_hashes_alike_in_every_kind(mode):
    graph, expected = poster_graph(), graph_hash(np.array(poster_graph().edges).T, 2, mode)
    forms = [kind(graph) for kind in KINDS] + [igraph.Graph.from_networkx(graph), nx.adjacency_matrix(graph)]
    for form in forms:
        assert graph_hash(form, 2, mode) == graph_hash(form, 2, mode, directed=True) == expected
    assert graph_hash(forms, 2, mode) == [expected] * len(forms)
    assert graph_hash(forms[-1], 2, mode, multigraph=True) == expected


def test_sources_bring_their_kind_and_the_caller_may_overrule_it():
    edges = [(0, 1), (0, 1), (1, 2), (2, 2)]
    array, expected = np.array(edges).T, []
    for kind in KINDS:
        flags = {"directed": kind().is_directed(), "multigraph": kind().is_multigraph()}
        expected.append(graph_hash(kind(edges)))
        assert graph_hash(array, **flags) == graph_hash(nx.MultiDiGraph(edges), **flags) == expected[-1]
        assert graph_hash(igraph.Graph.from_networkx(kind(edges))) == expected[-1]
        assert graph_hash(pickle.loads(pickle.dumps(sgn_fast.precompute(kind(edges)))).graph) == expected[-1]
    assert len({*expected, graph_hash(path_edges(3))}) == 5
    assert graph_hash(array) == expected[0]
    assert graph_hash([kind(edges) for kind in KINDS]) == expected


def test_a_results_colours_are_those_of_the_graph_as_searched():
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 2)])
    assert sgn_fast.precompute(graph).colours.tolist() == sgn_fast.colour(path_edges(3)).tolist()


def test_a_source_that_could_be_either_is_asked_about():
    pyg, torch = pytest.importorskip("torch_geometric"), pytest.importorskip("torch")
    data = pyg.data.Data(edge_index=torch.tensor([[0, 1, 2], [1, 0, 1]]), num_nodes=3)
    for source in (data, scipy.sparse.coo_array((np.ones(3), data.edge_index.numpy()), (3, 3))):
        for form in (source, sgn_fast.Graph(source), [nx.DiGraph([(0, 1)]), source]):
            with pytest.raises(ValueError, match=r"edge \(2, 1\) is not listed the other way.*directed=True"):
                sgn_fast.colour(form)
        assert graph_hash(source, directed=False) == graph_hash(path_edges(3))
        assert graph_hash(source, directed=True) == graph_hash(nx.DiGraph([(0, 1), (1, 0), (2, 1)]))
        assert sgn_fast.precompute(source, 2, "dfs").colours.max() == 1
    data.edge_index = torch.tensor([[0, 1, 2, 1, 1], [1, 0, 1, 2, 2]])
    assert graph_hash(data) == graph_hash(path_edges(3))


def test_dfs_takes_loops_and_refuses_the_rest():
    assert sgn_fast.colour([[0, 1, 2], [1, 2, 2]], 2, "dfs").max() == 2
    for graph in (nx.DiGraph([(0, 1)]), nx.MultiGraph([(0, 1), (1, 0)])):
        with pytest.raises(ValueError, match="cannot see direction or parallel edges"):
            sgn_fast.colour(graph, 2, "dfs")


@pytest.mark.parametrize("call", [sgn_fast.precompute, sgn_fast.estimate, sgn_fast.iter_chunks])
def test_a_dfs_search_refuses_parallel_edges(call):
    graph = nx.MultiGraph(["ab", "ba", "bc"])
    with pytest.raises(ValueError, match=r"between 'a' and 'b'.*multigraph=False"):
        call(graph, 2, "dfs")
    call(graph, 2, "bfs")
    call(sgn_fast.Graph(graph, multigraph=False), 2, "dfs")
    call(nx.MultiDiGraph(["ab", "ba", "cc", "cc"]), 2, "dfs")
