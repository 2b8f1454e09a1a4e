"""`write` and `save`: from a graph or a result to a finished store."""

from __future__ import annotations

import errno
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._checks import Spec, as_roots, byte_count, search_spec
from .._job import Progress, ProgressBar, new_job
from .._result import Search
from .._search import estimate, graph_to_search, iter_chunks, precompute
from ._arrays import ArrayInfo
from ._claim import Request, choose_folder, claim
from ._cluster import check_client, draft_on_cluster
from ._folder import Folder
from ._inputs import Pieces, name_arrays, search_arrays
from ._manifest import Manifest, Settings
from ._plan import PLAN_BYTES_PER_ROOT, Sizes, plan_shards, root_bytes
from ._reading import Store, load
from ._replacement import Replacement
from ._shards import Draft, slice_of, write_shard

SHARD_BYTES = 64 << 20
# With this many roots an estimate costs little beside the search, and refuses a hopeless job before its plan.
_MANY_ROOTS = 1 << 18

_Drafts: TypeAlias = Callable[[Folder, Manifest, Callable[[int], None]], Generator[Draft, None, None]]
"""Writes the missing shards, and reports how many roots of an unfinished one are done."""


def write(
    edge_index: Any,
    path: str | os.PathLike[str],
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    roots: Any = None,
    max_degree: int | None = None,
    names: Any = None,
    client: Any = None,
    shard_bytes: int = SHARD_BYTES,
    overwrite: bool = False,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Store:
    """Search as `precompute` does, straight into a store on disk, and return it loaded.

    The same call again resumes an unfinished store and mends a damaged one. The bytes depend on the graph
    and the settings, never on threads, memory, the cluster or interruptions. When it returns, they are
    on the disk.

    Args:
        path: The store's folder: new, empty, or left by this same call.
        names: An integer or a string for each vertex. By default the graph's own, if they are all integers or
            all strings.
        client: A `dask.distributed.Client`, whose workers must all see `path`. Each task then takes
            `threads` (by default one) and `max_memory`.
        shard_bytes: The size to aim at for a shard.
        overwrite: Whether to replace a different store at `path`, which stays readable until the new one is
            complete. Other files are never replaced or removed.

    The other arguments are those of `precompute`.

    Raises:
        FileExistsError: If something else is at `path`.
        BlockingIOError: If another writer is at work there.
        OSError: If the disk lacks room.
    """
    if client is not None:
        check_client(client)
    limits: dict[str, Any] = {"threads": threads, "max_memory": max_memory}
    with ProgressBar(progress) as bar:
        delta, mode, max_degree = search_spec(delta, mode, max_degree)
        job = new_job(threads, max_memory, bar, "Raise max_memory, or search from fewer roots=.")
        bytes_per_node = PLAN_BYTES_PER_ROOT if roots is None else 4
        graph, labels = graph_to_search(edge_index, num_nodes, node_attr, mode, job, bytes_per_node)
        chosen = as_roots(roots, graph.num_nodes)
        root_ids = np.arange(graph.num_nodes, dtype=np.int32) if chosen is None else chosen
        options = {"max_degree": max_degree, **limits}
        search = partial(iter_chunks, graph, delta, mode, **options)
        base = precompute(graph, delta, mode, roots=[], **options)
        base.labels = labels

        def sizes(places: NDArray[np.int64]) -> NDArray[np.int64]:
            chunks = search(roots=root_ids[places], progress=bar)
            return np.concatenate([root_bytes(chunk, np.arange(len(chunk.roots))) for chunk in chunks])

        source = _Source(
            base,
            root_ids,
            job,
            sizes,
            lambda: estimate(graph, delta, mode, roots=chosen, progress=bar, **options).nbytes,
            lambda start, stop, report: search(roots=root_ids[start:stop], progress=report),
        )
        if client is None:
            drafts = partial(_draft_here, source, job.threads)
        else:
            drafts = partial(draft_on_cluster, client, threads or 1, max_memory)
        _fill(path, source, drafts, names, shard_bytes, overwrite, bar)
    return load(path, progress=progress, **limits)


def save(
    search: Search,
    path: str | os.PathLike[str],
    *,
    names: Any = None,
    shard_bytes: int = SHARD_BYTES,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress = None,
) -> None:
    """Writes a result as the store that `write` would have made. The options are those of `write`."""
    if isinstance(search, Store) and Path(path).resolve() == search.path:
        raise ValueError(f"{path} is where this store is read from; save it under another path")

    def pieces(start: int, stop: int, _: object) -> Iterable[Search]:
        if isinstance(search, Store):
            return search.between(start, stop, copy=True)
        return [slice_of(search, start, stop)]

    job = new_job(threads)
    source = _Source(search, search.roots, job, partial(root_bytes, search), lambda: search.nbytes, pieces)
    with ProgressBar(progress) as bar:
        drafts = partial(_draft_here, source, job.threads)
        _fill(path, source, drafts, names, shard_bytes, overwrite, bar)


@dataclass(frozen=True)
class _Source:
    """Where a store's content comes from: a search yet to run, or a result.

    Attributes:
        base: Gives δ, the mode, the cap, the graph, the labels and the graph's own names.
        nbytes: Gives the size of the whole result, as closely as it can be told.
        pieces: Gives the result for the roots between two places, and tells a callback how far it is.
    """

    base: Search
    roots: NDArray[np.int32]
    job: _native.Job
    sizes: Sizes
    nbytes: Callable[[], int]
    pieces: Callable[[int, int, Callable[[str, int, int], None]], Iterable[Search]]


def _fill(
    path: str | os.PathLike[str],
    source: _Source,
    drafts: _Drafts,
    names: Any,
    shard_bytes: int,
    overwrite: bool,
    bar: ProgressBar,
) -> None:
    base, shard_bytes = source.base, byte_count("shard_bytes", shard_bytes)
    named, kind_of_names = _names_to_store(base, names)
    inputs = search_arrays(base, source.roots) | named
    settings = Settings(base.delta, base.mode, base.num_nodes, shard_bytes, kind_of_names, base.max_degree)
    infos = {name: ArrayInfo.of(name, pieces) for name, pieces in inputs.items()}
    store = Path(path).resolve()
    with claim(store):
        folder, manifest = choose_folder(store, Request(settings, infos, own_names=names is None), overwrite)
        with closing(folder):
            if manifest is not None:
                folder.recover(manifest, bar)
            if manifest is None or not manifest.complete:
                boundaries = _plan_within_room(source, shard_bytes, folder.room(infos), store, folder)
                manifest = manifest or Manifest(settings, infos, boundaries)
            with _explaining_a_full_disk(store):
                if not manifest.complete:
                    folder.begin(manifest, inputs)
                    _write_missing(folder, manifest, drafts, bar)
                folder.finish(manifest)


def _names_to_store(base: Search, given: Any) -> tuple[dict[str, Pieces], str | None]:
    names = base.names if given is None else given
    arrays, kind = name_arrays(names, base.num_nodes)
    if kind is None and given is not None:
        raise TypeError("names must be all integers or all strings")
    if kind is None and names is not None:
        warnings.warn(
            "the graph's names are not all integers or all strings, so the store has none. Its vertices go "
            "by their places in Graph(source).names; to keep the names, pass them as strings in names=",
            stacklevel=4,
        )
    return arrays, kind


def _plan_within_room(source: _Source, shard_bytes: int, room: int, store: Path, folder: Folder) -> list[int]:
    """The boundaries of the shards. Raises `OSError` if they will not fit in `room` bytes."""

    @cache
    def check_room() -> None:
        if (needed := source.nbytes()) <= room:
            return
        base, cap = source.base, None
        if room > 0:
            spec = Spec(base.delta, base.mode, base.max_degree)
            cap = _native.fitting_cap(base.graph.native, spec, source.roots, room, source.job)
        advice = "make room or lower delta"
        if cap is not None:
            advice += f", or pass max_degree={cap}, under which it fits"
        if isinstance(folder, Replacement):
            advice = f"the old store stays until the new one is complete, so delete it first, or {advice}"
        raise OSError(
            errno.ENOSPC,
            f"the store needs about {needed / 1e9:,.3f} GB, and the disk of {store} has "
            f"{max(room, 0) / 1e9:,.3f} GB free for it; {advice}",
        )

    if len(source.roots) > _MANY_ROOTS:
        check_room()
    boundaries, rough = plan_shards(source.base.graph.native, source.roots, source.sizes, shard_bytes)
    # What fits with ease needs no close estimate.
    if 16 * rough > room:
        check_room()
    return boundaries


@contextmanager
def _explaining_a_full_disk(store: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            advice = f"{error.strerror} for {store}; make room, and the same call will resume"
            raise OSError(error.errno, advice) from None
        raise


def _write_missing(folder: Folder, manifest: Manifest, drafts: _Drafts, bar: ProgressBar) -> None:
    num_roots = np.diff(manifest.boundaries).tolist()
    done = sum(num_roots[index] for index in manifest.shards)

    def report(in_progress: int) -> None:
        bar("writing", done + in_progress, manifest.boundaries[-1])

    with closing(drafts(folder, manifest, report)) as finished:
        for draft in finished:
            folder.commit(manifest, draft)
            done += num_roots[draft.shard]
            report(0)


def _draft_here(
    source: _Source, threads: int, folder: Folder, manifest: Manifest, report: Callable[[int], None]
) -> Generator[Draft, None, None]:
    for shard, start, stop in manifest.missing():
        pieces = source.pieces(start, stop, lambda _stage, done, _total: report(done))
        yield write_shard(shard, pieces, folder.drafts, threads)
