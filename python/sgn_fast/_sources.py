"""Every accepted form of graph, as a `Listing`."""

import os
import sys
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_integers, whole_number
from ._libraries import igraph_listing, join_networkx
from ._listing import LazyColumns, Listing, plain_listing

# The attributes from which PyG knows a graph's vertex count, beside those with "node" in their names.
_PYG_VERTEX_KEYS = frozenset({"x", "feat", "pos", "batch", "n_id", "tf", "adj", "adj_t"})


def is_instance(value: object, module: str, name: str) -> bool:
    # A library that was never imported cannot have made the input, so it need not be imported here.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_networkx(value: object) -> bool:
    return is_instance(value, "networkx", "Graph")


def is_scipy(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_table(value: object) -> bool:
    """An Arrow table, a frame, or anything else that can stream itself to Arrow as rows."""
    if hasattr(type(value), "__arrow_c_stream__"):
        return not hasattr(type(value), "dtype") and not is_instance(value, "pyarrow", "ChunkedArray")
    return is_instance(value, "pandas", "DataFrame")


def is_edge_array(value: object) -> bool:
    """Whether this gives ids alone, with no vertex count of its own."""
    if isinstance(value, list | tuple):
        return not hasattr(value, "edge_index")
    return hasattr(value, "__array__") and not is_table(value)


def is_graph_list(value: Any) -> bool:
    """Whether this holds several graphs, as a list or a PyG data set does, and not two rows of ids."""
    if not isinstance(value, list | tuple):
        return is_instance(value, "torch_geometric.data", "Dataset")
    # A named tuple may be one graph.
    return not hasattr(value, "edge_index") and any(map(_is_whole_graph, value[:2]))


def _is_whole_graph(item: Any) -> bool:
    if isinstance(item, list | tuple) and not hasattr(item, "edge_index"):
        return bool(item) and (isinstance(item[0], list | tuple) or getattr(item[0], "ndim", 0) == 1)
    if hasattr(item, "ndim"):
        return bool(item.ndim == 2)
    return (
        is_networkx(item)
        or is_instance(item, "igraph", "Graph")
        or is_table(item)
        or hasattr(type(item), "edge_index")
        or hasattr(item, "edge_index")
    )


def list_edges(source: Any, num_nodes: int | None, job: _native.Job) -> Listing:
    if num_nodes is not None:
        num_nodes = whole_number("num_nodes", num_nodes, 0, _native.MAX_NODES)
    if type(source) is np.ndarray:
        return plain_listing(as_edge_index(source), num_nodes)
    listing = _reader_of(type(source))(source, num_nodes, job)  # type: ignore[arg-type]
    if listing.num_nodes not in (None, num_nodes):
        check_vertex_count(num_nodes, whole_number("num_nodes", listing.num_nodes, 0, _native.MAX_NODES))
    return listing


def check_vertex_count(given: int | None, own: int) -> None:
    if given is not None and whole_number("num_nodes", given, 0, _native.MAX_NODES) != own:
        raise ValueError(f"num_nodes is {given}, but the graph itself has {own} vertices")


def as_edge_index(edges: Any) -> NDArray[np.integer[Any]]:
    edge_index = as_integers("edge_index", edges)
    if edge_index.ndim == 2 and len(edge_index) == 2:
        return edge_index
    if edge_index.shape in ((0,), (0, 2)):
        return edge_index.reshape(2, 0)
    hint = "; transpose it" if edge_index.ndim == 2 and edge_index.shape[1] == 2 else ""
    raise ValueError(f"edge_index has shape {edge_index.shape}, but must have shape (2, E){hint}")


@lru_cache(64)
def _reader_of(kind: type) -> Callable[[Any, int | None, _native.Job], Listing]:
    readers = [
        ("torch", "Tensor", _from_tensor),
        ("torch_geometric.data", "Data", _from_pyg),
        ("networkx", "Graph", _from_networkx),
        ("igraph", "Graph", _from_igraph),
    ]
    for module, name, reader in readers:
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return reader
    return _from_other


def _from_networkx(graph: Any, _: int | None, job: _native.Job) -> Listing:
    listing = join_networkx([graph], True, job).listing
    return Listing(listing.edge_index, len(graph), list(graph), *listing[3:])


def _from_igraph(graph: Any, _: int | None, job: _native.Job) -> Listing:
    listing = igraph_listing([graph])
    # igraph lets names repeat or be missing, and they are then just an attribute.
    names = listing.vertex_columns.get("name")
    are_names = (
        names is not None
        and all(isinstance(name, Hashable) for name in names)
        and len(set(names) - {None}) == len(names)
    )
    return listing._replace(num_nodes=graph.vcount(), names=names if are_names else None)


def _from_tensor(tensor: Any, num_nodes: int | None, job: _native.Job) -> Listing:
    return plain_listing(*_tensor_edges(tensor, num_nodes))


def _from_other(source: Any, num_nodes: int | None, job: _native.Job) -> Listing:
    if type(source) not in (list, tuple):
        if is_table(source):
            # This loads Arrow, which `import sgn_fast` does without.
            from ._table_source import table_listing

            return table_listing(source, num_nodes, None, None, job)
        if is_scipy(source):
            return _from_scipy(source)
        if is_instance(source, "torch_geometric.data", "HeteroData"):
            raise TypeError("the graph is heterogeneous; pass data.to_homogeneous()")
    # NumPy would read two networkx graphs as two rows of ids.
    if is_graph_list(source):
        what = "a list of graphs" if isinstance(source, list | tuple) else "a PyG data set"
        raise TypeError(f"edge_index is {what}; pass one graph at a time, or join them in a PyG Batch")
    if hasattr(source, "edge_index"):
        columns = LazyColumns(lambda: getattr(source, "__dict__", ()), partial(pyg_attribute, source))
        own_count = num_nodes if source.num_nodes is None else source.num_nodes
        return Listing(as_edge_index(source.edge_index), own_count, None, False, False, columns, columns)
    if isinstance(source, str | os.PathLike):
        raise TypeError(f"edge_index is a {type(source).__name__}; to read a file, pass read_graph(path)")
    if is_instance(source, "polars", "LazyFrame"):
        raise TypeError("edge_index is a LazyFrame; pass its collect()")
    if not is_edge_array(source):
        raise TypeError(
            f"edge_index is a {type(source).__name__}, but must be a Graph; a (2, E) array, tensor or nested "
            "list; a SciPy sparse matrix; a PyG Data; a networkx or igraph graph; or a table of edges"
        )
    return plain_listing(as_edge_index(source), num_nodes)


def _from_scipy(matrix: Any) -> Listing:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise ValueError(f"the sparse matrix has shape {matrix.shape}, but an adjacency matrix is square")
    if matrix.format == "csr" and matrix.data[: matrix.nnz].all():
        # What `nonzero` gives, without its three copies.
        tails = np.arange(matrix.shape[0], dtype=matrix.indices.dtype).repeat(np.diff(matrix.indptr))
        return Listing(np.stack([tails, matrix.indices[: matrix.nnz]]), matrix.shape[0], directed=None)
    return Listing(np.stack(matrix.nonzero()), matrix.shape[0], directed=None)


def _tensor_edges(tensor: Any, num_nodes: int | None) -> tuple[NDArray[np.integer[Any]], int | None]:
    if tensor.layout is not sys.modules["torch"].strided:
        raise TypeError("edge_index is a sparse tensor; pass its indices, as a (2, E) tensor")
    edge_index = as_edge_index(tensor)
    if not hasattr(tensor, "sparse_size"):
        return edge_index, num_nodes
    # PyG's EdgeIndex does not say whether it was told its size, or took it from its largest id.
    rows, columns = tensor.sparse_size()
    id_bound = int(edge_index.max(initial=-1)) + 1
    size = max(rows or 0, columns or 0)
    if size <= id_bound:
        stated = rows is not None and columns is not None
        return edge_index, size if num_nodes is None and stated else num_nodes
    if rows == columns:
        check_vertex_count(num_nodes, size)
    return edge_index, size if num_nodes is None else num_nodes


def _from_pyg(data: Any, num_nodes: int | None, job: _native.Job) -> Listing:
    values = data.to_dict()
    edges, count = values.get("edge_index"), quick_pyg_count(data, values)
    if edges is None and (edges := data.edge_index) is None:
        if "adj" in values or "adj_t" in values:
            raise ValueError("the graph has an adjacency matrix but no edge_index; pass its edge_index")
        edges = []
    is_stated = count is not None or any(key in _PYG_VERTEX_KEYS or "node" in key for key in values)
    if not is_stated and hasattr(edges, "sparse_size"):
        edges, num_nodes = _tensor_edges(edges, num_nodes)
    elif is_stated or num_nodes is None:
        num_nodes = data.num_nodes if count is None else count
    columns = LazyColumns(values.keys, partial(pyg_attribute, data))
    return Listing(as_edge_index(edges), num_nodes, None, None, False, columns, columns)


def quick_pyg_count(data: Any, values: dict[str, Any]) -> int | None:
    """`data.num_nodes` in the usual cases, where that takes longer than a molecule's search. Else None."""
    if type(data) is not sys.modules["torch_geometric.data"].Data:
        return None
    if "num_nodes" in values:
        return values["num_nodes"]  # type: ignore[no-any-return]
    features = values.get("x")
    return features.shape[0] if type(features) is sys.modules["torch"].Tensor else None  # type: ignore[union-attr]


def pyg_attribute(source: Any, name: str) -> Any:
    values = getattr(source, name, None)
    # A PyG Batch joins tensors, but keeps other attributes as one list or array for each graph.
    in_parts = isinstance(values, list) and len(values) == getattr(source, "num_graphs", None)
    if in_parts and all(isinstance(part, list | tuple | np.ndarray) for part in values or ()):
        return list(chain.from_iterable(values or ()))
    return values
