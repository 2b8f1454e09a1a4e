"""Labels of vertices from a table, and of edges from a column."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from .._graph import Graph, names_or_numbers
from .._labels import _KEY_COLUMNS, vertex_labels_in_order
from ..files._request import Request
from ._options import column, read_with_choices


def add_labels(parser: ArgumentParser, edges: bool = True) -> None:
    """Adds the options that `read_labelled` reads."""
    group = parser.add_argument_group("labels")
    group.add_argument(
        "--vertex-labels",
        "--node-attr",
        metavar="FILE",
        action="append",
        help="a table with a header: a column of vertices, then their labels",
    )
    group.add_argument(
        "--label-column",
        type=column,
        action="append",
        metavar="COLUMN",
        help="a column of that table to label by; repeat it for more (default: all)",
    )
    if edges:
        group.add_argument(
            "--edge-labels",
            "--edge-attr",
            type=column,
            metavar="COLUMN",
            help="the column of GRAPH to label by",
        )


def read_labelled(options: Namespace, index: int = 0) -> tuple[Graph, dict[str, Any]]:
    """One of the command's graphs, and its `node_attr` and `edge_attr` if it has them."""
    paths, tables = (
        options.graph if isinstance(options.graph, list) else [options.graph],
        options.vertex_labels,
    )
    if options.label_column and not tables:
        raise ValueError("--label-column needs --vertex-labels")
    if tables and len(tables) not in (1, len(paths)):
        raise ValueError("give --vertex-labels once, or once for each graph")
    graph, request = read_with_choices(options, paths[index], getattr(options, "edge_labels", None))
    labels = {} if request.edge_labels is None else {"edge_attr": request.edge_labels}
    if tables:
        labels["node_attr"] = _vertex_labels(tables[index % len(tables)], graph, request, options)
    return graph, labels


def _vertex_labels(path: str, graph: Graph, request: Request, options: Namespace) -> Any:
    import pyarrow as pa

    from .._ends import find_column
    from ..files._columns import read_columns
    from ..files._ids import as_labels
    from ..files._parts import faults_of

    with faults_of(path):
        names, columns, is_text = read_columns(
            path, Request(request.job, lambda *_: None, encoding=request.encoding)
        )
        titled = [at for at, name in enumerate(names) if name.lower() in _KEY_COLUMNS]
        # Beside an id, or after the vertices, a name is a label.
        ids = [at for at in titled if names[at].lower() != "name"]
        key = (ids or [at for at in titled if _names_all(graph, columns[at])] or [0])[0]
        chosen = [find_column(wanted, names, len(names)) for wanted in options.label_column or ()]
        # pandas leaves its row numbers without a name.
        chosen = chosen or [at for at, name in enumerate(names) if at != key and name]
        table = {"id": _names_like(graph, columns[key])}
        table |= {f"label {at}": as_labels(columns[at]) if is_text else columns[at] for at in chosen}
        try:
            labels = vertex_labels_in_order(pa.table(table), graph)
        except ValueError as error:
            problem = str(error).replace("node_attr", "the table").partition(". To go by position")[0]
            raise ValueError(f"{problem}. It needs a header, and a row for each vertex") from None
        # Rows for other names may have gaps.
        for cells in (cells for cells in table.values() if cells.null_count and cells is not table["id"]):
            without_label = set(table["id"].filter(cells.is_null()).to_pylist())
            if lacking := [name for name in names_or_numbers(graph).tolist() if name in without_label]:
                raise ValueError(f"the row of {lacking[0]!r} has an empty cell where a label should be")
        return labels


def _names_all(graph: Graph, ids: Any) -> bool:
    return set(_names_like(graph, ids).to_pylist()).issuperset(names_or_numbers(graph).tolist())


def _names_like(graph: Graph, ids: Any) -> Any:
    """An Arrow column of ids, as text or as integers, whichever the graph's names are."""
    import pyarrow.compute as pc

    from ..files._ids import as_labels

    if graph.names is not None and isinstance(graph.names[0], str):
        return pc.cast(ids, "large_string")
    return as_labels(ids) if "string" in str(ids.type) else ids
