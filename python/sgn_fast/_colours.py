"""Vertex colours, and hashes of vertices and graphs."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import Spec, as_integers, check_colour_mode, check_delta, whole_number
from ._graph import as_graph
from ._job import Progress, ProgressBar, new_job
from ._labels import hash_edge_labels, hash_vertex_labels

_WAYS_OUT = "Raise max_memory, or lower threads: each needs 20 bytes a vertex."
# The least that any colouring takes, and what a hash takes once it is a string in a list.
_BYTES_PER_NODE = 32
_BYTES_PER_GRAPH = 200

_Task = tuple[_native.Graph, Spec, NDArray[np.int64] | None, _native.EdgeLabels | None]


def colour(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    edge_attr: Any = None,
    rounds: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Colour the vertices, and return each one's class, from 0 to k - 1.

    Renumbering the vertices moves the classes along with them, but the numbers mean nothing in another
    graph: `vertex_hash` is for that. Nothing is kept for a pair, so this works where `precompute` cannot fit.

    Args:
        mode: "bfs" (1-WL at δ = 1, and stronger with each δ), "dfs" (sees cuts, but from δ = 2 on can be
            weaker than 1-WL) or "edge" (the strongest and slowest).
        node_attr: A label for each vertex, which is a number, a string or a row of numbers; or the name of
            an attribute of the graph. Numbers compare by exact value. By default every label is 0.
        edge_attr: The same for each listed edge. All listings of an edge must agree. Not for "dfs".
        rounds: How many rounds to run. By default, until no class splits.

    The other arguments are those of `precompute`.
    """
    rounds = _check_rounds(rounds)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, _WAYS_OUT)
        return _native.colours(
            _task(edge_index, delta, mode, num_nodes, node_attr, edge_attr, job), rounds, job
        )


def vertex_hash(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    rounds: int,
    num_nodes: int | None = None,
    node_attr: Any = None,
    edge_attr: Any = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return a hash of each vertex that is comparable between calls, machines and releases.

    Barring collisions, two vertices have the same hash if and only if `rounds` rounds on the disjoint union
    of their graphs give them one colour. The arguments are those of `colour`.
    """
    rounds = whole_number("rounds", rounds, 0, sys.maxsize)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, _WAYS_OUT)
        task = _task(edge_index, delta, mode, num_nodes, node_attr, edge_attr, job)
        return _native.vertex_hashes(task, rounds, job)


def graph_hash(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    batch: Any = None,
    num_nodes: int | None = None,
    node_attr: Any = None,
    edge_attr: Any = None,
    rounds: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> str | list[str]:
    """Return 32 hex digits that are comparable between calls, machines and releases.

    Barring collisions, two graphs have the same hash if and only if the colouring does not separate them.
    Different hashes prove that graphs differ; equal ones do not prove that they are isomorphic.

    Args:
        batch: For each vertex, the number of its graph; a PyG `Batch` brings its own. The result is then a
            list, with each graph's hash as if it stood alone. No edge may join two graphs.

    The other arguments are those of `colour`.
    """
    rounds, num_graphs = _check_rounds(rounds), 0
    if batch is None and hasattr(edge_index, "edge_index"):
        batch, num_graphs = getattr(edge_index, "batch", None), getattr(edge_index, "num_graphs", 0)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, _WAYS_OUT)
        if batch is None:
            task = _task(edge_index, delta, mode, num_nodes, node_attr, edge_attr, job)
            return _native.graph_hash(task, rounds, job).hex()
        batch = _check_batch(batch)
        if num_nodes is None and (isinstance(edge_index, list | tuple) or hasattr(edge_index, "__array__")):
            num_nodes = len(batch)
        task = _task(edge_index, delta, mode, num_nodes, node_attr, edge_attr, job)
        num_graphs = max(num_graphs, int(batch.max(initial=-1)) + 1)
        job.ensure_memory(_BYTES_PER_GRAPH * num_graphs)
        return _native.graph_hashes(task, batch, num_graphs, rounds, job).hex(" ", 16).split()


def _check_rounds(rounds: int | None) -> int | None:
    return None if rounds is None else whole_number("rounds", rounds, 0, sys.maxsize)


def _check_batch(batch: Any) -> NDArray[np.int32]:
    numbers = as_integers("batch", batch)
    if numbers.ndim != 1:
        raise ValueError(f"batch has shape {numbers.shape}, but must hold one graph number for each vertex")
    if (strays := numbers[(numbers < 0) | (numbers >= _native.MAX_NODES)]).size:
        raise ValueError(f"batch holds {strays[0]}, but graph numbers run from 0 to {_native.MAX_NODES - 1}")
    return numbers.astype(np.int32)


def _task(
    source: Any,
    delta: int,
    mode: str,
    num_nodes: int | None,
    node_attr: Any,
    edge_attr: Any,
    job: _native.Job,
) -> _Task:
    delta, mode = check_delta(delta), check_colour_mode(mode)
    graph = as_graph(source, num_nodes, job, _BYTES_PER_NODE)
    labels, edge_labels = hash_vertex_labels(node_attr, graph, job), None
    if edge_attr is not None:
        listed = hash_edge_labels(edge_attr, graph, job)
        edge_labels = _native.EdgeLabels(graph.native, graph.listing.edge_index, listed, job)
    return graph.native, Spec(delta, mode), labels, edge_labels
