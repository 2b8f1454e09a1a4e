"""`load`: a store that answers like a result in memory."""

from __future__ import annotations

import errno
import os
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._checks import whole_number
from .._graph import Graph
from .._job import Progress, ProgressBar, new_job
from .._result import ARRAY_NAMES, Search
from ._arrays import DTYPES, ArrayFile, StoreError
from ._chunks import Chunk, MappedChunk, split_to_fit, unmap_chunks
from ._cuts import join_edges, join_vertices
from ._disk import LOCK
from ._folder import WORK
from ._inputs import stored_names, stored_rows
from ._manifest import INPUT, MANIFEST, Arrays, Manifest, read_manifest, shard_name
from ._replacement import STAGED, staged_manifest
from ._shards import POINTERS, slice_of

_MOST_COPIED_BYTES = 1 << 30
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
    manifest = _current_manifest(folder)
    if manifest is None or not manifest.complete:
        begun = f" (delta={manifest.settings.delta}, mode={manifest.settings.mode!r})" if manifest else ""
        raise StoreError(f"the store {folder} is unfinished; to resume, repeat the call that began it{begun}")
    # Bad options are refused now, not at their first use.
    new_job(threads, max_memory, ProgressBar(progress))
    return Store(folder, manifest, threads, max_memory, progress)


def _current_manifest(folder: Path) -> Manifest | None:
    return staged_manifest(folder) or (read_manifest(folder) if os.path.lexists(folder / MANIFEST) else None)


def _check_same_store(folder: Path, manifest: Manifest) -> None:
    """Tells a store that was replaced or removed from one that is damaged."""
    try:
        current = _current_manifest(folder)
    except StoreError:
        return
    if current is None:
        raise StoreError(f"the store {folder} was moved or deleted after it was loaded") from None
    if (current.settings, current.inputs) != (manifest.settings, manifest.inputs):
        raise StoreError(f"the store {folder} was replaced after it was loaded; load it again") from None
    if current != manifest:
        raise StoreError(f"the store {folder} was written again after it was loaded; load it again") from None


def _whole_array(name: str) -> Any:
    return cached_property(lambda store: store._assemble(name))


class Store(Search):
    """A search on disk. It answers like the `Search` that `precompute` returns.

    `ball`, `eta`, `chunks` and the cuts read only what they need. An array such as `vertex` is put together
    in memory when first asked for. Every file's checksum is compared before it is used, and again if the file
    changes. Only chunks keep files open; `close`, or the end of a `with`, lets go of them.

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
        settings = manifest.settings
        self.delta, self.mode, self.max_degree = settings.delta, settings.mode, settings.max_degree
        self.path = path
        self._manifest = manifest
        self._threads, self._max_memory, self._progress = threads, max_memory, progress
        self._is_closed = False
        self._root_ptrs: dict[ArrayFile, NDArray[np.int64]] = {}
        self._last_root: tuple[int, Search] | None = None
        is_staged, explain = staged_manifest(path) == manifest, partial(_check_same_store, path, manifest)

        def files(folder: str, arrays: Arrays) -> dict[str, ArrayFile]:
            staged = path / STAGED / folder if is_staged else None
            return {name: ArrayFile(path / folder, info, staged, explain) for name, info in arrays.items()}

        self._input_files = files(INPUT, manifest.inputs)
        self._shard_files = [files(shard_name(i), manifest.shards[i]) for i in range(manifest.num_shards)]
        for file in self._all_files():
            file.check_size()

    @property
    def num_nodes(self) -> int:
        return self._manifest.settings.num_nodes

    @property
    def num_edges(self) -> int:
        """The number of undirected edges."""
        return self._manifest.inputs["neighbours"].shape[0] // 2

    @property
    def num_roots(self) -> int:
        return self._manifest.boundaries[-1]

    @property
    def num_shards(self) -> int:
        return self._manifest.num_shards

    @property
    def num_pairs(self) -> int:
        return self._length("vertex")

    @property
    def nbytes(self) -> int:
        """The size of the arrays once put together, without the graph and its labels."""
        return sum(map(self._nbytes, ARRAY_NAMES))

    @cached_property
    def roots(self) -> NDArray[np.int32]:  # type: ignore[override]
        self._job().ensure_memory(self._nbytes("roots"))
        if "roots" in self._inputs:
            return self._inputs["roots"].read()
        return np.arange(self.num_nodes, dtype=np.int32)

    @cached_property
    def graph(self) -> Graph:  # type: ignore[override]
        """The graph as it was searched, simple and undirected, with the store's names."""
        names = partial(stored_names, self._inputs, self._manifest.settings.names)
        return Graph._from_native(stored_rows(self._inputs, self._job()), names)

    @cached_property
    def labels(self) -> NDArray[np.int64] | None:  # type: ignore[override]
        if "labels" not in self._inputs:
            return None
        self._job().ensure_memory(self._inputs["labels"].info.nbytes)
        return self._inputs["labels"].read()

    @cached_property
    def names(self) -> NDArray[Any] | None:
        """Each vertex's name, if the store was written with them."""
        return stored_names(self._inputs, self._manifest.settings.names)

    @cached_property
    def colours(self) -> NDArray[np.int64]:
        return self._colour(self._threads, self._max_memory, self._progress)

    def ball(self, v: int) -> NDArray[np.int32]:
        files, place = self._locate(self._root_index(v))
        if (ptr := self._root_ptrs.get(files["root_ptr"])) is None:
            ptr = self._root_ptrs[files["root_ptr"]] = files["root_ptr"].read()
        ball = files["vertex"].read(ptr.item(place), ptr.item(place + 1))
        ball.sort()
        return ball

    def eta(self, v: int, u: int) -> NDArray[np.int32]:
        index, last = self._root_index(v), self._last_root
        files, place = self._locate(index)
        # Calls tend to come in runs over one ball.
        if last is None or last[0] != index or not files["vertex"].is_unchanged():
            last = self._last_root = index, Chunk(self, files, place, place + 1)
        return last[1].eta(v, u)

    def eta_csr(
        self, *, threads: int | None = None, max_memory: int | None = None, progress: Progress = None
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        max_memory = self._max_memory if max_memory is None else max_memory
        new_job(max_memory=max_memory, ways_out=_WAYS_OUT).ensure_memory(self._unread_bytes(ARRAY_NAMES))
        progress = self._progress if progress is None else progress
        return super().eta_csr(threads=self._threads_or(threads), max_memory=max_memory, progress=progress)

    def to_arrow(self) -> Any:
        name_bytes = sum(file.info.nbytes for name, file in self._inputs.items() if name.startswith("name"))
        # Each pair gains a root, and then two names.
        columns = self.num_pairs * (4 + 2 * name_bytes // max(self.num_nodes, 1))
        self._job().ensure_memory(columns + self._unread_bytes(["root_ptr", "vertex", "distance"]))
        return super().to_arrow()

    def cut_vertices(self, *, threads: int | None = None) -> NDArray[np.int32]:
        threads = self._threads_or(threads)
        return join_vertices(chunk.cut_vertices(threads=threads) for chunk in self._at_least_one_chunk())

    def cut_edges(self, *, threads: int | None = None) -> NDArray[np.int32]:
        threads = self._threads_or(threads)
        return join_edges(chunk.cut_edges(threads=threads) for chunk in self._at_least_one_chunk())

    def chunks(self, *, copy: bool = False) -> Iterator[Search]:
        """The shards in turn, each a result over its own roots, with memory-mapped arrays.

        A chunk checks the file whenever it is asked for an array, but an array that you keep follows its
        file. With `copy`, chunks are read into memory instead, where no change to the store can reach them;
        a shard of more than 1 GiB, or more than half of `max_memory`, then comes in several chunks.
        """
        return self.between(0, self.num_roots, copy=copy)

    def between(self, start: int, stop: int, *, copy: bool = False) -> Iterator[Search]:
        """Chunks that together hold the roots at places `start` to `stop`."""
        start, stop = whole_number("start", start, 0, sys.maxsize), whole_number("stop", stop, 0, sys.maxsize)
        # A loop still holds one chunk while the next is read.
        most_bytes = min(_MOST_COPIED_BYTES, int(self._max_memory or sys.maxsize) // 2)
        while start < min(stop, self.num_roots):
            files, first = self._locate(start)
            end = min(first + stop - start, files["roots"].info.shape[0])
            if copy:
                yield from (Chunk(self, files, *part) for part in split_to_fit(files, first, end, most_bytes))
            else:
                yield MappedChunk(self, files, first, end)
            start += end - first

    def verify(self) -> None:
        """Reads every file now. Raises `StoreError` at the first that differs from what was written."""
        done, total = 0, sum(file.info.nbytes for file in self._all_files())
        with ProgressBar(self._progress) as bar:
            for file in self._all_files():
                file.verify()
                done += file.info.nbytes
                bar("verifying", done, total)

    def close(self) -> None:
        """Unmaps its chunks, frees all that was read, and refuses to read more. Arrays that you hold stay."""
        unmap_chunks(self.path)
        self._is_closed, self._root_ptrs, self._last_root = True, {}, None
        for name in list(vars(self)):
            if isinstance(getattr(Store, name, None), cached_property):
                del vars(self)[name]

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._is_closed:
            raise StoreError(f"the store {self.path} is closed; load it again")

    @property
    def _inputs(self) -> dict[str, ArrayFile]:
        self._check_open()
        return self._input_files

    @property
    def _shards(self) -> list[dict[str, ArrayFile]]:
        self._check_open()
        return self._shard_files

    def _all_files(self) -> Iterator[ArrayFile]:
        return (file for files in [self._inputs, *self._shards] for file in files.values())

    def _locate(self, place: int) -> tuple[dict[str, ArrayFile], int]:
        """The shard of the root at a place, and its place there."""
        index = bisect_right(self._manifest.boundaries, place) - 1
        return self._shards[index], place - self._manifest.boundaries[index]

    def _length(self, name: str) -> int:
        if name in POINTERS:
            return self.num_roots + 1
        return sum(arrays[name].shape[0] for arrays in self._manifest.shards.values())

    def _nbytes(self, name: str) -> int:
        return self._length(name) * np.dtype(DTYPES[name]).itemsize

    def _unread_bytes(self, names: Iterable[str]) -> int:
        return sum(self._nbytes(name) for name in names if name not in vars(self))

    def _threads_or(self, threads: int | None) -> int | None:
        return self._threads if threads is None else threads

    def _job(self) -> _native.Job:
        job = new_job(self._threads, self._max_memory, ways_out=_WAYS_OUT)
        if self._max_memory is not None:
            job.count_as_used(self.nbytes - self._unread_bytes(ARRAY_NAMES))
        return job

    def _assemble(self, name: str) -> NDArray[Any]:
        self._job().ensure_memory(self._nbytes(name))
        whole = np.zeros(self._length(name), DTYPES[name])
        # Each shard's pointers start from 0, where those of the one before end.
        done = skip = int(name in POINTERS)
        with ProgressBar(self._progress) as bar:
            for files in self._shards:
                part = whole[done : done + files[name].info.shape[0] - skip]
                files[name].read_into(part, skip)
                if skip:
                    part += whole[done - 1]
                done += len(part)
                bar("loading", done, len(whole))
        return whole

    def _at_least_one_chunk(self) -> Iterable[Search]:
        """Even without roots, cuts must refuse bfs."""
        return self.chunks(copy=True) if self._shards else [slice_of(self, 0, 0)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.path, self._manifest, self._threads, self._max_memory, None)

    def __repr__(self) -> str:
        cap = "" if self.max_degree is None else f", max_degree={self.max_degree}"
        return (
            f"Store({str(self.path)!r}, mode={self.mode!r}, delta={self.delta}{cap}, "
            f"num_nodes={self.num_nodes}, roots={self.num_roots}, num_pairs={self.num_pairs}, "
            f"nbytes={self.nbytes}, shards={self.num_shards})"
        )
