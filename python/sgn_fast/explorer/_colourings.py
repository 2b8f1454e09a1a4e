"""The engine's colours round by round, and its verdicts on a pair of graphs.

How many rounds a colouring needs shows only as it runs, so the clock limits it, and not an estimate.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import numpy as np

from .. import _native
from .._checks import Spec
from .._job import new_job
from .._label_hashes import hash_labels
from .._labelled import Reading, read_labelled
from .._search import precompute
from ._sources import Engine
from ._views import View

# Every colouring gets this many rounds. A ball's get no more, as they need all of the graph around it, and
# only at those δ where a round reads no more than this many edges.
_SURE_ROUNDS = 3
_MAX_EDGE_READS = 200_000_000
_SAMPLED_ROOTS = 32
# Edge mode runs a 1-WL for each edge, which takes as many rounds as its ball is deep.
_MAX_EDGE_DELTA = 5
# Seconds of the calling thread's own work, so that a busy machine draws the same page.
ROUNDS_SECONDS = 0.6
EDGE_SECONDS = 0.4

_Colouring = dict[str, Any]


class _OutOfTimeError(Exception):
    pass


class Colourer:
    """Colours one graph, or two as their disjoint union."""

    def __init__(self, views: list[View], engine: Engine) -> None:
        self._views, self._engine = views, engine
        graphs, _, *labels, _ = zip(*(view.source for view in views), strict=True)
        if len(views) == 1:
            source, self._drawn = graphs[0], views[0].vertices
            node_attr, edge_attr = (parts[0] for parts in labels)
        else:
            source, self._drawn = list(graphs), np.arange(sum(g.num_nodes for g in graphs), dtype=np.int32)
            node_attr, edge_attr = (None if parts[0] is None else list(parts) for parts in labels)
        job = new_job(engine["threads"], engine["max_memory"])
        self._graph = read_labelled(source, Reading(None, node_attr, edge_attr), "bfs", job)
        self._reach = max(view.reach for view in views) if views[0].is_whole else 255

    @property
    def has_edge_labels(self) -> bool:
        """Whether there are labels, directions or repeats on edges, which dfs leaves out."""
        return self._graph.arc_labels is not None

    def colourings(
        self, modes: list[str], deltas: list[int], first: Spec
    ) -> dict[str, dict[int, _Colouring]]:
        """The rounds for each mode and δ, with most of the time for `first`. 1-WL is bfs at δ = 1."""
        view = self._views[0]
        if not view.is_whole:
            deltas = list(takewhile(lambda d: _edge_reads(view, d, self._engine) <= _MAX_EDGE_READS, deltas))
        # 1-WL reads each edge once a round, so it is always affordable.
        offered = {mode: deltas or [1] * (mode == "bfs") for mode in modes}
        specs = {(mode, delta): self._spec(delta, mode) for mode in modes for delta in offered[mode]}
        urgent = self._spec(1, "bfs"), self._spec(first.delta, first.mode)
        found, end = {}, time.thread_time() + ROUNDS_SECONDS * view.is_whole
        for spec in sorted(dict.fromkeys(specs.values()), key=lambda spec: spec not in urgent):
            now = time.thread_time()
            found[spec] = self._colouring(spec, deadline=now + (end - now) * 2 / 3)
        return {mode: {delta: found[specs[mode, delta]] for delta in offered[mode]} for mode in modes}

    def verdicts(self, colourings: dict[str, dict[int, _Colouring]]) -> dict[str, dict[int, bool | None]]:
        """Whether each mode and δ separates two graphs; None where finding out would take too long."""
        verdicts = {
            mode: {delta: _verdict(colouring) for delta, colouring in by_delta.items()}
            for mode, by_delta in colourings.items()
        }
        specs = {delta: self._spec(delta, "edge") for delta in colourings["bfs"] if delta <= _MAX_EDGE_DELTA}
        found, deadline = {}, time.thread_time() + EDGE_SECONDS
        with suppress(_OutOfTimeError):
            for spec in dict.fromkeys(specs.values()):
                # Edge mode refines 1-WL, and graphs that one round separates stay separated.
                found[spec] = verdicts["bfs"][1] or any(r["differ"] for r in self._rounds(spec, deadline))
        return verdicts | {"edge": {delta: found.get(spec) for delta, spec in specs.items()}}

    def _spec(self, delta: int, mode: str) -> Spec:
        return Spec(min(delta, self._reach), mode, self._engine["max_degree"])

    def _colouring(self, spec: Spec, deadline: float) -> _Colouring:
        rounds: list[dict[str, Any]] = []
        for found in self._rounds(spec):
            rounds.append(found)
            if len(rounds) > _SURE_ROUNDS and time.thread_time() >= deadline:
                return {"rounds": rounds, "isStable": False}
        return {"rounds": rounds, "isStable": True}

    def _rounds(self, spec: Spec, deadline: float = np.inf) -> Iterator[dict[str, Any]]:
        """The start, and each round that splits a class. A round needs only the classes of the one before."""

        def report(stage: str, done: int, total: int) -> None:
            if time.thread_time() >= deadline:
                raise _OutOfTimeError
            if callable(self._engine["progress"]):
                self._engine["progress"](stage, done, total)

        rows, labels, arc_labels, _ = self._graph
        arc_labels = None if spec.mode == "dfs" else arc_labels
        job = new_job(self._engine["threads"], self._engine["max_memory"], report)
        classes, highest = _native.colours((rows, spec, labels, arc_labels), 0, job), -1
        while highest < (highest := classes.max(initial=0)):
            yield _round(classes[self._drawn].tolist(), len(self._views[0].vertices))
            report("colouring", 0, len(classes))
            labels = hash_labels("node_attr", classes, len(classes), job)
            classes = _native.colours((rows, spec, labels, arc_labels), 1, job)


def _verdict(colouring: _Colouring) -> bool | None:
    return True if colouring["rounds"][-1]["differ"] else False if colouring["isStable"] else None


def _edge_reads(view: View, delta: int, engine: Engine) -> float:
    """Roughly how many edges the searches from all roots read, from a few of them."""
    graph = view.source.graph
    roots = np.unique(np.linspace(0, graph.num_nodes - 1, _SAMPLED_ROOTS).astype(np.int32))
    reached = precompute(graph, delta, roots=roots, **engine).vertex
    # A vertex costs about as much as several edges. Hubs are counted exactly, since a sample can miss them.
    sampled = float((graph.degree[reached] + 16).sum()) / len(roots) * graph.num_nodes
    return max(sampled, float(np.square(graph.degree, dtype=np.float64).sum()))


def _round(classes: list[int], first_size: int) -> dict[str, Any]:
    # Numbered by first sight, so that equal partitions look alike in the two panels.
    numbers = {key: number for number, key in enumerate(dict.fromkeys(classes))}
    shown = [numbers[key] for key in classes]
    first, second = shown[:first_size], shown[first_size:]
    return {"colours": [first, second], "count": len(numbers), "differ": sorted(first) != sorted(second)}
