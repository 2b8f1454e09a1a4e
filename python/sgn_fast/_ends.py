"""Which two columns of a table hold the ends of its edges.

A header may name them. Otherwise they are the first two, and the checks here only ever refuse.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._buffers import as_arrow, without_views
from ._checks import whole_number
from ._headers import could_name_vertices, is_measure, named_ends, names_a_thing, two_kinds, words_of

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
is_number = re.compile(NUMBER).fullmatch

Columns: TypeAlias = tuple[int, int] | tuple[str, str]


_ROW_NUMBERS = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_0__")
_TIME = re.compile(r"1[0-9]{9}(?:[0-9]{3})?|[0-9]{4}-[0-9]{2}-[0-9]{2}\b.*")
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 20_000, 12
# Weights and times overlap with ids by chance, so a rival pair must be clearly ahead.
_MARGIN = 1.25
_FEW_VALUES = 12


class Ends(NamedTuple):
    """Two columns, and what chose them: "columns", "names" or "position"."""

    columns: tuple[int, int]
    chosen_by: str


def check_columns(columns: Any) -> Columns | None:
    """The `columns=` argument."""
    if columns is None:
        return None
    pair = (
        tuple(columns) if hasattr(columns, "__len__") and not isinstance(columns, str | bytes | set) else ()
    )
    if len(pair) != 2:
        raise TypeError(f"columns is {columns!r}, but must be two names or two positions from 0")
    if not all(isinstance(column, str) for column in pair):
        pair = tuple(whole_number("a position in columns", column, 0, 2**31) for column in pair)
    if pair[0] == pair[1]:
        raise ValueError(f"columns is {columns!r}, but must be two different columns")
    return pair[0], pair[1]


def shown(text: str) -> str:
    """A piece of the input, made short and printable for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def find_column(column: int | str, names: Sequence[str], width: int) -> int:
    """The position of a column that the user asks for."""
    if isinstance(column, int):
        if column >= width:
            raise ValueError(f"there is no column {column}: the {width} columns are numbered from 0")
        return column
    if names.count(column) != 1:
        known = ", ".join(map(shown, names[:40])) or "without names; give positions from 0"
        raise ValueError(f"{names.count(column) or 'no'} columns are named {shown(column)}; they are {known}")
    return names.index(column)


def choose_ends(names: Sequence[str], width: int, columns: Columns | None) -> Ends:
    """The ends, as far as the column names (if any) and the user tell. A `Sampler` must check them."""
    if width < 2:
        raise ValueError(f"edges need two columns, but there {'is one' if width else 'are none'}")
    if columns is not None:
        return Ends((find_column(columns[0], names, width), find_column(columns[1], names, width)), "columns")
    if named := named_ends(names):
        return Ends(named, "names")
    plain = [column for column, name in enumerate(names) if not _ROW_NUMBERS.fullmatch(name)]
    if len(plain) == 3 and [is_measure(names[column]) for column in plain] == [True, False, False]:
        del plain[0]
    first, second, *_ = plain if len(plain) > 1 else (0, 1)
    return Ends((first, second), "position")


def sides_question(first: str, second: str, shared: object) -> ValueError:
    """The error for two kinds of thing that share an id."""
    return ValueError(
        f"the columns {shown(first)} and {shown(second)} seem to hold two kinds of thing, and both have the "
        f"id {shown(str(shared))}; pass bipartite=True (--bipartite) to keep them apart, or bipartite=False "
        "(--no-bipartite) if equal ids are one vertex"
    )


def jaccard(first: set[str], second: set[str]) -> float:
    """The share of all values that are in both sets."""
    shared = len(first & second)
    return shared and shared / (len(first) + len(second) - shared)


class Sampler:
    """Keeps rows from all over a table, since the top of a sorted one shows few ids, to check its ends by."""

    def __init__(self, ends: Ends, names: Sequence[str], width: int) -> None:
        self._ends, self._names, self._step, self._count = ends, names, 1, 0
        columns = {*range(min(width, _SAMPLE_COLUMNS)), *ends.columns}
        self.columns = sorted(columns) if _needs_check(ends, names, width) else []
        self._pieces: list[tuple[NDArray[np.int64], list[Any]]] = []

    def add(self, columns: Mapping[int, Any]) -> None:
        """Takes the next rows, as Arrow arrays for at least `self.columns`."""
        if not self.columns:
            return
        before = self._count
        self._count += len(columns[0])
        while self._count > _SAMPLE_ROWS * self._step:
            self._step *= 2
        rows = np.arange(-before % self._step, self._count - before, self._step)
        picked = [without_views(columns[column]).take(as_arrow(rows)) for column in self.columns]
        self._pieces.append((before + rows, picked))

    @cached_property
    def cells(self) -> dict[int, list[str]]:
        """The sample as text, once all rows have been added."""
        cells: dict[int, list[str]] = {column: [] for column in self.columns}
        for rows, picked in self._pieces:
            kept = as_arrow(rows % self._step == 0)
            for texts, column in zip(cells.values(), picked, strict=True):
                values = column.filter(kept).to_pylist()
                texts += ["" if value is None or value != value else str(value) for value in values]
        return cells

    def check(self, advice: str = "") -> None:
        """Asks for `columns=` if the cells speak against the chosen ends. `advice` ends the message."""
        ends, names = self._ends, self._names
        if self._count and (doubt := _doubt(ends, names, self.cells)):
            listed = (
                f"{column}: {shown(names[column]) + ' ' if column < len(names) else ''}"
                f"({', '.join(map(shown, cells[:3]))}, ...)"
                for column, cells in self.cells.items()
            )
            raise ValueError(
                f"columns {ends.columns[0]} and {ends.columns[1]} may not be the ends of the edges, since "
                f"{doubt}. The columns are {'; '.join(listed)}. Choose two with columns= (--columns){advice}"
            )


def _needs_check(ends: Ends, names: Sequence[str], width: int) -> bool:
    first, second = ends.columns
    if ends.chosen_by == "names":
        return width > 2 and (first > second or (first > 1 and names_a_thing(names[first])))
    return ends.chosen_by == "position" and (width > 2 or any(map(is_measure, names)))


def _doubt(ends: Ends, names: Sequence[str], cells: dict[int, list[str]]) -> str | None:
    """Why the sample speaks against the ends, if it does."""
    first, second = ends.columns
    values = {column: {cell.removesuffix(".0") for cell in cells[column]} - {""} for column in cells}
    own = jaccard(values[first], values[second])
    if ends.chosen_by == "names":
        if first > second:
            # After a drug and its target, "source" is where the fact was found.
            return "they share no id" if not own and len(values[first]) < len(values[second]) else None
        # After two people, city1 and city2 say where they live.
        is_rival = jaccard(values[0], values[1]) > 0.2 and not any(map(is_measure, names[:2]))
        return "columns 0 and 1 have values in common too" if is_rival else None
    for column in list(values):
        measured = column < len(names) and (is_measure(names[column]) or not names[column])
        # Names such as 1.10 look like fractions, but occur at both ends.
        is_end = column in ends.columns and own > 0.3 and len(cells) == 3
        if measured or (not is_end and _has_fractions(values[column])):
            if column in ends.columns:
                return f"column {column} seems to hold measurements"
            del values[column]
    if len(cells) > 2 and not own and _say_the_same(ends.columns, names, cells):
        return "they seem to be the id and the name of one thing"
    of_things = [column for column in values if column < len(names) and could_name_vertices(names[column])]
    # Two kinds of thing need not overlap at all.
    if of_things == [first, second] and two_kinds(names[first], names[second]):
        return None
    for pair in combinations(values, 2):
        if pair != ends.columns and _is_rival(pair, ends.columns, cells, values):
            return f"columns {pair[0]} and {pair[1]} have more values in common"
    if len(values) > 2 and not own and all(map(_TIME.fullmatch, values[first])):
        return f"column {first} seems to hold times"
    unique = len(values[first]) == len(cells[first]) > 1
    if (
        unique
        and names
        and (words_of(names[first]) in (["id"], ["index"]) or (len(of_things) > 2 and own < 0.2))
    ):
        return f"column {first} seems to name the rows"
    # Row numbers overlap with the ends where edges are about as many as vertices. So do a tree's children.
    others = [values[column] for column in values if column not in ends.columns]
    overlaps = [jaccard(values[second], other) for other in others if len(other) > _FEW_VALUES]
    margin = 1 if len(values[second]) == len(cells[second]) else 2
    could_be_tree = own > max(0.3, margin * max([0, *overlaps]))
    if _counts_rows(cells[first]) and (not own or (overlaps and not could_be_tree)):
        return f"column {first} seems to number the rows"
    return None


def _is_rival(
    pair: tuple[int, int], ends: tuple[int, int], cells: dict[int, list[str]], values: dict[int, set[str]]
) -> bool:
    """Whether a pair of columns overlaps more than the ends do, and not as weights and times often do."""
    (left, right), (first, second) = ([values[column] for column in two] for two in (pair, ends))
    overlap, own, few = jaccard(left, right), jaccard(first, second), len(left & right) <= _FEW_VALUES
    if overlap <= own or (own > 0.2 and _is_simple(cells, ends) and not _is_simple(cells, pair)):
        return False
    if set(pair).isdisjoint(ends):
        # Two ratings, or the start and end of a contact, overlap as ends do.
        return overlap > 2 * own and not (few and own) and not (own > 0.1 and _is_span(cells, pair))
    if few and overlap < 0.15 and len(cells[0]) > 50:
        return False
    # The kind of a relation has far fewer values than the end that it would stand for.
    return overlap > _MARGIN * own or 2 * min(len(first), len(second)) < min(len(left), len(right))


def _say_the_same(pair: tuple[int, int], names: Sequence[str], cells: dict[int, list[str]]) -> bool:
    """Whether two columns are named X id and X name, or repeat their values only together."""
    first, second = (cells[column] for column in pair)
    if pair[1] < len(names):
        left, right = (set(words_of(names[column])) for column in pair)
        if left ^ right == {"id", "name"}:
            return True
    return 1 < len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True))) < len(first)


def _is_simple(cells: dict[int, list[str]], pair: tuple[int, int]) -> bool:
    """Whether both columns repeat their values, yet make no loop and no edge twice, as chance would."""
    edges = set(zip(cells[pair[0]], cells[pair[1]], strict=True))
    repeats = all(len(set(cells[column])) < 0.8 * len(edges) for column in pair)
    return repeats and len(edges) == len(cells[pair[0]]) > 2 * _FEW_VALUES and all(u != v for u, v in edges)


def _is_span(cells: dict[int, list[str]], pair: tuple[int, int]) -> bool:
    spans = zip(cells[pair[0]], cells[pair[1]], strict=True)
    return all(is_number(start) and is_number(end) and float(start) <= float(end) for start, end in spans)


def _has_fractions(values: set[str]) -> bool:
    others = [value for value in values if not value.isdecimal()]
    return all(map(is_number, others)) and any(float(value) % 1 for value in others)


def _counts_rows(cells: list[str]) -> bool:
    """Whether the cells rise from 0 or 1 in equal steps, as a sample of row numbers does."""
    if len(cells) <= _FEW_VALUES or cells[0] not in ("0", "1") or not cells[1].isdecimal():
        return False
    start, step = int(cells[0]), int(cells[1][:18]) - int(cells[0])
    return step > 0 and all(cell == str(start + step * row) for row, cell in enumerate(cells))
