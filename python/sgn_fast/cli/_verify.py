"""Check every byte of a store against its checksums.

To mend a damaged store, repeat the command that wrote it: only the damaged shards are searched again.
"""

from argparse import ArgumentParser, Namespace

from ..store import load
from ._options import add_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the store's folder")
    add_progress(parser)


def run(options: Namespace) -> None:
    store = load(options.store, progress=options.progress)
    store.verify()
    print(f"ok: {store.num_pairs:,} pairs in {store.num_shards:,} shard{'s' * (store.num_shards != 1)}")
