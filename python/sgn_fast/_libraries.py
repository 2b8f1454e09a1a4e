"""Lists of networkx or igraph graphs as the `Listing` of their disjoint union. One graph is a list of one."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter, itemgetter, methodcaller
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._listing import LazyColumns, Listing


class Joined(NamedTuple):
    """The disjoint union of some graphs, and how many vertices and listed edges each has."""

    listing: Listing
    node_counts: NDArray[np.int64]
    edge_counts: NDArray[np.int64]


def join_networkx(graphs: Sequence[Any], with_edge_attributes: bool, job: _native.Job) -> Joined:
    """The graphs are all of one class. Each one's edges come in the order of its `edges`.

    This reads `_adj` and `_node`, the dicts behind networkx's views, since a view takes microseconds to make.
    """
    directed, multigraph = graphs[0].is_directed(), graphs[0].is_multigraph()
    edge_dicts: list[Any] = []
    options = directed, multigraph, edge_dicts if with_edge_attributes else None, job
    try:
        ends, sizes = _native.networkx_edges(tuple(graphs), *options)
    except TypeError:
        # A subgraph, or another view of a graph.
        edge_dicts.clear()
        copies = (SimpleNamespace(_adj=_as_dicts(graph.adj, 2 + multigraph)) for graph in graphs)
        ends, sizes = _native.networkx_edges(tuple(copies), *options)

    def vertex_dicts() -> Iterable[Any]:
        return chain.from_iterable(map(methodcaller("values"), map(attrgetter("_node"), graphs)))

    columns = _dict_columns(vertex_dicts), _dict_columns(lambda: edge_dicts)
    listing = Listing(ends.reshape(-1, 2).T, None, None, directed, multigraph, *columns, directed)
    return Joined(listing, sizes[::2], sizes[1::2])


def _as_dicts(mapping: Any, depth: int) -> Any:
    return {key: _as_dicts(value, depth - 1) for key, value in mapping.items()} if depth else mapping


def _dict_columns(dicts: Callable[[], Iterable[Any]]) -> LazyColumns:
    """Attributes that are kept as a dict for each vertex or edge. One that a dict lacks reads as None."""

    def read(name: str) -> list[Any]:
        try:
            return list(map(itemgetter(name), dicts()))
        except KeyError:
            return [attributes.get(name) for attributes in dicts()]

    return LazyColumns(lambda: dict.fromkeys(chain.from_iterable(dicts())), read)


def igraph_listing(graphs: Sequence[Any]) -> Listing:
    """The graphs are all directed or all undirected. Each one keeps its own ids, from 0."""

    def columns(sequence: str, list_names: str) -> LazyColumns:
        def read(name: str) -> list[Any] | None:
            if not all(name in names for names in map(methodcaller(list_names), graphs)):
                return None
            return list(chain.from_iterable(map(itemgetter(name), map(attrgetter(sequence), graphs))))

        return LazyColumns(getattr(graphs[0], list_names), read)

    edges = chain.from_iterable(map(methodcaller("get_edgelist"), graphs))
    edge_index = np.fromiter(chain.from_iterable(edges), np.int64).reshape(-1, 2).T
    # Any igraph graph may have parallel edges, so it is a multigraph just if it has some.
    directed, multigraph = graphs[0].is_directed(), any(map(methodcaller("has_multiple"), graphs))
    attributes = columns("vs", "vertex_attributes"), columns("es", "edge_attributes")
    return Listing(edge_index, None, None, directed, multigraph, *attributes, oriented=directed)
