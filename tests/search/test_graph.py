"""`Graph`: its sources, names and pickles, and results as tables."""

import datetime
import gc
import pickle
import weakref

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sgn_fast
from sgn_fast import Graph

TRIPS = {"day": [1, 2, 3], "source": ["cy", "ann", "cy"], "target": ["ann", "bob", "cy"]}


def named_edges(graph):
    return list(zip(*graph.names[graph.edge_index].tolist(), strict=True))


def test_members():
    graph = Graph([[2, 0, 2, 2], [0, 2, 2, 1]], 4, names=list("wxyz"), directed=True)
    assert (graph.num_nodes, graph.num_edges, graph.degree.tolist()) == (4, 2, [1, 1, 2, 0])
    assert (graph.edge_index.tolist(), graph.edge_index.dtype) == ([[2, 0, 2, 2], [0, 2, 2, 1]], np.int64)
    assert (graph.ptr.tolist(), graph.neighbours.tolist()) == ([0, 1, 2, 4, 4], [2, 2, 0, 1])
    assert repr(graph) == "Graph(num_nodes=4, num_edges=2, directed=True)"
    assert sgn_fast.precompute(graph).graph is graph
    assert len({graph, graph, Graph(graph, directed=False)}) == 2
    assert Graph([[0], [1]], names=["a", "b", "c"]).num_nodes == 3


@pytest.mark.parametrize("table", [pa.table, pa.record_batch, pd.DataFrame, pl.DataFrame])
def test_tables(table):
    graph = Graph(table(TRIPS))
    assert graph.names.tolist() == sgn_fast.precompute(table(TRIPS)).names.tolist() == ["ann", "bob", "cy"]
    assert named_edges(graph) == [("cy", "ann"), ("ann", "bob"), ("cy", "cy")]
    expected = sgn_fast.graph_hash(graph.edge_index, edge_attr=[1, 2, 3])
    assert sgn_fast.graph_hash(graph, edge_attr="day") == expected
    assert named_edges(Graph(table(TRIPS), columns=("target", "source")))[0] == ("ann", "cy")
    assert Graph(table(TRIPS), bipartite=True).num_nodes == 5
    assert named_edges(Graph(table({"a": [10, 20], "b": [30, 40]}))) == [(10, 30), (20, 40)]


def test_names_order_a_tables_vertices():
    graph = Graph(pa.table(TRIPS), names=["di", "cy", "bob", "ann"])
    assert (graph.edge_index.tolist(), graph.num_nodes) == ([[1, 3, 1], [3, 2, 1]], 4)
    assert named_edges(Graph(pa.table({"a": [2], "b": [0]}), 3, names=list("xyz"))) == [("z", "x")]


@pytest.mark.parametrize(
    "ids",
    [
        [(0, 1), (0, "b"), (2, 0)],
        [1, "1", 2.5],
        [2**70, 2**64, 5],
        [datetime.date(2020, 1, day) for day in (3, 1, 2)],
        [b"c", b"a", b"b"],
    ],
)
def test_ids_of_any_type(ids):
    frame = pd.DataFrame({"source": ids[:2], "target": ids[1:], "note": [{}, 1]}, dtype=object)
    for graph in (Graph(frame), Graph(nx.path_graph(ids))):
        assert named_edges(graph) == [(ids[0], ids[1]), (ids[1], ids[2])]
        assert graph.index_of(ids).tolist() == [graph.index_of(name) for name in ids]
        assert graph.names[graph.index_of(ids)].tolist() == ids
        assert len(set(map(str, sgn_fast.precompute(graph).to_arrow()["root"].to_pylist()))) == 3


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_and_igraph_list_their_edges_in_their_own_order(kind):
    source = kind([(5, 3), (9, 5), (3, 3), (3, 5), (9, 3), (9, 5), (1, 9)])
    for form in (source, source.subgraph([3, 5, 9])):
        assert Graph(form).names.tolist() == list(form)
        assert named_edges(Graph(form)) == list(form.edges())
    twin = igraph.Graph.TupleList(source.edges(), directed=source.is_directed())
    assert Graph(twin).names.tolist() == twin.vs["name"]
    assert Graph(twin).edge_index.T.tolist() == list(map(list, twin.get_edgelist()))
    assert (Graph(twin).directed, Graph(twin).multigraph) == (source.is_directed(), source.is_multigraph())


def test_index_of():
    graph = Graph([[0], [1]], names=[30, -7, 12])
    assert graph.index_of(12) == graph.index_of(np.int32(12)) == 2
    for form in (list, tuple, np.array, pd.Series, pl.Series, pa.array):
        assert graph.index_of(form([12, 30])).tolist() == [2, 0]
    assert graph.index_of([[12], [-7]]).tolist() == [[2], [1]]
    assert Graph([[0], [1]]).index_of([1]).tolist() == [1]
    for stranger in (13, 2**70, "12"):
        with pytest.raises(KeyError, match=f"no vertex is named {stranger!r}"):
            graph.index_of([30, stranger])


def test_later_changes_to_the_source_do_not_reach_it():
    edges, source = np.array([[0, 1, 1], [1, 2, 1]]), nx.Graph([(0, 1, {"w": 1}), (1, 2, {"w": 2})])
    graphs = [Graph(edges), Graph(source)]
    before = sgn_fast.graph_hash(graphs), sgn_fast.graph_hash(graphs[1], edge_attr="w")
    edges[:] = 0
    source.clear()
    assert (sgn_fast.graph_hash(graphs), sgn_fast.graph_hash(graphs[1], edge_attr="w")) == before


@pytest.mark.parametrize("listed", [[[0, 1, 2, 3], [1, 2, 3, 3]], [[0, 1, 1, 2], [1, 0, 2, 1]]])
def test_a_results_graph_has_its_own_edges(listed):
    edges = np.array(listed)
    graph = sgn_fast.precompute(edges).graph
    edges[:] = 1
    for twin in (graph, pickle.loads(pickle.dumps(graph))):
        assert (twin.edge_index.tolist(), sgn_fast.graph_hash(twin)) == (listed, sgn_fast.graph_hash(listed))


def test_a_frames_ends_may_be_in_its_index():
    frame = pd.DataFrame(TRIPS | {"fare": [7, 8, 9]})
    for index in (["source", "target"], ["source"], ["day"]):
        assert named_edges(Graph(frame.set_index(index))) == named_edges(Graph(frame))
    assert named_edges(Graph(frame.set_index("day"), columns=(1, 0)))[0] == ("ann", "cy")


def test_igraph_names_that_repeat_are_no_names():
    assert Graph(igraph.Graph([(0, 1)], vertex_attrs={"name": ["C", "C"]})).names is None


def test_a_result_does_not_keep_its_source_alive():
    source = nx.path_graph("abc")
    search, watcher = sgn_fast.precompute(source), weakref.ref(source)
    del source
    gc.collect()
    assert (watcher(), search.names.tolist()) == (None, list("abc"))


def test_pickles_open_from_unaligned_buffers():
    search = sgn_fast.precompute(Graph(pa.table(TRIPS), directed=True), node_attr=[1, 2, 3])
    buffers = []
    data = pickle.dumps(search, 5, buffer_callback=buffers.append)
    twin = pickle.loads(data, buffers=[memoryview(b"\0" + bytes(buffer))[1:] for buffer in buffers])
    assert (twin.colours.tolist(), twin.eta(1, 2).tolist()) == (search.colours.tolist(), [0])
    assert named_edges(twin.graph) == named_edges(search.graph)
    assert len({sgn_fast.graph_hash(result.graph, edge_attr="day") for result in (twin, search)}) == 1


def test_a_guessed_size_does_not_overrule_num_nodes():
    pyg, torch = pytest.importorskip("torch_geometric"), pytest.importorskip("torch")
    guessed = pyg.EdgeIndex([[0, 1], [1, 0]])
    guessed.get_sparse_size()
    for source in (
        guessed,
        pyg.data.Data(edge_index=guessed),
        pyg.data.Data(edge_index=torch.tensor([[0], [1]])),
    ):
        assert Graph(source, 5).num_nodes == 5
    for size in [(None, None), (6, None), (1, 6), (6, 6), (1, None)]:
        edges = pyg.EdgeIndex([[0], [2]], sparse_size=size)
        assert Graph(edges).num_nodes == pyg.utils.num_nodes.maybe_num_nodes(edges)
    with pytest.raises(ValueError, match="itself has 6"):
        Graph(pyg.EdgeIndex([[0], [2]], sparse_size=(6, 6)), 5)


def test_to_arrow():
    table = sgn_fast.precompute(nx.path_graph("cab"), 1, roots=[2, 0]).to_arrow()
    assert table.to_pydict() == {"root": list("bbcc"), "vertex": list("baca"), "distance": [0, 1, 0, 1]}
    assert sgn_fast.precompute([[0], [1]]).to_arrow()["vertex"].to_pylist() == [0, 1, 1, 0]
    assert sgn_fast.precompute(nx.Graph()).to_arrow().shape == (0, 3)


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ([[0], [1]], {"names": ["a", "a"]}, ValueError, "'a' more than once"),
        ([[0], [1]], {"names": [4, 4]}, ValueError, "4 more than once"),
        ([[0], [1]], {"names": {"a", "b"}}, TypeError, "names is a set"),
        (nx.path_graph(2), {"names": ["a"]}, ValueError, "1 names for 2 vertices"),
        (pa.table(TRIPS), {"names": ["ann", "cy"]}, ValueError, "'bob', which is not in names"),
        (nx.to_pandas_adjacency(nx.path_graph(3)), {}, ValueError, "adjacency matrix"),
        ("edges.csv", {}, TypeError, "read_graph"),
        ([[0], [1]], {"columns": (0, 1)}, TypeError, "for tables"),
        ([[0], [1]], {"directed": "yes"}, TypeError, "directed is 'yes'"),
        (pd.DataFrame({"a": [1, None], "b": ["x", 2]}), {}, ValueError, "row 1 .* has no id"),
    ],
)
def test_bad_input(source, options, error, message):
    with pytest.raises(error, match=message):
        Graph(source, **options)
