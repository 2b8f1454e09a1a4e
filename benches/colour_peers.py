"""Times colours and hashes beside networkx, PyG and igraph, whose graphs are built off the clock."""

import warnings
from functools import partial
from pathlib import Path

import harness
import igraph
import networkx as nx
import numpy as np
import torch
from harness import heading, load, ms, race, row, times
from torch_geometric.nn import WLConv

import sgn_fast


def as_networkx(edges: np.ndarray, num_nodes: int) -> nx.Graph:
    graph = nx.empty_graph(num_nodes)
    graph.add_edges_from(edges.T.tolist())
    return graph


def wl_conv(edges: torch.Tensor, num_nodes: int) -> torch.Tensor:
    colours = torch.zeros(num_nodes, dtype=torch.long)
    for _ in range(3):
        colours = WLConv()(colours, edges)
    return colours


def one_wl(data: Path) -> None:
    heading("δ=1, 3 rounds", "`vertex_hash`", "`colour`", "networkx", "`WLConv`")
    for name in ("DD", "NCI1", "road-FLA"):
        graph = load(data, name)
        hashes, colours, *peers = race(
            partial(sgn_fast.vertex_hash, graph, 1, rounds=3),
            partial(sgn_fast.colour, graph, 1, rounds=3),
            partial(nx.weisfeiler_lehman_subgraph_hashes, as_networkx(*graph), iterations=3),
            partial(wl_conv, torch.from_numpy(graph.edge_index), graph.num_nodes),
        )
        row(name, ms(hashes), ms(colours), *(f"{times(t / hashes)} / {times(t / colours)}" for t in peers))


def molecules(data: Path) -> None:
    arrays = np.load(data / "graph/NCI1.npz")
    edges, starts, labels = arrays["edge_index"].astype(np.int64), arrays["node_ptr"], arrays["node_label"]
    batch = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    for_networkx, for_igraph = [], []
    for index, own_labels in enumerate(np.split(labels.ravel(), starts[1:-1])):
        own = edges[:, (batch[edges[0]] == index) & (edges[0] < edges[1])] - starts[index]
        for_networkx.append(as_networkx(own, len(own_labels)))
        nx.set_node_attributes(for_networkx[-1], dict(enumerate(own_labels.tolist())), "label")
        for_igraph.append((igraph.Graph(len(own_labels), own.T.tolist()), own_labels.tolist()))
    ours, *peers = race(
        lambda: sgn_fast.graph_hash(edges, 2, batch=batch, node_attr=labels),
        lambda: [nx.weisfeiler_lehman_graph_hash(graph, node_attr="label") for graph in for_networkx],
        lambda: [graph.canonical_permutation(color=colours) for graph, colours in for_igraph],
    )
    heading("bfs δ=2, to stability", "`graph_hash`", "networkx, 3 rounds of 1-WL", "igraph's BLISS")
    row("NCI1 with labels, as one batch", ms(ours), *(times(peer / ours) for peer in peers))


def one_round(data: Path) -> None:
    heading("One round over `precompute`", "bfs", "dfs")
    cases = [
        ("cora", 3),
        ("pubmed", 3),
        ("DD", 3),
        ("road-FLA", 3),
        ("mesh-wave", 2),
        ("facebook_combined", 2),
    ]
    for name, delta in [*cases, ("as-22july06", 2), ("road-FLA", 1)]:
        graph, ratios = load(data, name), []
        for mode in ("bfs", "dfs"):
            colouring = partial(sgn_fast.colour, graph, delta, mode, rounds=1)
            ratios.append(
                np.divide(*race(colouring, partial(sgn_fast.precompute, graph, delta, mode), turns=7))
            )
        row(f"{name}, δ={delta}", *map(times, ratios))


def stability(_: Path) -> None:
    heading("To stability, δ=2", "100,000 vertices", "1,000,000", "Growth")
    for shape in (harness.path, harness.grid):
        for mode in ("bfs", "dfs"):
            small, large = race(
                *(partial(sgn_fast.colour, shape(n), 2, mode) for n in (10**5, 10**6)), turns=3
            )
            row(f"{shape.__name__}, {mode}", ms(small), ms(large), times(large / small))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="networkx")
    harness.main(__doc__, one_wl, molecules, one_round, stability)
