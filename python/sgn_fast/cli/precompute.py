"""Search from every vertex, into a store on disk.

After a crash, Ctrl-C or a full disk, the same command resumes. Read the store with sgn_fast.load.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..store import SHARD_BYTES, write
from .info import print_store
from .options import add_graph, add_limits, add_search, limits, read, size
from .output import add_json


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("store", metavar="STORE", help="the folder to write")
    add_search(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace a different store at STORE")
    parser.add_argument(
        "--shard-size", type=size, default=SHARD_BYTES, metavar="SIZE", help="what to aim at (default: 64M)"
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="search on this Dask cluster, such as tcp://127.0.0.1:8786; its workers must all see STORE",
    )
    add_json(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    with _client(options.scheduler) as client:
        store = write(
            read(options),
            options.store,
            options.delta,
            options.mode,
            client=client,
            shard_bytes=options.shard_size,
            overwrite=options.overwrite,
            **limits(options),
        )
    print_store(options, store)


@contextmanager
def _client(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import CancelledError, Client, KilledWorker
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'sgn-fast[dask]'") from None
    try:
        with Client(address) as client:
            yield client
    except (CancelledError, KilledWorker) as error:
        raise OSError(f"the cluster gave up, and the same command will resume: {error}") from None
