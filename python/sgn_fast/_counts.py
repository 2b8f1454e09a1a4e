"""How often each colour occurs in each graph."""

import sys
from typing import Any

import numpy as np

from . import _native
from ._checks import colour_spec, whole_number
from ._colours import WAYS_OUT
from ._job import Progress, ProgressBar, new_job
from ._labelled import Reading, read_graphs

_ALL_COLUMNS = 2**62
# An entry's column and count, and SciPy's copies of them.
_BYTES_PER_ENTRY = 32


def colour_counts(
    graphs: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    rounds: int,
    node_attr: Any = None,
    edge_attr: Any = None,
    num_columns: int | None = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Any:
    """Count each graph's colours in the rounds from 0 to `rounds`, as a SciPy CSR array with a row a graph.

    A colour's column is its `vertex_hash` modulo the number of columns, so it is the same in every call.
    `a @ b.T` is the Weisfeiler-Lehman subtree kernel at δ = 1, and a finer one beyond. Needs SciPy.

    Args:
        graphs: A list of graphs, a PyG data set or a PyG `Batch`.
        num_columns: By default 2⁶², so that colours do not share columns. For a fingerprint, or a library
            that keeps something for each column, fold them into fewer, such as 2048 or 2²⁰.

    The other arguments are those of `colour`.
    """
    spec, rounds = colour_spec(delta, mode, max_degree), whole_number("rounds", rounds, 0, sys.maxsize - 1)
    width = _ALL_COLUMNS if num_columns is None else whole_number("num_columns", num_columns, 1, _ALL_COLUMNS)
    from ._wide_array import count_array

    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, f"{WAYS_OUT} Or take fewer graphs or rounds.")
        reading = Reading(None, node_attr, edge_attr, directed, multigraph)
        graph, batch, num_graphs = read_graphs(graphs, reading, mode, job)
        job.count_as_used(min(_BYTES_PER_ENTRY * len(batch) * (rounds + 1), sys.maxsize))
        columns = _native.vertex_hashes(graph.task(spec), 0, rounds, job)
    if (batch[1:] < batch[:-1]).any():
        columns = columns.reshape(len(batch), -1)[batch.argsort()].ravel()
    columns %= width
    ends = np.bincount(batch, minlength=num_graphs).cumsum() * (rounds + 1)
    return count_array(columns, np.concatenate([[0], ends]), width)
