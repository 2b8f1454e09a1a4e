"""The explorer: one self-contained page that shows a graph's searches and colours."""

from collections.abc import Sequence
from typing import Any

from .._checks import check_delta, check_mode
from .._job import Progress, ProgressBar, new_job
from .cases import CASES, find_case
from .colourings import colourings, verdicts
from .layout import positions
from .page import Figure
from .searches import local_cuts, searches
from .views import Engine, View, find_root, read_source, select, start_labels

__all__ = ["CASES", "Figure", "draw"]

_USUAL_DELTAS = range(1, 6)


def draw(
    edge_index: Any,
    delta: int | None = None,
    mode: str | None = None,
    root: Any = None,
    *,
    other: Any = None,
    num_nodes: int | None = None,
    node_attr: Any = None,
    titles: Sequence[str] | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Figure:
    """Make an interactive figure, which shows in a notebook and can be saved as a page.

    Args:
        edge_index: A graph in any form that `precompute` takes, or the name of a case: "poster",
            "k33-prism", "rook-shrikhande", "triangles-hexagon", "pentagons-decagon" or "hubs".
        delta: The δ that the page opens with: 2, or the case's own. The page also offers 1 to 5.
        mode: The search that the page opens with: "bfs", or the case's own. The page offers both.
        root: The root that the page opens with, by name if the graph has names (networkx, `read_graph`).
            Past 300 vertices or 3,000 edges it is needed, and only its ball is drawn.
        other: A second graph, to stand beside the first under a verdict on whether they are separated.
        num_nodes: The vertex count of the first graph.
        node_attr: The labels that colours start from, as in `colour`. With `other`, the name of an
            attribute of both graphs, or the first one's labels followed by the second one's.
        titles: A caption for each graph.

    The other arguments are those of `precompute`.

    Raises:
        ValueError: If there is too much to draw. The message says what to pass.
    """
    case = find_case(edge_index) if isinstance(edge_index, str) else None
    inputs = list(case.graphs) if case else [edge_index]
    if other is not None:
        if len(inputs) == 2:
            raise ValueError(f"the case {edge_index!r} has two graphs already, so it takes no other")
        inputs.append(other)
    usual_delta, usual_mode = (case.delta, case.mode) if case else (2, "bfs")
    delta = check_delta(usual_delta if delta is None else delta)
    mode = check_mode(usual_mode if mode is None else mode)
    if titles is None:
        titles = [""] * len(inputs)
    if isinstance(titles, str) or len(titles) != len(inputs):
        raise ValueError(f"titles is {titles!r}, but must be a list of {len(inputs)}: one for each graph")

    with ProgressBar(progress) as bar:
        engine = Engine(threads=threads, max_memory=max_memory, progress=bar)
        job = new_job(threads, max_memory, bar)
        sources = [
            read_source(graph, count, title, job)
            for graph, count, title in zip(inputs, (num_nodes, None), titles, strict=False)
        ]
        labels = start_labels(node_attr, sources, job)
        views = select(sources, find_root(sources[0], root), delta, engine)
        deltas = sorted({delta, *(d for d in _USUAL_DELTAS if views[0].is_whole or d < delta)})
        return Figure(
            {
                "about": case.about if case and other is None else "",
                "mode": mode,
                "delta": delta,
                "deltas": deltas,
                "graphs": [_describe(view, deltas, engine) for view in views],
                "colourings": colourings(views, labels, deltas, engine),
                "verdicts": verdicts(views, labels, deltas, engine) if len(views) == 2 else None,
            }
        )


def _describe(view: View, deltas: list[int], engine: Engine) -> dict[str, Any]:
    return {
        "title": view.source.title,
        "numNodes": view.source.graph.num_nodes,
        "numEdges": view.source.graph.num_edges,
        "isWhole": view.is_whole,
        "names": view.names,
        "edges": view.edges.T.tolist(),
        "positions": positions(view),
        "root": view.root,
        "cuts": {delta: local_cuts(view, delta, engine) for delta in deltas},
        **searches(view, deltas, engine),
    }
