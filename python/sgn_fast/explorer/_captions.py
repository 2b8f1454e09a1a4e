"""What colours see beyond the drawn lines, as the page writes it: labels, loops, direction and repeats."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from .._label_hashes import label_values
from ._sources import short
from ._views import View


def captions(view: View) -> dict[str, list[Any]]:
    """A text for each drawn vertex and edge, and for each edge its head if it runs one way only."""
    source, graph = view.source, view.source.graph
    ends = graph.listing.edge_index
    listed = np.flatnonzero(np.isin(ends, view.vertices).all(axis=0))
    texts = _texts("edge_attr", source.edge_labels, ends.shape[1], listed.tolist())
    arcs: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for (tail, head), text in zip(view.places(ends[:, listed]).T.tolist(), texts, strict=True):
        is_turned = graph.directed is False and tail > head
        arcs[(head, tail) if is_turned else (tail, head)][text] += 1

    def describe(tail: int, head: int) -> str:
        counts = sorted(arcs[tail, head].items())
        return ", ".join(text + f"×{count}" * (graph.multigraph and count > 1) for text, count in counts)

    labels = _texts("node_attr", source.vertex_labels, graph.num_nodes, view.vertices.tolist())
    edges = view.edges.T.tolist()
    return {
        "labels": [
            short(f"{label} ↻{describe(v, v)}".strip()) if arcs[v, v] else label
            for v, label in enumerate(labels)
        ],
        "edgeLabels": [
            short(" / ".join(dict.fromkeys(filter(None, [describe(a, b), describe(b, a)])))) for a, b in edges
        ],
        "heads": [
            None if not graph.directed or (arcs[a, b] and arcs[b, a]) else b if arcs[a, b] else a
            for a, b in edges
        ],
    }


def _texts(name: Any, labels: Any, count: int, rows: list[int]) -> list[str]:
    return [""] * len(rows) if labels is None else list(map(_text, label_values(name, labels, count, rows)))


def _text(label: Any) -> str:
    if hasattr(label, "tolist"):
        label = label.tolist()
    if isinstance(label, list | tuple):
        return short(" ".join(map(_text, label[:100])))
    if isinstance(label, float):
        return f"{label:.15g}" if label.is_integer() else f"{label:g}"
    return short(label)
