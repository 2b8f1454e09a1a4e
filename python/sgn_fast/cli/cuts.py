"""List the local cut vertices and cut edges.

A vertex is listed if removing it disconnects its ball, and an edge if it lies on no cycle of 2*DELTA+1 or
fewer vertices. Prints CSV with the columns kind (vertex or edge), vertex and other. The search is streamed,
so it need not fit in memory.
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._result import Search
from .._search import iter_chunks
from ..store import join_edges, join_vertices, load
from .options import DEFAULT_DELTA, GRAPH_HELP, add_graph, add_limits, add_search, limits, read
from .output import add_output, cells, open_output, write_table


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, f"{GRAPH_HELP}; or a dfs store")
    add_search(parser, modes=())
    # A store brings its own.
    parser.set_defaults(delta=None)
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    with open_output(options) as file:
        names, chunks = _from_store(options) if os.path.isdir(options.graph) else _from_graph(options)
        vertices, edges = [], []
        for chunk in chunks:
            vertices.append(chunk.cut_vertices(threads=options.threads))
            edges.append(chunk.cut_edges(threads=options.threads))
        low, high = (cells(options, names[ends]) for ends in join_edges(edges))
        rows = chain(
            zip(repeat("vertex"), cells(options, names[join_vertices(vertices)]), repeat("")),
            zip(repeat("edge"), low, high),
        )
        write_table(file, ["kind", "vertex", "other"], rows)


def _from_graph(options: Namespace) -> tuple[NDArray[Any], Iterator[Search]]:
    graph = read(options)
    delta = DEFAULT_DELTA if options.delta is None else options.delta
    return graph.names, iter_chunks(graph, delta, "dfs", **limits(options))


def _from_store(options: Namespace) -> tuple[NDArray[Any], Iterator[Search]]:
    store = load(options.graph, **limits(options))
    if options.delta not in (None, store.delta):
        raise ValueError(f"--delta is {options.delta}, but the store was searched with {store.delta}")
    return np.arange(store.num_nodes) if store.names is None else store.names, store.chunks()
