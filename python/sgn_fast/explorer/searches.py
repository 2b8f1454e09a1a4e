"""The engine's balls, η, blocks and cuts, in the form that the page looks them up in."""

from collections import defaultdict
from typing import Any

import numpy as np

from .._result import Search
from .._search import iter_chunks, precompute
from .views import Engine, View

# Written out, dfs η is quadratic in each ball, so only a few roots are held at once.
_CHUNK_BYTES = 1 << 14


def searches(view: View, deltas: list[int], engine: Engine) -> dict[str, Any]:
    """`searches[mode][delta]` numbers an entry of `tables`, which has a search for each root on offer.

    A search lists its ball, and each vertex's distance and η. Each η or block numbers an entry of `sets`,
    a bit mask in hex, since many vertices and roots share them.
    """
    # All that a search sees is the subgraph that its ball induces, so the drawn edges are enough.
    size, roots = len(view.vertices), None if view.is_whole else [view.root]
    widest = precompute(view.edges, max(deltas), num_nodes=size, roots=roots, **engine)
    reach = max(int(widest.distance.max(initial=0)), 1)
    sets: defaultdict[int, int] = defaultdict(lambda: len(sets))
    tables: list[dict[int, Any]] = []
    lookup = {}
    for mode in ("bfs", "dfs"):
        numbers = {}
        for radius in sorted({min(delta, reach) for delta in deltas}):
            numbers[radius] = len(tables)
            tables.append({})
            for chunk in iter_chunks(
                widest.graph, radius, mode, roots=roots, chunk_bytes=_CHUNK_BYTES, **engine
            ):
                tables[-1] |= _by_root(chunk, sets, engine)
        lookup[mode] = {delta: numbers[min(delta, reach)] for delta in deltas}
    return {"searches": lookup, "tables": tables, "sets": [f"{mask:x}" for mask in sets]}


def _by_root(search: Search, sets: defaultdict[int, int], engine: Engine) -> dict[int, Any]:
    ptr, heard = search.eta_csr(**engine)
    hears = np.zeros((search.num_pairs, search.num_nodes), np.bool_)
    hears[np.repeat(np.arange(search.num_pairs), np.diff(ptr)), search.vertex[heard]] = True
    eta = [sets[int.from_bytes(row, "little")] for row in np.packbits(hears, axis=1, bitorder="little")]
    found = {}
    for index, root in enumerate(search.roots.tolist()):
        pairs = slice(*search.root_ptr[index : index + 2])
        ball = search.vertex[pairs].tolist()
        found[root] = {"ball": ball, "distance": search.distance[pairs].tolist(), "eta": eta[pairs]}
        if search.mode == "dfs":
            heads = search.target[slice(*search.target_ptr[index : index + 2])].tolist()
            blocks, bridges = [1 << ball[head] for head in heads], []
            for vertex, link in zip(ball[1:], search.link[pairs][1:].tolist(), strict=True):
                if link < 0:
                    blocks[-1 - link] |= 1 << vertex
                else:
                    bridges.append((ball[link], vertex))
            found[root] |= {"blocks": [sets[block] for block in blocks], "bridges": bridges}
    return found


def local_cuts(view: View, delta: int, engine: Engine) -> dict[str, list[Any]]:
    """The drawn δ-local cuts of the whole graph, where the rim of a drawn ball still has its neighbours."""
    place = {vertex: index for index, vertex in enumerate(view.vertices.tolist())}
    vertices, edges = [], set()
    for chunk in iter_chunks(view.source.graph, delta, "dfs", roots=view.vertices, **engine):
        vertices += [place[v] for v in chunk.cut_vertices(threads=engine["threads"]).tolist()]
        ends = chunk.cut_edges(threads=engine["threads"])
        drawn = ends[:, np.isin(ends, view.vertices).all(axis=0)]
        edges |= {(place[a], place[b]) for a, b in drawn.T.tolist()}
    return {"vertices": vertices, "edges": sorted(edges)}
