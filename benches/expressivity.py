"""Counts the graphs that each colouring tells apart, with their vertices shuffled."""

import time
from pathlib import Path

import harness
import igraph
import networkx as nx
import numpy as np
from harness import heading, row

import sgn_fast

SETTINGS = [(mode, delta) for mode in ("bfs", "dfs") for delta in (1, 2, 3)] + [
    ("edge", d) for d in (2, 4, 8)
]


def hashes(graphs: list[nx.Graph], mode: str, delta: int) -> list[str]:
    sizes = [len(graph) for graph in graphs]
    starts = np.cumsum([0, *sizes])
    edges = [
        np.reshape(list(g.edges), (-1, 2)).astype(int) + start
        for g, start in zip(graphs, starts, strict=False)
    ]
    order = np.random.default_rng(0).permutation(starts[-1])
    batch = np.repeat(np.arange(len(graphs)), sizes)[np.argsort(order)]
    return list(sgn_fast.graph_hash(order[np.concatenate(edges).T], delta, mode, batch=batch))


def one_vertex_more(graphs: list[nx.Graph]) -> list[nx.Graph]:
    """All graphs on one more vertex, given all on n. BLISS, not our own hash, removes the duplicates."""
    size, found = len(graphs[0]), set()
    for graph in graphs:
        for mask in range(2**size):
            larger = igraph.Graph(
                size + 1, [*graph.edges, *((v, size) for v in range(size) if mask >> v & 1)]
            )
            found.add(frozenset(larger.permute_vertices(larger.canonical_permutation()).get_edgelist()))
    return [nx.compose(nx.empty_graph(size + 1), nx.Graph(list(edges))) for edges in found]


def known_values(data: Path) -> None:
    heading("Told apart", *(f"{mode} {delta}" for mode, delta in SETTINGS))
    sevens = [graph for graph in nx.graph_atlas_g() if len(graph) == 7]
    for graphs in (sevens, one_vertex_more(sevens)):
        counts = (len(set(hashes(graphs, *setting))) for setting in SETTINGS)
        row(f"All {len(graphs):,} graphs on {len(graphs[0])} vertices", *counts)
    brec = nx.read_graph6(data / "expressivity/brec.g6")
    found = (np.reshape(hashes(brec, *setting), (-1, 2)) for setting in SETTINGS)
    row(f"BREC, pairs of {len(brec) // 2}", *((pairs[:, 0] != pairs[:, 1]).sum() for pairs in found))


def strongly_regular(data: Path) -> None:
    heading("Family", "Graphs", "Told apart by edge 2", "Seconds")
    for file in sorted(data.glob("expressivity/sr*.g6")):
        graphs, start = nx.read_graph6(file), time.perf_counter()
        row(file.stem, len(graphs), len(set(hashes(graphs, "edge", 2))), f"{time.perf_counter() - start:.2f}")


if __name__ == "__main__":
    harness.main(__doc__, known_values, strongly_regular)
