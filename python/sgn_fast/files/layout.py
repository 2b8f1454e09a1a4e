"""Works out from the top of an edge list how it is laid out: separator, titles, header, id columns."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from .named_graph import LineError, shown
from .rows import BLANKS, Row, is_number, split_rows, without_tail

_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 30
_MOST_RIVALS = 16
_WIDE_MATRIX = 100
_ID_SUFFIX = "(?P<suffix>(?:node|vertex)?(?:id|name)?)"
_USUAL_NAMES = [
    (re.compile(first + _ID_SUFFIX), re.compile(second + _ID_SUFFIX))
    for first, second in [
        ("(?:source|src|from|origin)", "(?:target|tgt|trg|dst|dest|destination|to)"),
        ("(?:node|vertex|id|nodeid)(?:1|a)", "(?:node|vertex|id|nodeid)(?:2|b)"),
        ("start(?:id|node)", "end(?:id|node)"),
    ]
]
_NEVER_IDS = {"", "unnamed0", "edgeid", "weight", "timestamp"}


@dataclass(frozen=True)
class Layout:
    """Where the edges are in a text file.

    Attributes:
        width: how many cells most rows have.
        start: the line where the edges begin.
        regular: none of the first edges has fewer cells than that.
        header: the row of column names, if there is one.
        presumed: the header is one only if every later id turns out to be a number.
        values: the columns of a matrix entry's value.
    """

    separator: str
    width: int
    start: int
    columns: tuple[int, int] = (0, 1)
    regular: bool = True
    header: Row | None = None
    presumed: bool = False
    values: tuple[int, ...] = ()


def find_layout(top: str, header: bool | None) -> Layout:
    """The layout of a file that begins with `top`. `header` is the user's word on the first row."""
    separator, rows = _choose_separator(top)
    if not rows:
        return Layout(separator, width=2, start=1)
    width = max(_usual_width(rows)[0], 2)
    named = None if header is False else _named_header(rows, separator, width, header)
    first = named if named is not None else _first_table_row(rows, separator, width, header)
    row, below = rows[first], rows[first + 1 :]
    for title in rows[:first]:
        if all(map(is_number, filter(None, title.cells))):
            raise short_row(title)
    if below:
        width = max(_usual_width(rows[first:])[0], 2)
    regular = len(below) > 1 and all(len(edge.cells) >= width for edge in rows[first:-1])
    if named is None and (_is_matrix(rows[first:], width) or _is_matrix(below, width)):
        raise LineError(
            row.line,
            "this looks like an adjacency matrix; save it as Matrix Market or with one edge a row, "
            "or if these are edges, name the two vertex columns 'source' and 'target'",
        )
    if header and _starts_with_numbers(row) and _names_in_comment(top, separator, row):
        raise LineError(
            row.line,
            f"{shown(row.text)} is an edge, since the column names are in the comment above it; "
            "leave out header=True (--header)",
        )
    # How pandas heads a table whose columns have no names.
    if header is None and row.cells[:3] == ["", "0", "1"] and below and below[0].cells[0]:
        raise header_question(row)

    if named is not None or header or (header is None and not _starts_with_numbers(row)):
        if sum(map(bool, row.cells)) < 2:
            raise short_row(row)
        columns = _header_columns(row, below, width)
        presumed = header is None and named is None
        if presumed and (not below or any(is_number(row.cells[column]) for column in columns)):
            raise header_question(row)
        if _has_row_names(row, below, width):
            columns = (columns[0] + 1, columns[1] + 1)
        start = row.line + 1 + sum(cell.count("\n") for cell in row.cells)
        return Layout(separator, width, start, columns, regular, row, presumed)
    margin = min(_margin(row) for row in rows[first:])
    return Layout(separator, width, row.line, (margin, margin + 1), regular)


def header_question(row: Row, because: str = "") -> LineError:
    """The error for a first row that could be either column names or an edge."""
    return LineError(
        row.line,
        f"{shown(row.text)} could be a header or an edge{because}; say which with header=True or "
        "header=False (--header, --no-header), and start any title rows with '# '",
    )


def short_row(row: Row) -> LineError:
    """The error for a row that lacks an id."""
    return LineError(row.line, f"expected two vertex ids, found {shown(row.text)}")


def _sample(top: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    # A quote that seems damaged may only mean that this is the wrong separator.
    with suppress(LineError):
        rows.extend(islice((row for row in split_rows(top, separator, 1) if not row.comment), _SAMPLE_ROWS))
    return rows


def _choose_separator(top: str) -> tuple[str, list[Row]]:
    samples = {mark: _sample(top, mark) for mark in "\t;," if mark in top}
    blanks = _sample(top, BLANKS)

    def evidence(rows: list[Row]) -> tuple[bool, int, int]:
        named = any(_named_columns(row) for row in rows[:_MOST_TITLE_ROWS])
        return named, sum(map(_starts_with_numbers, rows)), _usual_width(rows)[1]

    def splits_the_table(mark: str) -> bool:
        split = [len(row.cells) > 1 and mark in without_tail(row.text) for row in samples[mark]]
        return any(split) and (2 * sum(split) >= len(split) or all(split[split.index(True) :]))

    mark = max(filter(splits_the_table, samples), key=lambda mark: evidence(samples[mark]), default=None)
    if mark is None:
        return BLANKS, blanks
    named, numeric, regular = evidence(samples[mark])
    _, numeric_by_blanks, regular_by_blanks = evidence(blanks)
    if not named and not numeric and 2 * numeric_by_blanks >= len(blanks) > 0:
        return BLANKS, blanks
    if mark == "\t" and regular_by_blanks > regular:
        tabbed_ids = [cell for row in samples[mark] if len(row.cells) > 1 for cell in row.cells[:2]]
        if all(" " not in cell or all(map(is_number, cell.split())) for cell in tabbed_ids):
            return BLANKS, blanks
    return mark, samples[mark]


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Later rows win ties, as titles come first."""
    widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
    return widths.most_common(1)[0] if widths else (0, 0)


def _is_matrix(rows: list[Row], width: int) -> bool:
    """Whether the rows, less any labels in front, are a square of 0 and 1, or symmetric about zeros."""
    if len(rows) < 3 or any(len(row.cells) != width for row in rows):
        return False
    for labels in (0, 1):
        # Of a large matrix, the sample holds only the first rows.
        if len(rows) == width - labels or max(len(rows), _WIDE_MATRIX) < width:
            corner = [tuple(row.cells[labels : labels + len(rows)]) for row in rows]
            if all(is_number(cell) for cells in corner for cell in cells):
                values = np.array(corner, np.float64)
                if np.isin(values, (0, 1)).all() or (
                    (values == values.T).all() and not values.diagonal().any()
                ):
                    return True
    return False


def _names_in_comment(top: str, separator: str, row: Row) -> bool:
    """Whether the line above `row` is a comment with usual column names, as SNAP and NumPy write them."""
    above = next((other for other in split_rows(top, separator, 1) if other.line >= row.line - 1), row)
    return above.comment and _named_columns(above) is not None


def _margin(row: Row) -> int:
    return next(column for column, cell in enumerate(row.cells) if cell)


def _first_two(row: Row) -> list[str]:
    return [cell for cell in row.cells[_margin(row) :][:2] if cell]


def _starts_with_numbers(row: Row) -> bool:
    ids = _first_two(row)
    return len(ids) == 2 and all(map(is_number, ids))


def _plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _named_columns(row: Row) -> tuple[int, int] | None:
    names = [_plain_name(cell) for cell in row.cells]
    for patterns in _USUAL_NAMES:
        first, second = (list(filter(None, map(usual.fullmatch, names))) for usual in patterns)
        if first and second:
            source, target = min(product(first[:_MOST_RIVALS], second[:_MOST_RIVALS]), key=_unfitness)
            return names.index(source[0]), names.index(target[0])
    return None


def _unfitness(pair: tuple[re.Match[str], re.Match[str]]) -> tuple[bool, ...]:
    """Among several usual names, two that belong together come first, and ids before names, which repeat."""
    source, target = pair
    return (
        source[0].startswith("from") != target[0].startswith("to"),
        source["suffix"] != target["suffix"],
        source["suffix"].endswith("name"),
    )


def _could_be_edge(row: Row, separator: str, width: int) -> bool:
    ids = _first_two(row)
    if len(ids) < 2:
        return False
    # Between blanks, a sentence splits into cells too; its length gives it away.
    return separator != BLANKS or len(row.cells) <= width or all(map(is_number, row.cells[2:]))


def _named_header(rows: list[Row], separator: str, width: int, header: bool | None) -> int | None:
    """Which row holds usual column names, with nothing but titles above it."""
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if _starts_with_numbers(row):
            return None
        if not _named_columns(row) or (separator == BLANKS and len(row.cells) > width):
            continue
        set_apart = index == 0 or rows[index - 1].line < row.line - 1
        numbers_follow = index + 1 < len(rows) and all(map(_starts_with_numbers, rows[index + 1 :]))
        edges_above = any(_could_be_edge(above, separator, width) for above in rows[:index])
        # "from" and "to" are also words, which an edge further down may join.
        if set_apart or numbers_follow or not edges_above:
            return index
        if header and any(len(above.cells) != width for above in rows[:index]):
            return index
    return None


def _first_table_row(rows: list[Row], separator: str, width: int, header: bool | None) -> int:
    """Which row comes after the titles. Above words, a title could be a damaged edge unless set apart."""
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        is_label = header is not False and row.cells[0].endswith(":")
        if _starts_with_numbers(row) or (_could_be_edge(row, separator, width) and not is_label):
            if index == 0:
                return 0
            if _starts_with_numbers(row):
                # The header that the user speaks of may be the last of what looked like titles.
                return index - 1 if header and len(rows[index - 1].cells) > 1 else index
            return index if header is not False or rows[index - 1].line < row.line - 1 else 0
    return 0


def _header_columns(header: Row, below: list[Row], width: int) -> tuple[int, int]:
    if named := _named_columns(header):
        return named
    names = [_plain_name(cell) or cell for cell in header.cells]
    columns = [column for column, name in enumerate(names) if name not in _NEVER_IDS]
    if len(columns) < 2:
        columns = [column for column, name in enumerate(names) if name]
    if len(columns) > 2 and columns[0] == 0 and names[0] in ("id", "index"):
        firsts = [row.cells[0] for row in below]
        if len(set(firsts)) == len(firsts):
            raise LineError(
                header.line,
                f"column {shown(header.cells[0])} could number the rows or the vertices; "
                "name the two vertex columns 'source' and 'target'",
            )
    return columns[0], columns[1]


def _has_row_names(header: Row, below: list[Row], width: int) -> bool:
    """R and pandas start each row with its number, and between blanks leave no cell above it."""
    if not below or len(header.cells) != width - 1:
        return False
    return below[0].text.startswith('"1"') or (header.text[0] == " " and below[0].text.startswith("0 "))
