"""Times `precompute` beside other libraries, whose graphs are built before the clock starts.

Routes that loop over roots in Python run on a random sample of them, and their time is scaled up.
"""

from functools import partial
from pathlib import Path

import harness
import igraph
import networkit
import numpy as np
import rustworkx
import scipy.sparse as sp
import torch
from harness import heading, load, ms, race, row, times
from torch_geometric.utils import k_hop_subgraph

import sgn_fast

CASES = [("cora", 3), ("pubmed", 3), ("facebook_combined", 2), ("mesh-wave", 2), ("DD", 3), ("power", 6)]
SAMPLE = 200


def scipy_balls(adjacency: sp.csr_array, delta: int) -> int:
    step = reach = adjacency + sp.eye_array(adjacency.shape[0], dtype=bool, format="csr")
    for _ in range(delta - 1):
        reach = reach @ step
    return reach.nnz


def scipy_predecessors(adjacency: sp.csr_array, delta: int) -> int:
    """Lists, for each root, the arcs that leave its last level and end outside its ball so far."""
    arcs = np.arange(adjacency.nnz, dtype=adjacency.indices.dtype)
    leaving = sp.csr_array((adjacency.data, arcs, adjacency.indptr))
    seen = level = sp.eye_array(adjacency.shape[0], dtype=bool, format="csr")
    count = 0
    for distance in range(1, delta + 1):
        taken = (level @ leaving).tocoo()
        seen.sort_indices()
        count += len(taken.col[~seen[taken.row, adjacency.indices[taken.col]]])
        reached = level @ adjacency
        if distance < delta:
            level, seen = reached > seen, seen + reached
    return count


def igraph_blocks(graph: igraph.Graph, roots: list[int], delta: int) -> int:
    balls = graph.neighborhood(roots, delta)
    return sum(len(igraph.GraphBase.biconnected_components(graph.subgraph(ball), False)) for ball in balls)


def rustworkx_blocks(graph: rustworkx.PyGraph, balls: list[list[int]]) -> list[object]:
    return [rustworkx.biconnected_components(graph.subgraph(ball)) for ball in balls]


def networkit_blocks(graph: networkit.Graph, balls: list[list[int]]) -> list[object]:
    parts = (networkit.graphtools.subgraphFromNodes(graph, ball, compact=True) for ball in balls)
    return [networkit.components.BiconnectedComponents(part).run().getComponents() for part in parts]


def pyg_balls(edges: torch.Tensor, num_nodes: int, roots: list[int], delta: int) -> list[object]:
    return [k_hop_subgraph(root, delta, edges, num_nodes=num_nodes)[0] for root in roots]


def sample_of(graph: harness.Graph) -> tuple[list[int], float]:
    return np.random.default_rng(0).choice(graph.num_nodes, SAMPLE).tolist(), graph.num_nodes / SAMPLE


def one_way(graph: harness.Graph) -> list[tuple[int, int]]:
    return [(a, b) for a, b in graph.edge_index.T.tolist() if a < b]


def bfs(data: Path) -> None:
    heading("bfs", "sgn_fast", "SciPy, same η", "SciPy, balls only", "igraph, balls only", "PyG, balls only")
    for name, delta in CASES:
        graph = load(data, name)
        (roots, scale), (edges, num_nodes) = sample_of(graph), graph
        adjacency = sp.csr_array((np.ones(edges.shape[1], bool), edges.astype(np.int32)), (num_nodes,) * 2)
        search = sgn_fast.precompute(graph, delta)
        assert scipy_balls(adjacency, delta) == search.num_pairs
        assert scipy_predecessors(adjacency, delta) == len(search.target)
        ours, *peers, pyg = race(
            partial(sgn_fast.precompute, graph, delta),
            partial(scipy_predecessors, adjacency, delta),
            partial(scipy_balls, adjacency, delta),
            partial(igraph.Graph(num_nodes, one_way(graph)).neighborhood, order=delta),
            partial(pyg_balls, torch.from_numpy(edges), num_nodes, roots[:10], delta),
            turns=3,
        )
        row(f"{name}, δ={delta}", ms(ours), *(times(t / ours) for t in (*peers, pyg * scale * SAMPLE / 10)))


def dfs(data: Path) -> None:
    heading("dfs", "sgn_fast", "igraph", "rustworkx, given the balls", "NetworKit, given the balls")
    for name, delta in CASES:
        graph = load(data, name)
        (roots, scale), edges = sample_of(graph), one_way(graph)
        for_igraph, for_rustworkx = igraph.Graph(graph.num_nodes, edges), rustworkx.PyGraph()
        for_rustworkx.extend_from_edge_list(edges)
        for_networkit = networkit.Graph(graph.num_nodes)
        for_networkit.addEdges(tuple(np.array(edges, np.uint64).T.copy()))
        balls, search = (
            for_igraph.neighborhood(roots, delta),
            sgn_fast.precompute(graph, delta, "dfs", roots=roots),
        )
        assert (
            igraph_blocks(for_igraph, roots, delta) == len(search.target) + (search.link >= 0).sum() - SAMPLE
        )
        ours, *peers = race(
            partial(sgn_fast.precompute, graph, delta, "dfs"),
            partial(igraph_blocks, for_igraph, roots, delta),
            partial(rustworkx_blocks, for_rustworkx, balls),
            partial(networkit_blocks, for_networkit, balls),
            turns=3,
        )
        row(f"{name}, δ={delta}", ms(ours), *(times(peer * scale / ours) for peer in peers))


def one_molecule(_: Path) -> None:
    heading("One call on 30 vertices", "bfs", "dfs", "igraph's `Graph` and `neighborhood`")
    graph = harness.molecules(1)
    pairs = one_way(graph)
    for delta in (2, 3):
        ours = [partial(sgn_fast.precompute, graph.edge_index, delta, mode) for mode in ("bfs", "dfs")]
        seconds = race(*ours, lambda d=delta: igraph.Graph(30, pairs).neighborhood(order=d), calls=2000)
        row(f"δ={delta}", *(f"{t * 1e6:.1f} µs" for t in seconds))


if __name__ == "__main__":
    harness.main(__doc__, bfs, dfs, one_molecule)
