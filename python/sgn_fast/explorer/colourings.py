"""The engine's colours round by round, and its verdicts on a pair of graphs."""

from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._colours import colour, graph_hash
from .._graphs import as_graph
from .._job import new_job
from .._search import precompute
from .views import Engine, View

# A ball's colours depend on the graph around it, so all of that is coloured: for this many rounds, and only
# at those δ where a round reads no more than this many edges.
_BALL_ROUNDS = 3
_MAX_EDGE_READS = 200_000_000
_SAMPLED_ROOTS = 32
# Edge mode runs a 1-WL for each edge, which takes as many rounds as its ball is deep.
_MAX_EDGE_DELTA = 5


def colourings(
    views: list[View], labels: NDArray[np.int64] | None, deltas: list[int], engine: Engine
) -> dict[str, dict[int, Any]]:
    """The rounds for each mode and δ. 1-WL is bfs at δ = 1."""
    graph, drawn = views[0].source.graph, views[0].vertices
    if len(views) == 2:
        edges = np.hstack([views[0].edges, views[1].edges + len(drawn)])
        drawn = np.arange(len(drawn) + len(views[1].vertices), dtype=np.int32)
        graph = as_graph(edges, len(drawn), new_job(engine["threads"], engine["max_memory"]))

    def by_round(delta: int, mode: str) -> dict[str, Any]:
        rounds: list[dict[str, Any]] = []
        highest = None
        while views[0].is_whole or len(rounds) <= _BALL_ROUNDS:
            classes = colour(graph, delta, mode, node_attr=labels, rounds=len(rounds), **engine)
            previous, highest = highest, classes.max(initial=0)
            if highest == previous:
                return {"rounds": rounds, "isStable": True}
            rounds.append(_round(classes[drawn].tolist(), len(views[0].vertices)))
        return {"rounds": rounds, "isStable": False}

    if not views[0].is_whole:
        deltas = list(takewhile(lambda d: _edge_reads(views[0], d, engine) <= _MAX_EDGE_READS, deltas))
    # 1-WL reads each edge once a round, so it is always affordable.
    offered = {"bfs": deltas or [1], "dfs": deltas}
    return {mode: {delta: by_round(delta, mode) for delta in offered[mode]} for mode in offered}


def _edge_reads(view: View, delta: int, engine: Engine) -> float:
    """Roughly how many edges the searches from all roots read, from a few of them."""
    graph = view.source.graph
    degree = np.diff(graph.ptr)
    roots = np.unique(np.linspace(0, graph.num_nodes - 1, _SAMPLED_ROOTS).astype(np.int32))
    reached = precompute(graph, delta, roots=roots, **engine).vertex
    # A vertex costs about as much as several edges. Hubs are counted exactly, since a sample can miss them.
    sampled = float((degree[reached] + 16).sum()) / len(roots) * graph.num_nodes
    return max(sampled, float(np.square(degree, dtype=np.float64).sum()))


def _round(classes: list[int], first_size: int) -> dict[str, Any]:
    # Numbered by first sight, so that equal partitions look alike in the two panels.
    numbers = {key: number for number, key in enumerate(dict.fromkeys(classes))}
    shown = [numbers[key] for key in classes]
    first, second = shown[:first_size], shown[first_size:]
    return {"colours": [first, second], "count": len(numbers), "differ": sorted(first) != sorted(second)}


def verdicts(
    views: list[View], labels: NDArray[np.int64] | None, deltas: list[int], engine: Engine
) -> dict[str, dict[int, bool]]:
    """Whether each mode and δ separates two graphs that are drawn whole."""
    parts = [None, None] if labels is None else np.split(labels, [len(views[0].vertices)])

    def separates(delta: int, mode: str) -> bool:
        first, second = (
            graph_hash(view.source.graph, delta, mode, node_attr=part, **engine)
            for view, part in zip(views, parts, strict=True)
        )
        return first != second

    offered = {"bfs": deltas, "dfs": deltas, "edge": [d for d in deltas if d <= _MAX_EDGE_DELTA]}
    return {mode: {delta: separates(delta, mode) for delta in offered[mode]} for mode in offered}
