"""A table of edges as a `Listing`. Importing this loads Arrow."""

from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from . import _native
from ._listing import Listing
from ._numbering import number_table
from ._sources import is_instance


def table_listing(
    source: Any, num_nodes: int | None, columns: Any, bipartite: bool | None, job: _native.Job
) -> Listing:
    if is_instance(source, "pandas", "DataFrame"):
        source, columns = _with_index_as_columns(source, columns)
        table, objects = _from_pandas(source)
    else:
        table, objects = as_table(source), {}
    options: dict[str, Any] = {"bipartite": bipartite, "num_nodes": num_nodes, "job": job}
    edge_index, names, ends = number_table(table, columns=columns, **options)
    if not bipartite and not objects.keys().isdisjoint(ends):
        # Text stood in for the objects so far.
        cells = [objects.get(end) or table[end].to_pylist() for end in ends]
        names = _in_order({*cells[0], *cells[1]})
        numbers = dict(zip(names, count()))
        edge_index = np.array([list(map(numbers.__getitem__, side)) for side in cells])
    attributes = {
        name: objects.get(name, values)
        for name, values in zip(table.column_names, table.columns, strict=True)
    }
    return Listing(edge_index, len(names), names, edge_columns=attributes)


def as_table(source: Any) -> Any:
    return source if isinstance(source, pa.Table) else pa.table(source)


def _with_index_as_columns(frame: Any, columns: Any) -> tuple[Any, Any]:
    """A frame whose index has names, as `groupby` leaves it, may hold its ends there. Positions skip it."""
    if len(frame) > 2 and len(frame) == frame.shape[1] and frame.index.equals(frame.columns):
        if columns is None:
            raise ValueError(
                "the frame's rows and columns have the same names, as in an adjacency matrix. Pass that as "
                "Graph(scipy.sparse.csr_array(frame), names=frame.index), or name its ends with columns="
            )
        return frame, columns
    levels = [name for name in frame.index.names if name not in frame.columns]
    if not levels or (levels == [None] and frame.index.nlevels == 1):
        return frame, columns
    if isinstance(columns, list | tuple):
        columns = [at + len(levels) if isinstance(at, int | np.integer) and at >= 0 else at for at in columns]
    return frame.reset_index([at for at, name in enumerate(frame.index.names) if name in levels]), columns


def _in_order(ids: set[Any]) -> list[Any]:
    by_text = sorted(ids, key=repr)
    try:
        return sorted(by_text)
    except TypeError:
        return by_text


def _from_pandas(frame: Any) -> tuple[Any, dict[str, list[Any]]]:
    """A frame as a table, and as lists those columns that Arrow cannot hold, for which the table has text."""
    names, arrays, objects = list(map(str, frame.columns)), [], {}
    for name, (_, values) in zip(names, frame.items(), strict=True):
        try:
            array = pa.array(values)
        except (pa.ArrowException, OverflowError):
            array = None
        if array is None or (values.dtype == object and pa.types.is_nested(array.type)):
            objects[name] = values.tolist()
            array = pa.array(list(map(repr, objects[name])), pa.string(), mask=np.asarray(values.isna()))
        arrays.append(array)
    return pa.Table.from_arrays(arrays, names), objects
