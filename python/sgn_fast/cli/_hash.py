"""Hash whole graphs, or each vertex of one, comparably between runs.

Prints a hash and a file name for each graph. Graphs with different hashes are not isomorphic; equal hashes
do not prove that they are. --exact prints a class number instead, which does. With --vertices, writes a
table with the columns vertex and hash.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._checks import COLOUR_MODES
from .._colours import graph_hash, vertex_hash
from .._graph import Graph, names_or_numbers
from .._isomorphism import isomorphism_classes
from .._job import new_job
from .._labels import hash_edge_labels, hash_vertex_labels
from ._labels import add_labels, read_labelled
from ._options import add_graph, add_limits, add_search, limits, search_options
from ._output import add_output, is_parquet, open_output


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, nargs="+")
    add_search(parser, COLOUR_MODES)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--vertices", action="store_true", help="hash each vertex; needs --rounds")
    kinds.add_argument(
        "--exact",
        action="store_true",
        help="number the graphs from 0, alike just if they are isomorphic; needs igraph",
    )
    parser.add_argument("--rounds", type=int, metavar="K", help="stop after K rounds (default: when stable)")
    add_labels(parser)
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    from .._buffers import from_texts
    from ._tables import open_table

    if options.vertices:
        _hash_vertices(options)
        return
    if options.exact and (options.rounds, options.max_degree) != (None, None):
        raise ValueError("--exact compares whole graphs, so --rounds and --max-degree cannot apply")
    keys = _classes(options) if options.exact else _hashes(options)
    if is_parquet(options):
        with open_table(options) as table:
            column = (
                {"class": np.fromiter(keys, np.int64)}
                if options.exact
                else {"hash": from_texts(map(str, keys))}
            )
            table.write({**column, "file": from_texts(options.graph)})
        return
    with open_output(options) as file:
        for key, path in zip(keys, options.graph, strict=True):
            file.write(f"{key}  {path}\n".encode(errors="surrogateescape"))
            file.flush()


def _hashes(options: Namespace) -> Iterator[object]:
    for index in range(len(options.graph)):
        graph, labels = read_labelled(options, index)
        yield graph_hash(graph, rounds=options.rounds, **labels, **search_options(options))


def _classes(options: Namespace) -> Iterator[object]:
    job, graphs = new_job(options.threads, options.max_memory), []
    for index in range(len(options.graph)):
        graph, labels = read_labelled(options, index)
        # A list of graphs takes its labels as attributes. Hashed, those of any type and width can be joined.
        vertex_columns = {"node_attr": hash_vertex_labels(labels.get("node_attr"), graph, job)}
        edge_columns = {"edge_attr": hash_edge_labels(labels.get("edge_attr"), graph, job)}
        graphs.append(
            Graph._from_listing(
                graph.listing._replace(vertex_columns=vertex_columns, edge_columns=edge_columns)
            )
        )
    keywords: dict[str, Any] = limits(options) | {name: name for name in labels}
    yield from isomorphism_classes(graphs, **keywords).tolist()


def _hash_vertices(options: Namespace) -> None:
    from .._buffers import as_strings
    from ._tables import Vertices, open_table

    if options.rounds is None:
        raise ValueError("--vertices needs --rounds, since only hashes of equally many rounds are comparable")
    if len(options.graph) > 1:
        raise ValueError("--vertices takes one graph at a time")
    with open_table(options) as table:
        graph, labels = read_labelled(options)
        hashes = vertex_hash(graph, rounds=options.rounds, **labels, **search_options(options))
        if not table.is_parquet:
            # In decimal, a spreadsheet would round them.
            text = "0x" + hashes.astype(">i8").tobytes().hex(" ", 8).replace(" ", "0x")
            hashes = as_strings(np.arange(0, len(text) + 1, 18, dtype=np.int64), text.encode())
        table.names = names_or_numbers(graph)
        table.write({"vertex": Vertices(np.arange(graph.num_nodes)), "hash": hashes})
