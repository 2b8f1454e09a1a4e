"""Exact isomorphism classes: hashes make the groups, and BLISS settles those of more than one graph."""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import Spec
from ._colours import WAYS_OUT
from ._job import Progress, ProgressBar, new_job
from ._labelled import Labelled, Reading, read_graphs

# BLISS has the last word, so the hash need only be cheap, and 1-WL takes near-linear time on any graph.
_GROUPING = Spec(1, "bfs")
# NumPy's arrays while the graphs for BLISS are made.
_BYTES_PER_ITEM = 100


def isomorphism_classes(
    graphs: Any,
    *,
    node_attr: Any = None,
    edge_attr: Any = None,
    directed: bool | None = None,
    multigraph: bool | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Number the graphs so that two have the same number if and only if they are isomorphic.

    Labels, direction, parallel edges and loops must all correspond. Classes are numbered from 0 in the order
    of their first graphs. Needs igraph, whose own memory `max_memory` does not cover.

    Args:
        graphs: A list of graphs, a PyG data set or a PyG `Batch`.

    The other arguments are those of `colour`.
    """
    try:
        import igraph
    except ImportError as error:
        hint = 'pip install ".[igraph]" in a clone of sgn_fast'
        raise ImportError(f"isomorphism_classes needs igraph: {hint}") from error

    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, WAYS_OUT)
        reading = Reading(None, node_attr, edge_attr, directed, multigraph)
        union, batch, num_graphs = read_graphs(graphs, reading, _GROUPING.mode, job)
        hashes = _native.graph_hashes(union.task(_GROUPING), batch, num_graphs, None, job)
        keys: list[bytes] = np.frombuffer(hashes, "V16").tolist()
        group_sizes = Counter(keys)
        unsettled = np.array([group_sizes[key] > 1 for key in keys], bool)
        forms = _canonical_forms(igraph, _coloured_graphs(union, batch, unsettled, job), bar)
    for index, form in zip(np.flatnonzero(unsettled).tolist(), forms, strict=True):
        keys[index] += form
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


class _Coloured(NamedTuple):
    """Graphs as BLISS takes them, with labels on vertices alone. Each has its own ids, from 0."""

    colours: NDArray[np.int64]
    edges: NDArray[np.int64]
    node_counts: NDArray[np.int64]
    edge_counts: NDArray[np.int64]


def _coloured_graphs(
    union: Labelled, batch: NDArray[np.int32], chosen: NDArray[np.bool_], job: _native.Job
) -> _Coloured:
    """The chosen graphs. A labelled edge becomes a path through two vertices, coloured by how it reads."""
    rows = union.rows
    job.ensure_memory(_BYTES_PER_ITEM * (rows.num_nodes + 2 * rows.num_edges))
    is_kept, degrees = chosen[batch], np.diff(rows.ptr)
    vertices, arcs = np.flatnonzero(is_kept), np.flatnonzero(is_kept.repeat(degrees))
    tails, heads = (
        np.repeat(np.arange(len(vertices)), degrees[vertices]),
        is_kept.cumsum()[rows.neighbours[arcs]] - 1,
    )
    forwards = np.flatnonzero(tails < heads)
    ends, owners = np.stack([tails[forwards], heads[forwards]], axis=1), batch[vertices]
    colours = np.zeros(len(vertices), np.int64)
    if union.vertex_labels is not None:
        colours = _ranks(union.vertex_labels[vertices])
    if union.arc_labels is not None:
        labels = _ranks(union.arc_labels[arcs])
        # Sorted by head, the arcs come in the order of their reverses.
        readings = np.stack([labels[forwards], labels[heads.argsort(kind="stable")[forwards]]], axis=1)
        is_marked = (readings != np.bincount(labels, minlength=1).argmax()).any(axis=1)
        marked = ends[is_marked]
        middles = len(vertices) + np.arange(marked.size).reshape(-1, 2)
        ends = np.concatenate(
            [ends[~is_marked], middles, np.stack([marked.ravel(), middles.ravel()], axis=1)]
        )
        owners = np.concatenate([owners, owners[marked.ravel()]])
        colours = np.concatenate([colours, colours.max(initial=0) + 1 + readings[is_marked].ravel()])

    order, edge_owners = owners.argsort(kind="stable"), owners[ends[:, 0]]
    sizes = np.bincount(owners, minlength=len(chosen))[chosen]
    own_number = np.empty(len(order), np.int64)
    own_number[order] = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    edge_counts = np.bincount(edge_owners, minlength=len(chosen))[chosen]
    return _Coloured(colours[order], own_number[ends[edge_owners.argsort(kind="stable")]], sizes, edge_counts)


def _ranks(hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Small numbers that are equal just where the hashes are."""
    order = np.lexsort(hashes.T)
    ordered, ranks = hashes[order], np.zeros(len(hashes), np.int64)
    ranks[order[1:]] = (ordered[1:] != ordered[:-1]).any(axis=1).cumsum()
    return ranks


def _canonical_forms(igraph: Any, graphs: _Coloured, bar: ProgressBar) -> list[bytes]:
    """For each graph, bytes that are equal just for isomorphic ones."""
    colours, edges, node_counts, edge_counts = graphs
    node_spans, edge_spans = (list(pairwise([0, *counts.cumsum().tolist()])) for counts in graphs[2:])
    permuted = np.empty(len(colours), np.int64)
    for done, ((a, b), (c, d)) in enumerate(zip(node_spans, edge_spans, strict=True)):
        graph = igraph.GraphBase(b - a, edges[c:d].tolist())
        permuted[a:b] = graph.canonical_permutation(color=colours[a:b].tolist())
        if done % 256 == 255:
            bar("comparing graphs", done, len(node_spans))
    starts = node_counts.cumsum() - node_counts
    permuted += starts.repeat(node_counts)
    inverse = np.empty_like(permuted)
    inverse[permuted] = np.arange(len(permuted))
    # igraph 1.0 turned its permutations round, for `permute_vertices` too.
    gives_new_ids = igraph.GraphBase(3, [(0, 1)]).permute_vertices([1, 2, 0]).get_edgelist() == [(1, 2)]
    new_ids, old_ids = (permuted, inverse) if gives_new_ids else (inverse, permuted)
    shift = starts.repeat(edge_counts)
    tails, heads = new_ids[edges.T + shift]
    pairs = np.sort(np.minimum(tails, heads) << 32 | np.maximum(tails, heads)) - (shift << 32 | shift)
    colours = colours[old_ids]
    return [
        (b - a).to_bytes(4, "little") + colours[a:b].tobytes() + pairs[c:d].tobytes()
        for (a, b), (c, d) in zip(node_spans, edge_spans, strict=True)
    ]
