"""The explorer: one self-contained page that shows a graph's searches and colours."""

from collections.abc import Sequence
from typing import Any

from .._checks import search_spec
from .._graph import refuse_parallel_edges
from .._job import Progress, ProgressBar, new_job
from ._captions import captions
from ._cases import CASES, find_case
from ._colourings import Colourer
from ._layout import positions
from ._page import Figure
from ._searches import local_cuts, searches
from ._sources import Engine, Source, find_root, read_source, with_attributes
from ._views import View, select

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
    edge_attr: Any = None,
    pos: Any = None,
    max_degree: int | None = None,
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
        root: The root that the page opens with, by name if the graph has names.
            Past 300 vertices or 3,000 edges it is needed, and only its ball is drawn.
        other: A second graph, to stand beside the first under a verdict on whether they are separated.
        num_nodes: The vertex count of the first graph.
        node_attr: The labels that colours start from, as in `colour`, which the page also shows. With
            `other`: an attribute of both graphs, a dict, Series or table that goes by the names of both, a
            list with each graph's labels, or the first one's labels followed by the second one's.
        edge_attr: The same for edges. The page's dfs colours leave them out, and say so.
        pos: A point for each vertex, of two or three numbers with y upwards, in any form that `node_attr`
            takes. By default the graph is laid out.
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
    spec = search_spec(
        usual_delta if delta is None else delta, usual_mode if mode is None else mode, max_degree
    )
    if titles is None:
        titles = [""] * len(inputs)
    if isinstance(titles, str) or len(titles) != len(inputs):
        raise ValueError(f"titles is {titles!r}, but must be a list of {len(inputs)}: one for each graph")

    with ProgressBar(progress) as bar:
        engine = Engine(max_degree=spec.max_degree, threads=threads, max_memory=max_memory, progress=bar)
        job = new_job(threads, max_memory, bar)
        sources = [
            read_source(graph, count, title, job)
            for graph, count, title in zip(inputs, (num_nodes, None), titles, strict=False)
        ]
        modes = _modes(sources, spec.mode)
        sources = with_attributes(sources, node_attr, edge_attr, pos)
        views = select(sources, find_root(sources[0], root), spec.delta, engine)
        deltas = sorted({spec.delta, *(d for d in _USUAL_DELTAS if views[0].is_whole or d < spec.delta)})
        colourer = Colourer(views, engine)
        graphs = [_describe(view, modes, deltas, engine) for view in views]
        colourings = colourer.colourings(modes, deltas, spec)
        return Figure(
            {
                "about": case.about if case and other is None and max_degree is None else "",
                "mode": spec.mode,
                "modes": modes,
                "delta": spec.delta,
                "deltas": deltas,
                "maxDegree": spec.max_degree,
                "keepsShape": pos is not None,
                "hasEdgeLabels": colourer.has_edge_labels,
                "graphs": graphs,
                "colourings": colourings,
                "verdicts": colourer.verdicts(colourings) if len(views) == 2 else None,
            }
        )


def _modes(sources: list[Source], opening: str) -> list[str]:
    """The searches on offer. dfs would take parallel edges for bridges."""
    try:
        for source in sources:
            refuse_parallel_edges(source.graph)
    except ValueError:
        if opening == "dfs":
            raise
        return ["bfs"]
    return ["bfs", "dfs"]


def _describe(view: View, modes: list[str], deltas: list[int], engine: Engine) -> dict[str, Any]:
    graph, cap = view.source.graph, engine["max_degree"]
    return {
        "title": view.source.title,
        "numNodes": graph.num_nodes,
        "numEdges": graph.num_edges,
        "isWhole": view.is_whole,
        "names": list(map(view.source.name, view.vertices.tolist())),
        "edges": view.edges.T.tolist(),
        "positions": positions(view),
        "root": view.root,
        "hubs": [] if cap is None else (graph.degree[view.vertices] > cap).nonzero()[0].tolist(),
        "cuts": {delta: local_cuts(view, delta, engine) for delta in deltas if "dfs" in modes},
        **captions(view),
        **searches(view, modes, deltas, engine),
    }
