"""Small graphs for the layers' tests."""

import networkx as nx
import torch
from torch_geometric.data import Data


def edges_of(graph):
    """Each edge once, so that every test also checks that edges count in both directions."""
    return torch.tensor(list(graph.edges()), dtype=torch.long).view(-1, 2).t()


def data_of(graph, channels=3):
    graph = nx.convert_node_labels_to_integers(graph)
    return Data(x=torch.randn(len(graph), channels), edge_index=edges_of(graph))


def poster():
    graph = nx.complete_graph(4)
    nx.add_path(graph, [3, 4, 5, 6, 7, 8, 6])
    return graph


def assorted():
    """Bridges, blocks that share a vertex, many shortest paths, and vertices without edges."""
    cactus = nx.Graph(
        [(0, 1), (1, 2), (2, 3), (3, 1), (1, 4), (4, 5), (5, 1), (5, 6), (6, 7), (7, 8), (8, 5)]
    )
    grid, sparse = nx.grid_2d_graph(3, 4), nx.gnm_random_graph(14, 19, seed=1)
    return [poster(), nx.empty_graph(1), cactus, grid, sparse, nx.path_graph(3), nx.empty_graph(2)]


def union():
    return nx.disjoint_union_all(assorted())


def layered(width, depth):
    """Each layer is joined to all of the next, so there are width^(depth − 2) paths from end to end."""
    return nx.Graph(
        (layer * width + a, (layer + 1) * width + b)
        for layer in range(depth - 1)
        for a in range(width)
        for b in range(width)
    )


def with_hubs(size=40):
    """Triangles around a few hubs, a near-clique, leaves, and a vertex without edges."""
    graph = nx.disjoint_union_all(
        [nx.powerlaw_cluster_graph(size, 2, 0.5, seed=1), nx.complete_graph(6), nx.empty_graph(1)]
    )
    graph.add_edges_from([(size - 1, size), *((0, len(graph) + leaf) for leaf in range(5))])
    return graph
