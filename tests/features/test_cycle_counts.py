"""`cycle_counts` against networkx and closed forms, and its refusals."""

import math
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from literal_features import cycle_tables
from sample_graphs import edges_of, graphs, random_edges, star_edges

import sgn_fast


@settings(max_examples=150)
@given(graphs(max_nodes=8), st.integers(3, 10))
def test_counts_equal_networkx(graph, max_length):
    edges = edges_of(graph)
    listed = np.hstack([edges, edges[::-1, ::2], [[0], [0]]])
    counts = sgn_fast.cycle_counts(listed, max_length, num_nodes=len(graph))
    vertex, edge = cycle_tables(graph, listed, max_length)
    assert np.array_equal(counts.vertex, vertex)
    assert np.array_equal(counts.edge, edge)


@pytest.mark.parametrize("max_length", [9, 12, 13])
def test_pruning_loses_no_long_cycle(max_length):
    graph = nx.random_regular_graph(3, 50, seed=max_length)
    counts = sgn_fast.cycle_counts(edges_of(graph), max_length)
    vertex, edge = cycle_tables(graph, edges_of(graph), max_length)
    assert np.array_equal(counts.vertex, vertex)
    assert np.array_equal(counts.edge, edge)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("size", "max_length"), [(16, 8), (40, 6), (70, 5), (150, 4), (300, 3)])
def test_a_clique(size, max_length, threads):
    counts = sgn_fast.cycle_counts(nx.complete_graph(size), max_length, threads=threads)
    lengths = range(3, max_length + 1)
    assert (counts.vertex == [math.perm(size - 1, k - 1) // 2 for k in lengths]).all()
    assert (counts.edge == [math.perm(size - 2, k - 2) for k in lengths]).all()


def test_hubs_take_no_quadratic_time_and_counts_pass_32_bits():
    leaves = 200_000
    edges = star_edges(leaves)
    edges = np.hstack([edges, [np.full(leaves, leaves + 1), edges[1]]])
    counts = sgn_fast.cycle_counts(edges, 4)
    assert counts.vertex[0].tolist() == [0, math.comb(leaves, 2)]
    assert (counts.edge == [0, leaves - 1]).all()


def test_the_longest_ring():
    counts = sgn_fast.cycle_counts(nx.cycle_graph(255), 255)
    assert (counts.vertex == [0] * 252 + [1]).all()


@pytest.mark.parametrize("max_length", [9, 255])
def test_a_refusal_names_the_longest_length_that_would_do(max_length):
    edges = random_edges(300, 4000)
    with pytest.raises(ValueError, match="would take too long") as refusal:
        sgn_fast.cycle_counts(edges, max_length, max_work=2e7)
    longest = int(re.search(r"max_length=(\d+) would do", str(refusal.value))[1])
    assert longest == 5
    assert sgn_fast.cycle_counts(edges, longest, max_work=2e7).max_length == longest


def test_a_dense_corner_of_a_large_graph_is_seen():
    """Its vertices are few, and not those of the highest degree."""
    stars = [star_edges(50) + 51 * index for index in range(2000)]
    edges = np.hstack([*stars, edges_of(nx.complete_graph(30)) + 51 * 2000])
    with pytest.raises(ValueError, match=r"max_length=[89] would do"):
        sgn_fast.cycle_counts(edges, 12)


def test_paths_that_cannot_return_are_not_held_against_a_graph():
    """There are about 10⁸ paths of 10 edges, and a hundredth of that work."""
    graph = nx.random_regular_graph(4, 5000, seed=0)
    assert sgn_fast.cycle_counts(graph, 12, max_work=6e7).vertex[:, -1].sum() > 0


def test_squares_are_never_refused():
    assert sgn_fast.cycle_counts(nx.complete_graph(5), 4, max_work=1).vertex[0].tolist() == [6, 12]


def test_tables_hold_names():
    counts = sgn_fast.cycle_counts(nx.Graph(["ab", "bc", "ca", "cd"]), 3)
    assert counts.to_arrow().to_pydict() == {"vertex": list("abcd"), "cycles_3": [1, 1, 1, 0]}
    assert counts.to_arrow("edge").to_pydict() == {
        "source": list("aabc"),
        "target": list("bccd"),
        "cycles_3": [1, 1, 1, 0],
    }


def test_an_empty_graph():
    counts = sgn_fast.cycle_counts([])
    assert counts.vertex.shape == counts.edge.shape == (0, 4)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"max_length": 2}, ValueError),
        ({"max_length": 4.0}, TypeError),
        ({"max_work": float("nan")}, ValueError),
        ({"max_work": "1e9"}, TypeError),
    ],
)
def test_bad_arguments(options, error):
    with pytest.raises(error, match=next(iter(options))):
        sgn_fast.cycle_counts([[0], [1]], **options)
