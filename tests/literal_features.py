"""The features, slowly and as they are defined, on networkx graphs whose vertices are 0..n-1."""

from collections import Counter

import networkx as nx
import numpy as np


def paths_from(graph, root, delta, hubs=(), without=None):
    """The distance and the number of shortest paths of each vertex within `delta`."""
    found, level = {root: (0, 1)}, [root]
    for distance in range(1, delta + 1):
        arriving = Counter()
        for vertex in level:
            if vertex == root or vertex not in hubs:
                arriving.update(
                    {w: found[vertex][1] for w in graph[vertex] if w not in found and w != without}
                )
        found |= {w: (distance, paths) for w, paths in arriving.items()}
        level = list(arriving)
    return found


def hubs_of(graph, max_degree):
    return {v for v, degree in graph.degree if max_degree is not None and degree > max_degree}


def vertex_row(graph, root, delta, max_degree=None):
    found = paths_from(graph, root, delta, hubs_of(graph, max_degree))
    levels = [[paths for distance, paths in found.values() if distance == k] for k in range(1, delta + 1)]
    sizes = [len(block) for block in nx.biconnected_components(graph.subgraph(found)) if root in block]
    blocks = [len(sizes) - sizes.count(2), sizes.count(2), max(sizes, default=0)]
    return np.array([*map(len, levels), *map(sum, levels), *blocks], float)


def pair_row(graph, u, v, delta, max_degree=None, symmetric=False):
    hubs = hubs_of(graph, max_degree)
    from_u, from_v = paths_from(graph, u, delta, hubs, v), paths_from(graph, v, delta, hubs, u)
    tables = np.zeros((3, delta + 1, delta + 1))
    for w in (from_u.keys() | from_v.keys()) - {u, v}:
        (i, p), (j, q) = from_u.get(w, (delta + 1, 1)), from_v.get(w, (delta + 1, 1))
        tables[:, i - 1, j - 1] += [1, float(p * q), p * q / graph.degree[w]]
    if symmetric:
        mirrored = tables.transpose(0, 2, 1)
        tables = np.triu(np.minimum(tables, mirrored)) + np.tril(np.maximum(tables, mirrored), -1)
    around = paths_from(nx.restricted_view(graph, [], [(u, v)]), u, 2 * delta, hubs)
    return np.append(tables, around[v][0] if v in around else 2 * delta + 1)


def cycle_tables(graph, listed, max_length):
    """The counts of each vertex, and of each of the `listed` edges."""
    vertex, on_edge = np.zeros((len(graph), max_length - 2), np.int64), Counter()
    for cycle in nx.simple_cycles(graph, max_length):
        vertex[cycle, len(cycle) - 3] += 1
        on_edge.update((frozenset(edge), len(cycle)) for edge in nx.utils.pairwise(cycle, cyclic=True))
    edge = [[on_edge[frozenset(ends), k] for k in range(3, max_length + 1)] for ends in listed.T.tolist()]
    return vertex, np.array(edge, np.int64).reshape(-1, max_length - 2)
