"""What gets drawn of each input: all of it, or one root's ball."""

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._checks import whole_number
from .._graphs import as_graph, is_networkx, names_of
from .._job import Progress
from .._labels import vertex_labels
from .._search import precompute

MAX_VERTICES = 300
MAX_EDGES = 3000
_MAX_NAME_LENGTH = 200
_LIMIT = f"a drawing holds {MAX_VERTICES} vertices and {MAX_EDGES:,} edges"


class Engine(TypedDict):
    """The keywords that every call to the engine gets."""

    threads: int | None
    max_memory: int | None
    progress: Progress


class Source(NamedTuple):
    """An input as it was given and in canonical form. Without `names`, vertices go by number."""

    given: Any
    graph: _native.Graph
    names: list[Any] | NDArray[Any] | None
    title: str

    def name(self, vertex: int) -> str:
        return _short(vertex if self.names is None else self.names[vertex])


@dataclass(frozen=True)
class View:
    """The drawn part of a source. `vertices` are sorted ids; `edges` and `root` are places among them."""

    source: Source
    vertices: NDArray[np.int32]
    edges: NDArray[np.intp]
    root: int

    @property
    def is_whole(self) -> bool:
        return len(self.vertices) == self.source.graph.num_nodes

    @property
    def names(self) -> list[str]:
        return [self.source.name(vertex) for vertex in self.vertices.tolist()]


def _short(name: object) -> str:
    text = str(name)
    return text if len(text) <= _MAX_NAME_LENGTH else text[: _MAX_NAME_LENGTH - 1] + "…"


def read_source(given: Any, num_nodes: int | None, title: str, job: _native.Job) -> Source:
    graph = as_graph(given, num_nodes, job)
    names = list(given) if is_networkx(given) else names_of(given)
    own_title = getattr(given, "name", "")
    return Source(given, graph, names, _short(title or (own_title if isinstance(own_title, str) else "")))


def start_labels(node_attr: Any, sources: list[Source], job: _native.Job) -> NDArray[np.int64] | None:
    """A row for each vertex of all the sources, equal where their labels are."""
    if isinstance(node_attr, str):
        parts = [vertex_labels(node_attr, source.given, source.graph.num_nodes, job) for source in sources]
    else:
        parts = [vertex_labels(node_attr, None, sum(source.graph.num_nodes for source in sources), job)]
    hashes = [part for part in parts if part is not None]
    return np.concatenate(hashes).reshape(-1, 2) if hashes else None


def find_root(source: Source, root: Any) -> int | None:
    """The id of the vertex that the page calls `root`. A number is an id only if it cannot be a name."""
    if root is None:
        return None
    if not source.graph.num_nodes:
        raise ValueError(f"root is {root!r}, but the graph has no vertices")
    if hasattr(root, "item"):
        root = root.item()
    if source.names is not None:
        names = source.names if isinstance(source.names, list) else source.names.tolist()
        if root in names:
            return names.index(root)
        # A command line has only text.
        if isinstance(root, str) and root in (texts := list(map(str, names))):
            return texts.index(root)
        if not isinstance(root, numbers.Integral) or any(isinstance(name, numbers.Real) for name in names):
            raise ValueError(
                f"root is {root!r}, but no vertex has that name; the first is {source.name(0)!r}"
            )
    elif isinstance(root, str) and root.isdecimal():
        root = int(root)
    return whole_number("root", root, 0, source.graph.num_nodes - 1)


def select(sources: list[Source], root: int | None, delta: int, engine: Engine) -> list[View]:
    views = []
    for source, own_root in zip(sources, (root, None), strict=False):
        graph = source.graph
        size = f"{source.title or 'the graph'} has {graph.num_nodes:,} vertices and {graph.num_edges:,} edges"
        if graph.num_nodes <= MAX_VERTICES and graph.num_edges <= MAX_EDGES:
            vertices = np.arange(graph.num_nodes, dtype=np.int32)
            views.append(View(source, vertices, _edges_among(graph, vertices), own_root or 0))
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
            return View(source, ball, edges, int(ball.searchsorted(root)))
        way_out = f"Pass delta={radius} (--delta {radius}), or another root"
        break
    else:
        way_out = "No delta is small enough, so pass a root with fewer neighbours"
    size = f"{search.num_pairs:,} vertices" if search.num_pairs > MAX_VERTICES else "too many edges"
    raise ValueError(f"the ball of {source.name(root)!r} at delta={delta} has {size}: {_LIMIT}. {way_out}")


def _edges_among(graph: _native.Graph, vertices: NDArray[np.int32]) -> NDArray[np.intp]:
    """The induced edges as a (2, k) array of places in `vertices`, the smaller first."""
    ptr, neighbours = graph.ptr, graph.neighbours
    adjacent = [np.isin(vertices, neighbours[ptr[v] : ptr[v + 1]]) for v in vertices.tolist()]
    return np.stack(np.triu(np.reshape(adjacent, (len(vertices), len(vertices)))).nonzero())
