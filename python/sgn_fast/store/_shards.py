"""Writing one shard, from pieces of any size."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._result import ARRAY_NAMES, Search
from ._arrays import ArrayWriter
from ._manifest import Arrays

POINTERS = {"root_ptr": ("vertex", "distance", "link"), "target_ptr": ("target",)}
"""Each pointer array, and the arrays that it points into."""

_WORTH_THREADS = 4 << 20


class Draft(NamedTuple):
    """A shard that is written, in a folder of its own, but is not yet part of the store."""

    shard: int
    folder: Path
    arrays: Arrays


def write_shard(shard: int, pieces: Iterable[Search], drafts: Path, threads: int) -> Draft:
    """Writes `pieces` end to end, in a new folder inside `drafts`."""
    # A task that a cluster runs twice must not share its files.
    folder = drafts / os.urandom(8).hex()
    folder.mkdir()
    writers = {name: ArrayWriter(folder, name) for name in ARRAY_NAMES}
    ends = dict.fromkeys(POINTERS, 0)
    for name in POINTERS:
        writers[name].append(np.zeros(1, np.int64))
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            arrays = {name: getattr(piece, name) for name in ARRAY_NAMES}
            for name, into in POINTERS.items():
                arrays[name] = arrays[name][1:] + ends[name]
                ends[name] += len(arrays[into[0]])
            each: Callable[..., Any] = pool.map if threads > 1 and piece.nbytes > _WORTH_THREADS else map
            list(each(ArrayWriter.append, writers.values(), arrays.values()))
            del piece, arrays
    return Draft(shard, folder, {name: writer.finish() for name, writer in writers.items()})


def slice_of(search: Search, start: int, stop: int) -> Search:
    """The result for the roots at places `start` to `stop`, sharing the large arrays of `search`."""
    root_ptr, target_ptr = search.root_ptr[start : stop + 1], search.target_ptr[start : stop + 1]
    pairs = slice(root_ptr[0], root_ptr[-1])
    return Search(
        search.delta,
        search.mode,
        search.roots[start:stop],
        root_ptr - root_ptr[0],
        search.vertex[pairs],
        search.distance[pairs],
        search.link[pairs],
        target_ptr - target_ptr[0],
        search.target[target_ptr[0] : target_ptr[-1]],
        search.graph,
        search.labels,
        search.names,
        search.max_degree,
    )
