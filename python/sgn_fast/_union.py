"""Several graphs as their disjoint union, which one native call then shares among its threads."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._graph import Graph, with_kind
from ._label_hashes import Argument, hash_labels
from ._labels import hash_edge_labels, hash_vertex_labels
from ._listing import LazyColumns, Listing, column
from ._sources import as_edge_index, is_instance, is_networkx, list_edges, networkx_listing


class Union(NamedTuple):
    """Graph i has the vertices `node_ptr[i]:node_ptr[i + 1]`, and is read as `kinds[i]` says.

    `kinds` has `(directed, multigraph)` for each graph, or once if all are alike.
    """

    edge_index: NDArray[np.integer[Any]]
    node_ptr: NDArray[np.int64]
    edge_counts: NDArray[np.int64]
    kinds: list[tuple[bool | None, bool]]
    vertex_labels: NDArray[np.int64] | None
    edge_labels: NDArray[np.int64] | None


def join(
    graphs: Sequence[Any],
    node_attr: Any,
    edge_attr: Any,
    directed: bool | None,
    multigraph: bool | None,
    job: _native.Job,
) -> Union:
    """Labels are an attribute's name, a list with each graph's labels, or those of all the graphs in turn."""
    together = _list_together(graphs)
    if together is None:
        listings = list(_list_each(graphs, job))
        listing, node_counts, edge_counts = _join_listings(listings)
    else:
        listing, node_counts, edge_counts = together
        listings = [listing]
    kinds = [with_kind(part, directed, multigraph)[3:5] for part in listings]
    job.count_as_used(listing.edge_index.nbytes)

    def hashes(name: Argument, labels: Any, counts: NDArray[np.int64]) -> NDArray[np.int64] | None:
        if labels is None:
            return None
        if isinstance(labels, str):
            joined = column(listing.vertex_columns if name == "node_attr" else listing.edge_columns, labels)
        else:
            joined = _join_labels(labels, counts) if is_one_for_each(labels, len(graphs)) else labels
        if joined is None or (isinstance(joined, list) and type(None) in set(map(type, joined))):
            return _hash_each(name, labels, graphs, directed, multigraph, job)
        return hash_labels(name, joined, int(counts.sum()), job)

    return Union(
        listing.edge_index,
        np.concatenate([[0], node_counts.cumsum()]),
        edge_counts,
        kinds if len(set(kinds)) > 1 else kinds[:1] or [(False, False)],
        hashes("node_attr", node_attr, node_counts),
        hashes("edge_attr", edge_attr, edge_counts),
    )


_Joined = tuple[Listing, NDArray[np.int64], NDArray[np.int64]]


def _list_together(graphs: Sequence[Any]) -> _Joined | None:
    """The union and each graph's vertex and edge counts, if the graphs are all networkx's or all PyG's.

    For molecules, a listing of each would cost several times as much as their hashes.
    """
    if len(set(map(type, graphs))) != 1:
        return None
    if is_networkx(graphs[0]):
        listing, node_counts = networkx_listing(graphs), _counts(map(len, graphs))
        owners = np.repeat(np.arange(len(graphs)), node_counts)[listing.edge_index[0]]
        return listing, node_counts, np.bincount(owners, minlength=len(graphs))
    if is_instance(graphs[0], "torch_geometric.data", "Data"):
        return _list_pyg_graphs(graphs)
    return None


def _list_pyg_graphs(graphs: Sequence[Any]) -> _Joined | None:
    torch = sys.modules["torch"]
    stores = [graph.to_dict() for graph in graphs]
    edges = [store.get("edge_index") for store in stores]
    if set(map(type, edges)) != {torch.Tensor} or len(set(map(attrgetter("dtype", "device"), edges))) > 1:
        return None
    shapes = list(map(attrgetter("shape"), edges))
    if {shape[:-1] for shape in shapes} != {(2,)}:
        return None
    # `Data.num_nodes` takes longer than all the rest, and a subclass may have its own.
    is_plain = type(graphs[0]) is sys.modules["torch_geometric.data"].Data
    node_counts = _counts(
        store["x"].shape[0]
        if is_plain and "num_nodes" not in store and type(store.get("x")) is torch.Tensor
        else graph.num_nodes
        for graph, store in zip(graphs, stores, strict=True)
    )
    edge_counts = _counts(map(itemgetter(1), shapes))

    def columns(counts: NDArray[np.int64]) -> LazyColumns:
        return LazyColumns(list, lambda name: _join_labels([store.get(name) for store in stores], counts))

    edge_index = _shifted(as_edge_index(torch.cat(edges, dim=1)), node_counts, edge_counts)
    listing = Listing(edge_index, None, None, None, False, columns(node_counts), columns(edge_counts))
    return listing, node_counts, edge_counts


def _list_each(graphs: Sequence[Any], job: _native.Job) -> Iterator[Listing]:
    for index, graph in enumerate(graphs):
        try:
            listing = graph.listing if isinstance(graph, Graph) else list_edges(graph, None, job)
        except (TypeError, ValueError) as error:
            raise type(error)(f"graph {index}: {error}") from None
        if listing.num_nodes is None:
            edges = listing.edge_index
            listing = listing._replace(num_nodes=min(int(edges.max()) + 1, 2**31 - 1) if edges.size else 0)
        yield listing


def _join_listings(listings: list[Listing]) -> _Joined:
    node_counts = _counts(listing.num_nodes for listing in listings)
    edge_counts = _counts(listing.edge_index.shape[1] for listing in listings)
    parts = [np.empty((2, 0), np.int64), *(listing.edge_index for listing in listings)]
    edge_index = _shifted(
        np.concatenate(parts, 1, dtype=np.int64, casting="unsafe"), node_counts, edge_counts
    )

    def columns(field: str, counts: NDArray[np.int64]) -> LazyColumns:
        each = list(map(attrgetter(field), listings))
        return LazyColumns(list, lambda name: _join_labels([column(own, name) for own in each], counts))

    vertex_columns, edge_columns = (
        columns("vertex_columns", node_counts),
        columns("edge_columns", edge_counts),
    )
    listing = Listing(edge_index, None, vertex_columns=vertex_columns, edge_columns=edge_columns)
    return listing, node_counts, edge_counts


def _counts(values: Any) -> NDArray[np.int64]:
    return np.fromiter(values, np.int64)


def _shifted(
    edge_index: NDArray[np.integer[Any]], node_counts: NDArray[np.int64], edge_counts: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Each graph's own ids as the union's. A stray id is caught before it can name another's vertex."""
    ids = edge_index.astype(np.int64, copy=False)
    strays = ids.view(np.uint64) >= np.repeat(node_counts.astype(np.uint64), edge_counts)
    if strays.any():
        edge = int(strays.any(axis=0).argmax())
        graph = int(edge_counts.cumsum().searchsorted(edge, "right"))
        raise ValueError(
            f"graph {graph} has the vertex id {ids[:, edge][strays[:, edge]][0]}, "
            f"but its ids must be at least 0 and below {node_counts[graph]}"
        )
    ids += np.repeat(node_counts.cumsum() - node_counts, edge_counts)
    return ids


def is_one_for_each(labels: Any, num_graphs: int) -> bool:
    if not isinstance(labels, list | tuple) or len(labels) != num_graphs:
        return False
    return all(hasattr(own, "__len__") and not isinstance(own, str) for own in labels)


def _join_labels(parts: Sequence[Any], counts: NDArray[np.int64]) -> Any:
    """The graphs' labels end to end, or None unless they are of one plain form and as many as `counts`."""
    forms = set(map(type, parts))
    if forms <= {list, tuple}:
        return list(chain.from_iterable(parts)) if list(map(len, parts)) == counts.tolist() else None
    is_tensor = is_instance(parts[0], "torch", "Tensor")
    if len(forms) > 1 or not (is_tensor or forms == {np.ndarray}):
        return None
    shapes = list(map(attrgetter("shape"), parts))
    if len(set(map(attrgetter("dtype"), parts))) > 1 or set(map(len, shapes)) not in ({1}, {2}):
        return None
    if list(map(itemgetter(0), shapes)) != counts.tolist():
        return None
    try:
        return sys.modules["torch"].cat(parts) if is_tensor else np.concatenate(parts)
    except (RuntimeError, ValueError):
        # Rows of several widths, or tensors on several devices.
        return None


def _hash_each(
    name: Argument,
    labels: Any,
    graphs: Sequence[Any],
    directed: bool | None,
    multigraph: bool | None,
    job: _native.Job,
) -> NDArray[np.int64]:
    """The slow way, which takes any labels, and says which graph's are at fault."""
    hash_own, parts = hash_vertex_labels if name == "node_attr" else hash_edge_labels, []
    for index, listing in enumerate(_list_each(graphs, job)):
        graph = Graph._from_listing(with_kind(listing, directed, multigraph))
        try:
            parts.append(hash_own(labels if isinstance(labels, str) else labels[index], graph, job))
        except (TypeError, ValueError) as error:
            raise type(error)(f"graph {index}: {error}") from None
    return np.concatenate([np.empty((0, 2), np.int64), *parts])
