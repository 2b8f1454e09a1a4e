"""Runs the main job, and prints sizes and times.

With a file as its argument it searches that graph. Without one it takes Knuth's network of the characters in
Les Misérables, which networkx ships, and then a random graph with a million vertices.
"""

import sys
import time

import networkx as nx
import numpy as np

import sgn_fast


def show(title: str, graph: object, num_nodes: int | None = None) -> None:
    print(title)
    for mode in ("dfs", "bfs"):
        start = time.perf_counter()
        search = sgn_fast.precompute(graph, delta=3, mode=mode, num_nodes=num_nodes)
        seconds = time.perf_counter() - start
        print(
            f"  {mode}, delta=3: {search.num_nodes:,} vertices, {search.graph.num_edges:,} edges, "
            f"{search.num_pairs:,} pairs, {search.nbytes / 1e6:,.2f} MB in {seconds * 1e3:,.1f} ms"
        )
        if mode == "dfs":
            print(f"    {len(search.cut_vertices()):,} local cut vertices")
        del search


if __name__ == "__main__":
    if len(sys.argv) > 1:
        try:
            show(sys.argv[1], sgn_fast.read_graph(sys.argv[1]))
        except (OSError, ValueError, MemoryError) as error:
            sys.exit(str(error))
    else:
        show("Les Miserables", nx.les_miserables_graph())
        show("A random graph", np.random.default_rng(0).integers(10**6, size=(2, 1_500_000)), 10**6)
