"""The SGN equations as a literal loop over pairs, on networkx. Slow, and shares no code with the product."""

import functools

import networkx as nx
import torch


def searches(graph, delta, mode):
    """Yields (root, {vertex: distance}, {vertex: η}), the vertices in order of distance.

    A cap on hubs is read from `graph.graph["max_degree"]`.
    """
    cap = graph.graph.get("max_degree")
    for root in graph:
        passable = {u for u in graph if u == root or cap is None or graph.degree(u) <= cap}
        onward = nx.DiGraph((u, w) for u in passable for w in graph[u]) if cap is not None else graph
        distance = nx.single_source_shortest_path_length(onward, root, delta) if graph[root] else {root: 0}
        nearer = {
            u: {w for w in passable & set(graph[u]) if distance.get(w) == distance[u] - 1} for u in distance
        }
        if mode == "bfs":
            yield root, distance, nearer
            continue
        blocks = list(nx.biconnected_components(graph.subgraph(distance)))
        eta = {}
        for u in distance:
            eta[u] = {w for w in nearer[u] if {u, w} in blocks}
            eta[u].update(*(block for block in blocks if len(block) >= 3 and u in block))
        eta[root] = set()
        yield root, distance, eta


def messages(graph, h, weight, mode, previous=None):
    """z' of every pair (root, vertex). `previous` holds the carried z; None is the stand-alone reading."""
    new = {}
    for root, distance, eta in searches(graph, len(weight), mode):
        for u in sorted(distance, key=distance.get)[1:]:
            total = h[u]
            for w in eta[u]:
                if w == root:
                    total = total + h[w]
                elif previous is not None:
                    total = total + previous.get((root, w), h[w])
                else:
                    total = total + (new[root, w] if mode == "bfs" else h[w])
            new[root, u] = total @ weight[distance[u] - 1]
    return new


def sum_by_vertex(pairs, h):
    rows = [0 * row for row in h]
    for (_, u), z in pairs.items():
        rows[u] = rows[u] + z
    return torch.stack(rows)


def aggregate(graph, h, weight, mode):
    return sum_by_vertex(messages(graph, h, weight, mode), h)


def layer(conv, graph, h, previous=None):
    """An unscaled `SGNConv` with its own MLP and no projection: the output, and the pairs' vectors."""
    pairs = messages(graph, h, conv.weight[: conv.delta], conv.mode, previous)
    total = sum_by_vertex(pairs, h)
    if conv.mode == "dfs" and conv.delta > 1:
        total = total + aggregate(graph, h, conv.weight[conv.delta :], "dfs")
    return conv.mlp(torch.cat([(1 + conv.eps) * h, total], dim=1)), pairs


def bfs_terms(graph, delta):
    """{(a, b): matrix}: how often each h(w) reaches each u under W_a ⋯ W_b."""
    size = len(graph)
    terms = {(a, b): torch.zeros(size, size).double() for b in range(1, delta + 1) for a in range(1, b + 1)}
    for root, distance, eta in searches(graph, delta, "bfs"):
        sources = {root: [root]}
        for u in sorted(distance, key=distance.get)[1:]:
            sources[u] = [u, *(source for w in eta[u] for source in sources[w])]
            for w in sources[u]:
                terms[max(distance[w], 1), distance[u]][u, w] += 1
    return terms


def dfs_term(graph, delta, at):
    """The matrix for one distance, and each vertex's bridges and blocks beyond the first."""
    matrix, extras = torch.zeros(len(graph), len(graph)).double(), torch.zeros(len(graph), 2).double()
    for _, distance, eta in searches(graph, delta, "dfs"):
        blocks = list(nx.biconnected_components(graph.subgraph(distance)))
        for u in (u for u in distance if distance[u] == at):
            for w in [u, *eta[u]]:
                matrix[u, w] += 1
            extras[u, 0] += any({u, w} in blocks for w in eta[u])
            extras[u, 1] += max(0, sum(len(block) >= 3 and u in block for block in blocks) - 1)
    return matrix, extras


def scaled_aggregate(conv, graph, h):
    quiet = h / torch.tensor([max(1, graph.degree(u)) for u in graph]).double().sqrt()[:, None]
    total, counts = 0, []

    def add(matrix, weight):
        nonlocal total
        others = matrix - matrix.diag().diag()
        mean = others @ quiet / others.sum(1, keepdim=True).clamp(min=1)
        total = total + torch.nn.functional.layer_norm(mean, mean.shape[1:], eps=1e-6) @ weight / 2
        counts.append(others.sum(1))

    if conv.mode == "bfs":
        terms = bfs_terms(graph, conv.delta)
        for b in range(1, conv.delta + 1):
            counts.append(terms[b, b].diag())
            for a in range(1, max(b, 2)):
                add(terms[a, b], functools.reduce(torch.matmul, conv.weight[a - 1 : b]))
    else:
        nearby = [(1, 1, conv.weight[-1])] if conv.delta > 1 else []
        for delta, at, weight in nearby + [(conv.delta, c + 1, conv.weight[c]) for c in range(conv.delta)]:
            matrix, extras = dfs_term(graph, delta, at)
            add(matrix, weight)
            counts.extend([matrix.diag(), *extras.t()])
    logs = torch.stack(counts, dim=1).log1p()
    return total + logs / 4 @ conv.count_weight[::2] + (4 * logs).sin() / 2 @ conv.count_weight[1::2]
