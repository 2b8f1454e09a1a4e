"""`load`: a store that answers like a result in memory."""

from __future__ import annotations

import errno
import os
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._checks import whole_number
from .._job import Progress, ProgressBar, new_job
from .._result import ARRAY_NAMES, Search
from .arrays import DTYPES, ArrayFile, StoreError
from .cuts import join_edges, join_vertices
from .folder import WORK
from .inputs import stored_graph, stored_names
from .lock import LOCK
from .manifest import INPUT, MANIFEST, Manifest, read_manifest, shard_name
from .shards import POINTERS, slice_of

# Each mapped array holds a file descriptor.
_OPEN_SHARDS = 8
_WAYS_OUT = "Go through the store with chunks(), or load it with a larger max_memory."


def is_store(path: str | os.PathLike[str]) -> bool:
    """Whether a folder holds a store, finished or not."""
    return any(os.path.lexists(Path(path, name)) for name in (MANIFEST, WORK, LOCK))


def load(
    path: str | os.PathLike[str],
    *,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Store:
    """Open a store. This checks its manifest and the sizes of its files, and reads no array.

    `threads`, `max_memory` and `progress` apply later, when the graph or a whole array is asked for.

    Raises:
        StoreError: If the store is unfinished, damaged or of a later format.
    """
    folder = Path(path).resolve()
    if not folder.exists():
        raise FileNotFoundError(errno.ENOENT, "there is no store", os.fspath(path))
    if not is_store(folder):
        raise StoreError(f"{folder} is not a store, which is a folder with a {MANIFEST}")
    manifest = read_manifest(folder) if os.path.lexists(folder / MANIFEST) else None
    if manifest is None or not manifest.complete:
        begun = f" (delta={manifest.settings.delta}, mode={manifest.settings.mode!r})" if manifest else ""
        raise StoreError(f"the store {folder} is unfinished; to resume, repeat the call that began it{begun}")
    # Bad options are refused now, not at their first use.
    new_job(threads, max_memory, ProgressBar(progress))
    return Store(folder, manifest, threads, max_memory, progress)


def _whole_array(name: str) -> Any:
    return cached_property(lambda store: store._assemble(name))


class Store(Search):
    """A search on disk. It answers like the `Search` that `precompute` returns.

    `ball`, `eta`, `chunks` and the cuts map only the shards they need. An array such as `vertex` is put
    together in memory when first asked for. Every file's checksum is compared before it is used.

    Attributes:
        path: The store's folder.
    """

    root_ptr = _whole_array("root_ptr")
    vertex = _whole_array("vertex")
    distance = _whole_array("distance")
    link = _whole_array("link")
    target_ptr = _whole_array("target_ptr")
    target = _whole_array("target")

    def __init__(
        self, path: Path, manifest: Manifest, threads: int | None, max_memory: int | None, progress: Progress
    ) -> None:
        self.delta, self.mode = manifest.settings.delta, manifest.settings.mode
        self.path = path
        self._manifest = manifest
        self._threads, self._max_memory, self._progress = threads, max_memory, progress
        self._inputs = {name: ArrayFile(path / INPUT, info) for name, info in manifest.inputs.items()}
        self._shards = [
            {name: ArrayFile(path / shard_name(index), info) for name, info in manifest.shards[index].items()}
            for index in range(manifest.num_shards)
        ]
        self._open: dict[int, dict[str, NDArray[Any]]] = {}
        for file in self._files():
            file.check_size()

    @property
    def num_nodes(self) -> int:
        return self._manifest.settings.num_nodes

    @property
    def num_edges(self) -> int:
        """The number of undirected edges."""
        return self._inputs["neighbours"].info.shape[0] // 2

    @property
    def num_roots(self) -> int:
        return self._manifest.boundaries[-1]

    @property
    def num_shards(self) -> int:
        return len(self._shards)

    @property
    def num_pairs(self) -> int:
        return self._length("vertex")

    @property
    def nbytes(self) -> int:
        """The size of the arrays once put together, without the graph and its labels."""
        return sum(map(self._nbytes, ARRAY_NAMES))

    @cached_property
    def roots(self) -> NDArray[np.int32]:  # type: ignore[override]
        if "roots" in self._inputs:
            return self._inputs["roots"].map()
        self._job().ensure_memory(self._nbytes("roots"))
        return np.arange(self.num_nodes, dtype=np.int32)

    @cached_property
    def graph(self) -> _native.Graph:  # type: ignore[override]
        return stored_graph(self._inputs, self._job())

    @cached_property
    def labels(self) -> NDArray[np.int64] | None:  # type: ignore[override]
        return self._inputs["labels"].map() if "labels" in self._inputs else None

    @cached_property
    def names(self) -> NDArray[Any] | None:  # type: ignore[override]
        """Each vertex's name, if the store was written with them."""
        return stored_names(self._inputs, self._manifest.settings.names)

    @cached_property
    def colours(self) -> NDArray[np.int64]:
        return self._colour(self._threads, self._max_memory, self._progress)

    def ball(self, v: int) -> NDArray[np.int32]:
        return np.asarray(self._shard_of(v).ball(v))

    def eta(self, v: int, u: int) -> NDArray[np.int32]:
        return self._shard_of(v).eta(v, u)

    def eta_csr(
        self, *, threads: int | None = None, max_memory: int | None = None, progress: Progress = None
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        max_memory = self._max_memory if max_memory is None else max_memory
        lacking = sum(self._nbytes(name) for name in ARRAY_NAMES if name not in vars(self))
        new_job(max_memory=max_memory, ways_out=_WAYS_OUT).ensure_memory(lacking)
        progress = self._progress if progress is None else progress
        return super().eta_csr(threads=self._threads_or(threads), max_memory=max_memory, progress=progress)

    def cut_vertices(self, *, threads: int | None = None) -> NDArray[np.int32]:
        threads = self._threads_or(threads)
        return join_vertices(chunk.cut_vertices(threads=threads) for chunk in self._at_least_one_chunk())

    def cut_edges(self, *, threads: int | None = None) -> NDArray[np.int32]:
        threads = self._threads_or(threads)
        return join_edges(chunk.cut_edges(threads=threads) for chunk in self._at_least_one_chunk())

    def chunks(self) -> Iterator[Search]:
        """The shards in turn, each a result over its own roots, with memory-mapped arrays."""
        return (Shard(self, self._map(index)) for index in range(self.num_shards))

    def between(self, start: int, stop: int) -> Iterator[Search]:
        """Results that together hold the roots at places `start` to `stop`."""
        start, stop = whole_number("start", start, 0, sys.maxsize), whole_number("stop", stop, 0, sys.maxsize)
        boundaries = self._manifest.boundaries
        while start < min(stop, self.num_roots):
            index = bisect_right(boundaries, start) - 1
            first, end = boundaries[index], min(stop, boundaries[index + 1])
            yield slice_of(Shard(self, self._map(index)), start - first, end - first)
            start = end

    def verify(self) -> None:
        """Reads every file now. Raises `StoreError` at the first that differs from what was written."""
        done, total = 0, sum(file.info.nbytes for file in self._files())
        with ProgressBar(self._progress) as bar:
            for file in self._files():
                file.verify()
                done += file.info.nbytes
                bar("verifying", done, total)

    def _files(self) -> Iterator[ArrayFile]:
        return (file for files in [self._inputs, *self._shards] for file in files.values())

    def _length(self, name: str) -> int:
        if name in POINTERS:
            return self.num_roots + 1
        return sum(files[name].info.shape[0] for files in self._shards)

    def _nbytes(self, name: str) -> int:
        return self._length(name) * np.dtype(DTYPES[name]).itemsize

    def _threads_or(self, threads: int | None) -> int | None:
        return self._threads if threads is None else threads

    def _job(self) -> _native.Job:
        job = new_job(self._threads, self._max_memory, ways_out=_WAYS_OUT)
        if self._max_memory is not None:
            job.count_as_used(sum(self._nbytes(name) for name in ARRAY_NAMES if name in vars(self)))
        return job

    def _assemble(self, name: str) -> NDArray[Any]:
        self._job().ensure_memory(self._nbytes(name))
        whole = np.zeros(self._length(name), DTYPES[name])
        done = 0
        with ProgressBar(self._progress) as bar:
            for files in self._shards:
                part = files[name].map()
                if name in POINTERS:
                    # Each shard's pointers start from 0, where those of the one before end.
                    whole[done : done + len(part)] = part + whole[done]
                    done -= 1
                else:
                    whole[done : done + len(part)] = part
                done += len(part)
                bar("loading", done, len(whole))
        return whole

    def _map(self, index: int) -> dict[str, NDArray[Any]]:
        return {name: file.map() for name, file in self._shards[index].items()}

    def _shard_of(self, v: int) -> Search:
        index = bisect_right(self._manifest.boundaries, self._root_index(v)) - 1
        arrays = self._open.get(index)
        if arrays is None:
            arrays = {name: np.asarray(array) for name, array in self._map(index).items()}
            # A new dict, so that other threads never see this one change.
            self._open = dict([*self._open.items(), (index, arrays)][-_OPEN_SHARDS:])
        return Shard(self, arrays)

    def _at_least_one_chunk(self) -> Iterable[Search]:
        """Even without roots, cuts must refuse bfs."""
        return self.chunks() if self._shards else [slice_of(self, 0, 0)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.path, self._manifest, self._threads, self._max_memory, None)

    def __repr__(self) -> str:
        return (
            f"Store({str(self.path)!r}, mode={self.mode!r}, delta={self.delta}, num_nodes={self.num_nodes}, "
            f"roots={self.num_roots}, num_pairs={self.num_pairs}, nbytes={self.nbytes}, "
            f"shards={self.num_shards})"
        )


class Shard(Search):
    """One shard of a store. The graph is read only if it is asked for."""

    def __init__(self, store: Store, arrays: dict[str, NDArray[Any]]) -> None:
        vars(self).update(arrays, delta=store.delta, mode=store.mode)
        self._store = store

    @property
    def num_nodes(self) -> int:
        return self._store.num_nodes

    @property
    def graph(self) -> _native.Graph:  # type: ignore[override]
        return self._store.graph

    @property
    def labels(self) -> NDArray[np.int64] | None:  # type: ignore[override]
        return self._store.labels

    @property
    def names(self) -> NDArray[Any] | None:  # type: ignore[override]
        return self._store.names

    @cached_property
    def colours(self) -> NDArray[np.int64]:
        return self._store.colours

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (np.asarray(getattr(self, name)) for name in ARRAY_NAMES)
        return Search, (self.delta, self.mode, *arrays, self.graph, self.labels, self.names)
