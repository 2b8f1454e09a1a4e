"""Reading graphs from files."""

from __future__ import annotations

import gzip
import io
import json
import os
import zlib
from collections.abc import Callable
from typing import Any

from .._checks import whole_number
from .._job import Progress, ProgressBar, new_job
from .._native import MAX_NODES, Job
from .arrays import MAGIC, read_arrays
from .named_graph import NamedGraph
from .source import TextSource

__all__ = ["NamedGraph", "read_graph"]


def read_graph(
    path: str | os.PathLike[str],
    num_nodes: int | None = None,
    header: bool | None = None,
    *,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> NamedGraph:
    """Reads an edge list, a Matrix Market file, a `.npy` or a `.npz`, gzipped or not.

    The vertices of an edge list are the ids that occur, sorted as numbers if all are plain integers and
    as text otherwise. The result's `names` maps vertex numbers back to them.

    Args:
        path: the file. Its content, not its name, says which format it has.
        num_nodes: the number of vertices. With it, ids are 0-based vertex numbers.
        header: whether the first row holds column names. Needed only where it could be an edge.

    `threads`, `max_memory` and `progress` are as in `precompute`.

    Raises:
        ValueError: the file is damaged or ambiguous. The message gives the line.
    """
    if header is not None and not isinstance(header, bool):
        # Not even 0 will do: to pandas it means that there is a header.
        raise TypeError(f"header must be True, False or None, not {header!r}")
    if num_nodes is not None:
        num_nodes = whole_number("num_nodes", num_nodes, 0, MAX_NODES)
    name = os.fsdecode(path)
    job = new_job(threads, max_memory, ways_out=f"That is for reading {name}; raise max_memory.")
    try:
        with open(name, "rb") as file, ProgressBar(progress) as bar:
            size = os.fstat(file.fileno()).st_size

            def report() -> None:
                if file.seekable():
                    bar("reading", file.tell(), size)

            content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            graph = _read(content, name, num_nodes, header, job, report)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name}: the file is damaged or cut short ({error})") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if num_nodes not in (None, graph.num_nodes):
        raise ValueError(
            f"{name}: the file gives {graph.num_nodes:,} vertices, but num_nodes is {num_nodes:,}"
        )
    return graph


def _read(
    file: Any, name: str, num_nodes: int | None, header: bool | None, job: Job, report: Callable[[], None]
) -> NamedGraph:
    start = file.peek(8)[:512]
    if start.startswith(MAGIC):
        return read_arrays(file, num_nodes, job)

    # These load Arrow, which `import sgn_fast` does without.
    from .edge_list import read_edge_list
    from .matrix_market import BANNER, read_matrix_market

    # Bytes that are not UTF-8 do no harm in a comment; in an id they are refused, with their line.
    with io.TextIOWrapper(file, json.detect_encoding(start), errors="surrogateescape") as stream:
        source = TextSource(stream, job, report)
        if BANNER.match(source.top) or name.lower().endswith((".mtx", ".mtx.gz")):
            return read_matrix_market(source)
        return read_edge_list(source, num_nodes, header)
