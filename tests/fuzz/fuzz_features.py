"""Vertex features, cycle counts and pair features of random graphs, against their literal versions."""

import sys
from pathlib import Path

import networkx as nx
import numpy as np
from fuzzing import main

import sgn_fast

sys.path.append(str(Path(__file__).parent.parent))
from literal_features import cycle_tables, pair_row, vertex_row


def random_graph(rng):
    size = rng.choice([4, 8, 16, 40, 150])
    make = rng.choice(
        [
            lambda: nx.gnm_random_graph(size, rng.randrange(3 * size), rng),
            lambda: nx.powerlaw_cluster_graph(size, rng.randint(1, 3), rng.random(), rng),
            lambda: nx.watts_strogatz_graph(size, rng.choice([2, 4]), 0.2, rng),
            lambda: nx.grid_2d_graph(rng.randint(1, 5), size // 2),
            lambda: nx.lexicographic_product(nx.cycle_graph(size // 2), nx.empty_graph(rng.randint(1, 4))),
        ]
    )
    graph = nx.convert_node_labels_to_integers(make())
    return nx.relabel_nodes(graph, dict(enumerate(rng.sample(range(len(graph)), len(graph)))))


def try_once(rng, _):
    graph = random_graph(rng)
    size, edges = len(graph), list(graph.edges)
    listed = [*edges, *((v, u) for u, v in rng.sample(edges, len(edges) // 2)), (0, 0)]
    listed = np.transpose(rng.sample(listed, len(listed)))
    job = {"num_nodes": size, "threads": rng.choice([1, 3])}
    delta, cap = rng.choice([1, 2, 2, 3, 4, 7, 20]), rng.choice([None, None, 0, 2, 4, 9])

    roots = rng.choices(range(size), k=6)
    found = sgn_fast.vertex_features(listed, delta, roots=roots, max_degree=cap, **job)
    np.testing.assert_allclose(found.values, [vertex_row(graph, v, delta, cap) for v in roots], rtol=1e-13)

    # Few ends, so that searches are shared, and many that are near each other.
    pairs = [(u, v) for u in roots[:3] for v in [*roots, *list(graph[u])[:3]] if u != v]
    symmetric = rng.random() < 0.3
    found = sgn_fast.pair_features(
        listed, np.transpose(pairs), delta, symmetric=symmetric, max_degree=cap, **job
    )
    expected = [pair_row(graph, u, v, delta, cap, symmetric) for u, v in pairs]
    np.testing.assert_allclose(found.values, np.reshape(expected, found.values.shape), rtol=1e-12)

    # The limit keeps the graph within networkx's reach.
    for max_length in range(rng.randint(3, 16), 2, -1):
        try:
            counts = sgn_fast.cycle_counts(listed, max_length, max_work=1e5, **job)
        except ValueError as error:
            if "would do" not in str(error):
                raise
            continue
        np.testing.assert_equal((counts.vertex, counts.edge), cycle_tables(graph, listed, max_length))
        break


if __name__ == "__main__":
    main(try_once)
