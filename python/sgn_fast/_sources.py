"""Every accepted form of graph, as a `Listing`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, compress, count
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_integers, whole_number
from ._listing import LazyColumns, Listing

# The attributes from which PyG knows a graph's vertex count, beside those with "node" in their names.
_PYG_VERTEX_KEYS = frozenset({"x", "feat", "pos", "batch", "n_id", "tf"})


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
        return Listing(as_edge_index(source), num_nodes)
    if is_instance(source, "torch", "Tensor"):
        return Listing(*_tensor_edges(source, num_nodes))
    if is_table(source):
        # This loads Arrow, which `import sgn_fast` does without.
        from ._table_source import table_listing

        return table_listing(source, num_nodes, None, None, job)
    listing = _object_listing(source, num_nodes)
    if listing.num_nodes is not None:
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


def _object_listing(source: Any, num_nodes: int | None) -> Listing:
    if is_networkx(source):
        return networkx_listing([source])._replace(names=list(source))
    if is_instance(source, "igraph", "Graph"):
        return _igraph_listing(source)
    if is_scipy(source):
        if source.shape != (source.shape[0],) * 2:
            raise ValueError(f"the sparse matrix has shape {source.shape}, but an adjacency matrix is square")
        return Listing(np.stack(source.nonzero()), source.shape[0], directed=None)
    # NumPy would read two networkx graphs as two rows of ids.
    if is_graph_list(source):
        what = "a list of graphs" if isinstance(source, list | tuple) else "a PyG data set"
        raise TypeError(f"edge_index is {what}; pass one graph at a time, or join them in a PyG Batch")
    if is_instance(source, "torch_geometric.data", "HeteroData"):
        raise TypeError("the graph is heterogeneous; pass data.to_homogeneous()")
    if is_instance(source, "torch_geometric.data", "Data"):
        return _pyg_listing(source, num_nodes)
    if hasattr(source, "edge_index"):
        columns = LazyColumns(lambda: getattr(source, "__dict__", ()), partial(pyg_attribute, source))
        own_count = num_nodes if source.num_nodes is None else source.num_nodes
        return Listing(as_edge_index(source.edge_index), own_count, None, False, False, columns, columns)
    if not is_edge_array(source):
        raise TypeError(
            f"edge_index is a {type(source).__name__}, but must be a Graph; a (2, E) array, tensor or nested "
            "list; a SciPy sparse matrix; a PyG Data; a networkx or igraph graph; or a table of edges"
        )
    return Listing(as_edge_index(source), num_nodes)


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


def _pyg_listing(data: Any, num_nodes: int | None) -> Listing:
    edges, keys = data.edge_index, data.keys()
    has_matrix = "adj" in keys or "adj_t" in keys
    if edges is None and has_matrix:
        raise ValueError("the graph has an adjacency matrix but no edge_index; pass its edge_index")
    is_stated = has_matrix or any(key in _PYG_VERTEX_KEYS or "node" in key for key in keys)
    if hasattr(edges, "sparse_size") and not is_stated:
        edge_index, num_nodes = _tensor_edges(edges, num_nodes)
    else:
        edge_index = as_edge_index([] if edges is None else edges)
        if is_stated or num_nodes is None:
            num_nodes = data.num_nodes
    columns = LazyColumns(data.keys, partial(pyg_attribute, data))
    return Listing(edge_index, num_nodes, None, None, False, columns, columns)


def pyg_attribute(source: Any, name: str) -> Any:
    values = getattr(source, name, None)
    # A PyG Batch joins tensors, but keeps other attributes as one list or array for each graph.
    in_parts = isinstance(values, list) and len(values) == getattr(source, "num_graphs", None)
    if in_parts and all(isinstance(part, list | tuple | np.ndarray) for part in values or ()):
        return list(chain.from_iterable(values or ()))
    return values


def _igraph_listing(graph: Any) -> Listing:
    def columns(items: Any) -> LazyColumns:
        return LazyColumns(items.attributes, lambda name: items[name] if name in items.attributes() else None)

    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    vertex_columns, directed = columns(graph.vs), graph.is_directed()
    # Any igraph graph may have parallel edges, so it is a multigraph just if it has some.
    return Listing(
        ends.reshape(-1, 2).T,
        graph.vcount(),
        vertex_columns.get("name"),
        directed,
        graph.has_multiple(),
        vertex_columns,
        columns(graph.es),
        oriented=directed,
    )


def networkx_listing(graphs: Sequence[Any]) -> Listing:
    """The disjoint union of graphs of one kind, with each one's edges in the order of its `edges`.

    It reads the adjacency dicts, over which Python's own loops run several times as fast as over `edges`.
    """
    directed, multigraph = graphs[0].is_directed(), graphs[0].is_multigraph()
    rows: list[Any] = []
    heads: list[int] = []
    for graph in graphs:
        adjacency = dict(graph.adjacency())
        number = dict(zip(adjacency, count(len(rows))))
        rows += adjacency.values()
        heads += map(number.__getitem__, chain.from_iterable(adjacency.values()))
    tails = np.repeat(np.arange(len(rows), dtype=np.int32), np.fromiter(map(len, rows), np.intp, len(rows)))
    edge_index = np.array([tails, np.fromiter(heads, np.int32, len(heads))])
    is_listed = None if directed else edge_index[0] <= edge_index[1]
    if is_listed is not None:
        edge_index = edge_index.compress(is_listed, axis=1)

    def entries() -> Any:
        arcs = _values_of(rows)
        return arcs if is_listed is None else compress(arcs, is_listed.tobytes())

    if multigraph:
        edge_index = edge_index.repeat(np.fromiter(map(len, entries()), np.intp), axis=1)
    return Listing(
        edge_index,
        len(rows),
        None,
        directed,
        multigraph,
        _dict_columns(lambda: map(itemgetter(1), chain.from_iterable(g.nodes(data=True) for g in graphs))),
        _dict_columns(lambda: _values_of(list(entries())) if multigraph else entries()),
        oriented=directed,
    )


def _values_of(mappings: list[Any]) -> Any:
    plain = set(map(type, mappings)) <= {dict}
    return chain.from_iterable(map(dict.values if plain else methodcaller("values"), mappings))


def _dict_columns(dicts: Callable[[], Any]) -> LazyColumns:
    """Attributes that are kept as a dict for each vertex or edge. One that a dict lacks reads as None."""

    def read(name: str) -> list[Any]:
        try:
            return list(map(itemgetter(name), dicts()))
        except KeyError:
            return [attributes.get(name) for attributes in dicts()]

    return LazyColumns(lambda: dict.fromkeys(chain.from_iterable(dicts())), read)
