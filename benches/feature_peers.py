"""Vertex features, pair features and cycle counts, side by side with the alternatives, on one thread."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
from harness import Graph, heading, load, main, ms, peak_bytes, race, row, tidy, times

import sgn_fast

ONE = {"threads": 1, "progress": False}


def vertices(folder: Path) -> None:
    heading("Graph", "δ", "`vertex_features`", "`precompute`, dfs", "Ours over it")
    for name, delta in [("road-FLA", 3), ("cora", 3), ("ca-CondMat", 2), ("email-Enron", 2), ("squirrel", 1)]:
        graph = sgn_fast.Graph(load(folder, name))
        ours, search = race(
            partial(sgn_fast.vertex_features, graph, delta, **ONE),
            partial(sgn_fast.precompute, graph, delta, "dfs", **ONE),
            turns=3,
        )
        row(name, delta, ms(ours), ms(search), f"{ours / search:.2f}")


def half_links(graph: Graph, count: int) -> np.ndarray:
    """As in training: half the pairs are edges, and half are drawn at random."""
    rng = np.random.default_rng(0)
    first = rng.integers(graph.num_nodes, size=count // 2)
    second = (first + rng.integers(1, graph.num_nodes, size=len(first))) % graph.num_nodes
    return np.hstack([rng.choice(graph.edge_index, count // 2, axis=1), [first, second]])


def label_as_seal(graph: Graph, pairs: np.ndarray, delta: int) -> None:
    """As in PyG's SEAL example: the enclosing subgraph without the link, and its double-radius labels."""
    import torch
    from scipy.sparse.csgraph import shortest_path
    from torch_geometric.utils import k_hop_subgraph, to_scipy_sparse_matrix

    edge_index = torch.from_numpy(graph.edge_index)
    for pair in pairs.T.tolist():
        members, edges, ends, _ = k_hop_subgraph(pair, delta, edge_index, True, graph.num_nodes)
        u, v = ends.tolist()
        edges = edges[:, ((edges[0] != u) | (edges[1] != v)) & ((edges[0] != v) | (edges[1] != u))]
        matrix, distances = to_scipy_sparse_matrix(edges, num_nodes=len(members)).tocsr(), []
        for root, other in [(u, v), (v, u)]:
            kept = np.delete(np.arange(len(members)), other)
            found = shortest_path(
                matrix[kept][:, kept], directed=False, unweighted=True, indices=root - (root > other)
            )
            distances.append(torch.from_numpy(np.insert(found, other, 0)))
        total = distances[0] + distances[1]
        (1 + torch.minimum(*distances) + total // 2 * (total // 2 + total % 2 - 1)).nan_to_num(0).long()


def pairs(folder: Path) -> None:
    import torch

    torch.set_num_threads(1)
    leads = "Over `precompute` of each end", "Of distinct ends", "Lead over SEAL's labelling"
    heading("Graph", "δ", "Pairs", "`pair_features`", *leads)
    cases = [("USAir", 2, 4000), ("Power", 3, 12_000), ("PB", 2, 30_000)]
    for name, delta, count in [*cases, ("email-Enron", 2, 10_000), ("gowalla", 2, 2000)]:
        graph = load(folder, name)
        built, ends, sample = sgn_fast.Graph(graph), half_links(graph, count), 20
        ours, each, distinct, seal = race(
            partial(sgn_fast.pair_features, built, ends, delta, **ONE),
            partial(sgn_fast.precompute, built, delta, roots=ends.ravel(), **ONE),
            partial(sgn_fast.precompute, built, delta, roots=np.unique(ends), **ONE),
            partial(label_as_seal, graph, ends[:, :: count // sample], delta),
            turns=3,
        )
        ratios = [f"{ours / each:.2f}", f"{ours / distinct:.1f}", times(seal / sample * count / ours)]
        row(name, delta, f"{count:,}", ms(ours), *ratios)


def million_pairs(folder: Path) -> None:
    heading("Pairs on gowalla, δ=2", "All threads", "Peak memory")
    graph, peaks = load(folder, "gowalla"), []
    call = partial(sgn_fast.pair_features, graph, half_links(graph, 1_000_000), progress=False)
    (seconds,) = race(lambda: peaks.append(peak_bytes(call)), turns=1)
    row("1,000,000", ms(seconds), f"{max(peaks) / 1e6:.0f} MB")


def molecules_of(folder: Path, count: int | None = None) -> list[Graph]:
    """The first graphs of molhiv."""
    whole = load(folder, "ogbg-molhiv")
    edges, ptr = (
        tidy(*whole.edge_index, whole.num_nodes).edge_index,
        np.load(folder / "graph/ogbg-molhiv.npz")["node_ptr"],
    )
    bounds = itertools.pairwise(zip(ptr.tolist(), edges[0].searchsorted(ptr), strict=True))
    return [
        Graph(edges[:, a:b] - first, end - first) for (first, a), (end, b) in itertools.islice(bounds, count)
    ]


def once_each(graph: Graph) -> np.ndarray:
    return graph.edge_index[:, graph.edge_index[0] < graph.edge_index[1]]


def long_cycles(folder: Path) -> None:
    """The peers get their graphs ready made, and only list the cycles. networkx takes one graph in 40."""
    import igraph
    import networkx as nx

    whole, graphs = load(folder, "ogbg-molhiv"), molecules_of(folder)
    for_igraph = [igraph.Graph(graph.num_nodes, once_each(graph).T.tolist()) for graph in graphs]
    for_networkx = [nx.Graph(once_each(graph).T.tolist()) for graph in graphs[::40]]
    threaded, together, singly, by_igraph, by_networkx = race(
        partial(sgn_fast.cycle_counts, whole, 8, progress=False),
        partial(sgn_fast.cycle_counts, whole, 8, **ONE),
        lambda: [
            sgn_fast.cycle_counts(graph.edge_index, 8, num_nodes=graph.num_nodes, **ONE) for graph in graphs
        ],
        lambda: [graph.simple_cycles(max=8) for graph in for_igraph],
        lambda: [list(nx.simple_cycles(graph, 8)) for graph in for_networkx],
        turns=3,
    )
    heading("molhiv, cycles to length 8", "`cycle_counts`", "Lead over igraph", "Lead over networkx")
    ways = {"In one call, all threads": threaded, "In one call": together, "Graph by graph": singly}
    for name, ours in ways.items():
        row(name, ms(ours), times(by_igraph / ours), times(40 * by_networkx / ours))


def squares_by_products(graph: Graph) -> np.ndarray:
    """Any two paths of two steps to one vertex make a square. Rows go in blocks, so that the product fits."""
    from scipy.sparse import csr_array

    a = csr_array((np.ones(graph.edge_index.shape[1], np.int32), graph.edge_index), (graph.num_nodes,) * 2)
    degree, sums = np.diff(a.indptr).astype(np.int64), []
    for first in range(0, graph.num_nodes, 2000):
        paths = a[first : first + 2000] @ a
        paths.data *= paths.data - 1
        sums.append(paths.sum(1, dtype=np.int64))
    return (np.concatenate(sums) - degree * (degree - 1)) // 2


def short_cycles(folder: Path) -> None:
    """Every library gets its graph ready made. igraph and SciPy count for the vertices alone."""
    import igraph
    import networkit as nk

    nk.setNumberOfThreads(1)
    heading(
        "Graph", "Triangles", "Lead over igraph", "Lead over NetworKit", "With squares", "Lead over SciPy"
    )
    for name in ["github", "email-Enron"]:
        graph = load(folder, name)
        built, edges = sgn_fast.Graph(once_each(graph), graph.num_nodes), once_each(graph)
        for_igraph = igraph.Graph(graph.num_nodes, edges.T.tolist())
        for_networkit = nk.GraphFromCoo(
            tuple(np.ascontiguousarray(edges)), graph.num_nodes, edgesIndexed=True
        )
        triangles, by_igraph, by_networkit, squares, by_scipy = race(
            partial(sgn_fast.cycle_counts, built, 3, **ONE),
            for_igraph.transitivity_local_undirected,
            lambda made=for_networkit: nk.sparsification.TriangleEdgeScore(made).run(),
            partial(sgn_fast.cycle_counts, built, 4, **ONE),
            partial(squares_by_products, graph),
        )
        assert np.array_equal(sgn_fast.cycle_counts(built, 4).vertex[:, 1], squares_by_products(graph))
        leads = times(by_igraph / triangles), times(by_networkit / triangles)
        row(name, ms(triangles), *leads, ms(squares), times(by_scipy / squares))


def transforms(folder: Path) -> None:
    import torch
    from torch_geometric.data import Batch, Data
    from torch_geometric.transforms import AddRandomWalkPE

    from sgn_fast.transforms import AddDistances, AddFeatures

    torch.set_num_threads(1)
    graphs = [Data(torch.ones(size, 9), torch.tensor(edges)) for edges, size in molecules_of(folder, 2000)]
    batch = Batch.from_data_list(graphs)
    heading("Transform", "A molecule, graph by graph", "Lead over `AddRandomWalkPE(20)`", "In a `Batch`")
    for name, transform in [("AddFeatures(2, 8)", AddFeatures(2, 8)), ("AddDistances(5)", AddDistances(5))]:
        singly, walks, together = race(
            lambda each=transform: list(map(each, graphs)),
            lambda: list(map(AddRandomWalkPE(20), graphs)),
            partial(transform, batch),
        )
        singly_us, together_us = (f"{seconds / len(graphs) * 1e6:.0f} µs" for seconds in (singly, together))
        row(f"`{name}`", singly_us, times(walks / singly), together_us)


if __name__ == "__main__":
    main(__doc__, vertices, pairs, million_pairs, long_cycles, short_cycles, transforms)
