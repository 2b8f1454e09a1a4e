"""Lists of graphs: hashes, counts of colours, and isomorphism classes."""

import pickle
import random
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from literal_colours import as_simple, classes, label_at, literal_colours
from sample_graphs import edges_of, rook_and_shrikhande

import sgn_fast

LABELS = {"node_attr": "label", "edge_attr": "label"}


def random_graphs(count, kind=nx.Graph, size=4, loops=True):
    rng = random.Random(0)
    for _ in range(count):
        graph = kind()
        graph.add_nodes_from((v, {"label": int(rng.random() < 0.1)}) for v in range(rng.randint(0, size)))
        for _ in range(rng.randint(0, len(graph))):
            u, w = rng.choices(list(graph), k=2)
            if loops or u != w:
                graph.add_edge(u, w, label=int(rng.random() < 0.2))
        yield graph


GRAPHS = list(random_graphs(40, size=7))


def as_pyg(graph):
    pyg, torch = pytest.importorskip("torch_geometric"), pytest.importorskip("torch")
    arcs = graph.to_directed()
    atoms, bonds = ([label for *_, label in items(data="label")] for items in (arcs.nodes, arcs.edges))
    return pyg.data.Data(torch.tensor(atoms).long(), torch.tensor(edges_of(arcs)), torch.tensor(bonds).long())


@pytest.mark.parametrize("form", ["networkx", "igraph", "Graph", "mixed", "iterator", "PyG", "data set"])
def test_a_list_gives_what_its_graphs_give_alone(form):
    graphs, labels = [graph for graph in GRAPHS if graph.edges], LABELS
    hashes = [sgn_fast.graph_hash(graph, **labels) for graph in graphs]
    vertex_hashes = [sgn_fast.vertex_hash(graph, rounds=2, **labels).tolist() for graph in graphs]
    if form in ("PyG", "data set"):
        graphs, labels = list(map(as_pyg, graphs)), {"node_attr": "x", "edge_attr": "edge_attr"}
    if form == "data set":
        dataset = pytest.importorskip("torch_geometric").data.InMemoryDataset()
        dataset.data, dataset.slices = dataset.collate(graphs[::-1])
        graphs = dataset[list(range(len(graphs)))[::-1]]
    makers = {"igraph": [igraph.Graph.from_networkx], "Graph": [sgn_fast.Graph]}
    if makers := [*makers["igraph"], *makers["Graph"], nx.DiGraph] if form == "mixed" else makers.get(form):
        graphs = [makers[index % len(makers)](graph) for index, graph in enumerate(graphs)]
    assert sgn_fast.graph_hash(iter(graphs) if form == "iterator" else graphs, **labels) == hashes
    assert [own.tolist() for own in sgn_fast.vertex_hash(graphs, rounds=2, **labels)] == vertex_hashes


def test_a_list_is_coloured_as_one_union():
    colours = sgn_fast.colour(GRAPHS, **LABELS)
    assert list(map(len, colours)) == list(map(len, GRAPHS))
    assert np.array_equal(np.concatenate(colours), sgn_fast.colour(nx.disjoint_union_all(GRAPHS), **LABELS))


def test_labels_for_each_graph_or_for_all_in_turn():
    arrays = [np.array([[0], [1]]), [[0, 1], [1, 2]]]
    labels = [["C", "O"], ["C", "C", "N"]]
    expected = [sgn_fast.graph_hash(edges, node_attr=own) for edges, own in zip(arrays, labels, strict=True)]
    for form in (labels, list("COCCN"), [{1: "O", 0: "C"}, np.array(labels[1])]):
        assert sgn_fast.graph_hash(arrays, node_attr=form) == expected


@pytest.mark.parametrize(
    ("graphs", "options", "error", "message"),
    [
        ([[[0], [1]], [[0], [-1]]], {}, ValueError, "graph 1 has the vertex id -1"),
        ([[[0], [1]], "edges"], {}, TypeError, "graph 1: edge_index is a str"),
        ([[[0], [1]]] * 2, {"node_attr": [[1], [1, 2, 3]]}, ValueError, "graph 0: node_attr has 1 labels"),
        ([nx.Graph(), nx.path_graph("ab")], {"node_attr": "x"}, ValueError, "graph 1: .*'a' has no such"),
        ([nx.Graph()], {"num_nodes": 2}, TypeError, "num_nodes is for one graph"),
        ([nx.Graph()], {"batch": []}, TypeError, "list of graphs"),
    ],
)
def test_bad_lists(graphs, options, error, message):
    with pytest.raises(error, match=message):
        sgn_fast.graph_hash(graphs, **options)


def test_labels_by_name_are_looked_up_for_each_graph():
    graphs, labels = (
        [nx.path_graph("abc"), nx.path_graph("def")],
        dict(zip("abcedf", [1, 2, 1, 2, 1, 1], strict=True)),
    )
    for form in (labels, pd.Series(labels), pd.Series(labels).rename_axis("id").reset_index()):
        assert (
            sgn_fast.graph_hash(graphs, node_attr=form)
            == [sgn_fast.graph_hash(graphs[0], node_attr=[1, 2, 1])] * 2
        )
    assert sgn_fast.graph_hash(iter([])) == []


def test_a_stray_id_does_not_reach_the_next_graph():
    first, second = map(as_pyg, [graph for graph in GRAPHS if graph.edges][:2])
    first.edge_index += first.num_nodes
    with pytest.raises(ValueError, match="graph 0 has the vertex id"):
        sgn_fast.graph_hash([first, second])


@pytest.mark.parametrize("delta", [1, 2])
def test_counts_give_the_subtree_kernel(delta):
    union, owners = nx.disjoint_union_all(GRAPHS), np.repeat(range(len(GRAPHS)), list(map(len, GRAPHS)))
    counts = [Counter() for _ in GRAPHS]
    for rounds in range(3):
        for vertex, colour in literal_colours(as_simple(union), delta, "bfs", rounds).items():
            counts[owners[vertex]][rounds, colour] += 1
    kernel = [[sum(a[key] * b[key] for key in a) for b in counts] for a in counts]
    whole, first, rest = (
        sgn_fast.colour_counts(graphs, delta, rounds=2, **LABELS)
        for graphs in (GRAPHS, GRAPHS[:9], GRAPHS[9:])
    )
    assert (whole @ whole.T).toarray().tolist() == kernel
    assert (pickle.loads(pickle.dumps(first))[:5] @ rest.T).toarray().tolist() == [
        row[9:] for row in kernel[:5]
    ]


def test_a_column_is_a_vertex_hash_modulo_the_width():
    hashes = np.concatenate([sgn_fast.vertex_hash(GRAPHS[0], rounds=rounds) for rounds in (0, 1)])
    counts = sgn_fast.colour_counts(GRAPHS[:1], rounds=1, num_columns=100)
    assert counts.toarray().tolist() == [np.bincount(hashes % 100, minlength=100).tolist()]
    assert counts.indices.dtype == np.int32


def test_batches_and_no_graphs():
    batch = pytest.importorskip("torch_geometric").data.Batch.from_data_list(list(map(as_pyg, GRAPHS)))
    assert (sgn_fast.colour_counts(batch, rounds=1) != sgn_fast.colour_counts(GRAPHS, rounds=1)).nnz == 0
    assert sgn_fast.isomorphism_classes(batch).tolist() == sgn_fast.isomorphism_classes(GRAPHS).tolist()
    assert sgn_fast.colour_counts([], rounds=1).shape[0] == len(sgn_fast.isomorphism_classes([])) == 0


def are_isomorphic(first, second):
    def as_arcs(graph):
        arcs = nx.DiGraph(as_simple(graph))
        nx.set_edge_attributes(
            arcs, {(u, w): label_at(edge, u) for u, w, edge in arcs.edges(data=True)}, "label"
        )
        return arcs

    return nx.is_isomorphic(as_arcs(first), as_arcs(second), dict.__eq__, dict.__eq__)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_classes_are_exact_even_if_every_hash_is_equal(kind, monkeypatch):
    graphs, firsts, expected = list(random_graphs(70, kind, 3)), [], []
    for graph in graphs:
        expected.append(
            next((i for i, first in enumerate(firsts) if are_isomorphic(graph, first)), len(firsts))
        )
        firsts += [graph] * (expected[-1] == len(firsts))
    assert sgn_fast.isomorphism_classes(graphs, **LABELS).tolist() == expected
    monkeypatch.setattr(sgn_fast._native, "graph_hashes", lambda *_: bytes(16 * len(graphs)))
    assert sgn_fast.isomorphism_classes(graphs, **LABELS).tolist() == expected


def test_graphs_that_no_hash_here_tells_apart():
    rook, shrikhande = rook_and_shrikhande()
    twins = [edges_of(graph) for graph in (shrikhande, rook)]
    twins = [np.random.default_rng(0).permutation(16)[edges] for edges in twins]
    assert len(set(sgn_fast.graph_hash([rook, shrikhande, *twins]))) == 1
    assert classes(sgn_fast.isomorphism_classes([rook, shrikhande, *twins])) == {
        frozenset({0, 3}),
        frozenset({1, 2}),
    }
