"""What gets drawn of each input: all of it, or one root's ball."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._graph import Graph
from .._search import precompute
from ._sources import Engine, Source

MAX_VERTICES = 300
MAX_EDGES = 3000
_LIMIT = f"a drawing holds {MAX_VERTICES} vertices and {MAX_EDGES:,} edges"


@dataclass(frozen=True)
class View:
    """The drawn part of a source. `vertices` are sorted ids; `edges` and `root` are places among them.

    `reach` is the δ past which no ball on offer grows.
    """

    source: Source
    vertices: NDArray[np.int32]
    edges: NDArray[np.intp]
    root: int
    reach: int

    @property
    def is_whole(self) -> bool:
        return len(self.vertices) == self.source.graph.num_nodes

    @property
    def roots(self) -> NDArray[np.int32]:
        """The ids of the vertices that the page can search from."""
        return self.vertices if self.is_whole else self.vertices[[self.root]]

    def places(self, ids: NDArray[Any]) -> NDArray[np.intp]:
        return ids.astype(np.intp) if self.is_whole else self.vertices.searchsorted(ids)


def select(sources: list[Source], root: int | None, delta: int, engine: Engine) -> list[View]:
    views = []
    for source, own_root in zip(sources, (root, None), strict=False):
        graph = source.graph
        size = f"{source.title or 'the graph'} has {graph.num_nodes:,} vertices and {graph.num_edges:,} edges"
        if graph.num_nodes <= MAX_VERTICES and graph.num_edges <= MAX_EDGES:
            vertices = np.arange(graph.num_nodes, dtype=np.int32)
            reach = int(precompute(graph, 255, **engine).distance.max(initial=1))
            views.append(View(source, vertices, _edges_among(graph, vertices), own_root or 0, reach))
        elif len(sources) == 2:
            raise ValueError(
                f"{size}, but {_LIMIT}. Compare the two with graph_hash, or draw one alone and pass a root"
            )
        elif root is None:
            raise ValueError(f"{size}, but {_LIMIT}. Pass a root (root= or --root) to see that vertex's ball")
        else:
            views.append(_ball_view(source, root, delta, engine))
    return views


def _ball_view(source: Source, root: int, delta: int, engine: Engine) -> View:
    search = precompute(source.graph, delta, roots=[root], **engine)
    for radius in range(delta, 0, -1):
        count = int(search.distance.searchsorted(np.int16(radius), "right"))
        if count > MAX_VERTICES:
            continue
        ball = np.sort(search.vertex[:count])
        edges = _edges_among(source.graph, ball)
        if edges.shape[1] > MAX_EDGES:
            continue
        if radius == delta:
            return View(source, ball, edges, int(ball.searchsorted(root)), delta)
        way_out = f"Pass delta={radius} (--delta {radius}), a max_degree or another root"
        break
    else:
        way_out = "No delta is small enough, so pass a root with fewer neighbours"
    size = f"{search.num_pairs:,} vertices" if search.num_pairs > MAX_VERTICES else "too many edges"
    raise ValueError(f"the ball of {source.name(root)!r} at delta={delta} has {size}: {_LIMIT}. {way_out}")


def _edges_among(graph: Graph, vertices: NDArray[np.int32]) -> NDArray[np.intp]:
    """The induced edges as a (2, k) array of places in `vertices`, the smaller first."""
    ptr, neighbours = graph.ptr, graph.neighbours
    adjacent = [np.isin(vertices, neighbours[ptr[v] : ptr[v + 1]]) for v in vertices.tolist()]
    return np.stack(np.triu(np.reshape(adjacent, (len(vertices), len(vertices)))).nonzero())
