"""List the local cut vertices and cut edges.

A vertex is listed if removing it disconnects its ball, and an edge if it lies on no cycle of 2*DELTA+1 or
fewer vertices. Writes a table with the columns kind (vertex or edge), vertex and other. The search is
streamed, so it need not fit in memory.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._graph import names_or_numbers
from .._result import Search
from .._search import iter_chunks
from ..store import is_store, join_edges, join_vertices, load
from ._options import DEFAULT_DELTA, GRAPH_HELP, add_graph, add_limits, add_search, limits, read
from ._output import add_output


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, f"{GRAPH_HELP}; or a dfs store")
    add_search(parser, modes=())
    # A store brings its own.
    parser.set_defaults(delta=None)
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    from .._buffers import as_arrow, from_texts
    from ._tables import Vertices, open_table

    with open_table(options) as table:
        table.names, chunks = _from_store(options) if is_store(options.graph) else _from_graph(options)
        vertices, edges = [], []
        for chunk in chunks:
            vertices.append(chunk.cut_vertices(threads=options.threads))
            edges.append(chunk.cut_edges(threads=options.threads))
        lone = join_vertices(vertices)
        for kind, ends in {
            "vertex": np.stack([lone, np.full(len(lone), -1)]),
            "edge": join_edges(edges),
        }.items():
            kinds = from_texts([kind]).take(as_arrow(np.zeros(ends.shape[1], np.int8)))
            table.write({"kind": kinds, "vertex": Vertices(ends[0]), "other": Vertices(ends[1])})


def _from_graph(options: Namespace) -> tuple[NDArray[Any], Iterator[Search]]:
    graph = read(options)
    delta = DEFAULT_DELTA if options.delta is None else options.delta
    chunks = iter_chunks(graph, delta, "dfs", max_degree=options.max_degree, **limits(options))
    return names_or_numbers(graph), chunks


def _from_store(options: Namespace) -> tuple[NDArray[Any], Iterator[Search]]:
    store = load(options.graph, **limits(options))
    for name in ("delta", "max_degree"):
        if (asked := getattr(options, name)) not in (None, found := getattr(store, name)):
            flag = name.replace("_", "-")
            raise ValueError(f"--{flag} is {asked}, but the store was searched with {str(found).lower()}")
    return np.arange(store.num_nodes) if store.names is None else store.names, store.chunks(copy=True)
