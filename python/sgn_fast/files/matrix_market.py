"""Matrix Market files. The entries of a sparse one are an edge list under a line of sizes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import StringIO
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from .blocks import read_blocks
from .edge_list import vertex_numbers
from .layout import Layout
from .named_graph import LineError, NamedGraph, matrix_graph, shown
from .rows import BLANKS, split_rows
from .source import TextSource

# Network Repository writes the banner with a single percent sign.
BANNER = re.compile(r"\s*%+ ?MatrixMarket\b(.*)", re.IGNORECASE)


def read_matrix_market(source: TextSource) -> NamedGraph:
    """The graph of a matrix."""
    banner = BANNER.match(source.top)
    kind = set(banner[1].lower().split()) if banner else set()
    rows = (row for row in split_rows(source.top, BLANKS, 1) if not row.comment)
    sizes = next(rows, None)
    if sizes is None:
        raise ValueError("the Matrix Market file ends before its line of sizes")
    count, expected = (2, "rows and columns") if "array" in kind else (3, "rows, columns and entries")
    if len(sizes.cells) != count or not all(re.fullmatch("[0-9]{1,18}", cell) for cell in sizes.cells):
        raise LineError(sizes.line, f"expected the numbers of {expected}, found {shown(sizes.text)}")
    num_rows, num_columns, *num_entries = map(int, sizes.cells)
    if "array" in kind:
        below = chain(StringIO(source.from_line(sizes.line + 1)), source.stream)
        edge_index = _dense_entries(below, (num_rows, num_columns), kind)
    else:
        width = max(len(next(rows, sizes).cells), 2)
        values = () if "pattern" in kind else (2, 3)[: width - 2]
        blocks = read_blocks(source, Layout(BLANKS, width, sizes.line + 1, values=values))
        edge_index = vertex_numbers(blocks, 1, (num_rows, num_columns), source.job)
        _check_count(num_entries[0], edge_index.shape[1])
        if any(len(block.zeros) for block in blocks):
            kept = [np.isin(np.arange(len(block.lines)), block.zeros, invert=True) for block in blocks]
            edge_index = edge_index.compress(np.concatenate(kept), axis=1)
    return matrix_graph(edge_index, (num_rows, num_columns), 1, source.job)


def _check_count(promised: int, found: int) -> None:
    if promised != found:
        raise ValueError(f"the line of sizes promises {promised:,} entries, but the file holds {found:,}")


def _dense_entries(lines: Iterator[str], shape: tuple[int, int], kind: set[str]) -> NDArray[np.int64]:
    """The places of the values other than 0, which are listed column by column."""
    values = np.count_nonzero(np.loadtxt(lines, comments="%", ndmin=2), axis=1) > 0
    if not kind & {"symmetric", "skew-symmetric", "hermitian"}:
        _check_count(shape[0] * shape[1], len(values))
        return np.array(np.nonzero(values.reshape(shape, order="F")), np.int64)
    if shape[0] != shape[1]:
        raise ValueError(f"a symmetric matrix is square, but this one is {shape[0]} by {shape[1]}")
    no_diagonal = int("skew-symmetric" in kind)
    _check_count(shape[0] * (shape[0] + 1 - 2 * no_diagonal) // 2, len(values))
    columns, rows = np.triu_indices(shape[0], no_diagonal)
    return np.array([rows[values], columns[values]], np.int64)
