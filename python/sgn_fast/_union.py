"""Several graphs as their disjoint union, which one native call then shares among its threads."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter, itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._graph import Graph, with_kind
from ._label_hashes import Argument, hash_labels
from ._labels import goes_by_name, hash_edge_labels, hash_vertex_labels
from ._libraries import Joined, igraph_listing, join_networkx
from ._listing import LazyColumns, Listing, column
from ._sources import as_edge_index, is_instance, is_networkx, list_edges, quick_pyg_count


class Union(NamedTuple):
    """Graph i has the vertices `node_ptr[i]:node_ptr[i + 1]`. `kinds` is a `Listing.kind`, or each edge's."""

    edge_index: NDArray[np.integer[Any]]
    node_ptr: NDArray[np.int64]
    kinds: int | NDArray[np.uint8]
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
    together = _list_together(graphs, isinstance(edge_attr, str), job)
    if together is None:
        listings = list(_list_each(graphs, job))
        listing, node_counts, edge_counts = _join_listings(listings, job)
    else:
        listing, node_counts, edge_counts = together
        listings = [listing]
    job.count_as_used(listing.edge_index.nbytes)
    kinds = [with_kind(part, directed, multigraph).kind for part in listings]

    def hashes(name: Argument, labels: Any, counts: NDArray[np.int64]) -> NDArray[np.int64] | None:
        if labels is None:
            return None
        if goes_by_name(labels):
            return _hash_each(name, [labels] * len(graphs), graphs, directed, multigraph, job)
        if isinstance(labels, str):
            joined = column(listing.vertex_columns if name == "node_attr" else listing.edge_columns, labels)
        else:
            joined = _join_labels(labels, counts, job) if is_one_for_each(labels, len(graphs)) else labels
        try:
            if joined is not None:
                return hash_labels(name, joined, int(counts.sum()), job)
        except (TypeError, ValueError):
            if joined is labels:
                raise
        return _hash_each(name, labels, graphs, directed, multigraph, job)

    return Union(
        listing.edge_index,
        np.concatenate([[0], node_counts.cumsum()]),
        np.array(kinds, np.uint8).repeat(edge_counts) if len(set(kinds)) > 1 else max(kinds, default=0),
        hashes("node_attr", node_attr, node_counts),
        hashes("edge_attr", edge_attr, edge_counts),
    )


def _list_together(graphs: Sequence[Any], needs_edge_attributes: bool, job: _native.Job) -> Joined | None:
    """The union, if the graphs are all of one library.

    For molecules, a listing of each would cost several times as much as their hashes.
    """
    if len(set(map(type, graphs))) != 1:
        return None
    if is_networkx(graphs[0]):
        return join_networkx(graphs, needs_edge_attributes, job)
    if is_instance(graphs[0], "igraph", "Graph") and len(set(map(methodcaller("is_directed"), graphs))) == 1:
        node_counts, edge_counts = (_counts(map(methodcaller(name), graphs)) for name in ("vcount", "ecount"))
        listing = igraph_listing(graphs)
        edge_index = _shifted(listing.edge_index, node_counts, edge_counts)
        return Joined(listing._replace(edge_index=edge_index), node_counts, edge_counts)
    if is_instance(graphs[0], "torch_geometric.data", "Data"):
        return _list_pyg_graphs(graphs, job)
    return None


def _list_pyg_graphs(graphs: Sequence[Any], job: _native.Job) -> Joined | None:
    torch = sys.modules["torch"]
    # `to_dict` would copy each, and that many new dicts set off the garbage collector.
    stores = list(map(attrgetter("_store._mapping"), graphs))
    edges = list(map(methodcaller("get", "edge_index"), stores))
    if set(map(type, edges)) != {torch.Tensor} or edges[0].shape[:-1] != (2,):
        return None
    if (joined := _concatenate(edges, 1, job)) is None:
        return None
    edge_index, edge_counts = joined
    quick_counts = map(quick_pyg_count, graphs, stores)
    node_counts = _counts(
        graph.num_nodes if count is None else count for graph, count in zip(graphs, quick_counts, strict=True)
    )

    def columns(counts: NDArray[np.int64]) -> LazyColumns:
        return LazyColumns(
            list, lambda name: _join_labels([store.get(name) for store in stores], counts, job)
        )

    edge_index = _shifted(as_edge_index(edge_index), node_counts, edge_counts)
    listing = Listing(edge_index, None, None, None, False, columns(node_counts), columns(edge_counts))
    return Joined(listing, node_counts, edge_counts)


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


def _join_listings(listings: list[Listing], job: _native.Job) -> Joined:
    node_counts = _counts(listing.num_nodes for listing in listings)
    edge_counts = _counts(listing.edge_index.shape[1] for listing in listings)
    job.ensure_memory(16 * int(edge_counts.sum()))
    parts = [np.empty((2, 0), np.int64), *(listing.edge_index for listing in listings)]
    edge_index = _shifted(
        np.concatenate(parts, 1, dtype=np.int64, casting="unsafe"), node_counts, edge_counts
    )

    def columns(field: str, counts: NDArray[np.int64]) -> LazyColumns:
        each = list(map(attrgetter(field), listings))
        return LazyColumns(list, lambda name: _join_labels([column(own, name) for own in each], counts, job))

    vertex_columns, edge_columns = (
        columns("vertex_columns", node_counts),
        columns("edge_columns", edge_counts),
    )
    listing = Listing(edge_index, None, vertex_columns=vertex_columns, edge_columns=edge_columns)
    return Joined(listing, node_counts, edge_counts)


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


def _join_labels(parts: Sequence[Any], counts: NDArray[np.int64], job: _native.Job) -> Any:
    """The graphs' labels end to end, or None unless they are of one plain form and as many as `counts`."""
    forms = set(map(type, parts))
    if forms <= {list, tuple}:
        return list(chain.from_iterable(parts)) if list(map(len, parts)) == counts.tolist() else None
    is_array = len(forms) == 1 and (forms == {np.ndarray} or is_instance(parts[0], "torch", "Tensor"))
    joined = _concatenate(parts, 0, job) if is_array else None
    return joined[0] if joined is not None and np.array_equal(joined[1], counts) else None


def _concatenate(parts: Sequence[Any], axis: int, job: _native.Job) -> tuple[Any, NDArray[np.int64]] | None:
    """Arrays or tensors joined, and each one's length; or None if they are unlike, or do not fit."""
    # Joining would round large integers that stand beside floats.
    if len(set(map(attrgetter("dtype"), parts))) > 1:
        return None
    try:
        lengths = _counts(map(itemgetter(axis), map(attrgetter("shape"), parts)))
        job.ensure_memory(
            int(lengths.sum()) * parts[int(lengths.argmax())].nbytes // max(1, int(lengths.max()))
        )
        concatenate = np.concatenate if isinstance(parts[0], np.ndarray) else sys.modules["torch"].cat
        return concatenate(parts, axis), lengths
    except (IndexError, MemoryError, RuntimeError, ValueError):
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
    job.count_as_used(sum(16 * len(part) for part in parts if part is not None))
    return np.concatenate([np.empty((0, 2), np.int64), *parts])
