"""Users store hashes, so they may never change. This is docs/hashes.md again, on another XXH3 library."""

import struct
from collections import Counter

import networkx as nx
import pytest
import xxhash
from literal_search import literal_eta
from sample_graphs import poster_graph

import sgn_fast

LABEL, COLOUR, PAIR, ROOT, BLOCK, HEAD, EDGE, MARKED, SEARCH, VERTEX, SETTINGS, OUTPUT, ARCS, LOOPS = range(
    14
)
WORD = 2**64


def of_bytes(data, kind):
    return divmod(xxhash.xxh3_128_intdigest(data, seed=kind), WORD)[::-1]


def total(members):
    members = list(members)
    return sum(low for low, _ in members) % WORD, sum(high for _, high in members) % WORD


def mix(kind, *members):
    return of_bytes(struct.pack("<QQ", *total(members)), kind)


def label(value):
    if isinstance(value, str):
        return of_bytes(struct.pack("<BQ", 2, len(value.encode())) + value.encode(), LABEL)
    return of_bytes(struct.pack("<Bd", 0, value), LABEL)


def refined(colour, signature):
    return mix(COLOUR, colour[::-1], signature)


def reading(graph, u, w):
    """How the edge u–w reads at u. Its "arcs" hold the labels of the arcs that leave each end."""
    out, back = (list(map(label, graph[u][w]["arcs"][end])) for end in (u, w))
    return out[0] if len(out) == 1 and out == back else mix(ARCS, total(back)[::-1], total(out))


def across(heard, edge):
    return heard if edge == label(0) else mix(EDGE, heard, edge)


def wl_signatures(graph, colour):
    return {u: total(across(colour[w], reading(graph, u, w)) for w in graph[u]) for u in graph}


def bfs_pairs(graph, v, delta, colour):
    pair = {}
    for u, (_, heard) in literal_eta(graph, v, delta, "bfs").items():
        pair[u] = mix(PAIR, colour[u], *(across(pair[w], reading(graph, w, u)) for w in heard))
    return pair


def dfs_pairs(graph, v, delta, colour):
    eta = literal_eta(graph, v, delta, "dfs")
    blocks = [sorted(b, key=lambda u: eta[u][0]) for b in nx.biconnected_components(graph.subgraph(eta))]

    def summed(block):
        return [mix(BLOCK, *map(own, block[1:]))] if len(block) > 2 else []

    def own(u):
        hanging = [value for block in blocks if block[0] == u for value in summed(block)]
        return mix(HEAD, colour[u], *hanging) if hanging else colour[u]

    pair = {v: mix(ROOT, colour[v])}
    for u in list(eta)[1:]:
        block = next(block for block in blocks if u in block[1:])
        pair[u] = mix(PAIR, own(u), *summed(block), pair[block[0]])
    return pair


def edge_search(ball, v, w, colour):
    inner = {u: colour[u] for u in ball} | {v: mix(ROOT, colour[v]), w: mix(MARKED, colour[w])}
    while True:
        before, inner = inner, {u: refined(inner[u], s) for u, s in wl_signatures(ball, inner).items()}
        if len(set(inner.values())) == len(set(before.values())):
            return mix(SEARCH, *inner.values())


def signatures(graph, delta, mode, colour):
    if (mode, delta) == ("bfs", 1):
        return wl_signatures(graph, colour)
    if mode == "edge":
        balls = {v: nx.ego_graph(graph, v, delta) for v in graph}
        return {v: total(edge_search(balls[v], v, w, colour) for w in graph[v]) for v in graph}
    pairs = [(bfs_pairs if mode == "bfs" else dfs_pairs)(graph, v, delta, colour) for v in graph]
    return {u: total(pair[u] for pair in pairs if u in pair) for u in graph}


def split(colour, signature):
    wanted = {u: refined(colour[u], signature[u]) for u in colour}
    sizes = Counter(wanted.values())

    def keeper(u):
        return max((sizes[wanted[w]], wanted[w][::-1]) for w in colour if colour[w] == colour[u])[1][::-1]

    return {u: colour[u] if wanted[u] == keeper(u) else wanted[u] for u in colour}


def output(value, delta, mode, rounds, cap=0):
    settings = mix(SETTINGS, (65536 * cap + 256 * delta + ["bfs", "dfs", "edge"].index(mode), rounds))
    return mix(OUTPUT, value, settings)


def as_hex(value):
    return f"{value[1]:016x}{value[0]:016x}"


@pytest.mark.parametrize("tail", [0, 170], ids=["small", "large"])
@pytest.mark.parametrize(("mode", "delta"), [("bfs", 1), ("bfs", 3), ("dfs", 1), ("dfs", 4), ("edge", 2)])
@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_hashes_are_as_specified(mode, delta, tail, kind):
    graph = nx.disjoint_union(poster_graph(), nx.cycle_graph(tail))
    nx.set_node_attributes(graph, {v: "Ñ" if v % 17 == 2 else 1.5 for v in graph}, "atom")
    nx.set_edge_attributes(graph, {e: 2 * (mode != "dfs" and sum(e) % 34 == 1) for e in graph.edges}, "bond")
    options = {"node_attr": "atom", "edge_attr": None if mode == "dfs" else "bond"}
    colour = labels = {v: label(atom) for v, atom in graph.nodes(data="atom")}
    source = kind(graph)
    if kind is nx.MultiDiGraph:
        source.add_edges_from([(4, 4), (4, 4), (8, 8)], bond=1)
        labels[4], labels[8] = (
            mix(LOOPS, labels[v][::-1], *[label(mode != "dfs")] * n) for v, n in [(4, 2), (8, 1)]
        )
        if mode != "dfs":
            source.add_edge(0, 1, bond=3)
            source.remove_edges_from([(6, 5), (20, 21)])
    for u, w, edge in graph.edges(data=True):
        edge["arcs"] = {
            a: [bond for _, head, bond in source.edges(a, data="bond") if head == b]
            for a, b in [(u, w), (w, u)]
        }
    for _ in range(2):
        colour = {u: refined(colour[u], s) for u, s in signatures(graph, delta, mode, colour).items()}
    found = sgn_fast.vertex_hash(source, delta, mode, rounds=2, **options).view("u8").tolist()
    assert found == [output(colour[v], delta, mode, 2)[0] for v in graph]
    found = sgn_fast.graph_hash(source, delta, mode, rounds=2, **options)
    assert found == as_hex(output(total(colour.values()), delta, mode, 2))

    found = sgn_fast.graph_hash(source, delta, mode, rounds=2, max_degree=9, **options)
    assert found == as_hex(output(total(colour.values()), delta, mode, 2, cap=10))

    before, colour = None, split(dict.fromkeys(graph, mix(COLOUR)), labels)
    while before != colour:
        last = signatures(graph, delta, mode, colour)
        before, colour = colour, split(colour, last)
    described = total(mix(VERTEX, refined(colour[v], last[v]), labels[v]) for v in graph)
    assert sgn_fast.graph_hash(source, delta, mode, **options) == as_hex(
        output(described, delta, mode, WORD - 1)
    )


@pytest.mark.parametrize(
    ("mode", "delta", "graph_hash", "first_vertex_hash"),
    [
        ("bfs", 1, "b9feeed078996175c21cc388a9411fae", 4880642324813406218),
        ("bfs", 2, "05a4bc4483fdc2ffaf68304f8ea58765", 5828663482663734126),
        ("dfs", 2, "5a4e3eb6a267fe0cb8cb4ae8571c367a", 7372177729869995514),
        ("edge", 2, "871c788295be397d88fd563f23943620", -7104505935934864341),
    ],
)
def test_pinned_values(mode, delta, graph_hash, first_vertex_hash):
    options = {"node_attr": [0, "C", (1, 2.5), 2**53 + 1, 0, 0, 0, 0, 0]}
    assert sgn_fast.graph_hash(poster_graph(), delta, mode, **options) == graph_hash
    assert sgn_fast.vertex_hash(poster_graph(), delta, mode, rounds=2, **options)[0] == first_vertex_hash
