"""η as docs/concepts.md defines it, on networkx, with no thought for speed."""

import networkx as nx


def literal_eta(graph, root, delta, mode):
    """{u: (distance, η)} over the ball of `root`."""
    distance = nx.single_source_shortest_path_length(graph, root, cutoff=delta)
    nearer = {u: {w for w in graph[u] if distance.get(w) == distance[u] - 1} for u in distance}
    if mode == "bfs":
        return {u: (distance[u], nearer[u]) for u in distance}
    eta = {u: set() for u in distance}
    for block in nx.biconnected_components(nx.Graph(graph.subgraph(distance))):
        for u in block - {root}:
            eta[u] |= block if len(block) >= 3 else block & nearer[u]
    return {u: (distance[u], eta[u]) for u in distance}


def literal_cuts(graph, delta, roots):
    vertices, edges = set(), set()
    for root in roots:
        ball = nx.ego_graph(graph, root, delta)
        vertices |= {root} & set(nx.articulation_points(ball))
        edges |= {tuple(sorted(edge)) for edge in nx.bridges(ball) if root in edge}
    return sorted(vertices), sorted(edges)
