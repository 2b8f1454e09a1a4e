"""Counts of the cycles through each vertex and edge."""

from typing import Any

import numpy as np

from . import _native
from ._checks import whole_number
from ._feature_results import CycleCounts
from ._graph import as_graph
from ._job import Progress, ProgressBar, new_job

MAX_WORK = 3e10


def cycle_counts(
    graph: Any,
    max_length: int = 6,
    *,
    num_nodes: int | None = None,
    max_work: float = MAX_WORK,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> CycleCounts:
    """Count the simple cycles of each length, induced or not, through each vertex and each listed edge.

    The cycles are those of the simple, undirected graph.

    Args:
        graph: A `Graph`, or anything that `Graph` takes.
        max_length: The longest cycle, from 3 to 255 vertices.
        max_work: The most steps that lengths above 4 may be predicted to take. The default is about a minute
            of one core.

    The other arguments are those of `precompute`.

    Raises:
        ValueError: If the prediction is above `max_work`. The message gives the `max_length` that would do.
    """
    max_length, max_work = check_max_length(max_length), check_max_work(max_work)
    width = max_length - 2
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, "Lower max_length or threads, or raise max_memory.")
        graph = as_graph(graph, num_nodes, job, 8 * width)
        listed = graph.listing.edge_index
        job.count_as_used(4 * listed.size)
        listed = listed.astype(np.int32)
        vertex, edge = _native.cycle_counts(graph.native, listed, max_length, max_work, job)
    return CycleCounts(vertex.reshape(-1, width), edge.reshape(-1, width), listed, graph.names)


def check_max_length(max_length: int) -> int:
    return whole_number("max_length", max_length, 3, 255)


def check_max_work(max_work: float) -> float:
    if not isinstance(max_work, (float, int, np.floating, np.integer)):
        raise TypeError(f"max_work is {max_work!r}, but must be a number of steps, such as 1e12")
    if not float(max_work) > 0:
        raise ValueError(f"max_work is {max_work}, but must be above 0")
    return float(max_work)
