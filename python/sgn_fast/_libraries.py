"""Lists of networkx or igraph graphs as the `Listing` of their disjoint union. One graph is a list of one."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import numpy as np

from . import _native
from ._job import new_job
from ._listing import LazyColumns, Listing


def networkx_listing(graphs: Sequence[Any], job: _native.Job, needs_edge_attributes: bool = False) -> Listing:
    """The graphs are all of one class. Each one's edges come in the order of its `edges`."""
    directed, multigraph = graphs[0].is_directed(), graphs[0].is_multigraph()

    def read_edges(attributes: list[Any] | None, job: _native.Job) -> Any:
        # `_adj` and `_node` are the dicts behind networkx's views, which take microseconds to make.
        adjacencies = list(map(attrgetter("_adj"), graphs))
        try:
            return _native.networkx_edges(adjacencies, directed, multigraph, attributes, job)
        except TypeError:
            # A subgraph or another view.
            adjacencies = [_as_dicts(adjacency, 2 + multigraph) for adjacency in adjacencies]
            if attributes:
                attributes.clear()
            return _native.networkx_edges(adjacencies, directed, multigraph, attributes, job)

    def edge_dicts() -> list[Any]:
        if not attributes and edge_index.size:
            read_edges(attributes, new_job())
        return attributes

    def vertex_dicts() -> Iterable[Any]:
        return chain.from_iterable(map(methodcaller("values"), map(attrgetter("_node"), graphs)))

    attributes: list[Any] = []
    edge_index = read_edges(attributes if needs_edge_attributes else None, job).reshape(-1, 2).T
    columns = _dict_columns(vertex_dicts), _dict_columns(edge_dicts)
    return Listing(edge_index, None, None, directed, multigraph, *columns, oriented=directed)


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
