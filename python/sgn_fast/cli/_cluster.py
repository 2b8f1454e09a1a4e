"""The connection to a Dask cluster."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def add_scheduler(parser: ArgumentParser, condition: str = "") -> None:
    """Adds the option whose value `connect` takes."""
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help=f"search on this Dask cluster, such as tcp://127.0.0.1:8786{condition}",
    )


@contextmanager
def connect(address: str | None, outlook: str = "") -> Iterator[Any]:
    """A client, or None without an address. `outlook` goes in the message if the cluster gives up."""
    if address is None:
        yield None
        return
    try:
        from distributed import CancelledError, Client, KilledWorker
    except ImportError:
        raise ImportError('--scheduler needs Dask: pip install ".[dask]" in a clone of sgn_fast') from None
    try:
        with Client(address) as client:
            yield client
    except (CancelledError, KilledWorker) as error:
        raise OSError(f"the cluster gave up{outlook}: {error}") from None
