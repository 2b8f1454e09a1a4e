"""Reads the rows of text files under a layout, a block of lines at a time on all cores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._buffers import as_arrow, as_numpy, matches
from .._ends import NUMBER, Sampler, is_number, shown
from .._numbering import Numbering, Piece, in_parallel, new_edges
from ._cells import BLANKS, Group, split_cells
from ._ids import Ids, Lines, plain_integers
from ._layout import Layout, short_row
from ._parts import Part
from ._request import LineError, Request


class EdgeRows:
    """The rows read so far: their two ids, and the cells of the `kept` columns."""

    def __init__(self, request: Request, layout: Layout, kept: Sequence[int] = ()) -> None:
        self._request, job = request, request.job
        self._numberings = (Numbering(job), Numbering(job)) if request.bipartite else (Numbering(job),) * 2
        self._sides: tuple[list[Piece], list[Piece]] = [], []
        self.lines = Lines()
        self.kept: dict[int, list[Any]] = {column: [] for column in kept}
        self.sampler = Sampler(layout.ends, layout.names, layout.width)
        self.comments: list[tuple[str, int, str]] = []

    def read(self, part: Part, layout: Layout, marks: str = "#%") -> None:
        """Adds the rows of a file. Lines that start with one of `marks` are comments."""
        wanted = list(dict.fromkeys([*layout.ends.columns, *self.kept, *self.sampler.columns]))

        def read_block(block: tuple[bytes, range]) -> tuple[Group, list[Piece], list[tuple[int, str]]]:
            groups, comments = split_cells(*block, layout.separator, layout.width, wanted, marks)
            faults = [fault for group in groups if (fault := _first_fault(group, layout, *block))]
            if faults:
                raise min(faults, key=lambda fault: fault.line)
            rows = merge(groups, wanted)
            ids = (plain_integers(rows.columns[end]) for end in layout.ends.columns)
            return (
                rows,
                [numbering.add(side) for numbering, side in zip(self._numberings, ids, strict=True)],
                comments,
            )

        for rows, pieces, comments in in_parallel(
            read_block, part.blocks(layout.start), self._request.job.threads
        ):
            self.lines.blocks.append((part.path, rows.lines))
            for side, piece in zip(self._sides, pieces, strict=True):
                side.append(piece)
            for column, cells in self.kept.items():
                cells.append(rows.columns[column])
            self.comments += [(part.path, *comment) for comment in comments]
            held = sum(rows.columns[column].nbytes for column in self.kept) + getattr(rows.lines, "nbytes", 0)
            self._request.job.count_as_used(held + sum(150 + len(text) for _, text in comments))
            self.sampler.add(rows.columns)

    def column(self, index: int) -> Any:
        """The cells of one of the `kept` columns."""
        return pa.chunked_array(self.kept[index], pa.string()).cast(pa.large_string()).combine_chunks()

    def number(self) -> tuple[Any, list[Ids]]:
        """The edge_index, and the ids of both columns together, or of each side of a bipartite graph."""
        request, (sources, targets) = self._request, self._sides
        edge_index = new_edges(len(self.lines), request.job)
        if not request.bipartite:
            return edge_index, [Ids(self._numberings[0], sources + targets, edge_index, self.lines, request)]
        sides = zip(self._numberings, self._sides, np.split(edge_index, 2), strict=True)
        return edge_index, [Ids(*side, self.lines, request) for side in sides]


def merge(groups: list[Group], wanted: Sequence[int]) -> Group:
    """The groups' rows in the order of their lines. Cells that a row lacks are empty."""
    if len(groups) == 1 and set(wanted) <= groups[0].columns.keys():
        return groups[0]
    lines = np.concatenate([group.lines for group in groups] or [np.empty(0, np.int64)])
    order = np.argsort(lines, kind="stable")

    def column(index: int) -> Any:
        parts = [
            group.columns[index] if index < group.width else _empty(len(group.lines)) for group in groups
        ]
        return pa.concat_arrays(parts or [_empty(0)]).take(as_arrow(order))

    return Group(0, {index: column(index) for index in wanted}, lines[order])


def _empty(count: int) -> Any:
    return pa.Array.from_buffers(
        pa.string(), count, [None, pa.py_buffer(bytes(4 * count + 4)), pa.py_buffer(b"")]
    )


def _first_fault(group: Group, layout: Layout, data: bytes, lines: range) -> LineError | None:
    def text(line: int) -> str:
        return data.split(b"\n")[line - lines.start].decode()

    last_end = max(layout.ends.columns)
    if group.width <= last_end:
        return short_row(group.lines[0], text(group.lines[0]))
    ends = [group.columns[end] for end in layout.ends.columns]
    missing = (as_numpy(pc.binary_length(ends[0])) == 0) | (as_numpy(pc.binary_length(ends[1])) == 0)
    if group.width < layout.width and layout.separator == BLANKS:
        # A weight, or some other cell, has moved up into the place of a missing id.
        integers = matches(ends[0], "^-?[0-9]+$") & matches(ends[1], "^-?[0-9]+$")
        missing |= (~integers & matches(ends[1], f"^{NUMBER}$")) | (last_end > 1 and layout.regular)
    if missing.any():
        line = group.lines[int(missing.argmax())]
        return short_row(line, text(line))
    if group.width < layout.width and layout.regular and group.lines[-1] == lines[-1] and data[-1:] != b"\n":
        return LineError(lines[-1], f"the file ends in the middle of a row, at {shown(text(lines[-1]))}")
    most = max(layout.width, len(layout.names))
    if group.width > most and (last_end > 1 or not all(matches(end, f"^{NUMBER}$").all() for end in ends)):
        for line, cells in group.rows():
            only_numbers_follow = all(map(is_number, filter(None, cells[2:])))
            if any(cells[most:]) and (
                last_end > 1 or not (only_numbers_follow or all(map(is_number, cells[:2])))
            ):
                return LineError(
                    line,
                    f"{shown(text(line))} has {len(cells)} cells where most rows have {layout.width}; "
                    "put quotes round a name that holds the separator",
                )
    return None
