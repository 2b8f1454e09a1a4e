"""The roots at some places of a shard, as a result of their own: read into memory, or mapped."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from .._result import ARRAY_NAMES, Search
from ._arrays import ArrayFile
from ._plan import result_bytes
from ._shards import POINTERS

_mapped_chunks: WeakValueDictionary[int, MappedChunk] = WeakValueDictionary()


def _of_store(name: str) -> Any:
    return cached_property(lambda chunk: getattr(chunk._store, name))


class Chunk(Search):
    """The roots from `start` to `stop` of one shard. The store's input is read only if it is asked for."""

    num_nodes = _of_store("num_nodes")
    graph = _of_store("graph")
    labels = _of_store("labels")
    names = _of_store("names")
    colours = _of_store("colours")

    def __init__(self, store: Search, files: Mapping[str, ArrayFile], start: int, stop: int) -> None:
        self._store, self._files, self._places = store, files, (start, stop)
        self.delta, self.mode, self.max_degree = store.delta, store.mode, store.max_degree
        self._load()

    def _load(self) -> None:
        vars(self).update(self._arrays(ArrayFile.read))

    def _arrays(self, rows: Callable[[ArrayFile, int, int], NDArray[Any]]) -> dict[str, NDArray[Any]]:
        files, (start, stop) = self._files, self._places
        arrays = {"roots": rows(files["roots"], start, stop)}
        for name, columns in POINTERS.items():
            ptr = rows(files[name], start, stop + 1)
            first, end = int(ptr[0]), int(ptr[-1])
            arrays[name] = ptr - first if first else ptr
            arrays |= {column: rows(files[column], first, end) for column in columns}
        return arrays

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (np.asarray(getattr(self, name)) for name in ARRAY_NAMES)
        return Search, (self.delta, self.mode, *arrays, self.graph, self.labels, self.names, self.max_degree)


class MappedChunk(Chunk):
    """A chunk that hands out a mapped array only while its file is the one that was verified."""

    def _load(self) -> None:
        self._map()
        _mapped_chunks[id(self)] = self

    def _map(self) -> dict[str, NDArray[Any]]:
        self._mapped = arrays = self._arrays(lambda file, start, stop: file.map()[start:stop])
        return arrays

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in ARRAY_NAMES:
            raise AttributeError(f"a chunk has no attribute {name!r}")
        array = self._mapped.get(name)
        return array if array is not None and self._files[name].is_unchanged() else self._map()[name]


def unmap_chunks(store: Path) -> None:
    """Makes this process's chunks let go of a store's files. They map them again if they are used."""
    for reference in _mapped_chunks.valuerefs():
        if (chunk := reference()) and chunk._files["roots"].path.is_relative_to(store):
            chunk._mapped = {}


def split_to_fit(
    files: Mapping[str, ArrayFile], start: int, stop: int, most_bytes: int
) -> Iterator[tuple[int, int]]:
    """The places from `start` to `stop` of a shard, in ranges that take `most_bytes` at most, or one root."""
    nbytes = sum(file.info.nbytes for file in files.values())
    if nbytes > most_bytes:
        pairs, targets = (
            files[name].read(stop, stop + 1).item() - files[name].read(start, start + 1).item()
            for name in POINTERS
        )
        nbytes = result_bytes(stop - start, pairs, targets)
    if nbytes <= most_bytes or stop - start == 1:
        yield start, stop
    else:
        middle = (start + stop) // 2
        yield from split_to_fit(files, start, middle, most_bytes)
        yield from split_to_fit(files, middle, stop, most_bytes)
