"""Matrix Market and DIMACS: edge lists under a line of sizes, whose ids are vertex numbers from 1."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._buffers import as_numpy, matches
from .._ends import Ends, shown
from .._listing import Listing
from .._numbering import join_sides
from ._cells import BLANKS, split_cells
from ._layout import Layout, Top
from ._parts import Part
from ._request import LineError, Request
from ._rows import EdgeRows, merge

# Network Repository writes the banner with a single percent sign.
BANNER = re.compile(r"\s*%+ ?MatrixMarket\b(.*)", re.IGNORECASE)
PROBLEM_LINE = re.compile(r"\s*(?:(?:c\b|[#%]).*\s+)*p[ \t]+([a-z]+)[ \t]+(\d{1,18})[ \t]+(\d{1,18})\b.*")
_ZERO = r"^[+-]?(?:0+\.?0*|\.0+)(?:[eE][+-]?[0-9]+)?$"
_SYMMETRIES = {"symmetric", "skew-symmetric", "hermitian"}


def matrix_listing(entries: NDArray[np.int64], shape: Sequence[int], first: int, request: Request) -> Listing:
    """The graph of a matrix's 0-based `entries`: two-sided unless the matrix is square."""
    names, columns = (range(first, first + count) for count in shape)
    request.chosen["bipartite"] = bool(request.bipartite) or shape[0] != shape[1]
    if request.chosen["bipartite"]:
        names = join_sides(entries, {"row": names, "column": columns}, request.job)
    return Listing(entries, len(names), names)


def read_matrix_market(part: Part, request: Request) -> Listing:
    """The graph of a matrix."""
    banner, top = BANNER.match(part.top), Top(part.top, BLANKS)
    kind = set(banner[1].lower().split()) if banner else set()
    if not top.rows:
        raise ValueError("the Matrix Market file ends before its line of sizes")
    (line, sizes), below = top.rows[0], top.rows[1:]
    count, expected = (2, "rows and columns") if "array" in kind else (3, "rows, columns and entries")
    commented = re.fullmatch(r"%+\s*(\d+)\s+(\d+)\s+(\d+)\s*", "".join(top.lines[line - 2 : line - 1]))
    if commented and count == 3 and (len(sizes) != 3 or not sizes[2].isdecimal() or sizes[0] != commented[1]):
        # Network Repository has files like this. The count of entries will bear it out.
        line, sizes, below = line - 1, list(commented.groups()), top.rows
    if len(sizes) != count or not all(re.fullmatch("[0-9]{1,18}", cell) for cell in sizes):
        raise LineError(line, f"expected the numbers of {expected}, found {shown(top.lines[line - 1])}")
    shape = int(sizes[0]), int(sizes[1])
    if kind & _SYMMETRIES and shape[0] != shape[1]:
        raise ValueError(f"a symmetric matrix is square, but this one is {shape[0]} by {shape[1]}")
    if "array" in kind:
        entries = _dense_entries(part, line + 1, shape, kind, request)
    else:
        width = max(len(below[0].cells) if below else 2, 2)
        values = () if "pattern" in kind else (2, 3)[: width - 2]
        layout = Layout(BLANKS, width, line + 1, Ends((0, 1), "columns"))
        entries, rows = _read_entries(part, layout, shape, request, values)
        _check_count(int(sizes[2]), entries.shape[1])
        zeros = [np.concatenate([matches(cells, _ZERO) for cells in rows.kept[value]]) for value in values]
        if zeros and (is_zero := np.all(zeros, axis=0)).any():
            entries = entries.compress(~is_zero, axis=1)
    if kind & _SYMMETRIES and request.bipartite:
        entries = np.hstack([entries, entries[::-1, entries[0] != entries[1]]])
    return matrix_listing(entries, shape, 1, request)._replace(
        oriented=bool(request.bipartite or not kind & _SYMMETRIES)
    )


def read_dimacs(part: Part, request: Request) -> Listing:
    """Rows `e u v` or `a u v ...` under `p kind n m`; or, as the PACE challenges have them, `u v`."""
    problem = PROBLEM_LINE.match(part.top)
    if problem is None or problem[1] in ("cnf", "wcnf", "hs"):
        raise ValueError(
            "expected a DIMACS line such as 'p edge 5 7', with the numbers of vertices and edges"
        )
    count, promised = int(problem[2]), int(problem[3])
    first = re.compile(r"^[ \t]*([ae]\s|\d).*", re.MULTILINE).search(part.top, problem.end())
    cells = first[0].split() if first else ["e", "1", "1"]
    ends = Ends((0, 1) if cells[0].isdecimal() else (1, 2), "columns")
    layout = Layout(BLANKS, max(len(cells), 2), problem[0].count("\n") + 2, ends, regular=False)
    edge_index, _ = _read_entries(part, layout, (count, count), request, marks="#%cn")
    # Some files list each edge once and count it twice, and some do the reverse.
    if edge_index.shape[1] not in (2 * promised, promised / 2):
        _check_count(promised, edge_index.shape[1])
    return Listing(edge_index, count, range(1, count + 1), oriented=cells[0] != "e")


def _read_entries(
    part: Part,
    layout: Layout,
    shape: tuple[int, int],
    request: Request,
    kept: Sequence[int] = (),
    marks: str = "#%",
) -> tuple[NDArray[np.int64], EdgeRows]:
    rows = EdgeRows(replace(request, bipartite=False), layout, kept)
    rows.read(part, layout, marks)
    entries, (ids,) = rows.number()
    ids.as_vertex_numbers(1, shape)
    return entries, rows


def _check_count(promised: int, found: int) -> None:
    if promised != found:
        raise ValueError(f"the line of sizes promises {promised:,} entries, but the file holds {found:,}")


def _dense_entries(
    part: Part, start: int, shape: tuple[int, int], kind: set[str], request: Request
) -> NDArray[np.int64]:
    """The places of the values other than 0, which are listed column by column."""
    columns, blocks = range(1 + ("complex" in kind)), [np.empty(0, bool)]
    for block in part.blocks(start):
        rows = merge(split_cells(*block, BLANKS, len(columns), columns).groups, columns)
        blocks.append(
            np.any([as_numpy(pc.cast(rows.columns[column], "float64")) for column in columns], axis=0)
        )
        request.job.count_as_used(18 * len(rows.lines))
    values = np.concatenate(blocks)
    if not kind & _SYMMETRIES:
        _check_count(shape[0] * shape[1], len(values))
        return np.array(np.nonzero(values.reshape(shape, order="F")), np.int64)
    no_diagonal = int("skew-symmetric" in kind)
    _check_count(shape[0] * (shape[0] + 1 - 2 * no_diagonal) // 2, len(values))
    return np.array(np.triu_indices(shape[0], no_diagonal), np.int64)[::-1].compress(values, axis=1)
