"""What a colouring sees: the simple graph, with direction, parallel edges and loops as labels."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import Spec, as_integers
from ._graph import Graph, as_graph, from_listing, names_or_numbers, relisted, with_kind
from ._labels import hash_edge_labels, hash_vertex_labels
from ._listing import DIRECTED, PARALLEL, UNSTATED, Listing
from ._sources import is_edge_array, is_graph_list, is_instance
from ._union import join

# The least that any colouring takes.
_BYTES_PER_NODE = 32


@dataclass(slots=True)
class Reading:
    """The caller's arguments that say how to read a graph."""

    num_nodes: int | None = None
    node_attr: Any = None
    edge_attr: Any = None
    directed: bool | None = None
    multigraph: bool | None = None


class Labelled(NamedTuple):
    """A graph, or the union of a list of them, in which graph i has the vertices from `node_ptr[i]` on.

    Labels are hashes: one for each vertex, its loops included, and one for each entry of the rows.
    """

    rows: _native.Graph
    vertex_labels: NDArray[np.int64] | None
    arc_labels: NDArray[np.int64] | None
    node_ptr: NDArray[np.int64] | None

    def task(self, spec: Spec) -> "_native._Task":
        return self.rows, spec, self.vertex_labels, self.arc_labels


def read_labelled(source: Any, reading: Reading, mode: str, job: _native.Job) -> Labelled:
    if type(source) is not np.ndarray and (is_graph_list(source) or hasattr(type(source), "__next__")):
        return _read_list(list(source), reading, mode, job)
    graph = as_graph(source, reading.num_nodes, job, _BYTES_PER_NODE)
    if reading.directed is not None or reading.multigraph is not None:
        graph = relisted(graph, with_kind(graph.listing, reading.directed, reading.multigraph))
    labels = None if reading.node_attr is None else hash_vertex_labels(reading.node_attr, graph, job)
    if reading.edge_attr is not None:
        edge_labels = hash_edge_labels(reading.edge_attr, graph, job)
        return _label(graph, graph.listing.kind, labels, edge_labels, None, mode, job)
    rows, listing = graph.native, graph._listing
    if listing is None or (listing.directed is listing.multigraph is False and rows.listed_without_loops):
        return Labelled(rows, labels, None, None)
    return _label(graph, listing.kind, labels, None, None, mode, job)


def read_batch(
    source: Any, batch: Any, reading: Reading, mode: str, job: _native.Job
) -> tuple[Labelled, NDArray[np.int32] | None, int]:
    """Also each vertex's graph and the number of graphs, for a list or a batch; else None and 1."""
    num_graphs = 0
    if (
        batch is None
        and type(source) is not np.ndarray
        and is_instance(source, "torch_geometric.data", "Data")
    ):
        batch, num_graphs = getattr(source, "batch", None), getattr(source, "num_graphs", 0)
    if batch is None:
        graph = read_labelled(source, reading, mode, job)
        if graph.node_ptr is None:
            return graph, None, 1
        sizes = np.diff(graph.node_ptr)
        return graph, np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), len(sizes)
    if is_graph_list(source):
        raise TypeError("batch is for one graph that is a union, but this is a list of graphs")
    numbers = as_integers("batch", batch)
    if numbers.ndim != 1:
        raise ValueError(f"batch has shape {numbers.shape}, but must hold one graph number for each vertex")
    if (strays := numbers[(numbers < 0) | (numbers >= _native.MAX_NODES)]).size:
        raise ValueError(f"batch holds {strays[0]}, but graph numbers run from 0 to {_native.MAX_NODES - 1}")
    if reading.num_nodes is None and is_edge_array(source):
        reading = replace(reading, num_nodes=len(numbers))
    numbers = numbers.astype(np.int32)
    return (
        read_labelled(source, reading, mode, job),
        numbers,
        max(num_graphs, int(numbers.max(initial=-1)) + 1),
    )


def read_graphs(
    graphs: Any, reading: Reading, mode: str, job: _native.Job
) -> tuple[Labelled, NDArray[np.int32], int]:
    """`read_batch` for a function of many graphs, to which `[]` is no graphs and one graph a list of one."""
    is_empty = isinstance(graphs, list | tuple) and not graphs
    graph, numbers, num_graphs = read_batch(iter(()) if is_empty else graphs, None, reading, mode, job)
    return graph, np.zeros(graph.rows.num_nodes, np.int32) if numbers is None else numbers, num_graphs


def _read_list(graphs: list[Any], reading: Reading, mode: str, job: _native.Job) -> Labelled:
    if reading.num_nodes is not None:
        raise TypeError("num_nodes is for one graph; in a list, pass each as Graph(edge_index, num_nodes)")
    union = join(graphs, reading.node_attr, reading.edge_attr, reading.directed, reading.multigraph, job)
    graph = from_listing(Listing(union.edge_index, int(union.node_ptr[-1])), job, _BYTES_PER_NODE)
    labels = union.vertex_labels, union.edge_labels
    return _label(graph, union.kinds, *labels, union.node_ptr, mode, job)


def _label(
    graph: Graph,
    kinds: Any,
    vertex_labels: NDArray[np.int64] | None,
    edge_labels: NDArray[np.int64] | None,
    node_ptr: NDArray[np.int64] | None,
    mode: str,
    job: _native.Job,
) -> Labelled:
    """`kinds` is a `Listing.kind`, or an array with each listed edge's."""
    rows = graph.native
    if edge_labels is None and rows.listed_without_loops and type(kinds) is int:
        is_one_edge_each = kinds == 0 or (not kinds & PARALLEL and rows.listed_both_ways)
        if is_one_edge_each:
            return Labelled(rows, vertex_labels, None, node_ptr)
    edge_index = graph.listing.edge_index
    if not rows.listed_both_ways and (
        kinds & UNSTATED if type(kinds) is int else kinds.max(initial=0) >= UNSTATED
    ):
        unstated_as_arcs = kinds // UNSTATED * DIRECTED | kinds & PARALLEL
        if one_way := _native.read_arcs(rows, edge_index, unstated_as_arcs, None, None, job)[2]:
            raise ValueError(
                f"{_shown(one_way, graph, node_ptr)} is not listed the other way too. Pass directed=True "
                "if the graph is directed, or directed=False if each listing stands for an undirected edge"
            )
    with_loops, arc_labels, _, clash = _native.read_arcs(
        rows, edge_index, kinds, edge_labels, vertex_labels, job
    )
    if clash:
        raise ValueError(
            f"{_shown(clash, graph, node_ptr)} is listed with two different labels. Pass multigraph=True "
            "if each listing is an edge of its own, or directed=True if its two directions are"
        )
    if mode == "dfs" and arc_labels is not None and edge_labels is None:
        raise ValueError(
            'mode "dfs" cannot see direction or parallel edges, since its η is not made of edges; '
            'use "bfs" or "edge", or pass directed=False and multigraph=False to leave them out'
        )
    return Labelled(rows, vertex_labels if with_loops is None else with_loops, arc_labels, node_ptr)


def _shown(edge: tuple[int, int], graph: Graph, node_ptr: NDArray[np.int64] | None) -> str:
    if node_ptr is None:
        return f"the edge {tuple(names_or_numbers(graph)[list(edge)].tolist())}"
    index = int(node_ptr.searchsorted(edge[0], "right")) - 1
    return f"in graph {index}, the edge {tuple((edge - node_ptr[index]).tolist())}"
