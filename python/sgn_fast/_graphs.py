"""Every accepted form of graph, as an edge list and then as the canonical graph that Rust searches."""

import copyreg
import itertools
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_integers, whole_number
from ._job import new_job
from .files import NamedGraph


class EdgeList(NamedTuple):
    """A (2, E) integer array whose ids Rust has yet to check, and the vertex count if it is known."""

    edge_index: NDArray[np.integer[Any]]
    num_nodes: int | None


def is_networkx(graph: object) -> bool:
    # A library that was never imported cannot have made the input, so it need not be imported here.
    return "networkx" in sys.modules and isinstance(graph, sys.modules["networkx"].Graph)


def is_scipy(graph: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(graph))


def _is_graph_object(item: object) -> bool:
    return is_networkx(item) or is_scipy(item) or hasattr(item, "edge_index")


def as_edge_list(graph: Any, num_nodes: int | None = None) -> EdgeList:
    edges, own_count = (graph, None) if type(graph) is np.ndarray else _unwrap(graph)
    edge_index = as_integers("edge_index", edges)
    if edge_index.shape in ((0,), (0, 2)):
        edge_index = edge_index.reshape(2, 0)
    if edge_index.ndim != 2 or len(edge_index) != 2:
        hint = "; transpose it" if edge_index.ndim == 2 and edge_index.shape[1] == 2 else ""
        raise ValueError(f"edge_index has shape {edge_index.shape}, but must have shape (2, E){hint}")
    return EdgeList(edge_index, _vertex_count(num_nodes, own_count))


def as_graph(graph: Any, num_nodes: int | None, job: _native.Job, bytes_per_node: int = 4) -> _native.Graph:
    """The canonical graph. `bytes_per_node` is the least that the caller's work will need on top of it."""
    if isinstance(graph, _native.Graph):
        _vertex_count(num_nodes, graph.num_nodes)
        return graph
    return _native.Graph.from_edges(*as_edge_list(graph, num_nodes), bytes_per_node, job)


def names_of(graph: Any) -> NDArray[Any] | None:
    return graph.names if isinstance(graph, NamedGraph) else None


def _vertex_count(given: int | None, own: int | None) -> int | None:
    count = own if given is None else given
    if count is not None:
        count = whole_number("num_nodes", count, 0, _native.MAX_NODES)
    if own is not None and count != own:
        raise ValueError(f"num_nodes is {given}, but the graph itself has {own} vertices")
    return count


def _unwrap(graph: Any) -> tuple[Any, int | None]:
    if is_networkx(graph):
        number = {node: index for index, node in enumerate(graph)}
        ends = map(number.__getitem__, itertools.chain.from_iterable(graph.edges()))
        return np.fromiter(ends, np.int64).reshape(-1, 2).T, len(number)
    if is_scipy(graph):
        if graph.shape != (graph.shape[0],) * 2:
            raise ValueError(f"the sparse matrix has shape {graph.shape}, but an adjacency matrix is square")
        return np.stack(graph.nonzero()), graph.shape[0]
    if isinstance(graph, _native.Graph):
        sources = np.repeat(np.arange(graph.num_nodes, dtype=np.int32), np.diff(graph.ptr))
        return np.stack([sources, graph.neighbours]), graph.num_nodes
    if hasattr(graph, "pre_transform"):
        raise TypeError("edge_index is a PyG data set; pass one of its graphs, or join them in a PyG Batch")
    if hasattr(graph, "node_types"):
        raise TypeError("the graph is heterogeneous; pass data.to_homogeneous()")
    if hasattr(graph, "edge_index"):
        if graph.edge_index is not None:
            return graph.edge_index, graph.num_nodes
        if any(hasattr(graph, name) for name in ("adj", "adj_t")):
            raise ValueError("the graph has an adjacency matrix but no edge_index; pass its edge_index")
        return [], graph.num_nodes
    if hasattr(graph, "layout") and str(graph.layout) != "torch.strided":
        raise TypeError("edge_index is a sparse tensor; pass its indices, as a (2, E) tensor")
    # NumPy would read two networkx graphs as two rows of ids.
    if isinstance(graph, list | tuple) and any(map(_is_graph_object, graph[:2])):
        raise TypeError("edge_index is a list of graphs; pass one at a time, or join them in a PyG Batch")
    if hasattr(graph, "sparse_size"):
        # PyG's EdgeIndex, which may know its vertex count.
        rows, columns = graph.sparse_size()
        return graph, rows if rows == columns else None
    if not (hasattr(graph, "__array__") or isinstance(graph, list | tuple)):
        raise TypeError(
            f"edge_index is a {type(graph).__name__}, but must be a (2, E) array, tensor or nested list, "
            "a SciPy sparse matrix, a PyG Data, a networkx graph or what read_graph returns"
        )
    return graph, None


def graph_from_csr(ptr: NDArray[np.int64], neighbours: NDArray[np.int32]) -> _native.Graph:
    """Pickles name this function, so it keeps its name and module."""
    return _native.Graph.from_csr(ptr, neighbours, new_job())


copyreg.pickle(_native.Graph, lambda graph: (graph_from_csr, (graph.ptr, graph.neighbours)))
