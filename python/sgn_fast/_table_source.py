"""A table of edges as a `Listing`. Importing this loads Arrow."""

from typing import Any

import pyarrow as pa

from . import _native
from ._listing import Listing
from ._sources import is_instance


def table_listing(
    source: Any, num_nodes: int | None, columns: Any, bipartite: bool | None, job: _native.Job
) -> Listing:
    from ._numbering import number_table

    table = as_table(source)
    edge_index, names, _ = number_table(
        table, columns=columns, bipartite=bipartite, num_nodes=num_nodes, job=job
    )
    return Listing(edge_index, len(names), names, edge_columns=table)


def as_table(source: Any) -> Any:
    if is_instance(source, "pandas", "DataFrame"):
        return pa.Table.from_pandas(source, preserve_index=False)
    return source if isinstance(source, pa.Table) else pa.table(source)
