"""Writes tables as CSV or Parquet, a piece at a time. Importing this loads Arrow."""

from __future__ import annotations

import re
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._arrow import arrow_names
from .._buffers import as_arrow, as_numpy, from_texts, matches, string_buffers
from ._output import is_parquet, open_output

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_LEFT_ALONE = (
    r"(?is)^(?:[=+\-@'#＝＋－＠\s\pZ].*|true|false|[$£€(.]*\d[-+\d\s\pZ.,:/%e)$£€]*(?:[ap]m?)?"
    rf"|\d{{4}}-\d\d-\d\dt.*|\d*[-/ ]?{_MONTH}[-/ ]?\d[-\d/, ]*|\d+[-/ ]?{_MONTH})$"
).replace(r"\d", r"\p{Nd}")
# Spreadsheets keep 15 digits.
_SAFE_INTEGER = "^(?:0|-?[1-9][0-9]{0,14})$"
_OTHER_SUFFIX = r"(?i)\.(?:gz|bz2|xz|zst|zip|tsv|arrow|feather|ipc|jsonl?|xlsx?|np[yz])$"
_CELLS_AT_ONCE = 1 << 18


class Vertices(NamedTuple):
    """A column of vertex numbers, to be written as names. -1 is an empty cell."""

    numbers: NDArray[np.integer[Any]]


class TableWriter:
    """Set `names` before writing `Vertices`."""

    names: NDArray[Any]

    def __init__(self, file: IO[bytes], options: Namespace) -> None:
        self._file, self._exact, self.is_parquet = file, options.exact_names, is_parquet(options)
        self._parquet: Any = None
        self._has_header = False
        self._escaped: set[int] = set()

    def write(self, columns: dict[str, Any]) -> None:
        """Adds rows. A column is `Vertices`, NumPy's numbers, or Arrow's strings."""
        if self.is_parquet:
            from pyarrow import parquet

            table = pa.table({name: self._as_arrow(column) for name, column in columns.items()})
            self._parquet = self._parquet or parquet.ParquetWriter(self._file, table.schema)
            self._parquet.write_table(table)
            return
        if not self._has_header:
            self._file.write(",".join(columns).encode() + b"\n")
            self._has_header = True
        first, rows = next(iter(columns.values())), max(_CELLS_AT_ONCE // len(columns), 1)
        comma, nothing, line_end = from_texts([",", "", "\n"])
        for start in range(0, len(first.numbers if isinstance(first, Vertices) else first), rows):
            cells = [self._as_cells(column, slice(start, start + rows)) for column in columns.values()]
            cells[-1] = pc.binary_join_element_wise(cells[-1], line_end, nothing, null_handling="replace")
            offsets, text = string_buffers(
                pc.binary_join_element_wise(*cells, comma, null_handling="replace")
            )
            self._file.write(text[offsets[0] : offsets[-1]].data)

    @cached_property
    def _names(self) -> Any:
        if self.names.dtype != object:
            return as_arrow(self.names)
        is_text = not self.is_parquet or all(type(name) is str for name in self.names)
        return from_texts(map(str, self.names)) if is_text else arrow_names(self.names)

    def _as_arrow(self, column: Any) -> Any:
        if not isinstance(column, Vertices):
            return as_arrow(column) if isinstance(column, np.ndarray) else column
        numbers = column.numbers
        return self._names.take(
            pa.array(numbers, mask=numbers < 0) if (numbers < 0).any() else as_arrow(numbers)
        )

    def _as_cells(self, column: Any, rows: slice) -> Any:
        if not isinstance(column, Vertices):
            return pc.cast(self._as_arrow(column[rows]), pa.large_string())
        numbers = column.numbers[rows]
        if (numbers < 0).all():
            return pa.nulls(len(numbers), pa.large_string())
        names = self._as_arrow(Vertices(numbers))
        cells = pc.cast(names, pa.large_string())
        if names.type == pa.int64() and -(10**15) < as_numpy(names).min() <= as_numpy(names).max() < 10**15:
            return cells
        if not self._exact:
            unsafe = matches(cells, _NOT_LEFT_ALONE) & ~matches(cells, _SAFE_INTEGER)
            self._escaped.update(numbers[unsafe].tolist())
            cells = pc.if_else(as_arrow(unsafe), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
        if (needs_quotes := matches(cells, '[,"\r\n]')).any():
            quoted = pc.replace_substring_regex(pc.replace_substring(cells, '"', '""'), "(?s)^.+$", r'"\0"')
            cells = pc.if_else(as_arrow(needs_quotes), quoted, cells)
        return cells

    def close(self) -> None:
        if self._parquet is not None:
            self._parquet.close()

    def report_escapes(self) -> None:
        if count := len(self._escaped):
            warnings.warn(
                f"{count:,} name{'s have' if count > 1 else ' has'} a ' in front, to stay text in a "
                "spreadsheet; for exact names pass --exact-names, or -o FILE.parquet",
                stacklevel=1,
            )


@contextmanager
def open_table(options: Namespace) -> Iterator[TableWriter]:
    """Where a table goes: whole or not at all."""
    if other := re.search(_OTHER_SUFFIX, options.output or ""):
        raise ValueError(f"a table is written as CSV or Parquet, not as {other[0]}; name it .csv or .parquet")
    with open_output(options) as file:
        table = TableWriter(file, options)
        try:
            yield table
        finally:
            table.close()
    table.report_escapes()
