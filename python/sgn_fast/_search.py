"""Searching from many roots: all at once, in chunks, or from a sample."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _native
from ._checks import Spec, as_roots, byte_count, check_delta, check_mode
from ._graphs import as_graph, names_of
from ._job import Progress, ProgressBar, new_job
from ._labels import vertex_labels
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


def precompute(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    roots: Any = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Search:
    """Search from every vertex to depth `delta`, and return each ball with its η.

    Args:
        edge_index: A (2, E) integer array, tensor or nested list; or a SciPy sparse matrix, a PyG `Data`,
            a networkx graph or what `read_graph` returns. Edges count in both directions; loops and repeats
            are dropped.
        delta: The radius of the balls, from 1 to 255.
        mode: "bfs", where a vertex listens to its shortest-path predecessors, or "dfs", where it listens
            to its blocks.
        num_nodes: The vertex count. By default the graph's own, or the largest id plus one.
        node_attr: Vertex labels for `Search.colours`: an array, or the name of an attribute of the graph.
        roots: The vertices to search from, as ids (kept in their order) or a boolean mask. By default all.
        threads: By default, the cores that this process may use. The result does not depend on it.
        max_memory: A limit in bytes. By default 7/8 of what this process can still get.
        progress: True or False to force or hide a bar, or a function of `(stage, done, total)`. By default
            a bar appears on a terminal or in a notebook after a second.

    Raises:
        MemoryError: If the result cannot fit. The message gives its predicted size.
    """
    delta, mode = check_delta(delta), check_mode(mode)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, _WAYS_OUT)
        graph = as_graph(edge_index, num_nodes, job, 4 + (_native.MIN_BYTES_PER_ROOT if roots is None else 0))
        labels = vertex_labels(node_attr, edge_index, graph.num_nodes, job)
        arrays = _native.search(graph, Spec(delta, mode), as_roots(roots, graph.num_nodes), job)
    return Search(delta, mode, *arrays, graph, labels, names_of(edge_index))


def estimate(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    roots: Any = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Estimate:
    """Predict the size of `precompute`'s result from at most a few thousand roots.

    The sample is the same on every call, and up to 4,096 roots the answer is exact. The arguments are those
    of `precompute`.
    """
    delta, mode = check_delta(delta), check_mode(mode)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar)
        graph = as_graph(edge_index, num_nodes, job)
        return Estimate(*_native.estimate(graph, Spec(delta, mode), as_roots(roots, graph.num_nodes), job))


def iter_chunks(
    edge_index: Any,
    delta: int = 2,
    mode: str = "bfs",
    *,
    num_nodes: int | None = None,
    node_attr: Any = None,
    roots: Any = None,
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
    delta, mode = check_delta(delta), check_mode(mode)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar)
        graph = as_graph(edge_index, num_nodes, job)
        labels = vertex_labels(node_attr, edge_index, graph.num_nodes, job)
    root_ids, names = as_roots(roots, graph.num_nodes), names_of(edge_index)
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
                job.count_as_used(graph.ptr.nbytes + graph.neighbours.nbytes + held if max_memory else 0)
                arrays = _native.search(graph, Spec(delta, mode), root_ids, job, done, chunk_bytes)
                chunk = Search(delta, mode, *arrays, graph, labels, names)
                done, held = done + len(chunk.roots), chunk.nbytes
                report("searching", 0, total)
                yield chunk
                del chunk, arrays

    return chunks()
