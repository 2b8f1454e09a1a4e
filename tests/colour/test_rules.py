"""Colours and hashes against the literal pair rules."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal_colours import classes, literal_colours, multiset
from sample_graphs import graphs, path_edges, random_edges, shuffled, star_edges

import sgn_fast

ALL_MODES = ["bfs", "dfs", "edge"]


def label(graph, mode, vertex_kinds, edge_kinds, seed):
    """Labels the graph, and returns the options that pass its labels on."""
    rng = random.Random(seed)
    nx.set_node_attributes(graph, {v: rng.randrange(vertex_kinds) for v in graph}, "label")
    if mode == "dfs" or edge_kinds == 1:
        return {"node_attr": "label"}
    nx.set_edge_attributes(graph, {edge: rng.randrange(edge_kinds) for edge in graph.edges}, "label")
    return {"node_attr": "label", "edge_attr": "label"}


@st.composite
def cases(draw):
    """Regular graphs and cycles keep many vertices alike, which random graphs seldom do."""
    seed, size = draw(st.integers(0, 2**32)), draw(st.integers(3, 7))
    regular = nx.disjoint_union(nx.random_regular_graph(3, 2 * size, seed), nx.cycle_graph(size))
    graph, mode = draw(st.one_of(graphs(), st.just(regular))), draw(st.sampled_from(ALL_MODES))
    options = label(graph, mode, draw(st.sampled_from([1, 1, 2])), draw(st.sampled_from([1, 1, 3])), seed)
    return graph, draw(st.integers(1, 4)), mode, options


@given(cases(), st.sampled_from([None, None, 0, 1, 2]), st.sampled_from([None, None, 2, 3]))
def test_colours_follow_the_pair_rules(case, rounds, max_degree):
    graph, delta, mode, options = case
    options["max_degree"] = max_degree
    expected = classes(literal_colours(graph, delta, mode, rounds, max_degree))
    colours = sgn_fast.colour(graph, delta, mode, rounds=rounds, **options)
    assert classes(colours) == expected
    assert colours.dtype == np.int64
    assert set(colours.tolist()) == set(range(len(expected)))
    hashes = sgn_fast.vertex_hash(graph, delta, mode, rounds=30 if rounds is None else rounds, **options)
    assert classes(hashes) == expected


@given(cases())
def test_renumbering_moves_numbers_and_hashes_along(case):
    graph, delta, mode, options = case
    twin, order = shuffled(graph)
    for call, more in [(sgn_fast.colour, {}), (sgn_fast.vertex_hash, {"rounds": 2})]:
        assert (
            call(twin, delta, mode, **options, **more)[order].tolist()
            == call(graph, delta, mode, **options, **more).tolist()
        )
    assert sgn_fast.graph_hash(twin, delta, mode, **options) == sgn_fast.graph_hash(
        graph, delta, mode, **options
    )


@pytest.mark.parametrize(("mode", "delta"), list(itertools.product(ALL_MODES, [1, 2, 3])))
@pytest.mark.parametrize("rounds", [None, 1])
def test_hashes_agree_with_colouring_the_disjoint_union(mode, delta, rounds):
    atlas = nx.graph_atlas_g()[:600]
    rng = random.Random(0)
    for graph in atlas:
        nx.set_node_attributes(graph, {v: len(graph) < 5 and rng.random() < 0.5 for v in graph}, "label")
    union, ends = nx.disjoint_union_all(atlas), np.cumsum([len(graph) for graph in atlas])
    options = {"node_attr": "label", "rounds": rounds}
    together = sgn_fast.colour(union, delta, mode, **options)
    alone = [sgn_fast.graph_hash(graph, delta, mode, **options) for graph in atlas]
    assert classes(alone) == classes([multiset(part) for part in np.split(together, ends[:-1])])
    batch = np.repeat(np.arange(len(atlas)), np.diff(ends, prepend=0))
    assert sgn_fast.graph_hash(union, delta, mode, batch=batch, **options) == alone
    if rounds:
        hashes = np.concatenate([sgn_fast.vertex_hash(graph, delta, mode, **options) for graph in atlas])
        assert classes(hashes) == classes(together)


@pytest.mark.parametrize(("mode", "delta"), list(itertools.product(ALL_MODES, [1, 2])))
@pytest.mark.parametrize(("edge_kinds", "max_degree"), [(1, None), (2, None), (1, 3)])
def test_partial_rounds_equal_full_ones(mode, delta, edge_kinds, max_degree):
    """On long thin graphs most rounds revisit few roots, whereas `vertex_hash` always visits all."""
    parts = [nx.path_graph(90), nx.grid_2d_graph(30, 14), nx.lollipop_graph(5, 70), nx.ladder_graph(45)]
    graph = nx.disjoint_union_all([*parts, nx.path_graph(20), nx.path_graph(21), nx.path_graph(21)])
    options = label(graph, mode, 1, edge_kinds, 0) | {"max_degree": max_degree}
    nx.set_edge_attributes(graph, {edge: int(edge[0] % 97 == 5) for edge in graph.edges}, "label")
    for rounds in (3, 7, 16, 100):
        expected = classes(sgn_fast.vertex_hash(graph, delta, mode, rounds=rounds, **options))
        assert classes(sgn_fast.colour(graph, delta, mode, rounds=rounds, **options)) == expected
    twin, _ = shuffled(graph)
    assert sgn_fast.graph_hash(twin, delta, mode, **options) == sgn_fast.graph_hash(
        graph, delta, mode, **options
    )


@pytest.mark.parametrize(("mode", "delta"), [("bfs", 1), ("bfs", 2), ("dfs", 2), ("edge", 1)])
def test_a_long_path_does_not_take_a_full_round_for_each_step(mode, delta):
    colours = sgn_fast.colour(path_edges(500_000), delta, mode)
    assert colours.max() == 249_999
    assert np.array_equal(colours, colours[::-1])


@pytest.mark.parametrize("mode", ALL_MODES)
def test_threads_change_nothing(mode):
    rows = np.arange(150 * 160).reshape(150, 160)
    grid = np.hstack([[rows[1:].ravel(), rows[:-1].ravel()], [rows[:, 1:].ravel(), rows[:, :-1].ravel()]])
    edges = np.hstack([grid, random_edges(20_000, 25_000) + rows.size])
    answers = [
        (sgn_fast.colour(edges, 2, mode, threads=n).tobytes(), sgn_fast.graph_hash(edges, 2, mode, threads=n))
        for n in (1, 5)
    ]
    assert answers[0] == answers[1]


@pytest.mark.parametrize("rounds", [1, 4, None])
def test_a_split_shared_among_threads_equals_the_serial_one(rounds):
    """Huge parts, ties and single vertices, in a graph large enough for that, and partial rounds after it."""
    sparse = random_edges(40_000, 35_000)
    edges = np.hstack([sparse, sparse[:, :20_000] + 40_000, path_edges(20_000) + 80_000])
    options = {"rounds": rounds, "node_attr": np.arange(100_000) % 40_000 == 7}
    for call in (sgn_fast.colour, sgn_fast.graph_hash):
        assert np.array_equal(call(edges, 1, threads=1, **options), call(edges, 1, threads=3, **options))


def test_colouring_works_where_the_pairs_would_not_fit():
    options = {"max_memory": 8e6, "threads": 2}
    with pytest.raises(MemoryError):
        sgn_fast.precompute(star_edges(5000), **options)
    assert sorted(np.bincount(sgn_fast.colour(star_edges(5000), **options))) == [1, 5000]
    with pytest.raises(MemoryError, match="stray id"):
        sgn_fast.colour([[0], [2_000_000_000]], max_memory=4e9)


@pytest.mark.parametrize("mode", ["bfs", "dfs"])
def test_a_results_colours_cover_all_vertices(mode):
    edges, labels = random_edges(40, 45), np.arange(40) % 2
    expected = sgn_fast.colour(edges[:, edges[0] != edges[1]], 3, mode, num_nodes=40, node_attr=labels)
    options = {"num_nodes": 40, "node_attr": labels, "roots": [3]}
    search = sgn_fast.precompute(edges, 3, mode, **options)
    chunk = next(sgn_fast.iter_chunks(edges, 3, mode, **options))
    edges[:], labels[:] = 0, 0
    assert search.colours is search.colours
    assert search.colours.tolist() == chunk.colours.tolist() == expected.tolist()
    assert not search.colours.flags.owndata


@pytest.mark.parametrize(("mode", "delta"), [("bfs", 1), ("bfs", 2), ("edge", 2)])
def test_a_progress_callback_can_stop_endless_rounds(mode, delta):
    def stop(*_):
        raise LookupError

    with pytest.raises(LookupError):
        sgn_fast.vertex_hash(star_edges(5), delta, mode, rounds=10**15, progress=stop)
    with pytest.raises(LookupError):
        sgn_fast.graph_hash(star_edges(5), delta, mode, rounds=10**15, batch=[0] * 6 + [1], progress=stop)
