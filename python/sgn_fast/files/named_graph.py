"""What every reader returns, and the error that points at a line."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._job import new_job
from .._native import MAX_NODES, Job

NAME_BYTES = 120
"""About what a short name takes as a Python string, with the arrays that point to it."""


class NamedGraph:
    """A graph read from a file. It is taken wherever an `edge_index` is.

    Attributes:
        edge_index: (2, E) int64 vertex numbers, one column for each edge row of the file.
        num_nodes: The number of vertices.
    """

    def __init__(self, edge_index: NDArray[np.int64], names: NDArray[Any] | range) -> None:
        if len(names) > MAX_NODES:
            raise ValueError(f"{len(names):,} vertices are too many: a graph has at most {MAX_NODES:,}")
        self.edge_index = edge_index
        self.num_nodes = len(names)
        self._names = names

    @cached_property
    def names(self) -> NDArray[Any]:
        """The file's id for each vertex: int64, or Python objects for text and for larger integers."""
        if not isinstance(self._names, range):
            return self._names
        # Made only now, so that a stray huge id costs nothing before it is refused.
        new_job(ways_out="Look for a stray id or vertex count.").ensure_memory(8 * self.num_nodes)
        return np.arange(self._names.start, self._names.stop, dtype=np.int64)

    def __repr__(self) -> str:
        return f"NamedGraph(num_nodes={self.num_nodes}, edge_index=(2, {self.edge_index.shape[1]}))"


class LineError(ValueError):
    """A fault at one line of a text file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def shown(text: str) -> str:
    """A piece of a file, made short and printable for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def two_sided(edge_index: NDArray[np.int64], sides: dict[str, NDArray[Any]]) -> NamedGraph:
    """Joins two sides that are each numbered from 0, naming their vertices "side:id"."""
    edge_index[1] += len(next(iter(sides.values())))
    names = [f"{side}:{name}" for side, ids in sides.items() for name in ids.tolist()]
    return NamedGraph(edge_index, np.array(names, dtype=object))


def matrix_graph(entries: NDArray[np.int64], shape: tuple[int, int], first: int, job: Job) -> NamedGraph:
    """The graph of a matrix's 0-based `entries`: two-sided unless the matrix is square."""
    if shape[0] == shape[1]:
        return NamedGraph(entries, range(first, first + shape[0]))
    job.ensure_memory(min(NAME_BYTES * sum(shape), 2**63))
    return two_sided(entries, {"row": np.arange(shape[0]) + first, "column": np.arange(shape[1]) + first})
