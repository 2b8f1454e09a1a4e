"""Pickles from 0.1 name `graph_from_csr` in this module."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _graph, _native
from ._graph import Graph, native_from_csr
from ._sources import is_networkx as is_networkx


def graph_from_csr(ptr: NDArray[np.int64], neighbours: NDArray[np.int32]) -> Graph:
    return Graph._from_native(native_from_csr(ptr, neighbours))


def as_graph(graph: Any, num_nodes: int | None, job: _native.Job, bytes_per_node: int = 4) -> _native.Graph:
    return _graph.as_graph(graph, num_nodes, job, bytes_per_node).native


def names_of(graph: Any) -> NDArray[Any] | None:
    return graph.names if isinstance(graph, Graph) else None
