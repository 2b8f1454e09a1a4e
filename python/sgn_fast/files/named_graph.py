"""What every reader returns, and the error that points at a line."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._graph import Graph
from .._listing import Listing
from .._native import Job

NAME_BYTES = 120
"""About what a short name takes as a Python string, with the arrays that point to it."""


# Pickles from 0.1 name this.
NamedGraph = Graph


def named_graph(edge_index: NDArray[np.int64], names: NDArray[Any] | range) -> Graph:
    return Graph._from_listing(Listing(edge_index, len(names), names))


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
    return named_graph(edge_index, np.array(names, dtype=object))


def matrix_graph(entries: NDArray[np.int64], shape: tuple[int, int], first: int, job: Job) -> NamedGraph:
    """The graph of a matrix's 0-based `entries`: two-sided unless the matrix is square."""
    if shape[0] == shape[1]:
        return named_graph(entries, range(first, first + shape[0]))
    job.ensure_memory(min(NAME_BYTES * sum(shape), 2**63))
    return two_sided(entries, {"row": np.arange(shape[0]) + first, "column": np.arange(shape[1]) + first})
