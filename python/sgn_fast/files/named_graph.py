"""What every reader returns, and the error that points at a line."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._job import new_job
from .._native import MAX_NODES


@dataclass(frozen=True, eq=False, repr=False)
class NamedGraph:
    """A graph read from a file. It is taken wherever an `edge_index` is.

    Attributes:
        edge_index: (2, E) int64 vertex numbers, one column for each edge row of the file.
        names: `names[v]` is the file's id for vertex v: int64, or Python objects for text and
            for integers beyond 64 bits.
    """

    edge_index: NDArray[np.int64]
    names: NDArray[Any]

    @property
    def num_nodes(self) -> int:
        """The number of vertices."""
        return len(self.names)

    def __repr__(self) -> str:
        return f"NamedGraph(num_nodes={self.num_nodes}, edge_index=(2, {self.edge_index.shape[1]}))"


class LineError(ValueError):
    """A fault at one line of a text file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def shown(text: str) -> str:
    """A piece of a file, made short and printable for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def check_vertex_count(count: int, bytes_each: int) -> None:
    """Refuses a number of vertices that a file claims and that no graph, or no memory here, can hold."""
    if count > MAX_NODES:
        raise ValueError(f"{count:,} vertices are too many: a graph has at most {MAX_NODES:,}")
    ways_out = f"The file has {count:,} vertices: look for a stray id or count."
    new_job(ways_out=ways_out).ensure_memory(count * bytes_each)


def counting_names(count: int, first: int = 0) -> NDArray[np.int64]:
    """The names of `count` vertices that the file numbers from `first`."""
    check_vertex_count(count, bytes_each=8)
    return np.arange(first, first + count, dtype=np.int64)


def two_sided(edge_index: NDArray[np.int64], sides: dict[str, NDArray[Any]]) -> NamedGraph:
    """Joins two sides that are each numbered from 0, naming their vertices "side:id"."""
    edge_index[1] += len(next(iter(sides.values())))
    names = [f"{side}:{name}" for side, ids in sides.items() for name in ids.tolist()]
    return NamedGraph(edge_index, np.array(names, dtype=object))


def matrix_graph(entries: NDArray[np.int64], shape: tuple[int, int], first: int) -> NamedGraph:
    """The graph of a matrix's 0-based `entries`: two-sided unless the matrix is square."""
    if shape[0] == shape[1]:
        return NamedGraph(entries, counting_names(shape[0], first))
    check_vertex_count(sum(shape), bytes_each=120)
    return two_sided(
        entries, {"row": counting_names(shape[0], first), "column": counting_names(shape[1], first)}
    )
