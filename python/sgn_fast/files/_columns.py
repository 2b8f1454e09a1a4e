"""Whole columns of a table, for labels."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pyarrow as pa

from .._buffers import without_views
from .._ends import Ends
from ._formats import find_format
from ._layout import find_layout
from ._parts import open_part
from ._request import Request
from ._rows import EdgeRows
from ._tables import open_table


def read_columns(path: str, request: Request) -> tuple[list[str], list[Any], bool]:
    """The names and columns of a Parquet or Arrow file, or of text with a header; and whether it was text."""
    with open_part(path, request) as part:
        if (format := find_format(part)) in ("parquet", "arrow"):
            schema, batches = open_table(part)
            table = pa.Table.from_batches(batches, schema)
            request.job.count_as_used(table.nbytes)
            return schema.names, [without_views(column.combine_chunks()) for column in table.columns], False
        if format != "edgelist":
            raise ValueError(f"expected a table, but this is {format}")
        layout = find_layout(part.top, replace(request, header=True, columns=(0, 1)))
        if not layout.names:
            raise ValueError("expected a header with a name for each column")
        layout = replace(layout, ends=Ends((0, 0), "columns"))
        rows = EdgeRows(request, layout, range(len(layout.names)))
        rows.read(part, layout)
        return list(layout.names), list(map(rows.column, rows.kept)), True
