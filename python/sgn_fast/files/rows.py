"""Lines of text to rows of cells: comments, blank rows and quotes."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from .named_graph import LineError

BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""

COMMENT_MARKS = ("#", "%")
NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|##+(?=[,;\t]))")

is_number = re.compile(NUMBER).fullmatch

_TAIL_AFTER_BLANKS = re.compile(r"\s(?:[#%](?:\s|$)|\{(?:'|\}$))")
_NUMBER_AND_REMARK = re.compile(r"(-?[0-9]+)\s+[#%]")


class Row(NamedTuple):
    """One row that is not blank. A comment is a row too, for those who must look at it."""

    line: int
    text: str
    cells: list[str]
    comment: bool


def split_rows(text: str, separator: str, first_line: int) -> Iterator[Row]:
    """The rows of `text`, with their cells trimmed."""
    # Files joined end to end leave byte-order marks in the middle.
    lines = enumerate(text.replace("\ufeff", "").split("\n"), first_line)
    for number, line in lines:
        comment = line.lstrip().startswith(COMMENT_MARKS) and not SPREADSHEET_ERROR.match(line.lstrip())
        if '"' in line and not comment:
            cells = _split_quoted(line, lines, separator, number)
        elif separator == BLANKS:
            cells = without_tail(line).split()
        else:
            cells = [cell.strip() for cell in line.split(separator)]
        if separator != BLANKS and not comment and ("#" in line or "%" in line):
            cells = _without_remark(cells)
        if separator == "\t" and len(cells) == 1 and all(map(is_number, cells[0].split())):
            cells = cells[0].split()
        if any(cells):
            yield Row(number, line, cells, comment)


def without_tail(line: str) -> str:
    """A line of cells between blanks, less any remark after them or the attributes that networkx adds."""
    tail = _TAIL_AFTER_BLANKS.search(line)
    return line[: tail.start()] if tail else line


def _without_remark(cells: list[str]) -> list[str]:
    for column, cell in enumerate(cells):
        if found := _NUMBER_AND_REMARK.match(cell):
            return [*cells[:column], found[1]]
    return cells


def _split_quoted(line: str, later: Iterator[tuple[int, str]], separator: str, number: int) -> list[str]:
    """Splits a row with quotes in it, which may run on over `later` lines."""
    taken = [re.sub(r"\s", " ", line).strip() if separator == BLANKS else line]

    def lines() -> Iterator[str]:
        yield taken[0] + "\n"
        for _, following in later:
            taken.append(following)
            yield following + "\n"
        raise csv.Error("no closing quote")

    try:
        cells = next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))
        if len(taken) > 1:
            # Leniency here would let one stray quote swallow the rows up to the next.
            next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise LineError(number, f"a quoted cell is damaged ({error})") from None
    return [cell.strip() for cell in cells]
