"""Parquet and Arrow files, a batch of rows at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from .._ends import Sampler, choose_ends, find_column
from .._listing import Listing
from .._numbering import PIECE_ROWS, number_batches
from ._parts import Part, open_part
from ._request import Request


def read_tables(paths: list[str], request: Request) -> Listing:
    """The graph of a table in one or more files."""
    with open_part(paths[0], request) as part:
        schema = open_table(part)[0]
    names = schema.names

    def batches(columns: Sequence[int]) -> Iterator[Any]:
        for path in paths:
            with open_part(path, request) as part:
                found, rows = open_table(part, [names[column] for column in columns])
                if sorted(found.names) != sorted(names):
                    raise ValueError(f"this part has the columns {found.names}, but the first has {names}")
                for batch in rows:
                    part.report()
                    yield from (
                        batch[start : start + PIECE_ROWS] for start in range(0, len(batch), PIECE_ROWS)
                    )

    ends = choose_ends(names, len(names), request.columns)
    sampler = Sampler(ends, names, len(names))
    if columns := sampler.columns:
        for batch in batches(columns):
            sampler.add(dict(zip(columns, batch.columns, strict=True)))
    sampler.check()
    request.chosen |= {"columns": [names[end] for end in ends.columns], "bipartite": bool(request.bipartite)}
    edge_index, vertices = number_batches(
        batches(ends.columns), request.chosen["columns"], request.bipartite, request.num_nodes, request.job
    )
    if request.edge_column is not None:
        column, labels = find_column(request.edge_column, names, len(names)), []
        for batch in batches([column]):
            request.job.count_as_used(batch.nbytes)
            labels.append(batch.column(0))
        request.edge_labels = pa.chunked_array(labels, schema.types[column])
    return Listing(edge_index, len(vertices), vertices)


def open_table(part: Part, columns: list[str] | None = None) -> tuple[Any, Iterator[Any]]:
    """A file's schema, and its record batches of these columns."""
    if part.start.startswith(b"PAR1"):
        from pyarrow import parquet

        file = parquet.ParquetFile(part.bytes, buffer_size=1 << 20, pre_buffer=False)
        schema, batches = file.schema_arrow, file.iter_batches(PIECE_ROWS, columns=columns, use_threads=False)
    elif part.start.startswith(b"ARROW1"):
        file = pa.ipc.open_file(part.bytes)
        schema, batches = file.schema, map(file.get_batch, range(file.num_record_batches))
    else:
        batches = pa.ipc.open_stream(part.bytes)
        schema = batches.schema
    if len(set(schema.names)) < len(schema.names):
        raise ValueError(f"two columns have one name, among {schema.names}")

    def checked() -> Iterator[Any]:
        for batch in batches:
            batch = batch.select(columns or schema.names)
            # Arrow trusts a file's offsets, and its UTF-8, unless told to check them.
            batch.validate(full=True)
            yield batch

    return schema, checked()
