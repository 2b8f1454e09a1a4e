"""Drafting shards on a Dask cluster.

The graph reaches each worker through the store's own input folder, and stays with that worker for the run.
So the scheduler never holds it, and a worker that joins late or replaces a lost one needs nothing more.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._graph import Graph
from .._job import new_job
from .._search import iter_chunks
from ._arrays import ArrayFile
from ._disk import sync
from ._folder import Folder
from ._inputs import stored_rows
from ._manifest import INPUT, Arrays, Manifest, Settings, files_in
from ._shards import Draft, write_shard

# On a worker: the graph and the input files of each run, under that run's folder of drafts.
_graphs: dict[Path, tuple[Graph, dict[str, ArrayFile]]] = {}
_graphs_lock = threading.Lock()


def check_client(client: Any) -> None:
    """Refuses anything but a client that blocks."""
    if not (hasattr(client, "scheduler_info") and hasattr(client, "map")):
        raise TypeError(f"client is {client!r}, but must be a dask.distributed.Client")
    if client.asynchronous:
        raise TypeError("client is asynchronous, but write blocks; pass Client(address) instead")


@dataclass(frozen=True)
class _Run:
    """What every task of one call is told."""

    store: Path
    drafts: Path
    settings: Settings
    inputs: Arrays
    threads: int
    max_memory: int | None


def draft_on_cluster(
    client: Any,
    threads: int,
    max_memory: int | None,
    folder: Folder,
    manifest: Manifest,
    report: Callable[[int], None],
) -> Generator[Draft, None, None]:
    """The missing shards, as the workers finish them."""
    from distributed import as_completed

    run = _Run(folder.path, folder.drafts, manifest.settings, manifest.inputs, threads, max_memory)
    missing = manifest.missing()
    keys = [f"write_shard-{folder.drafts.name}{shard:06}" for shard, _, _ in missing]
    waiting = set(client.map(_draft, missing, key=keys, run=run))
    try:
        report(0)
        # Without the loop, it would look for a default client, which this one need not be.
        for future in as_completed(waiting, loop=client.loop):
            draft = future.result()
            # Once released, it is not computed again if its worker is lost.
            waiting.remove(future)
            future.release()
            yield draft
    finally:
        # The cluster may be gone, and its error is the one to show.
        with suppress(Exception):
            if waiting:
                client.cancel(list(waiting))
            client.run(_forget, run.drafts, on_error="ignore")


def _draft(task: tuple[int, int, int], run: _Run) -> Draft:
    shard, start, stop = task
    if not run.drafts.is_dir():
        raise FileNotFoundError(f"a worker cannot see {run.store}; every worker needs the store at that path")
    with _graphs_lock:
        if run.drafts not in _graphs:
            # A client that was killed could not say that its run was over.
            for drafts in list(_graphs):
                if not drafts.is_dir():
                    _forget(drafts)
            files = {name: ArrayFile(run.store / INPUT, info) for name, info in run.inputs.items()}
            rows = stored_rows(files, new_job(run.threads, run.max_memory))
            _graphs[run.drafts] = Graph._from_native(rows), files
        graph, files = _graphs[run.drafts]
    pieces = iter_chunks(
        graph,
        run.settings.delta,
        run.settings.mode,
        roots=files["roots"].read(start, stop) if "roots" in files else np.arange(start, stop),
        max_degree=run.settings.max_degree,
        threads=run.threads,
        max_memory=run.max_memory,
        progress=False,
    )
    draft = write_shard(shard, pieces, run.drafts, run.threads)
    # A sync on the client's machine need not reach this one's cache.
    for file in files_in(draft.folder, draft.arrays):
        sync(file)
    return draft


def _forget(drafts: Path) -> None:
    # No lock: client.run calls this on the worker's event loop, which must not wait.
    _graphs.pop(drafts, None)
