"""The engine's balls, η, blocks and cuts, in the form that the page looks them up in."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._job import new_job
from .._result import Search
from .._search import iter_chunks, precompute
from ._sources import Engine
from ._views import View


def searches(view: View, modes: list[str], deltas: list[int], engine: Engine) -> dict[str, Any]:
    """`searches[mode][delta]` numbers an entry of `tables`, which has a search for each root on offer.

    A search lists its ball, and each vertex's distance and η. Each η or block numbers an entry of `sets`,
    a bit mask in hex, since many vertices and roots share them.
    """
    sets: defaultdict[bytes, int] = defaultdict(lambda: len(sets))
    tables: list[dict[int, Any]] = []
    lookup = {}
    for mode in modes:
        numbers = {}
        for radius in sorted({min(delta, view.reach) for delta in deltas}):
            numbers[radius] = len(tables)
            search = precompute(view.source.graph, radius, mode, roots=view.roots, **engine)
            tables.append(_by_root(search, view, sets, engine))
        lookup[mode] = {delta: numbers[min(delta, view.reach)] for delta in deltas}
    return {
        "searches": lookup,
        "tables": tables,
        "sets": [mask[::-1].hex().lstrip("0") or "0" for mask in sets],
    }


def _by_root(search: Search, view: View, sets: defaultdict[bytes, int], engine: Engine) -> dict[int, Any]:
    def numbered(masks: NDArray[np.uint8]) -> list[int]:
        return list(map(sets.__getitem__, masks.view(f"V{masks.shape[1]}").ravel().tolist()))

    place, job = view.places(search.vertex), new_job(engine["threads"], engine["max_memory"])
    columns: dict[str, tuple[list[Any], NDArray[Any]]] = {
        "ball": (place.tolist(), search.root_ptr),
        "distance": (search.distance.tolist(), search.root_ptr),
    }
    if search.mode == "bfs":
        ptr, heard = _native.eta_csr(search, job)
        eta = _masks(len(place), np.repeat(np.arange(len(place)), np.diff(ptr)), place[heard], view)
    else:
        # `eta_csr` would take the square of each block's size, and seconds. Masks join blocks at once.
        above, block = _native.block_tree(search, job)
        inside, bridged = np.flatnonzero(block >= 0), np.flatnonzero((block < 0) & (search.distance > 0))
        heads = np.zeros(block.max(initial=-1) + 1, np.int64)
        heads[block[inside]] = above[inside]
        blocks = _masks(len(heads), np.tile(block[inside], 2), place[np.append(inside, above[inside])], view)
        eta = _masks(len(place), bridged, place[above[bridged]], view)
        eta[inside] = blocks[block[inside]]
        np.bitwise_or.at(eta, heads, blocks)
        eta[search.root_ptr[:-1]] = 0
        bridges = list(zip(place[above[bridged]].tolist(), place[bridged].tolist(), strict=True))
        columns["blocks"] = numbered(blocks), search.target_ptr
        columns["bridges"] = bridges, bridged.searchsorted(search.root_ptr)
    columns["eta"] = numbered(eta), search.root_ptr
    return {
        root: {name: values[ptr[index] : ptr[index + 1]] for name, (values, ptr) in columns.items()}
        for index, root in enumerate(view.places(search.roots).tolist())
    }


def _masks(count: int, sets: NDArray[np.int64], members: NDArray[np.intp], view: View) -> NDArray[np.uint8]:
    """`count` sets of drawn vertices as rows of bits, from the set of each member."""
    bits = np.zeros((count, len(view.vertices) // 8 * 8 + 8), np.bool_)
    bits[sets, members] = True
    return np.packbits(bits, axis=1, bitorder="little")


def local_cuts(view: View, delta: int, engine: Engine) -> dict[str, list[Any]]:
    """The drawn δ-local cuts of the whole graph, where the rim of a drawn ball still has its neighbours."""
    vertices, edges = [], set()
    for chunk in iter_chunks(view.source.graph, delta, "dfs", roots=view.vertices, **engine):
        vertices += view.places(chunk.cut_vertices(threads=engine["threads"])).tolist()
        ends = chunk.cut_edges(threads=engine["threads"])
        edges |= set(map(tuple, view.places(ends[:, np.isin(ends, view.vertices).all(axis=0)]).T.tolist()))
    return {"vertices": vertices, "edges": sorted(edges)}
