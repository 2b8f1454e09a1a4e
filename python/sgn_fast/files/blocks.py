"""Reads the two id columns of a text file, a block of lines at a time on all cores.

Arrow's CSV reader takes each block that is a regular table of ordinary ids. Any other block is read row
by row, which is where the rules for untidy rows live and where faults get their line numbers.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from .layout import Layout, short_row
from .named_graph import LineError, shown
from .numbering import as_numpy
from .rows import BLANKS, COMMENT_MARKS, SPREADSHEET_ERROR, Row, is_number, split_rows
from .source import TextSource

_NEEDS_CARE = r'^$|^[#%{\pZ]|\pZ$|\pZ[#%]|["\p{Cc}\x{feff}]|[^\PZ ]'
_UNEVEN_BLANKS = r" [ \n#%{]|[\x0b\x0c\x1c-\x1f]|\xc2[\x85\xa0]|\xef\xbb\xbf"
_NOT_TEXT = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass
class Block:
    """The edges of some consecutive lines.

    Attributes:
        ids: each edge's first id, then each edge's second: int64 if all are plain integers, else text.
        lines: the line of each edge.
        comments: the comments that have the shape of an edge.
        zeros: the edges that are matrix entries of value 0.
    """

    ids: Any
    lines: Sequence[int] | NDArray[np.int64]
    comments: list[Row] = field(default_factory=list)
    zeros: Sequence[int] | NDArray[np.intp] = ()


def read_blocks(source: TextSource, layout: Layout) -> list[Block]:
    """The edges of a file."""
    blocks: list[Block] = []
    pending: deque[tuple[Future[Block | None], bytes, range]] = deque()

    def collect() -> None:
        table, data, lines = pending.popleft()
        # Reading row by row holds the GIL, so other threads would gain nothing, and would not hear Ctrl-C.
        blocks.append(
            table.result() or _read_rows(data.decode(errors="surrogateescape"), lines.start, layout)
        )
        # The ids, and their share of the edge_index to come.
        source.job.count_as_used(blocks[-1].ids.nbytes + 16 * len(blocks[-1].lines))

    with ThreadPoolExecutor(source.job.threads) as pool:
        for data, lines in _numbered(source, layout.start):
            pending.append((pool.submit(_read_regular, data, lines, layout), data, lines))
            if len(pending) > 2 * source.job.threads:
                collect()
        while pending:
            collect()
    return blocks


def _numbered(source: TextSource, start: int) -> Iterator[tuple[bytes, range]]:
    text = source.from_line(start) or source.next_block()
    while text:
        data = text.encode(errors="surrogateescape")
        count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) + (text[-1] != "\n")
        yield data, range(start, start + count)
        start += count
        text = source.next_block()


def _read_regular(data: bytes, lines: range, layout: Layout) -> Block | None:
    block = _read_table(data, lines, layout)
    if block is None and layout.separator == BLANKS and b'"' not in data:
        block = _read_table(_single_spaced(data), lines, layout)
    return block


def _single_spaced(data: bytes) -> bytes:
    """Drops the blanks that line up columns."""
    chars = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    keep = chars != ord(" ")
    keep[1:] |= keep[:-1] & (chars[:-1] != ord("\n"))
    return bytes(chars[keep].data).replace(b" \n", b"\n")


def _read_table(data: bytes, lines: range, layout: Layout) -> Block | None:
    """The edges of a regular block, or None if some row needs a closer look."""
    if b'"' in data and data.count(b'"') % 2:
        return None
    # Comments and empty cells show up among the ids only if no other column comes before those.
    hidden = (b"#", b"%", b"  ", b"\n ") if layout.separator == BLANKS else (b"#", b"%")
    if max(layout.columns) > 1 and any(mark in b"\n" + data for mark in hidden):
        return None
    if layout.separator == BLANKS and b"\t" in data:
        return None
    # Arrow takes a last row that is cut short inside a quote, or among blanks.
    last = data[data.rfind(b"\n", 0, -1) + 1 :].decode(errors="replace")
    if last.count('"') % 2 or len(last.split(layout.separator.strip(" ") or None)) < layout.width:
        return None
    types = {f"f{column}": pa.string() for column in layout.columns}
    types |= {f"f{column}": pa.float64() for column in layout.values}
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, autogenerate_column_names=True),
            csv.ParseOptions(delimiter=layout.separator),
            csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    if table.num_rows != len(lines):
        return None
    text = pa.concat_arrays(table.column(0).chunks + table.column(1).chunks)
    if layout.separator != BLANKS and b" " in data:
        text = pc.ascii_trim(text, " ")
    if (numbers := _plain_integers(text)) is not None:
        values = [as_numpy(column.combine_chunks(), np.float64) for column in table.columns[2:]]
        return Block(numbers, lines, zeros=np.flatnonzero(~np.any(values, axis=0)) if values else ())
    if layout.values:
        return None
    if layout.separator == BLANKS and pc.match_substring_regex(pa.scalar(data), _UNEVEN_BLANKS).as_py():
        return None
    cells = data.partition(b"\n")[0].count(layout.separator.encode()) + 1
    if cells != layout.width or pc.any(pc.match_substring_regex(text, _NEEDS_CARE)).as_py():
        return None
    return Block(text, lines)


def _plain_integers(text: Any) -> NDArray[np.int64] | None:
    """The ids as numbers, if nothing is lost by that: Arrow alone would also take "007" and "0x7"."""
    if not len(text):
        return np.empty(0, np.int64)
    # A cast that fails takes long, so words are told by the first of them.
    if not text[0].as_py().lstrip("-").isdecimal():
        return None
    try:
        numbers = as_numpy(pc.cast(text, pa.int64()), np.int64)
    except pa.ArrowInvalid:
        return None
    _, offsets, data = text.buffers()
    starts, chars = np.frombuffer(offsets, np.int32, len(text) + 1), np.frombuffer(data, np.uint8)
    # Whatever Arrow took that is not plain starts with a zero or a sign, and few plain ids do.
    odd = np.flatnonzero(chars.take(starts[:-1]) <= ord("0"))
    at = starts[odd[starts[odd + 1] - starts[odd] > 1]]
    return numbers if ((chars[at] == ord("-")) & (chars[at + 1] > ord("0"))).all() else None


def _read_rows(text: str, first_line: int, layout: Layout) -> Block:
    sources, targets, comments, zeros = [], [], [], []
    lines: list[int] = []
    cut_off = 0 if text.endswith("\n") else first_line + text.count("\n")
    for row in split_rows(text, layout.separator, first_line):
        if row.comment:
            if could_be_name(row, layout):
                comments.append(row)
            continue
        source, target = _row_ids(row, layout)
        if row.line == cut_off and len(row.cells) < layout.width and layout.regular:
            raise LineError(row.line, f"the file ends in the middle of a row, at {shown(row.text)}")
        if layout.values and _is_zero(row.cells[2 : 2 + len(layout.values)]):
            zeros.append(len(lines))
        sources.append(source)
        targets.append(target)
        lines.append(row.line)
    ids = pa.array(sources + targets, pa.string())
    numbers = _plain_integers(ids)
    return Block(ids if numbers is None else numbers, np.array(lines, np.int64), comments, zeros)


def _is_zero(parts: list[str]) -> bool:
    return bool(parts) and all(is_number(part) and float(part) == 0 for part in parts)


def could_be_name(comment: Row, layout: Layout) -> bool:
    """Whether a comment could also be an edge from a name such as a hashtag."""
    first = comment.cells[0]
    return len(comment.cells) == layout.width and len(first.lstrip("#%")) > 0 and not first[1].isspace()


def _row_ids(row: Row, layout: Layout) -> tuple[str, str]:
    cells = row.cells
    first, second = layout.columns
    if len(cells) <= max(first, second) or not cells[first] or not cells[second]:
        raise short_row(row)
    ids = cells[first], cells[second]
    if ids[0].removeprefix("-").isdecimal() and ids[1].removeprefix("-").isdecimal():
        return ids
    for name in ids:
        if found := _NOT_TEXT.search(name):
            if found[0] > "\x7f":
                raise LineError(row.line, f"{shown(row.text)} is not UTF-8; save the file as UTF-8")
            raise LineError(row.line, f"the id {shown(name)} holds a control character")
        if SPREADSHEET_ERROR.fullmatch(name) or name in COMMENT_MARKS:
            raise short_row(row)
    if len(cells) > layout.width and not all(map(is_number, ids)):
        if any(cells[layout.width :]) and not all(map(is_number, filter(None, cells[2:]))):
            raise LineError(
                row.line,
                f"{shown(row.text)} has {len(cells)} cells where most rows have {layout.width}; "
                "put quotes round a name that holds the separator",
            )
    elif len(cells) < layout.width and layout.separator == BLANKS and is_number(ids[1]):
        # The weight has moved up into the place of a missing id.
        raise short_row(row)
    return ids
