"""Reading graphs from files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

from .._checks import whole_number
from .._graph import Graph, with_kind
from .._job import Progress, ProgressBar, new_job
from .._native import MAX_NODES
from ._request import FORMATS, Request

__all__ = ["read_graph"]

Path: TypeAlias = str | os.PathLike[str]


def read_graph(
    path: Path | Iterable[Path],
    num_nodes: int | None = None,
    header: bool | None = None,
    *,
    format: str | None = None,
    columns: tuple[int, int] | tuple[str, str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    bipartite: bool | None = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Graph:
    """Reads a graph from a file. Where the file could be read in two ways, the error names the option.

    The vertices of an edge list are the ids that occur, sorted as numbers if all are plain integers and
    as text otherwise. The result's `names` maps vertex numbers back to them.

    Args:
        path: A file, which may be compressed; or the parts of one table, as a list, a folder or a glob.
        num_nodes: The number of vertices. With it, ids are 0-based vertex numbers.
        header: Whether the first row holds column names or counts. Needed only where it could be an edge.
        format: "edgelist", "parquet", "arrow", "mtx", "npy", "npz", "adjlist", "metis", "dimacs", "sif",
            "pajek", "gml", "graphml" or "gexf". By default the content tells, or else the file's name.
        columns: The two columns that hold the ends, by name or by position from 0.
        delimiter: What stands between cells. " " is any run of spaces and tabs.
        encoding: That of a text file, if it is neither UTF-8 nor UTF-16 with a byte-order mark.
        bipartite: Whether the two columns name different things, even where their ids are equal.
        directed: Whether edges have a direction. By default only if Pajek, GML, GraphML or GEXF says so.
        multigraph: Whether each listing is an edge of its own. By default only in those four formats.

    `threads`, `max_memory` and `progress` are as in `precompute`.

    Raises:
        ValueError: The file is damaged or ambiguous. The message gives the line.
    """
    graph, request = read_with_choices(
        path,
        num_nodes=num_nodes,
        header=header,
        format=format,
        columns=columns,
        delimiter=delimiter,
        encoding=encoding,
        bipartite=bipartite,
        directed=directed,
        multigraph=multigraph,
        threads=threads,
        max_memory=max_memory,
        progress=progress,
    )
    for message in request.warnings:
        warnings.warn(message, stacklevel=2)
    return graph


def read_with_choices(
    path: Path | Iterable[Path],
    *,
    num_nodes: int | None = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    threads: int | None,
    max_memory: int | None,
    progress: Progress,
    **options: Any,
) -> tuple[Graph, Request]:
    """`read_graph` for the command, which also wants to know what the reader chose."""
    # These load Arrow, which `import sgn_fast` does without.
    from ._formats import read_listing
    from ._parts import check_partitions, faults_of, list_parts

    paths = list_parts(path)
    job = new_job(threads, max_memory, ways_out=f"That is for reading {paths[0]}; raise max_memory.")
    if num_nodes is not None:
        num_nodes = whole_number("num_nodes", num_nodes, 0, MAX_NODES)
    with ProgressBar(progress) as bar:
        request = _checked(Request(job, bar, num_nodes, **options))
        with faults_of(paths[0]):
            graph = Graph._from_listing(with_kind(read_listing(paths, request), directed, multigraph))
            if request.columns is None:
                check_partitions(paths, request.chosen.get("columns", []))
            if num_nodes not in (None, graph.num_nodes):
                raise ValueError(
                    f"the file gives {graph.num_nodes:,} vertices, but num_nodes is {num_nodes:,}"
                )
    if not graph.num_nodes and num_nodes is None:
        request.warnings.append("the file holds no edges")
    return graph, request


def _checked(request: Request) -> Request:
    from .._ends import check_columns
    from .._numbering import check_sides

    if request.header is not None and not isinstance(request.header, bool):
        # Not even 0 will do: to pandas it means that there is a header.
        raise TypeError(f"header must be True, False or None, not {request.header!r}")
    if request.format not in (None, *FORMATS):
        raise ValueError(f"format is {request.format!r}, but must be one of {', '.join(FORMATS)}")
    delimiter = request.delimiter
    if delimiter is not None and not (
        isinstance(delimiter, str) and delimiter and set(delimiter).isdisjoint('"\r\n')
    ):
        raise ValueError(f"delimiter is {delimiter!r}, but must be text without quotes or line ends")
    check_sides(request.bipartite, request.num_nodes)
    request.columns = check_columns(request.columns)
    return request
