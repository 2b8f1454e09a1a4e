"""η as docs/concepts.md defines it, on networkx, with no thought for speed."""

import networkx as nx


def literal_ball(graph, root, delta, max_degree=None):
    """{u: (distance, the nearer neighbours through which a path reaches u)}, nearest first."""
    ball = {root: (0, set())}
    for distance in range(1, delta + 1):
        for w in [w for w in ball if ball[w][0] == distance - 1]:
            if w == root or max_degree is None or len(graph[w]) <= max_degree:
                for u in graph[w]:
                    if ball.setdefault(u, (distance, set()))[0] == distance:
                        ball[u][1].add(w)
    return ball


def literal_eta(graph, root, delta, mode, max_degree=None):
    """{u: (distance, η)} over the ball of `root`."""
    ball = literal_ball(graph, root, delta, max_degree)
    if mode == "bfs":
        return ball
    eta = {u: set() for u in ball}
    for block in nx.biconnected_components(nx.Graph(graph.subgraph(ball))):
        for u in block - {root}:
            eta[u] |= block if len(block) >= 3 else block & ball[u][1]
    return {u: (ball[u][0], eta[u]) for u in ball}


def literal_cuts(graph, delta, roots, max_degree=None):
    vertices, edges = set(), set()
    for root in roots:
        ball = nx.Graph(graph.subgraph(literal_ball(graph, root, delta, max_degree)))
        vertices |= {root} & set(nx.articulation_points(ball))
        edges |= {tuple(sorted(edge)) for edge in nx.bridges(ball) if root in edge}
    return sorted(vertices), sorted(edges)
