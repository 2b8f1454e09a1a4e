"""Describe each vertex, or given pairs of vertices, by numbers for any model.

Writes a table with a row for each vertex, or for each row of --pairs, a piece at a time. So the table need
not fit in memory.
"""

from __future__ import annotations

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import files
from .._checks import search_spec
from .._cycles import cycle_counts
from .._features import pair_columns, pair_features, vertex_columns, vertex_features
from .._graph import Graph, names_or_numbers, refuse_parallel_edges
from .._job import ProgressBar
from ..files._request import FileError
from ._cluster import add_scheduler, connect
from ._options import AddColumns, add_graph, add_limits, add_search, limits, read_with_choices
from ._output import add_output

PIECE_BYTES = 32 << 20


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    add_search(parser, modes=())
    parser.add_argument("--cycles", type=int, metavar="L", help="add each vertex's cycles of 3 to L vertices")
    group = parser.add_argument_group("pairs")
    group.add_argument("--pairs", metavar="FILE", help="an edge list or table of pairs, named as in GRAPH")
    group.add_argument("--pairs-header", action=BooleanOptionalAction, help="as --header, for that file")
    group.add_argument("--pairs-columns", action=AddColumns, help="as --columns, for that file")
    group.add_argument("--symmetric", action="store_true", help="give u,v and v,u the same row")
    add_scheduler(parser)
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    from ._tables import Vertices, open_table

    of_pairs = options.pairs is not None
    if options.cycles is not None if of_pairs else options.symmetric:
        raise ValueError("--cycles is for vertices, and --symmetric is for --pairs")
    delta = search_spec(options.delta, "bfs", options.max_degree).delta
    columns = pair_columns(delta, options.symmetric) if of_pairs else vertex_columns(delta)
    with open_table(options) as table, connect(options.scheduler) as client:
        graph, request = read_with_choices(options)
        table.names = names_or_numbers(graph)
        if not of_pairs:
            refuse_parallel_edges(graph)
        keys = (
            _read_pairs(options, graph, request.chosen)
            if of_pairs
            else np.arange(graph.num_nodes, dtype=np.int32)[None]
        )
        cycles = None if options.cycles is None else cycle_counts(graph, options.cycles, **limits(options))
        # Writing a piece takes a few copies of it.
        rows = max(min(PIECE_BYTES, (options.max_memory or 2**62) // 8) // (8 * len(columns)), 1)
        done = 0
        with ProgressBar(options.progress) as bar:
            for values in _pieces(graph, keys, rows, client, options):
                piece = slice(done, done := done + len(values))
                ends = zip(("source", "target") if of_pairs else ("vertex",), keys[:, piece], strict=True)
                table.write(
                    {name: Vertices(numbers) for name, numbers in ends}
                    | dict(zip(columns, values.T, strict=True))
                    | (dict(zip(cycles.columns, cycles.vertex[piece].T, strict=True)) if cycles else {})
                )
                bar("features", done, keys.shape[1])


def _pieces(
    graph: Graph, keys: NDArray[np.int32], rows: int, client: Any, options: Namespace
) -> Iterator[NDArray[np.float64]]:
    """The values for successive runs of at most `rows` keys. Without keys, one empty piece."""
    settings = {
        "delta": options.delta,
        "max_degree": options.max_degree,
        **limits(options),
        "progress": False,
    }
    starts = range(0, max(keys.shape[1], 1), rows)
    if client is None:
        yield from (_values(graph, keys[:, at : at + rows], options.symmetric, settings) for at in starts)
        return
    client.wait_for_workers(1)
    window = 2 * sum(client.nthreads().values())
    rows = min(rows, starts.stop // (2 * window) + 1)
    # Dask runs a task on each of its threads, and needs neither names nor listed edges.
    settings["threads"] = options.threads or 1
    [shared] = client.scatter([Graph._from_native(graph.native)], broadcast=True, hash=False)
    pending: deque[Any] = deque()
    for at in range(0, starts.stop, rows):
        piece = keys[:, at : at + rows]
        pending.append(
            client.submit(_values, shared, piece, options.symmetric, settings, pure=False, priority=-at)
        )
        if len(pending) > window:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _values(
    graph: Graph, keys: NDArray[np.int32], symmetric: bool, settings: dict[str, Any]
) -> NDArray[np.float64]:
    if len(keys) == 1:
        return vertex_features(graph, roots=keys[0], **settings).values
    return pair_features(graph, keys, symmetric=symmetric, by_name=False, **settings).values


def _read_pairs(options: Namespace, graph: Graph, chosen: dict[str, Any]) -> NDArray[np.int32]:
    """The rows of the file of pairs, as (2, k) vertex numbers of the graph."""

    def read_pairs(header: bool | None, columns: Any) -> Graph:
        choices = {"header": header, "columns": columns, "encoding": options.encoding}
        try:
            return files.read_with_choices(options.pairs, bipartite=False, **choices, **limits(options))[0]
        except FileError as error:
            if columns != options.pairs_columns and re.search("columns (are named|cannot apply)", str(error)):
                return read_pairs(header, None)
            if error.asks_for_header:
                # If the first row is a header after all, its words are no vertices, which is an error below.
                return read_pairs(False, columns)
            raise ValueError(re.sub("--(columns|header)", r"--pairs-\1", str(error))) from None

    # Columns that are named as the graph's are, in any order, mean what those do.
    own = tuple(chosen.get("columns", ()))
    is_named = len(set(own)) == 2 and isinstance(own[0], str)
    pairs = read_pairs(options.pairs_header, options.pairs_columns or (own if is_named else None))
    two_sided = chosen.get("bipartite")
    names, ids = names_or_numbers(graph), names_or_numbers(pairs)
    keys = np.empty(pairs.listing.edge_index.shape, np.int32)
    for side, ends in enumerate(pairs.listing.edge_index):
        used = np.flatnonzero(np.bincount(ends, minlength=len(ids)))
        wanted: Any = ids[used]
        if isinstance(names[0], str):
            # The two sides of a bipartite graph are named left:ID and right:ID.
            prefix = names[-side].partition(":")[0] + ":" if two_sided else ""
            wanted = [
                name if name.startswith(("left:", "right:", "row:", "column:")) else prefix + name
                for name in map(str, wanted)
            ]
        elif wanted.dtype == object:
            wanted = [int(name) if re.fullmatch("0|-?[1-9][0-9]*", str(name)) else name for name in wanted]
        numbers = np.empty(len(ids), np.int32)
        try:
            numbers[used] = graph.index_of(wanted)
        except KeyError as error:
            raise ValueError(
                f"{options.pairs}: {error.args[0]}; if that is a column's name, pass --pairs-header"
            ) from None
        keys[side] = numbers[ends]
    if (is_loop := keys[0] == keys[1]).any():
        row = int(is_loop.argmax())
        raise ValueError(f"{options.pairs}: pair {row + 1:,} has {str(names[keys[0, row]])!r} at both ends")
    return keys
