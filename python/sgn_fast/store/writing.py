"""`write` and `save`: from a graph or a result to a finished store."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._checks import as_roots, byte_count, check_delta, check_mode
from .._graph import as_graph
from .._job import Progress, ProgressBar, new_job
from .._labels import vertex_labels
from .._result import Search
from .._search import estimate, iter_chunks, precompute
from . import cluster
from .arrays import ArrayInfo
from .folder import Folder, claim
from .inputs import to_arrays
from .manifest import Manifest, Settings
from .plan import PLAN_BYTES_PER_ROOT, Sizes, least_bytes, plan_shards, root_bytes
from .reading import Store, load
from .shards import Draft, slice_of, write_shard

SHARD_BYTES = 64 << 20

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
    and the settings, never on threads, memory, the cluster or interruptions.

    Args:
        path: The store's folder: new, empty, or left by this same call.
        names: An integer or a string for each vertex. By default those that `read_graph` found.
        client: A `dask.distributed.Client`, whose workers must all see `path`. Each task then takes
            `threads` (by default one) and `max_memory`.
        shard_bytes: The size to aim at for a shard.
        overwrite: Whether to replace a different store at `path`. Other files are never replaced.

    The other arguments are those of `precompute`.

    Raises:
        FileExistsError: If something else is at `path`.
        BlockingIOError: If another writer is at work there.
        OSError: If the disk lacks room.
    """
    if client is not None:
        cluster.check_client(client)
    limits: dict[str, Any] = {"threads": threads, "max_memory": max_memory}
    with ProgressBar(progress) as bar:
        delta, mode = check_delta(delta), check_mode(mode)
        job = new_job(threads, max_memory, bar, "Raise max_memory, or search from fewer roots=.")
        graph = as_graph(edge_index, num_nodes, job, PLAN_BYTES_PER_ROOT if roots is None else 4)
        labels = vertex_labels(node_attr, graph, graph.num_nodes, job)
        chosen = as_roots(roots, graph.num_nodes)
        names = graph.names if names is None else names
        root_ids = np.arange(graph.num_nodes, dtype=np.int32) if chosen is None else chosen
        search = partial(iter_chunks, graph, delta, mode, **limits)

        def sizes(places: NDArray[np.int64]) -> NDArray[np.int64]:
            chunks = search(roots=root_ids[places], progress=bar)
            return np.concatenate([root_bytes(chunk, np.arange(len(chunk.roots))) for chunk in chunks])

        base = precompute(graph, delta, mode, roots=[], **limits)
        base.labels = labels
        source = _Source(
            base,
            root_ids,
            sizes,
            lambda: estimate(graph, delta, mode, roots=chosen, progress=bar, **limits).nbytes,
            lambda start, stop, report: search(roots=root_ids[start:stop], progress=report),
        )
        if client is None:
            drafts = partial(_draft_here, source, job.threads)
        else:
            drafts = partial(cluster.draft_on_cluster, client, threads or 1, max_memory)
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
    names = search.names if names is None else names

    def pieces(start: int, stop: int, _: object) -> Iterable[Search]:
        return search.between(start, stop) if isinstance(search, Store) else [slice_of(search, start, stop)]

    source = _Source(search, search.roots, partial(root_bytes, search), lambda: search.nbytes, pieces)
    with ProgressBar(progress) as bar:
        drafts = partial(_draft_here, source, new_job(threads).threads)
        _fill(path, source, drafts, names, shard_bytes, overwrite, bar)


@dataclass(frozen=True)
class _Source:
    """Where a store's content comes from: a search yet to run, or a result.

    Attributes:
        base: Gives δ, the mode, the graph and the labels.
        nbytes: Gives the size of the whole result, as closely as it can be told.
        pieces: Gives the result for the roots between two places, and tells a callback how far it is.
    """

    base: Search
    roots: NDArray[np.int32]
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
    base = source.base
    inputs, kind_of_names = to_arrays(base, source.roots, names)
    shard_bytes = byte_count("shard_bytes", shard_bytes)
    settings = Settings(base.delta, base.mode, base.num_nodes, shard_bytes, kind_of_names)
    infos = {name: ArrayInfo.of(name, array) for name, array in inputs.items()}
    with claim(Path(path).resolve()) as folder:
        manifest = folder.earlier_run(settings, infos, overwrite)
        if manifest is not None:
            folder.recover(manifest, bar)
        if manifest is None or not manifest.complete:
            room = folder.room(manifest.shards if manifest else {}, infos)
            # What is hopeless is refused from a few roots, and what fits with ease needs no close estimate.
            if (least := least_bytes(len(source.roots), source.sizes)) > 4 * room:
                raise _no_room(folder, least, room)
            boundaries, rough = plan_shards(base.graph, source.roots, source.sizes, shard_bytes)
            if 16 * rough > room and (needed := source.nbytes()) > room:
                raise _no_room(folder, needed, room)
            manifest = manifest or Manifest(settings, infos, boundaries)
            _write_missing(folder, manifest, inputs, drafts, bar)
        folder.finish(manifest)


def _no_room(folder: Folder, needed: int, room: int) -> OSError:
    return OSError(
        errno.ENOSPC,
        f"the store needs about {needed / 1e9:,.3f} GB, and the disk of {folder.path} has "
        f"{max(room, 0) / 1e9:,.3f} GB free for it; make room, or lower delta",
    )


def _write_missing(
    folder: Folder,
    manifest: Manifest,
    inputs: dict[str, NDArray[Any]],
    drafts: _Drafts,
    bar: ProgressBar,
) -> None:
    num_roots = np.diff(manifest.boundaries).tolist()
    done = sum(num_roots[index] for index in manifest.shards)

    def report(in_progress: int) -> None:
        bar("writing", done + in_progress, manifest.boundaries[-1])

    try:
        folder.begin(manifest, inputs)
        with closing(drafts(folder, manifest, report)) as finished:
            for draft in finished:
                folder.commit(manifest, draft)
                done += num_roots[draft.shard]
                report(0)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            advice = f"{error.strerror} for {folder.path}; make room, and the same call will resume"
            raise OSError(error.errno, advice) from None
        raise


def _draft_here(
    source: _Source, threads: int, folder: Folder, manifest: Manifest, report: Callable[[int], None]
) -> Generator[Draft, None, None]:
    for shard, start, stop in manifest.missing():
        pieces = source.pieces(start, stop, lambda _stage, done, _total: report(done))
        yield write_shard(shard, pieces, folder.drafts, threads)
