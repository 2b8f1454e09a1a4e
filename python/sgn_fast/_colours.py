"""Vertex colours, and hashes of vertices and graphs."""

import sys
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import colour_spec, whole_number
from ._job import Progress, ProgressBar, new_job
from ._labelled import Labelled, Reading, read_batch, read_labelled

WAYS_OUT = "Raise max_memory, or lower threads: each needs 20 bytes a vertex."
# What a hash takes once it is a string in a list.
_BYTES_PER_GRAPH = 200


def colour(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    edge_attr: Any = None,
    rounds: int | None = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Any:
    """Colour the vertices, and return each one's class as an int64, from 0 to k - 1.

    Renumbering the vertices moves the classes along with them, but the numbers mean nothing in another
    call: `vertex_hash` is for that. Nothing is kept for a pair, so this works where `precompute` cannot fit.

    Args:
        edge_index: A `Graph`, or anything that `Graph` takes. Or a list or PyG data set of such graphs, which
            are coloured as one disjoint union; the result is then a list, with an array for each.
        mode: "bfs" (1-WL at δ = 1, and stronger with each δ), "dfs" (sees cuts, but from δ = 2 on can be
            weaker than 1-WL) or "edge" (the strongest and slowest).
        node_attr: A label for each vertex, which is a number, a string or a row of them. Give the labels in
            order; or by vertex name, as a dict, a pandas Series or a table; or as the name of an attribute of
            the graph. Numbers compare by exact value. By default every label is 0. For a list of graphs, give
            an attribute's name, a list with each graph's labels, or all the labels in turn.
        edge_attr: The same for each listed edge; a dict goes by pairs of names. Unless the graph is a
            multigraph, all listings of an edge must agree. Not for "dfs".
        rounds: How many rounds to run. By default, until no class splits.
        directed, multigraph: As for `Graph`. Direction and parallel edges count as edge labels do, so "dfs"
            refuses them. Loops always count.

    The other arguments are those of `precompute`.
    """
    spec, rounds = colour_spec(delta, mode, max_degree), None if rounds is None else _check_rounds(rounds)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, WAYS_OUT)
        graph = read_labelled(
            edge_index, Reading(num_nodes, node_attr, edge_attr, directed, multigraph), mode, job
        )
        return _for_each_graph(_native.colours(graph.task(spec), rounds, job), graph)


def vertex_hash(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    rounds: int,
    num_nodes: int | None = None,
    node_attr: Any = None,
    edge_attr: Any = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Any:
    """Return an int64 hash of each vertex that is comparable between calls, machines and releases.

    Barring collisions, two vertices have the same hash if and only if `rounds` rounds on the disjoint union
    of their graphs give them one colour. The arguments are those of `colour`, and a list of graphs gives a
    list of arrays.
    """
    spec, rounds = colour_spec(delta, mode, max_degree), _check_rounds(rounds)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, WAYS_OUT)
        graph = read_labelled(
            edge_index, Reading(num_nodes, node_attr, edge_attr, directed, multigraph), mode, job
        )
        return _for_each_graph(_native.vertex_hashes(graph.task(spec), rounds, rounds, job), graph)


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
    directed: bool | None = None,
    multigraph: bool | None = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> str | list[str]:
    """Return 32 hex digits that are comparable between calls, machines and releases.

    Barring collisions, two graphs have the same hash if and only if the colouring does not separate them.
    Different hashes prove that graphs differ; `isomorphism_classes` settles those with equal ones.

    A list of graphs, a PyG data set or a batch gives a list, with each graph's hash as if it stood alone.
    But `[]` is an edge list, and gives the one hash of the empty graph; `iter([])` is no graphs.

    Args:
        batch: For each vertex, the number of its graph; a PyG `Batch` brings its own. No edge may join two
            graphs.

    The other arguments are those of `colour`.
    """
    spec, rounds = colour_spec(delta, mode, max_degree), None if rounds is None else _check_rounds(rounds)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, WAYS_OUT)
        reading = Reading(num_nodes, node_attr, edge_attr, directed, multigraph)
        graph, numbers, num_graphs = read_batch(edge_index, batch, reading, mode, job)
        if numbers is None:
            return _native.graph_hash(graph.task(spec), rounds, job).hex()
        job.ensure_memory(_BYTES_PER_GRAPH * num_graphs)
        return _native.graph_hashes(graph.task(spec), numbers, num_graphs, rounds, job).hex(" ", 16).split()


def _check_rounds(rounds: int) -> int:
    return whole_number("rounds", rounds, 0, sys.maxsize)


def _for_each_graph(values: NDArray[np.int64], graph: Labelled) -> Any:
    if graph.node_ptr is None:
        return values
    return [values[start:stop] for start, stop in pairwise(graph.node_ptr.tolist())]
