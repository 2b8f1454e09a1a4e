"""The graphs that `draw` was given, each with its own labels and positions."""

import numbers
from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

from .. import _native
from .._checks import whole_number
from .._graph import Graph, as_graph, relisted, with_kind
from .._job import Progress
from .._label_hashes import Argument, Columns, label_values
from .._labels import edge_labels_in_order, goes_by_name, vertex_labels_in_order
from .._union import is_one_for_each
from ._cases import Sketch

_MAX_TEXT_LENGTH = 200


class Engine(TypedDict):
    """The keywords that every call to the engine gets."""

    max_degree: int | None
    threads: int | None
    max_memory: int | None
    progress: Progress


class Source(NamedTuple):
    """An input. Its labels and points are None, or in the order of its vertices or listed edges."""

    graph: Graph
    title: str
    vertex_labels: Any = None
    edge_labels: Any = None
    points: Any = None

    def name(self, vertex: int) -> str:
        return short(vertex if self.graph.names is None else self.graph.names[vertex])


def short(value: object) -> str:
    text = str(value)
    return text if len(text) <= _MAX_TEXT_LENGTH else text[: _MAX_TEXT_LENGTH - 1] + "…"


def read_source(given: Any, num_nodes: int | None, title: str, job: _native.Job) -> Source:
    graph = as_graph(given, num_nodes, job)
    if graph.directed is None and not graph.native.listed_both_ways:
        # `colour` would ask whether such a Data or matrix is directed. A drawing does as a search does.
        graph = relisted(graph, with_kind(graph.listing, False, None))
    own_title = getattr(given, "name", "")
    points = [(point.real, -point.imag) for point in given.points] if isinstance(given, Sketch) else None
    return Source(graph, short(title or (own_title if isinstance(own_title, str) else "")), points=points)


def with_attributes(sources: list[Source], node_attr: Any, edge_attr: Any, pos: Any) -> list[Source]:
    """Hands each source its share of these arguments."""
    graphs = [source.graph for source in sources]
    shares: dict[str, list[Any]] = {}
    if node_attr is not None:
        shares["vertex_labels"] = _in_order("node_attr", node_attr, graphs)
    if edge_attr is not None:
        shares["edge_labels"] = _in_order("edge_attr", edge_attr, graphs)
    if pos is not None:
        try:
            shares["points"] = _in_order("node_attr", pos, graphs)
            for points, graph in zip(shares["points"], graphs, strict=True):
                label_values("node_attr", points, graph.num_nodes, [])
        except (TypeError, ValueError) as error:
            raise type(error)(str(error).replace("node_attr", "pos").replace("label", "point")) from None
    return [
        source._replace(**{field: values[side] for field, values in shares.items()})
        for side, source in enumerate(sources)
    ]


def _in_order(name: Argument, values: Any, graphs: list[Graph]) -> list[Any]:
    """What goes by name serves both graphs. Else there is a list for each, or they stand end to end."""
    in_order: Callable[[Any, Graph], Any]
    if name == "node_attr":
        in_order, counts = vertex_labels_in_order, [graph.num_nodes for graph in graphs]
    else:
        in_order, counts = edge_labels_in_order, [graph.listing.edge_index.shape[1] for graph in graphs]
    if len(graphs) == 1:
        return [in_order(values, graphs[0])]
    if isinstance(values, str) or goes_by_name(values):
        values = [values, values]
    elif not is_one_for_each(values, 2):
        joined = label_values(name, values, sum(counts), range(sum(counts)))
        return [joined[: counts[0]], joined[counts[0] :]]
    # The colouring takes a list with each graph's labels, in which a table's rows must be written out.
    return [own[:] if isinstance(own, Columns) else own for own in map(in_order, values, graphs)]


def find_root(source: Source, root: Any) -> int | None:
    """The id of the vertex that the page calls `root`. A number is an id only if it cannot be a name."""
    if root is None:
        return None
    if not source.graph.num_nodes:
        raise ValueError(f"root is {root!r}, but the graph has no vertices")
    if hasattr(root, "item"):
        root = root.item()
    if source.graph.names is not None:
        names = source.graph.names.tolist()
        if root in names:
            return int(names.index(root))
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
