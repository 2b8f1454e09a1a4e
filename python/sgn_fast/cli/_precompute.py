"""Search from every vertex, into a store on disk.

After a crash, Ctrl-C or a full disk, the same command resumes. Read the store with sgn_fast.load.
"""

from argparse import ArgumentParser, Namespace

from ..store import SHARD_BYTES, write
from ._cluster import add_scheduler, connect
from ._info import print_store
from ._labels import add_labels, read_labelled
from ._options import add_graph, add_limits, add_search, search_options, size
from ._output import add_json


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("store", metavar="STORE", help="the folder to write")
    add_search(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace a different store at STORE")
    parser.add_argument(
        "--shard-size", type=size, default=SHARD_BYTES, metavar="SIZE", help="what to aim at (default: 64M)"
    )
    add_scheduler(parser, "; its workers must all see STORE")
    add_labels(parser, edges=False)
    add_json(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    with connect(options.scheduler, ", and the same command will resume") as client:
        graph, labels = read_labelled(options)
        store = write(
            graph,
            options.store,
            client=client,
            shard_bytes=options.shard_size,
            overwrite=options.overwrite,
            **labels,
            **search_options(options),
        )
    print_store(options, store)
