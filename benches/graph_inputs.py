"""Times the work around the search: conversion, small batches of roots, and lists of graphs."""

import itertools
import warnings
from functools import partial
from pathlib import Path

import harness
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
import torch
from harness import heading, load, ms, race, row, times
from torch_geometric.data import Batch, Data

import sgn_fast


def conversion(data: Path) -> None:
    edges, size = load(data, "email-Enron")
    once = edges[:, edges[0] < edges[1]]
    numbers = {"source": once[0], "target": once[1]}
    texts = {name: np.char.add("user", ids.astype(str)).tolist() for name, ids in numbers.items()}
    sources = {
        "array": edges,
        "PyG `Data`": Data(edge_index=torch.from_numpy(edges), num_nodes=size),
        "SciPy": scipy.sparse.csr_array((np.ones(edges.shape[1]), edges), (size, size)),
        "networkx": nx.Graph(once.T.tolist()),
        "igraph": igraph.Graph(size, once.T.tolist()),
        "Arrow, integer ids": pa.table(numbers),
        "pandas, text ids": pd.DataFrame(texts),
        "Polars, text ids": pl.DataFrame(texts),
    }
    heading("email-Enron from", "`Graph(source)`")
    for name, source in sources.items():
        row(name, *map(ms, race(partial(sgn_fast.Graph, source))))


def few_roots(data: Path) -> None:
    edges, size = load(data, "gowalla")
    graph = sgn_fast.Graph(edges, size)
    step = scipy.sparse.csr_array((np.ones(edges.shape[1], bool), edges), (size, size))
    step += scipy.sparse.eye_array(size, dtype=bool, format="csr")
    draws = np.random.default_rng(0).integers(size, size=(50, 100))
    ours, peer = race(
        lambda: [sgn_fast.precompute(graph, 2, roots=roots).num_pairs for roots in draws],
        lambda: [(step[roots] @ step).nnz for roots in draws],
    )
    heading("100 roots, δ=2", "`precompute` on a `Graph`", "SciPy's product")
    row("gowalla", ms(ours / len(draws)), times(peer / ours))


def molecules(data: Path, name: str, count: int | None = None) -> list[Data]:
    arrays = dict(np.load(data / f"graph/{name}.npz"))
    edges, starts = arrays["edge_index"].astype(np.int64), arrays["node_ptr"]
    order = edges[0].argsort(kind="stable")
    edges, atoms = edges[:, order], arrays.get("node_attr", arrays.get("node_label"))
    bonds = arrays["edge_attr"][order] if "edge_attr" in arrays else np.zeros(len(order))
    spans = zip(itertools.pairwise(starts), itertools.pairwise(edges[0].searchsorted(starts)), strict=True)
    return [
        Data(*(torch.tensor(part).long() for part in (atoms[a:b], edges[:, c:d] - a, bonds[c:d])))
        for (a, b), (c, d) in itertools.islice(spans, count)
    ]


def as_networkx(molecule: Data) -> nx.Graph:
    graph = nx.Graph()
    atoms, bonds = (
        labels.reshape(len(labels), -1)[:, 0].tolist() for labels in (molecule.x, molecule.edge_attr)
    )
    graph.add_nodes_from((index, {"atom": atom}) for index, atom in enumerate(atoms))
    graph.add_weighted_edges_from(zip(*molecule.edge_index.tolist(), bonds, strict=True), "bond")
    return graph


def lists(data: Path) -> None:
    for_pyg = molecules(data, "ogbg-molhiv", 20_000)
    for_networkx = list(map(as_networkx, for_pyg))
    heading("20,000 molecules of molhiv", "`graph_hash` of the list", "Peer", "Its time")
    *ours, peer = race(
        partial(sgn_fast.graph_hash, for_pyg),
        partial(sgn_fast.graph_hash, for_pyg, node_attr="x", edge_attr="edge_attr"),
        partial(Batch.from_data_list, for_pyg),
        turns=3,
    )
    for name, seconds in zip(["PyG", "PyG, with labels"], ours, strict=True):
        row(name, ms(seconds), "`Batch.from_data_list` alone", times(peer / seconds))
    for name, labels in [
        ("networkx", {}),
        ("networkx, with labels", {"node_attr": "atom", "edge_attr": "bond"}),
    ]:
        ours, peer = race(
            partial(sgn_fast.graph_hash, for_networkx, **labels),
            lambda labels=labels: [
                nx.weisfeiler_lehman_graph_hash(graph, **labels) for graph in for_networkx
            ],
            turns=3,
        )
        row(name, ms(ours), "`weisfeiler_lehman_graph_hash`", times(peer / ours))


def counts(data: Path) -> None:
    graphs = list(map(as_networkx, molecules(data, "NCI1")))
    ours, peer = race(
        partial(sgn_fast.colour_counts, graphs, 1, rounds=5, node_attr="atom"),
        lambda: [nx.weisfeiler_lehman_subgraph_hashes(g, node_attr="atom", iterations=5) for g in graphs],
        turns=3,
    )
    heading("δ=1, 5 rounds", "`colour_counts`", "networkx's hashes, not yet counted")
    row("NCI1, from networkx", ms(ours), times(peer / ours))


def bliss_classes(graphs: list[igraph.Graph]) -> list[int]:
    numbers = {}
    forms = (graph.permute_vertices(graph.canonical_permutation()) for graph in graphs)
    return [
        numbers.setdefault((form.vcount(), frozenset(form.get_edgelist())), len(numbers)) for form in forms
    ]


def classes(_: Path) -> None:
    rng, graphs = np.random.default_rng(0), []
    for size in rng.integers(10, 31, 90_000).tolist():
        # A random tree with up to three more edges, much as a molecule is.
        tree = np.stack([np.arange(1, size), rng.integers(np.arange(1, size))], axis=1)
        graphs.append(
            igraph.Graph(size, [*tree.tolist(), *rng.integers(size, size=(3, 2)).tolist()]).simplify()
        )
    graphs += [graph.permute_vertices(rng.permutation(graph.vcount()).tolist()) for graph in graphs[:10_000]]
    found = []
    ours, peer = race(
        lambda: found.append(sgn_fast.isomorphism_classes(graphs).tolist()),
        lambda: found.append(bliss_classes(graphs)),
        turns=2,
    )
    assert found[0] == found[1]
    heading("A tenth repeated", "`isomorphism_classes`", "BLISS on every graph")
    row("100,000 graphs, from igraph", ms(ours), times(peer / ours))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="networkx")
    harness.main(__doc__, conversion, few_roots, lists, counts, classes)
