"""Works out from the top of an edge list how it is laid out: separator, titles, header and ends."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from .._ends import Ends, choose_ends, is_number, shown
from .._headers import name_things, named_ends
from ._cells import BLANKS, TAIL_AFTER_BLANKS, Row, split_cells
from ._parts import LONG_LINE, LONGEST_LINE
from ._request import LineError, Request, header_question
from ._shapes import refuse_other_shapes

MISSING_VALUE = r"(?i:n/?a|<na>|nan|null|none|\\N|-?inf|[-?.])"
_MOST_TITLE_ROWS = 30
# Any comments, then enough rows to judge by.
_SAMPLE = re.compile(r"(?:[^\S\n]*(?:[#%].*)?\n)*(?:.*\n?){0,250}")


@dataclass(frozen=True)
class Layout:
    """Where the edges are in a text file.

    Attributes:
        width: How many cells most rows have.
        start: The line where the edges begin.
        regular: None of the first edges has fewer cells than `width`.
        names: Those of the columns, from the header or from a comment.
        header: The row of column names or counts, if there is one.
        presumed: The header is one only if every later id turns out to be a number.
        first: The first row of edges.
    """

    separator: str
    width: int
    start: int
    ends: Ends
    regular: bool = True
    names: tuple[str, ...] = ()
    header: Row | None = None
    presumed: bool = False
    first: Row | None = None


class Top:
    """The first rows of a file, split at the separator that fits them best."""

    def __init__(self, text: str, delimiter: str | None) -> None:
        self.sample = _SAMPLE.findall(text[: text.find("\n", 1 << 22) + 1 or None])[0]
        self.lines: list[str] = self.sample.split("\n")
        if max(map(len, self.lines)) > LONGEST_LINE:
            raise ValueError(LONG_LINE)
        self.separator, self.rows = (
            (delimiter, self.split(delimiter)) if delimiter else self._choose_separator()
        )

    def text(self, row: Row) -> str:
        return self.lines[row.line - 1]

    def split(self, separator: str) -> list[Row]:
        lines = self.lines
        while True:
            try:
                cells = split_cells("\n".join(lines).encode(), range(1, len(lines) + 1), separator)
                return sorted(row for group in cells.groups for row in group.rows())
            except LineError as error:
                # A quote that seems damaged may only mean that this is the wrong separator.
                lines = lines[: error.line - 1]

    def _choose_separator(self) -> tuple[str, list[Row]]:
        samples = {mark: self.split(mark) for mark in "\t;,|" if mark in self.sample}
        blanks = self.split(BLANKS)

        def evidence(rows: list[Row]) -> tuple[bool, int, int]:
            named = any(
                named_ends(row.cells, True) for row in rows[:_MOST_TITLE_ROWS] if not _is_numeric(row)
            )
            return named, sum(map(_is_numeric, rows)), _usual_width(rows)[1]

        def splits_the_table(mark: str) -> bool:
            split = [
                len(row.cells) > 1 and mark in re.sub(TAIL_AFTER_BLANKS, "", self.text(row))
                for row in samples[mark]
            ]
            # Names such as sp|P12345|X hold bars.
            if (
                mark == "|"
                and not any(evidence(samples[mark])[:2])
                and _usual_width(blanks)[1] == len(blanks)
            ):
                return False
            return any(split) and (2 * sum(split) >= len(split) or all(split[split.index(True) :]))

        def fitness(mark: str) -> tuple[bool, bool, int, int]:
            named, numeric, regular = evidence(samples[mark])
            return named, mark == "\t" and regular == len(samples[mark]), numeric, regular

        mark = max(filter(splits_the_table, samples), key=fitness, default=None)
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


def find_layout(text: str, request: Request) -> Layout:
    """The layout of a file that begins with `text`."""
    top = Top(text, request.delimiter)
    rows, header = top.rows, request.header
    if not rows:
        return Layout(top.separator, 2, 1, Ends((0, 1), "columns"))
    if request.delimiter is None and re.match("[0-9]+::[0-9]", top.text(rows[-1])):
        raise LineError(
            rows[-1].line,
            "the cells seem to have '::' between them; pass delimiter='::' (--delimiter). "
            "Ratings, whose users and items are numbered apart, also need bipartite=True (--bipartite)",
        )
    width = max(_usual_width(rows)[0], 2)
    named = None if header is False else _named_header(top, width, request)
    at = named if named is not None else _first_table_row(top, width, header)
    row, below = rows[at], rows[at + 1 :]
    width = max(_usual_width(below if named is not None and below else rows[at:])[0], 2)
    konect = re.match(r"\s*% *(?:a?sym|bip)\b", text) is not None
    if not (named is not None or request.columns or request.format or konect):
        refuse_other_shapes(text, rows, at, top.separator == BLANKS)
    for title in rows[:at]:
        if not header and all(map(is_number, filter(None, title.cells))):
            raise short_row(
                title.line, top.text(title), "; if this row holds a count, pass header=True (--header)"
            )

    names = [] if named is not None else _names_in_comment(top, row, width, request)
    words_above_numbers = bool(below) and _is_numeric(below[0]) and not _is_numeric(row)
    words_above_numbers |= _heads_numbers(row.cells, below, Ends((0, 1), "position"))
    if header and names and not words_above_numbers:
        raise LineError(
            row.line,
            f"{shown(top.text(row))} is an edge, since the column names are in the comment above it; "
            "leave out header=True (--header)",
        )
    if header is None and named is None:
        header = False if _is_numeric(row) or (names and not words_above_numbers) else None
        if not names and not konect and _numbers_the_columns(row, below, top.separator):
            raise header_question(row.line, top.text(row))
    if header is False:
        regular = len(below) > 1 and all(len(edge.cells) >= width for edge in rows[at:-1])
        margin = min(_margin(edge) for edge in rows[at:])
        ends = choose_ends(names, width, request.columns)
        if not names and not request.columns:
            ends = ends._replace(columns=(margin, margin + 1))
        if not request.columns:
            # A comment may be prose, so the names in it are checked as positions are.
            ends = ends._replace(chosen_by="columns" if konect else "position")
        return Layout(top.separator, width, row.line, ends, regular, tuple(names), first=row)

    if not header and sum(map(bool, row.cells)) < 2:
        raise short_row(row.line, top.text(row), "; if something else separates the cells, pass delimiter=")
    names = _header_names(top, row, below, width)
    ends = choose_ends(names, max(width, len(names)), request.columns)
    if len(names) < width and ends.chosen_by == "names":
        # Such a header may leave out a column of row numbers.
        ends = ends._replace(chosen_by="position")
    presumed = header is None and named is None and not _heads_numbers(names, below, ends)
    if presumed and (
        not below
        or any(map(is_number, [(names or row.cells)[end] for end in ends.columns if end < len(row.cells)]))
    ):
        raise header_question(row.line, top.text(row))
    start = row.line + 1 + sum(cell.count("\n") for cell in row.cells)
    regular = len(below) > 1 and all(len(edge.cells) >= width for edge in below[:-1])
    return Layout(
        top.separator, width, start, ends, regular, tuple(names), row, presumed, next(iter(below), None)
    )


def short_row(line: int, text: str, advice: str = "") -> LineError:
    """The error for a row that lacks an id."""
    return LineError(line, f"expected two vertex ids, found {shown(text)}{advice}")


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Later rows win ties, as titles come first."""
    widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
    return widths.most_common(1)[0] if widths else (0, 0)


def _margin(row: Row) -> int:
    return next((column for column, cell in enumerate(row.cells) if cell), 0)


def _first_two(row: Row) -> list[str]:
    return [cell for cell in row.cells[_margin(row) :][:2] if cell]


def _is_numeric(row: Row) -> bool:
    ids = _first_two(row)
    return len(ids) == 2 and all(map(is_number, ids))


def _could_be_edge(row: Row, separator: str, width: int) -> bool:
    if len(_first_two(row)) < 2:
        return False
    # Between blanks, a sentence splits into cells too; its length gives it away.
    return separator != BLANKS or len(row.cells) <= width or all(map(is_number, row.cells[2:]))


def _asked_for(names: list[str], request: Request) -> bool:
    return request.columns is not None and all(column in names for column in request.columns)


def _named_header(top: Top, width: int, request: Request) -> int | None:
    """Which row holds names that only columns have, with nothing but titles above it."""
    rows = top.rows
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if _asked_for(row.cells, request):
            return index
        if _is_numeric(row):
            return None
        ends = named_ends(row.cells, beyond_doubt=True) or name_things(row.cells)
        if not ends or (top.separator == BLANKS and len(row.cells) > width):
            continue
        # Vertices are named user1 and user2 too, or "book" and "author" in a list of words.
        stem = row.cells[ends[0]].rstrip("0123456789")
        ids = {cell for other in rows[index + 1 :] if other.cells != row.cells for cell in other.cells[:2]}
        if (
            not request.header
            and stem != row.cells[ends[0]]
            and any(cell.rstrip("0123456789") == stem for cell in ids)
        ):
            continue
        if not request.header and not named_ends(row.cells) and all(map(str.isalpha, [*ids, *row.cells])):
            continue
        set_apart = index == 0 or rows[index - 1].line < row.line - 1
        numbers_follow = index + 1 < len(rows) and all(map(_is_numeric, rows[index + 1 :]))
        edges_above = any(_could_be_edge(above, top.separator, width) for above in rows[:index])
        # "from" and "to" are also words, which an edge further down may join.
        if set_apart or numbers_follow or not edges_above:
            return index
        if request.header and any(len(above.cells) != width for above in rows[:index]):
            return index
    return None


def _first_table_row(top: Top, width: int, header: bool | None) -> int:
    """Which row comes after the titles. Above words, a title could be a damaged edge unless set apart."""
    rows = top.rows
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        is_label = header is not False and row.cells[0].endswith(":")
        if _is_numeric(row) or (_could_be_edge(row, top.separator, width) and not is_label):
            if index == 0:
                return 0
            if _is_numeric(row):
                # The header that the user speaks of may be the last of what looked like titles.
                above = rows[index - 1].cells
                return index - 1 if header and (len(above) > 1 or is_number(above[0])) else index
            return index if header is not False or rows[index - 1].line < row.line - 1 else 0
    return 0


def _names_in_comment(top: Top, row: Row, width: int, request: Request) -> list[str]:
    """The column names in a comment above `row`, as SNAP, BioGRID and NumPy write them."""
    above = top.lines[: row.line - 1][-_MOST_TITLE_ROWS:]
    for line in reversed(above):
        text = re.sub(r"(?i)^[\s#%]+(?:(?:columns|fields|format) *:\s*)?", "", line).rstrip()
        marks = [mark for mark in (top.separator.strip(" "), "\t", ",") if mark and mark in text]
        names = [name.strip(' "') for name in text.split(marks[0] if marks else None)]
        ends = named_ends(names, beyond_doubt=not _is_numeric(row)) or name_things(names)
        is_prose = not marks and ends is not None and "to" in names and ends[1] - ends[0] != 1
        fits = ends and not is_prose and (len(names) == width or len(names) == 2 < width)
        # Any words will do just above the table, if they line up with its cells and are none of them.
        if (
            line is above[-1]
            and len(names) == width > 2
            and marks[:1] == [top.separator]
            and ", " not in text
        ):
            cells = {cell for other in top.rows for cell in other.cells}
            fits = fits or not any(is_number(name) or name in cells for name in names)
        if line.lstrip().startswith(("#", "%")) and (fits or _asked_for(names, request)):
            return names
    return []


def _header_names(top: Top, header: Row, below: list[Row], width: int) -> list[str]:
    """A name for each column, or none where the header does not line up with them."""
    if below and len(header.cells) == width - 1:
        # R and pandas start each row with its number, and between blanks leave no cell above it.
        first = top.text(below[0])
        if first.startswith('"1"') or (top.text(header)[0] == " " and first.startswith("0 ")):
            return ["", *header.cells]
    lines_up = len(header.cells) > 1 and (top.separator != BLANKS or len(header.cells) <= width)
    return header.cells if lines_up else []


def _heads_numbers(names: list[str], below: list[Row], ends: Ends) -> bool:
    """Whether a word stands above a column of numbers such as weights, which makes its row a header."""
    return len(below) > 1 and any(
        column not in ends.columns
        and not re.fullmatch(MISSING_VALUE, name)
        and not any(map(is_number, names))
        and (name or column == 0)
        and all(column < len(row.cells) and is_number(row.cells[column]) for row in below)
        for column, name in enumerate(names)
    )


def _numbers_the_columns(row: Row, below: list[Row], separator: str) -> bool:
    """Whether a row could be how pandas heads columns without names: 0, 1 and so on."""
    numbers = row.cells[_margin(row) :]
    if not below or len(numbers) < 2 or numbers != list(map(str, range(len(numbers)))):
        return False
    if not row.cells[0]:
        return bool(below[0].cells[0])
    if len(numbers) == 2:
        # As an edge, it would be cut off from the rest, whose ids do not go on from there.
        return separator != BLANKS and {"0", "1", "2"}.isdisjoint(
            cell for edge in below for cell in edge.cells
        )
    return len(numbers) > 3 or not any(cell.isdecimal() for edge in below for cell in edge.cells[2:])
