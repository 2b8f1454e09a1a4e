"""Labels, batches and their errors."""

import tracemalloc
from decimal import Decimal
from fractions import Fraction

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from literal_colours import classes
from sample_graphs import path_edges, random_edges

import sgn_fast

PATH = path_edges(3)


def hashes_of(labels):
    return sgn_fast.vertex_hash([], num_nodes=len(labels), node_attr=labels, rounds=0).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        *(
            np.array([0, 1, 1], dtype)
            for dtype in ["?", "i1", "u2", "i4", "u8", ">i4", "f2", "f4", "f8", "g", "O"]
        ),
        np.array([[0], [1], [1]]),
        np.array([1, 9, 1, 9, 0])[::-2],
        [-0.0, True, Fraction(1)],
        (Decimal("0.00"), np.float32(1), np.array(1)),
        [[0], (1.0,), np.array([1])],
    ],
)
def test_numbers_compare_by_value(labels):
    assert hashes_of(labels) == hashes_of([0, 1, 1])


def test_large_numbers_stay_exact():
    assert hashes_of([2**53 + 1, 0.5])[0] == hashes_of(np.array([2**53 + 1]))[0]
    assert hashes_of([2**64 - 1, 2**63]) == hashes_of(np.array([2**64 - 1, 2**63], np.uint64))
    assert hashes_of([2**63, 2**200]) == hashes_of(np.array([2.0**63, 2.0**200]))
    assert hashes_of([Decimal("0.1"), Decimal("inf")]) == hashes_of([Fraction(1, 10), np.inf])


def test_different_labels_differ():
    labels = [
        1,
        "1",
        "",
        "a",
        (1, 111),
        (11, 11),
        (1, 0),
        (0, 1),
        (),
        0,
        2**53,
        2**53 + 1,
        str(2**53 + 1),
        10**400,
    ]
    labels += [0.1, np.float32(0.1), Fraction(1, 10), np.inf, -np.inf, ("a", "b"), ("ab", "")]
    assert len(set(hashes_of(labels))) == len(labels)


def test_rows_and_strings_in_any_container():
    assert hashes_of(np.array(["C", "Ñ"])) == hashes_of(["C", "Ñ"])
    rows = [[1, 2, 0], [0, 0, 3]]
    assert hashes_of(np.asfortranarray(rows, "f4")) == hashes_of(rows)
    sparse = sgn_fast.vertex_hash([], num_nodes=2, node_attr=scipy.sparse.csr_array(rows), rounds=0)
    assert sparse.tolist() == hashes_of(rows)


@pytest.mark.parametrize("mode", ["bfs", "edge"])
@pytest.mark.parametrize("delta", [1, 2])
def test_no_labels_are_labels_all_zero(mode, delta):
    zeros = {"node_attr": np.zeros(3), "edge_attr": [0, -0.0]}
    assert sgn_fast.graph_hash(PATH, delta, mode, **zeros) == sgn_fast.graph_hash(PATH, delta, mode)
    assert sgn_fast.graph_hash(PATH, delta, mode, edge_attr=[1, 1]) != sgn_fast.graph_hash(PATH, delta, mode)
    assert sgn_fast.graph_hash(PATH, delta, mode, node_attr=[1] * 3) != sgn_fast.graph_hash(PATH, delta, mode)


def test_edge_labels_follow_their_listings():
    listed_again = [[1, 2, 0, 1], [0, 1, 1, 2]]
    assert len(classes(sgn_fast.colour(PATH, edge_attr=["-", "="]))) == 3
    assert sgn_fast.graph_hash(listed_again, edge_attr=list("-=-=")) == sgn_fast.graph_hash(
        PATH, edge_attr=["-", "="]
    )


def test_pyg_brings_attributes_and_batch():
    torch = pytest.importorskip("torch")
    pyg = pytest.importorskip("torch_geometric")
    bonds = torch.tensor([[1.0, 0], [0, 1]])
    molecule = pyg.data.Data(torch.eye(3, dtype=torch.bfloat16), torch.tensor(PATH), edge_attr=bonds)
    nothing = pyg.data.Data(
        torch.eye(3, dtype=torch.bfloat16)[:0], torch.tensor(PATH[:, :0]), edge_attr=bonds[:0]
    )
    options = {"node_attr": "x", "edge_attr": "edge_attr", "directed": False}
    expected = sgn_fast.graph_hash(PATH, node_attr=np.eye(3), edge_attr=bonds.numpy())
    assert sgn_fast.graph_hash(molecule, **options) == expected
    assert sgn_fast.graph_hash(molecule, directed=False) == sgn_fast.graph_hash(PATH)
    batch = pyg.data.Batch.from_data_list([molecule, nothing, molecule, nothing])
    assert sgn_fast.graph_hash(batch, **options) == [expected, sgn_fast.graph_hash([])] * 2


def test_a_batch_may_be_interleaved_and_end_in_isolated_vertices():
    hashes = sgn_fast.graph_hash([[0, 2], [2, 4]], batch=[1, 0, 1, 0, 1, 3])
    alone = [sgn_fast.graph_hash([], num_nodes=2), sgn_fast.graph_hash(PATH), sgn_fast.graph_hash([])]
    assert hashes == [*alone, sgn_fast.graph_hash([], num_nodes=1)]
    assert sgn_fast.graph_hash([], batch=[]) == []


def test_a_large_graph_in_a_batch():
    large = random_edges(5000, 9000)
    hashes = sgn_fast.graph_hash(np.hstack([PATH, large + 3]), batch=[0] * 3 + [1] * 5000, threads=2)
    assert hashes == [sgn_fast.graph_hash(PATH), sgn_fast.graph_hash(large, num_nodes=5000)]


@pytest.mark.parametrize(
    ("graph", "options", "error", "message"),
    [
        (PATH, {"node_attr": [0.0, np.nan, 1.0]}, ValueError, "node_attr: label 1 holds NaN"),
        (PATH, {"node_attr": ["a", "b", Decimal("nan")]}, ValueError, "label 2 holds NaN"),
        (
            PATH,
            {"edge_attr": np.array([[0, 0], [0, np.nan]], "f4")},
            ValueError,
            "edge_attr: label 1 holds NaN",
        ),
        (PATH, {"node_attr": [0, 1]}, ValueError, "2 labels.*3 vertices"),
        (PATH, {"edge_attr": [0]}, ValueError, "1 labels.*2 listed edges"),
        (PATH, {"node_attr": [0, None, 1]}, TypeError, "None"),
        (PATH, {"node_attr": np.ones(3, complex)}, TypeError, "complex"),
        (PATH, {"node_attr": np.ones((3, 2, 2))}, ValueError, r"\(3, 2, 2\)"),
        (PATH, {"node_attr": {0: 1}}, ValueError, "has no label for 1"),
        (PATH, {"node_attr": "x"}, ValueError, "no such attribute"),
        (nx.path_graph("abc"), {"node_attr": "x"}, ValueError, "'a' has no such attribute"),
        ([[0, 1], [1, 0]], {"edge_attr": [0, 2]}, ValueError, r"edge \(1, 0\).*two different labels"),
        (PATH, {"edge_attr": [0, 0], "mode": "dfs"}, ValueError, "takes no edge labels"),
        (PATH, {"batch": [0, 0, 1]}, ValueError, r"edge \(1, 2\) crosses the batch"),
        (PATH, {"batch": [0, 0, -1]}, ValueError, "batch holds -1"),
        (PATH, {"batch": [0, 0]}, ValueError, "id 2"),
        (nx.path_graph(3), {"batch": [0, 0]}, ValueError, "2 batch entries"),
        (PATH, {"batch": [0, 0, 0, 2_000_000_000], "max_memory": 4e9}, MemoryError, "needs about"),
        (PATH, {"rounds": -1}, ValueError, "rounds is -1"),
        (PATH, {"mode": "wl"}, ValueError, "'wl'"),
        (PATH, {"delta": 0}, ValueError, "delta is 0"),
    ],
)
def test_bad_input(graph, options, error, message):
    with pytest.raises(error, match=message):
        sgn_fast.graph_hash(graph, **options)


def test_many_python_labels_are_hashed_in_little_memory():
    count = 100_000
    labels = [number if number % 2 else float(number) for number in range(count)]
    options = {"rounds": 0, "num_nodes": count}
    tracemalloc.start()
    try:
        hashes = sgn_fast.vertex_hash([[], []], node_attr=labels, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50 * count
    assert hashes.tolist() == sgn_fast.vertex_hash([[], []], node_attr=np.arange(count), **options).tolist()
    with pytest.raises(ValueError, match=f"label {count - 1} holds NaN"):
        sgn_fast.vertex_hash([[], []], node_attr=[*labels[1:], float("nan")], **options)


def test_a_label_that_is_no_unicode():
    with pytest.raises(ValueError, match=r"node_attr: .* surrogates not allowed"):
        sgn_fast.colour([[0], [1]], node_attr=["a", "\udc80"])


def test_a_batch_brings_labels_that_are_lists():
    pyg = pytest.importorskip("torch_geometric")
    edges = pytest.importorskip("torch").tensor([[0, 1], [1, 0]])
    graphs = [pyg.data.Data(edge_index=edges, num_nodes=2, atom=list(atoms)) for atoms in ("CO", "OC", "CN")]
    alone = [sgn_fast.graph_hash(graph, node_attr="atom") for graph in graphs]
    assert alone[0] == alone[1] != alone[2]
    assert sgn_fast.graph_hash(pyg.data.Batch.from_data_list(graphs), node_attr="atom") == alone


PEOPLE = nx.path_graph(["cy", "ann", "bob"])
ROWS = {"name": ["bob", "di", "cy", "ann"], "age": [3, 4, 1, 2]}


@pytest.mark.parametrize(
    "labels",
    [
        dict(zip(*ROWS.values(), strict=True)),
        pd.Series(ROWS["age"], ROWS["name"]),
        pd.DataFrame(ROWS),
        nx.MultiGraph([("bob", "ann"), ("bob", "ann"), ("bob", "cy")]).degree,
        pd.DataFrame(ROWS).set_index("name"),
        pd.DataFrame({"age": ROWS["age"]}, ROWS["name"]),
        pa.table(ROWS).select(["age", "name"]),
        pa.table(ROWS).rename_columns(["who", "age"]),
    ],
)
def test_labels_align_by_name(labels):
    assert sgn_fast.vertex_hash(PEOPLE, node_attr=labels, rounds=0).tolist() == hashes_of([1, 2, 3])


def test_a_tables_row_is_one_label():
    table = pa.table(ROWS | {"town": list("wxyz"), "share": [0.5] * 4})
    expected = hashes_of([(1, "y", 0.5), (2, "z", 0.5), (3, "w", 0.5)])
    assert sgn_fast.vertex_hash(PEOPLE, node_attr=table, rounds=0).tolist() == expected


def test_without_names_an_index_holds_vertex_numbers():
    assert hashes_of(pd.Series([7, 8, 9], [2, 0, 1])) == hashes_of([8, 9, 7])
    assert hashes_of(pd.DataFrame({"id": [1, 0], "age": [5, 6]})) == hashes_of([6, 5])
    assert hashes_of(pd.DataFrame({"rank": [1, 0], "age": [5, 6]})) == hashes_of([[1, 5], [0, 6]])


BONDS = {("bob", "ann"): "=", ("ann", "cy"): "-"}
BOND_ROWS = {"source": ["bob", "ann"], "target": ["ann", "cy"], "bond": ["=", "-"]}


@pytest.mark.parametrize(
    "labels",
    [
        BONDS,
        pd.Series(BONDS),
        pd.Series(["-", "="]),
        pd.DataFrame(BOND_ROWS).set_index(["source", "target"]),
        pa.table(BOND_ROWS),
        pa.table(BOND_ROWS).rename_columns(["p", "q", "r"]),
        nx.from_pandas_edgelist(pd.DataFrame(BOND_ROWS), edge_attr="bond").edges(data="bond"),
    ],
)
def test_edge_labels_align_by_name(labels):
    expected = sgn_fast.vertex_hash(PATH, edge_attr=["-", "="], rounds=1)
    assert np.array_equal(sgn_fast.vertex_hash(PEOPLE, edge_attr=labels, rounds=1), expected)


def test_the_two_directions_of_an_edge_must_agree():
    with pytest.raises(ValueError, match="two different labels"):
        sgn_fast.colour(PEOPLE, edge_attr=BONDS | {("ann", "bob"): "#"})


def test_no_edges_need_no_attribute():
    graphs = [sgn_fast.Graph(nx.empty_graph(1)), igraph.Graph(1)]
    assert sgn_fast.graph_hash(graphs, edge_attr="bond") == [sgn_fast.graph_hash([], num_nodes=1)] * 2


@pytest.mark.parametrize(
    ("graph", "labels", "message"),
    [
        (PEOPLE, pd.Series([1, 2, 3]), "no label for 'cy'"),
        (PEOPLE, pd.Series([1, 2, 3, 4], ["cy", "ann", "bob", "ann"]), "'ann' more than once"),
        (PEOPLE, pa.table(ROWS).slice(1), "no label for 'bob'"),
        (PEOPLE, pd.DataFrame({"age": [1, 2, 3]}), "names the vertices neither"),
        (nx.path_graph(2), pd.DataFrame({"rank": [1, 0], "age": [5, 6]}), "could name the vertices, or be"),
        (PATH, pd.Series([1, 2, 3, 4]), "4 labels.*3 vertices"),
    ],
)
def test_labels_that_do_not_align(graph, labels, message):
    with pytest.raises(ValueError, match=message):
        sgn_fast.colour(graph, node_attr=labels)


@pytest.mark.parametrize("form", ["scipy", "int8", "sparse tensor", "half tensor"])
def test_wide_labels_are_converted_in_little_memory(form):
    labels = scipy.sparse.eye_array(2000, dtype=np.int8, format="coo")
    expected = hashes_of(labels.toarray().astype(np.uint8))
    if form != "scipy":
        labels = labels.toarray()
    if "tensor" in form:
        labels = pytest.importorskip("torch").from_numpy(labels)
        labels = labels.to_sparse() if form == "sparse tensor" else labels.half()
    tracemalloc.start()
    try:
        hashes = sgn_fast.vertex_hash([], num_nodes=2000, node_attr=labels, rounds=0, max_memory=8e6)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert hashes.tolist() == expected
    assert peak < 8e6
