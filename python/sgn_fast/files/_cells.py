"""Lines of text to columns of cells, by Arrow's CSV reader.

Arrow takes only rows of one width, without comments. So an untidy block is first cleared of comments, blank
rows and remarks, and its rows are sorted by their widths.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from .._buffers import as_arrow, as_numpy, as_strings, from_texts, matches, string_buffers
from .._ends import NUMBER
from ._request import LineError

BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
MOST_COLUMNS = 1024
SPREADSHEET_ERROR = r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)"

_QUOTED = r'"(?:[^"]|"")*"'
# A remark, or the attributes that networkx adds.
TAIL_AFTER_BLANKS = r""" (?:[#%](?: [^"]*|$)|\{(?:'.*|\}))$"""


class Row(NamedTuple):
    """One row, for those who look at a few."""

    line: int
    cells: list[str]


class Group(NamedTuple):
    """Rows of one width: their trimmed cells by column, and their lines."""

    width: int
    columns: dict[int, Any]
    lines: range | NDArray[np.int64]

    def rows(self) -> Iterator[Row]:
        cells = zip(*(column.to_pylist() for column in self.columns.values()), strict=True)
        return (Row(int(line), list(row)) for line, row in zip(self.lines, cells, strict=True))


class Cells(NamedTuple):
    """A block's rows, and those of its comments that have no space after their mark."""

    groups: list[Group]
    comments: list[tuple[int, str]]


def split_lines(data: bytes) -> Any:
    """The lines of a block, without their ends."""
    return pc.split_pattern(_one_string(data.removesuffix(b"\n")), "\n").values


def split_cells(
    data: bytes, lines: range, separator: str, width: int = 0, wanted: Sequence[int] = (), marks: str = "#%"
) -> Cells:
    """The cells of a block. Of a tidy block whose rows have `width` cells, only the `wanted` columns."""
    if separator == BLANKS:
        data = _even_blanks(data)
    elif len(separator.encode()) > 1:
        data, separator = data.replace(separator.encode(), b"\x1f"), "\x1f"
    if wanted and max(wanted) < width < MOST_COLUMNS and not _needs_tidying(data, separator, marks):
        with suppress(pa.ArrowInvalid):
            columns = _parse(data, separator, width, wanted)
            first = columns[wanted[0]]
            if len(first) == len(lines) and pc.min(pc.binary_length(first)).as_py():
                return Cells([Group(width, columns, lines)], [])
    return _split_untidy(split_lines(data), lines.start, separator, marks)


def _parse(data: Any, separator: str, width: int, wanted: Sequence[int]) -> dict[int, Any]:
    # Arrow takes a first row without a line end for no row at all.
    data = data if data.endswith(b"\n") else data + b"\n"
    types = {str(column): pa.string() for column in wanted}
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=list(map(str, range(width)))
        ),
        csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in data),
        csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
    )
    columns = {int(name): table[name].combine_chunks() for name in types}
    if b'"' in data or (separator != BLANKS and (b" " in data or (separator != "\t" and b"\t" in data))):
        return {column: pc.ascii_trim_whitespace(cells) for column, cells in columns.items()}
    return columns


def _one_string(data: bytes) -> Any:
    return as_strings(np.array([0, len(data)], np.int64), data)


def _even_blanks(data: bytes) -> bytes:
    """Makes every blank a space and, unless there are quotes to heed, drops those that line up columns."""
    data = data.replace(b"\t", b" ")
    if not data.isascii():
        data = data.replace("\u00a0".encode(), b" ")
    chars = np.frombuffer(data, np.uint8)
    is_gap = chars <= ord(" ")
    if b'"' in data or not ((is_gap[1:] & is_gap[:-1]).any() or data[:1] == b" " or data[-1:] == b" "):
        return data
    keep = chars != ord(" ")
    keep[1:] |= keep[:-1] & (chars[:-1] != ord("\n"))
    return bytes(chars[keep].data).replace(b" \n", b"\n").removesuffix(b" ")


def _ends_in_quote(separator: str) -> str:
    mark = re.escape(separator)
    return rf'^(?: *(?:{_QUOTED}(?:[^"{mark}][^{mark}]*)?|[^" {mark}][^{mark}]*)?{mark})* *"(?:[^"]|"")*$'


def _needs_tidying(data: bytes, separator: str, marks: str) -> bool:
    if not any(mark in data for mark in f'{marks}"{{'.encode()):
        return False
    signs = rf"(?:^|[\s\pZ])[{marks}]| \{{"
    if b'"' in data:
        signs += r"|(?m:^ | $)|  " if separator == BLANKS else rf'|(?:^|\n|{re.escape(separator)}) +"'
    last_line = _one_string(data[data.rfind(b"\n", 0, -1) + 1 :])
    return bool(matches(_one_string(data), signs)[0] or matches(last_line, _ends_in_quote(separator))[0])


def _split_untidy(rows: Any, first_line: int, separator: str, marks: str) -> Cells:
    mark, lines = re.escape(separator), np.arange(first_line, first_line + len(rows))
    is_comment = matches(rows, rf"^[\s\pZ]*[{marks}]")
    is_comment &= ~matches(rows, rf"^\s*(?:{SPREADSHEET_ERROR}|###+[,;\t])")
    has_quotes = bool(matches(rows, '"').any())
    if separator == BLANKS:
        rows = _replace(rows, TAIL_AFTER_BLANKS, "", ~is_comment)
    rows = _replace(rows, rf"^([-+0-9.eE {mark}]*[0-9])\s+[#%].*", r"\1")
    keep = ~is_comment & ~matches(rows, rf'^(?:[\s\pZ{mark}]|"")*$')
    if has_quotes:
        rows, joined = _join_quoted(rows, keep, separator, first_line)
        keep, is_comment = keep & ~joined, is_comment & ~joined
    unspaced = np.flatnonzero(is_comment & matches(rows, r"^\s*[#%]+[^\s#%]"))
    comments = list(zip(lines[unspaced].tolist(), rows.take(as_arrow(unspaced)).to_pylist(), strict=True))
    rows, lines = rows.filter(as_arrow(keep)), lines[keep]
    if separator == "\t":
        rows = _replace(rows, f"^ *({NUMBER}) +({NUMBER}) *$", "\\1\t\\2")
    separators = rows
    if has_quotes:
        # Each match is a whole cell, so only a quote that starts one counts, as it does for Arrow.
        cell = rf" *((?:{_QUOTED})?[^{mark}]*)({mark}|$)"
        rows = pc.replace_substring_regex(pc.ascii_trim(rows, " "), cell, r"\1\2")
        separators = pc.replace_substring_regex(rows, cell, r"\2")
    widths = as_numpy(pc.count_substring(separators, separator)) + 1
    groups = []
    for width in np.unique(widths).tolist():
        offsets, data = string_buffers(rows.filter(as_arrow(widths == width)))
        text = np.insert(data[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], ord("\n")).tobytes()
        columns = _parse(text, separator, width, range(min(width, MOST_COLUMNS)))
        groups.append(Group(len(columns), columns, lines[widths == width]))
    return Cells(groups, comments)


def _replace(rows: Any, pattern: str, replacement: str, among: Any = True) -> Any:
    """Replaces only in the rows that match, as finding those is many times quicker."""
    found = as_arrow(matches(rows, pattern) & among)
    if not found.true_count:
        return rows
    return pc.replace_with_mask(
        rows, found, pc.replace_substring_regex(rows.filter(found), pattern, replacement)
    )


def _join_quoted(
    rows: Any, is_row: NDArray[np.bool_], separator: str, first_line: int
) -> tuple[Any, NDArray[np.bool_]]:
    """Makes one row of the lines that a quoted cell spans, and marks those that were joined to another."""
    joined, in_quote = np.zeros(len(rows), bool), _ends_in_quote(separator)
    opens = is_row & matches(rows, in_quote)
    if not opens.any():
        return rows, joined
    inside = pc.utf8_replace_slice(rows, 0, 0, '"')
    closes = np.flatnonzero(~matches(inside, in_quote))
    # Leniency here would let one stray quote swallow the rows up to the next.
    stray = matches(inside, rf'^{_QUOTED} *[^" {re.escape(separator)}]')
    texts = rows.to_pylist()
    for start in np.flatnonzero(opens).tolist():
        if not joined[start]:
            after = np.searchsorted(closes, start, "right")
            if after == len(closes) or stray[start + 1 : closes[after] + 1].any():
                raise LineError(first_line + start, "a quoted cell is damaged: its quote is never closed")
            texts[start] = "\n".join(texts[start : closes[after] + 1])
            joined[start + 1 : closes[after] + 1] = True
    return from_texts(texts), joined
