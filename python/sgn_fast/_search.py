"""Searching from many roots: all at once, in chunks, or from a sample."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_roots, byte_count, search_spec
from ._graph import Graph, as_graph, let_go_of_source, refuse_parallel_edges
from ._job import Progress, ProgressBar, new_job
from ._labels import hash_vertex_labels
from ._result import Search

_CHUNK_BYTES = 64 << 20
_WAYS_OUT = (
    "Lower delta, search from fewer roots=, stream the result with iter_chunks, "
    "put it on disk with write, or raise max_memory."
)


class Estimate(NamedTuple):
    """The predicted size of a search. `standard_error` is that of `nbytes`, and 0 where it is exact."""

    num_pairs: int
    nbytes: int
    standard_error: float


def graph_to_search(
    source: Any, num_nodes: int | None, node_attr: Any, mode: str, job: _native.Job, bytes_per_node: int = 4
) -> tuple[Graph, NDArray[np.int64] | None]:
    """The graph and hashed labels that a result keeps. The other arguments are those of `as_graph`."""
    graph = as_graph(source, num_nodes, job, bytes_per_node)
    if mode == "dfs":
        refuse_parallel_edges(graph)
    labels = None if node_attr is None else hash_vertex_labels(node_attr, graph, job)
    if graph is not source:
        let_go_of_source(graph, job)
    return graph, labels


def precompute(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    roots: Any = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Search:
    """Search from every vertex to depth `delta`, and return each ball with its η.

    Args:
        edge_index: A `Graph`, or anything that `Graph` takes, such as a (2, E) integer array. Edges count in
            both directions; loops and repeats are dropped.
        delta: The radius of the balls, from 1 to 255.
        mode: "bfs", where a vertex listens to its shortest-path predecessors, or "dfs", where it listens
            to its blocks.
        num_nodes: The vertex count. By default the graph's own, or the largest id plus one.
        node_attr: Vertex labels for `Search.colours`: as for `colour`.
        roots: The vertices to search from, as ids (kept in their order) or a boolean mask. By default all.
        max_degree: Paths may start or end at a vertex with more neighbours than this, but not pass through.
        threads: By default, the cores that this process may use. The result does not depend on it.
        max_memory: A limit in bytes. By default 7/8 of what this process can still get.
        progress: True or False to force or hide a bar, or a function of `(stage, done, total)`. By default
            a bar appears on a terminal or in a notebook after a second.

    Raises:
        MemoryError: If the result cannot fit. The message gives its predicted size.
    """
    spec = search_spec(delta, mode, max_degree)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, _WAYS_OUT)
        bytes_per_node = 4 + (_native.MIN_BYTES_PER_ROOT if roots is None else 0)
        graph, labels = graph_to_search(edge_index, num_nodes, node_attr, mode, job, bytes_per_node)
        root_ids = None if roots is None else as_roots(roots, graph.num_nodes)
        arrays = _native.search(graph.native, spec, root_ids, job)
    return Search(spec.delta, spec.mode, *arrays, graph, labels, None, spec.max_degree)


def estimate(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    roots: Any = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Estimate:
    """Predict the size of `precompute`'s result from at most a few thousand roots.

    The sample is the same on every call, and up to 4,096 roots the answer is exact. The arguments are those
    of `precompute`.
    """
    spec = search_spec(delta, mode, max_degree)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar)
        graph, _ = graph_to_search(edge_index, num_nodes, None, mode, job)
        return Estimate(*_native.estimate(graph.native, spec, as_roots(roots, graph.num_nodes), job))


def iter_chunks(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    roots: Any = None,
    max_degree: int | None = None,
    chunk_bytes: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Iterator[Search]:
    """Yield what `precompute` would return, in pieces over successive roots.

    Each chunk has as many roots as fit in `chunk_bytes`, and at least one. That is 64 MiB by default, or an
    eighth of `max_memory` if less. `max_memory` covers the graph, the chunk being made and the one before it.
    The other arguments are those of `precompute`, and are checked before the first chunk is asked for.
    """
    spec = search_spec(delta, mode, max_degree)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar)
        graph, labels = graph_to_search(edge_index, num_nodes, node_attr, mode, job)
    root_ids = as_roots(roots, graph.num_nodes)
    total = graph.num_nodes if root_ids is None else len(root_ids)
    if chunk_bytes is None:
        chunk_bytes = _CHUNK_BYTES if max_memory is None else min(_CHUNK_BYTES, int(max_memory) // 8 + 1)
    chunk_bytes = byte_count("chunk_bytes", chunk_bytes)

    def chunks() -> Iterator[Search]:
        done = held = 0

        def report(stage: str, searched: int, _: int) -> None:
            bar(stage, min(done + searched, total), total)

        with ProgressBar(progress) as bar:
            while done < total:
                # A job for each chunk: those that the caller chooses to keep are not ours to count.
                job = new_job(
                    threads, max_memory, report, "Lower chunk_bytes or threads, or raise max_memory."
                )
                job.count_as_used(8 * (graph.num_nodes + graph.num_edges) + held if max_memory else 0)
                arrays = _native.search(graph.native, spec, root_ids, job, done, chunk_bytes)
                chunk = Search(spec.delta, spec.mode, *arrays, graph, labels, None, spec.max_degree)
                done, held = done + len(chunk.roots), chunk.nbytes
                report("searching", 0, total)
                yield chunk
                del chunk, arrays

    return chunks()
