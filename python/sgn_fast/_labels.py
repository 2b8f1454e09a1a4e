"""`node_attr` and `edge_attr`, however they are given, as hashes in the order of the vertices or edges."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._graph import Graph, names_or_numbers
from ._label_hashes import Argument, Columns, hash_labels
from ._listing import column, column_names
from ._names import NameIndex, as_names
from ._sources import is_instance, is_table

_KEY_COLUMNS = ("id", "name", "node", "vertex", "node_id", "vertex_id")


def hash_vertex_labels(node_attr: Any, graph: Graph, job: _native.Job) -> NDArray[np.int64] | None:
    """Two int64 for each vertex, or None without labels."""
    if node_attr is None:
        return None
    return hash_labels("node_attr", vertex_labels_in_order(node_attr, graph), graph.num_nodes, job)


def hash_edge_labels(edge_attr: Any, graph: Graph, job: _native.Job) -> NDArray[np.int64] | None:
    """Two int64 for each listed edge, or None without labels."""
    if edge_attr is None:
        return None
    count = graph.listing.edge_index.shape[1]
    return hash_labels("edge_attr", edge_labels_in_order(edge_attr, graph), count, job)


def vertex_labels_in_order(node_attr: Any, graph: Graph) -> Any:
    if type(node_attr) is np.ndarray:
        return node_attr
    if isinstance(node_attr, str):
        return _attribute("node_attr", node_attr, graph)
    if isinstance(node_attr, Mapping) or _is_networkx_view(node_attr):
        node_attr = node_attr if isinstance(node_attr, Mapping) else dict(node_attr)
        return _look_up("node_attr", node_attr, names_or_numbers(graph).tolist())
    if is_instance(node_attr, "pandas", "Series"):
        return _rows_by_name(Columns([node_attr.to_numpy()], len(node_attr)), node_attr.index, graph)
    return _vertex_table_in_order(node_attr, graph) if is_table(node_attr) else node_attr


def edge_labels_in_order(edge_attr: Any, graph: Graph) -> Any:
    if isinstance(edge_attr, str):
        return _attribute("edge_attr", edge_attr, graph)
    if isinstance(edge_attr, Mapping):
        return _rows_by_ends(list(edge_attr), list(edge_attr.values()), graph)
    if _is_networkx_view(edge_attr):
        return _rows_by_ends([edge[:2] for edge in edge_attr], [edge[-1] for edge in edge_attr], graph)
    is_series = is_instance(edge_attr, "pandas", "Series")
    if not (is_series or is_table(edge_attr)):
        return edge_attr
    columns, length = ({0: edge_attr.to_numpy()}, len(edge_attr)) if is_series else _columns_of(edge_attr)
    if getattr(getattr(edge_attr, "index", None), "nlevels", 1) > 1:
        ends = [key[:2] for key in edge_attr.index]
    elif keys := _end_columns(columns, graph):
        ends = list(zip(*(as_names(columns.pop(key)).tolist() for key in keys), strict=True))
    else:
        return Columns(list(columns.values()), length)
    rows = Columns(list(columns.values()), length)[:length]
    return _rows_by_ends(ends, rows if isinstance(rows, list) else rows.tolist(), graph)


def goes_by_name(labels: Any) -> bool:
    """Whether these labels may carry the names of their vertices or edges."""
    if is_instance(labels, "pandas", "Series"):
        return not _is_row_numbers(labels.index)
    return isinstance(labels, Mapping) or _is_networkx_view(labels) or is_table(labels)


def _is_networkx_view(labels: Any) -> bool:
    """Such as `graph.degree` or `graph.edges(data="bond")`, which give each name with its value."""
    return type(labels).__module__ == "networkx.classes.reportviews"


def _end_columns(columns: dict[Any, Any], graph: Graph) -> list[Any]:
    """The two columns of a table of edge labels that name the edges, if it has them."""
    from ._headers import named_ends

    titles = list(columns)
    if len(titles) < 3:
        return []
    if named := named_ends(list(map(str, titles))):
        return [titles[at] for at in named]
    # Small integers could be labels, so without such titles only other names show themselves.
    if graph.names is None or graph.names.dtype != object:
        return []
    names = set(graph.names.tolist())
    return titles[:2] if all(names.issuperset(as_names(columns[at]).tolist()) for at in titles[:2]) else []


def _rows_by_ends(ends: list[Any], values: list[Any], graph: Graph) -> list[Any]:
    """Each listed edge's value, where `values[i]` is for the pair of names `ends[i]`."""
    edges = list(zip(*names_or_numbers(graph)[graph.listing.edge_index].tolist(), strict=True))
    if ends == edges:
        return values
    by_ends = dict(zip(ends, values, strict=True))
    if graph.multigraph or len(by_ends) < len(ends):
        raise ValueError("edge_attr goes by names, which cannot tell repeats of an edge apart; pass a list")
    if not graph.directed:
        edges = [edge if edge in by_ends else edge[::-1] for edge in edges]
    found = _look_up("edge_attr", by_ends, edges)
    if graph.directed is False:
        for edge, value in zip(edges, found, strict=True):
            other = by_ends.get(edge[::-1], value)
            if other is not value and not np.array_equal(
                np.asarray(other, object), np.asarray(value, object)
            ):
                raise ValueError(f"edge_attr gives the undirected edge {edge} two different labels")
    return found


def _attribute(name: Argument, key: str, graph: Graph) -> Any:
    """The labels that the graph's source has under `key`."""
    listing = graph.listing
    columns = listing.vertex_columns if name == "node_attr" else listing.edge_columns
    labels = column(columns, key)
    if labels is None and not (graph.num_nodes if name == "node_attr" else listing.edge_index.size):
        return []
    if labels is None:
        others = ", ".join(map(repr, column_names(columns)[:20]))
        advice = f"it has {others}" if others else "pass the labels themselves"
        raise ValueError(f"{name} is {key!r}, but the graph has no such attribute; {advice}")
    if getattr(labels, "null_count", 0):
        index = int(np.argmax(np.asarray(labels.is_null())))
    elif isinstance(labels, list) and type(None) in set(map(type, labels)):
        index = next(index for index, label in enumerate(labels) if label is None)
    else:
        return labels
    owner = names_or_numbers(graph)[[index] if name == "node_attr" else listing.edge_index[:, index]]
    shown = ", ".join(map(repr, owner.tolist()))
    raise ValueError(f"{name} is {key!r}, but {shown} has no such attribute")


def _look_up(name: Argument, labels: Mapping[Any, Any], keys: list[Any]) -> list[Any]:
    try:
        return list(map(labels.__getitem__, keys))
    except KeyError:
        missing = next(key for key in keys if key not in labels)
        raise ValueError(f"{name} goes by name, and has no label for {missing!r}") from None


def _columns_of(table: Any) -> tuple[dict[Any, Any], int]:
    """A table's columns by name, and its length."""
    if is_instance(table, "pandas", "DataFrame"):
        names, columns = list(table.columns), [values.to_numpy() for _, values in table.items()]
    else:
        from ._table_source import as_table

        table = as_table(table)
        names, columns = table.column_names, table.columns
    if len(set(names)) < len(names):
        raise ValueError(f"the table of labels has two columns of one name: {names}")
    return dict(zip(names, columns, strict=True)), len(table)


def _vertex_table_in_order(table: Any, graph: Graph) -> Columns:
    """A row's label is all its cells but the one that names its vertex."""
    columns, length = _columns_of(table)
    index = table.index if is_instance(table, "pandas", "DataFrame") else None
    has_own_index = index is not None and (index.name is not None or not _is_row_numbers(index))
    key = None if index is not None and index.name is not None else _key_column(columns, graph)
    if key is not None:
        index = columns.pop(key)
    elif not has_own_index:
        if graph.names is not None and not _is_row_numbers(graph.names):
            raise ValueError(
                f"node_attr is a table, but it names the vertices neither in its first column nor in one "
                f"called {' or '.join(_KEY_COLUMNS[:4])}. If its rows are in the order of the graph's names, "
                "pass an array"
            )
        return Columns(list(columns.values()), length)
    if not columns:
        raise ValueError("node_attr is a table that names the vertices, but has no column of labels")
    return _rows_by_name(Columns(list(columns.values()), length), index, graph)


def _key_column(columns: dict[Any, Any], graph: Graph) -> Any:
    """The column of a vertex table that names the vertices, or None."""
    if len(columns) < 2:
        return None
    titled = [name for name in columns if str(name).lower() in _KEY_COLUMNS]
    # Without names, a first column that happens to hold each number once is as likely a feature.
    candidates = titled if graph.names is None else list(dict.fromkeys([*titled, next(iter(columns))]))
    names = set(names_or_numbers(graph).tolist()) if candidates else set()
    found = [name for name in candidates if names.issubset(as_names(columns[name]).tolist())]
    if (
        found
        and not titled
        and _is_row_numbers(graph.names)
        and not _is_row_numbers(as_names(columns[found[0]]))
    ):
        raise ValueError(
            f"the column {found[0]!r} of node_attr could name the vertices, or be a label; "
            'call it "id", or pass an array'
        )
    if len(found) > 1 and as_names(columns[found[0]]).tolist() != as_names(columns[found[1]]).tolist():
        raise ValueError(
            f"either {found[0]!r} or {found[1]!r} could name the vertices in node_attr; drop one"
        )
    # A column that is called an id, but lacks some vertices, leads to a message that names one.
    return next(iter(found or titled), None)


def _is_row_numbers(keys: Any) -> bool:
    return bool(np.array_equal(keys, np.arange(len(keys))))


def _rows_by_name(labels: Columns, keys: Any, graph: Graph) -> Columns:
    """The labels whose `keys` are the graph's names. Rows for other names are not looked at."""
    names = names_or_numbers(graph)
    rows = NameIndex(as_names(keys), "node_attr").find(names)
    if (missing := names[rows < 0]).size:
        raise ValueError(
            f"node_attr is matched to the vertices by name, and has no label for "
            f"{missing[:1].tolist()[0]!r}. To go by position, pass an array"
        )
    # Numbers past the last vertex point to isolated vertices that `num_nodes` should have added.
    has_strays = graph.names is None and labels.shape[0] > graph.num_nodes
    return labels if has_strays else labels.take(rows)
