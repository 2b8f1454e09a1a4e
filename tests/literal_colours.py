"""The colourings of docs/concepts.md by their pair rules, and 1-WL and 3-WL, with no hashes or shortcuts."""

import itertools
from collections import Counter

import networkx as nx
from literal_search import literal_ball, literal_eta


def numbered(signatures):
    """Equal numbers for equal signatures."""
    numbers = {}
    return {key: numbers.setdefault(signature, len(numbers)) for key, signature in signatures.items()}


def multiset(items):
    return frozenset(Counter(items).items())


def classes(colours):
    """A colouring, given as a dict or an array, as a set of sets."""
    groups = {}
    for vertex, colour in colours.items() if isinstance(colours, dict) else enumerate(colours):
        groups.setdefault(colour, set()).add(vertex)
    return {frozenset(group) for group in groups.values()}


def until_stable(colours, step, rounds=None):
    for _ in itertools.count() if rounds is None else range(rounds):
        before, colours = colours, numbered(step(colours))
        if len(set(colours.values())) == len(set(before.values())):
            break
    return colours


def labels_of(graph):
    return numbered(dict(graph.nodes(data="label", default=0)))


def label_at(edge, end):
    """An edge's "label" is one value, or a dict of how it reads at each end."""
    label = edge.get("label", 0)
    return label[end] if isinstance(label, dict) else label


def as_simple(graph):
    """A networkx graph of any kind as a simple one, with direction, parallel edges and loops as labels."""
    arcs = {(u, w): [] for u in graph for w in [u, *nx.all_neighbors(graph, u)]}
    for u, w, label in graph.edges(data="label", default=0):
        for arc in {(u, w)} if graph.is_directed() else {(u, w), (w, u)}:
            arcs[arc].append(label)
    simple = nx.Graph()
    for u, label in graph.nodes(data="label", default=0):
        simple.add_node(u, label=(label, multiset(arcs.pop((u, u)))))
    for u, w in arcs:
        there, back = multiset(arcs[u, w]), multiset(arcs[w, u])
        simple.add_edge(u, w, label={u: (back, there), w: (there, back)})
    return simple


def one_wl(graph, start=None, rounds=None):
    def step(colour):
        heard = {u: multiset((label_at(edge, u), colour[w]) for w, edge in graph[u].items()) for u in graph}
        return {u: (colour[u], heard[u]) for u in graph}

    return until_stable(labels_of(graph) if start is None else start, step, rounds)


def three_wl_separates(first, second):
    """Folklore 2-WL on both graphs at once, so that their colours are comparable."""
    both = (first, second)

    def step(colour):
        return {
            (g, u, v): (colour[g, u, v], multiset((colour[g, u, w], colour[g, w, v]) for w in both[g]))
            for g, u, v in colour
        }

    start = {(g, u, v): (u == v, v in both[g][u]) for g in (0, 1) for u in both[g] for v in both[g]}
    colours = until_stable(numbered(start), step)
    return len({multiset(colour for key, colour in colours.items() if key[0] == g) for g in (0, 1)}) == 2


def literal_colours(graph, delta, mode, rounds=None, max_degree=None):
    """Vertex and edge labels are the attribute "label"."""
    if mode == "edge":
        return until_stable(
            labels_of(graph), lambda colour: edge_round(graph, delta, colour, max_degree), rounds
        )
    eta = {
        (v, u): heard
        for v in graph
        for u, (_, heard) in literal_eta(graph, v, delta, mode, max_degree).items()
    }

    def pair_step(pair, colour):
        def heard(v, u, w):
            return (label_at(graph[u][w], u) if mode == "bfs" else 0), pair[v, w]

        return {(v, u): (pair[v, u], colour[u], multiset(heard(v, u, w) for w in eta[v, u])) for v, u in eta}

    def vertex_step(pair, colour):
        return {u: (colour[u], multiset(pair[v, u] for v in graph if (v, u) in pair)) for u in graph}

    alike = dict.fromkeys(eta, 0)
    if rounds is not None:

        def one_round(colour):
            return vertex_step(until_stable(alike, lambda pair: pair_step(pair, colour)), colour)

        return until_stable(labels_of(graph), one_round, rounds)
    pair, colour, counts = alike, labels_of(graph), None
    while counts != (counts := (len(set(pair.values())), len(set(colour.values())))):
        pair = numbered(pair_step(pair, colour))
        colour = numbered(vertex_step(pair, colour))
    return colour


def edge_round(graph, delta, colour, max_degree):
    """All searches run as one disjoint union, which makes their colours comparable."""
    searches, start = nx.Graph(), {}
    for v in graph:
        ball = graph.subgraph(literal_ball(graph, v, delta, max_degree))
        for w in graph[v]:
            for a, b, edge in ball.edges(data=True):
                searches.add_edge((v, w, a), (v, w, b), label={(v, w, u): label_at(edge, u) for u in (a, b)})
            start.update({(v, w, u): (colour[u], u == v, u == w) for u in ball})
    found = {}
    for (v, w, _), stable in one_wl(searches, numbered(start)).items():
        found.setdefault((v, w), []).append(stable)
    return {v: (colour[v], multiset(multiset(found[v, w]) for w in graph[v])) for v in graph}
