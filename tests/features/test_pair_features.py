"""`pair_features` against a literal loop, and how it reads pairs."""

import itertools

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from literal_features import pair_row
from sample_graphs import edges_of, graphs, shuffled

import sgn_fast


def assert_as_defined(graph, pairs, delta, max_degree=None, symmetric=False):
    found = sgn_fast.pair_features(
        graph, np.transpose(pairs), delta, max_degree=max_degree, symmetric=symmetric
    )
    expected = [pair_row(graph, u, v, delta, max_degree, symmetric) for u, v in pairs]
    np.testing.assert_allclose(found.values, np.reshape(expected, found.values.shape), rtol=1e-13)


@settings(max_examples=60)
@given(graphs(max_nodes=10), st.integers(1, 5), st.none() | st.integers(0, 5), st.booleans())
def test_rows_equal_the_definition(graph, delta, max_degree, symmetric):
    assert_as_defined(graph, list(itertools.permutations(graph, 2)), delta, max_degree, symmetric)


@pytest.mark.parametrize("max_degree", [None, 4])
def test_long_detours_around_the_other_end(max_degree):
    graph = nx.gnm_random_graph(60, 85, seed=1)
    assert_as_defined(graph, [(u, v) for u in range(4) for v in range(4, 60)], 7, max_degree)


def test_a_hub_with_more_pairs_than_one_step_takes():
    graph = nx.star_graph(1100)
    graph.add_edges_from([(1, 2), (2, 3)])
    found = sgn_fast.pair_features(graph, np.hstack([edges_of(graph), [[5], [6]]]))
    for row, pair in [(0, (0, 1)), (1, (0, 2)), (700, (0, 701)), (-1, (5, 6))]:
        np.testing.assert_allclose(found.values[row], pair_row(graph, *pair, 2), rtol=1e-13)


@pytest.mark.parametrize("delta", [15, 16, 17, 40])
def test_path_counts_around_and_past_32_bits(delta):
    layers = nx.convert_node_labels_to_integers(
        nx.lexicographic_product(nx.path_graph(45), nx.empty_graph(4))
    )
    assert_as_defined(layers, [(0, 1), (0, 4), (4, 0), (0, 179), (100, 2), (90, 93)], delta)


class TestBitForBit:
    """Trees would find a trace of the label even in rounding."""

    graph = nx.powerlaw_cluster_graph(200, 3, 0.5, seed=0)
    pairs = edges_of(graph)[:, ::15]
    values = sgn_fast.pair_features(graph, pairs, 3).values

    def test_the_pairs_own_edge_changes_nothing(self):
        for pair, row in zip(self.pairs.T, self.values, strict=True):
            without = nx.restricted_view(self.graph, [], [tuple(pair)])
            assert np.array_equal(sgn_fast.pair_features(without, pair[:, None], 3).values[0], row)

    def test_numbering_changes_nothing(self):
        twin, order = shuffled(self.graph)
        assert np.array_equal(sgn_fast.pair_features(twin, np.take(order, self.pairs), 3).values, self.values)

    def test_the_symmetric_form_ignores_the_order_of_the_ends(self):
        forth, back = (
            sgn_fast.pair_features(self.graph, pairs, symmetric=True)
            for pairs in (self.pairs, self.pairs[::-1])
        )
        assert np.array_equal(forth.values, back.values)
        table = forth.to_arrow()
        assert (table["paths_1_2_min"].to_numpy() <= table["paths_1_2_max"].to_numpy()).all()

    def test_the_first_cells_are_the_classic_scores(self):
        table, pairs = sgn_fast.pair_features(self.graph, self.pairs).to_arrow(), self.pairs.T.tolist()
        assert table["vertices_1_1"].to_pylist() == [len(nx.common_neighbors(self.graph, *p)) for p in pairs]
        scores = [score for *_, score in nx.resource_allocation_index(self.graph, pairs)]
        assert table["allocation_1_1"].to_pylist() == pytest.approx(scores)


@pytest.mark.parametrize(
    "pairs",
    [
        [["a", "b"], ["c", "d"]],
        np.array([["a", "b"], ["c", "d"]]),
        pa.table({"from": ["a", "b"], "to": ["c", "d"]}),
        [[0, 1], [2, 3]],
        np.array([[0, 1], [2, 3]], np.uint8),
    ],
)
def test_pairs_by_name_or_number(pairs):
    table = sgn_fast.pair_features(nx.path_graph("abcd"), pairs).to_arrow()
    assert table.select(["source", "target", "distance"]).to_pydict() == {
        "source": ["a", "b"],
        "target": ["c", "d"],
        "distance": [2, 2],
    }


def test_tuples_as_names():
    found = sgn_fast.pair_features(nx.grid_2d_graph(2, 2), [[(0, 0)], [(1, 1)]])
    assert found.index.tolist() == [[0], [3]]


def test_integers_that_could_be_names_or_numbers_are_never_guessed():
    graph = nx.path_graph([1, 2, 3, 4])
    for pairs in ([[1], [3]], [[0], [3]]):
        with pytest.raises(ValueError, match="by_name"):
            sgn_fast.pair_features(graph, pairs)
    assert sgn_fast.pair_features(graph, [[1], [3]], by_name=True).index.tolist() == [[0], [2]]
    assert sgn_fast.pair_features(graph, [[1], [3]], by_name=False).index.tolist() == [[1], [3]]
    assert sgn_fast.pair_features(graph, [[1], [4]]).index.tolist() == [[0], [3]]


def test_a_table_goes_by_names():
    graph = nx.path_graph([1, 2, 3, 5, 6, 7])
    found = sgn_fast.pair_features(graph, pa.table({"target": [3], "source": [1]})).to_arrow()
    assert (found["source"].to_pylist(), found["target"].to_pylist()) == ([1], [3])
    with pytest.raises(KeyError, match="named 4"):
        sgn_fast.pair_features(graph, pa.table({"source": [1, 2], "target": [3, 4]}))


@pytest.mark.parametrize(
    ("pairs", "error", "message"),
    [
        ([[0, 1], [2, 1]], ValueError, "pair 1 has the vertex 'b' at both ends"),
        ([[0], [4]], ValueError, "pairs holds 4"),
        ([[-1], [2]], ValueError, "pairs holds -1"),
        ([["a"], ["z"]], KeyError, "'z'"),
        ([(0, 1), (1, 2), (2, 3)], ValueError, "transpose"),
        ([0, 1], ValueError, r"shape \(2, k\)"),
        ([[0, 1], [2]], ValueError, "differ in length"),
        (pa.table({"a": [0], "b": [1], "label": [1]}), ValueError, "3 columns"),
        (np.ma.masked_equal([[0], [1]], 1), ValueError, "masked"),
        ([("a", "b"), ("c", "d")], ValueError, "two tuples"),
        (None, TypeError, "NoneType"),
    ],
)
def test_bad_pairs(pairs, error, message):
    with pytest.raises(error, match=message):
        sgn_fast.pair_features(nx.path_graph("abcd"), pairs)


def test_no_pairs():
    assert sgn_fast.pair_features([[0], [1]], []).values.shape == (0, 28)
