"""Which two columns of a table hold the ends of its edges.

A header may name them. Otherwise they are the first two, and the checks here only ever refuse.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._buffers import as_arrow, without_views
from ._checks import whole_number

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
is_number = re.compile(NUMBER).fullmatch

Columns: TypeAlias = tuple[int, int] | tuple[str, str]


def _vocabulary(text: str) -> set[str]:
    return set(text.split())


def _opposites(text: str) -> set[tuple[str, str]]:
    pairs = (pair.split(">") for pair in text.split())
    return {(a, b) for firsts, seconds in pairs for a in firsts.split("|") for b in seconds.split("|")}


_DIRECTIONS = _opposites("source|src|from|origin|orig>target|tgt|trg|dst|dest|destination|to")
_COUNTERS = _opposites("1>2 a>b start>end|stop")
_ROLES = _opposites(
    """head>tail sender>receiver|recipient subject>object u>v i>j parent>child citing>cited caller>callee
    follower>followee|followed winner>loser bait>prey tf|regulator>target pre>post payer>payee
    trustor|truster>trustee"""
)
_SIDE_WORDS = {word for pair in _DIRECTIONS | _COUNTERS for word in pair}
_ID_WORDS = {"node", "vertex", "id", "ids", "idx", "index", "name", "key", "code", "numeric"}
_THINGS = _vocabulary(
    """account actor address addr airport album anime app article artist author book business character
    chemical city comic company compound course customer disease doc document drug entity event film game
    gene group hero interactor ip item job location member movie order page paper participant patient person
    place player playlist poi pollinator plant post product project protein question recipe repo reviewer song
    station student subreddit tag team term track user venue video word"""
)
# These say what one end is to the other, not what kind of thing it is.
_RELATIONS = _vocabulary("contact friend manager neighbor neighbour other partner ref reference related") | (
    {word for pair in _ROLES for word in pair} - _THINGS
)
_MEASURES = _vocabulary(
    """amount cost count date datetime day distance duration edge label lat latitude length lng lon longitude
    port predicate rating relation score sign time timestamp ts type value weight year"""
)
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_JOINED = re.compile(
    r"(source|src|from|target|dst|to|start|end|)(node|vertex|user|item|movie|edge|)(id|name|)"
)
_ROW_NUMBERS = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_0__")
_MOST_CANDIDATES = 32
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 30_000, 12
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
    unmeasured = [column for column in plain if not _is_measure(names[column])]
    first, second, *_ = unmeasured if len(unmeasured) == 2 else plain if len(plain) > 1 else (0, 1)
    return Ends((first, second), "position")


def _words(name: str) -> list[str]:
    words = [word.lower() for word in _WORD.findall(name[:200])]
    parts = (joined.groups() if (joined := _JOINED.fullmatch(word)) else [word] for word in words)
    return [part for word in parts for part in word if part]


def _is_measure(name: str) -> bool:
    words = set(_words(name))
    return bool(words & _MEASURES) and words <= _MEASURES | _ID_WORDS


def named_ends(names: Sequence[str], beyond_doubt: bool = False) -> tuple[int, int] | None:
    """The two columns whose names mark them as ends, such as from_station_id and to_station_id.

    With `beyond_doubt`, only names that nobody would give to two vertices count.
    """
    opposites = _DIRECTIONS | _COUNTERS | (set() if beyond_doubt else _ROLES)
    marks = {word for pair in opposites for word in pair}
    marked = [
        (column, word, words[:at] + words[at + 1 :])
        for column, words in enumerate(map(_words, names))
        if not _MEASURES.intersection(words)
        for at, word in enumerate(words)
        if word in marks
    ][:_MOST_CANDIDATES]
    found = []
    for first, mark, rest in marked:
        for second, other_mark, other_rest in marked:
            pair, words = (mark, other_mark), {*rest, *other_rest}
            if pair not in opposites or first == second:
                continue
            if pair in _COUNTERS and not (words and (rest == other_rest or "id" in rest)):
                continue
            if words <= _ID_WORDS | _THINGS or (mark == "start" and rest[0] == other_rest[0] == "id"):
                # Of several pairs, two that belong together come first, and ids before names, which repeat.
                rank = pair not in _DIRECTIONS, (mark == "from") != (other_mark == "to"), rest != other_rest
                found.append((not words <= _ID_WORDS, *rank, "name" in words, first, second))
    return min(found)[-2:] if found else None


def name_things(names: Sequence[str]) -> tuple[int, int] | None:
    """The first two columns, if their names are those of kinds of thing, as user_id and item are."""
    words = [set(_words(name)) for name in names[:2]]
    known = _THINGS | _ID_WORDS | _RELATIONS
    return (0, 1) if len(words) == 2 and all(side & _THINGS and side <= known for side in words) else None


def two_kinds(first: str, second: str) -> bool:
    """Whether two column names speak of different kinds of thing, as user_id and movie_id do."""
    words = set(_words(first)), set(_words(second))
    left, right = (
        {word.removesuffix("s") for word in side - _ID_WORDS - _SIDE_WORDS if not word.isdigit()}
        for side in words
    )
    if not left or not right or left == right or (left | right) & _RELATIONS:
        return False
    return bool((left | right) & _THINGS) or all(side & _ID_WORDS for side in words)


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
        columns = sorted({*range(min(width, _SAMPLE_COLUMNS)), *ends.columns})
        self.cells: dict[int, list[str]] = {
            column: [] for column in columns if _needs_check(ends, names, width)
        }

    def add(self, columns: Mapping[int, Any]) -> None:
        """Takes the next rows, as Arrow arrays for at least the keys of `cells`."""
        if not self.cells:
            return
        before, count = self._count, len(columns[0])
        self._count += count
        while self._count > _SAMPLE_ROWS * self._step:
            self._step *= 2
            self.cells = {column: cells[::2] for column, cells in self.cells.items()}
        picked = as_arrow(np.arange(-before % self._step, count, self._step))
        for column, cells in self.cells.items():
            values = without_views(columns[column]).take(picked).to_pylist()
            cells += ["" if value is None or value != value else str(value) for value in values]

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
        return width > 2 and (first > second or (first > 1 and not _THINGS.isdisjoint(_words(names[first]))))
    return ends.chosen_by == "position" and (width > 2 or any(map(_is_measure, names)))


def _doubt(ends: Ends, names: Sequence[str], cells: dict[int, list[str]]) -> str | None:
    first, second = ends.columns
    values = {column: {cell.removesuffix(".0") for cell in cells[column]} - {""} for column in cells}
    own = jaccard(values[first], values[second])
    if ends.chosen_by == "names":
        if first > second:
            # After a drug and its target, "source" is where the fact was found.
            return "they share no id" if not own and len(values[first]) < len(values[second]) else None
        # After two people, city1 and city2 say where they live.
        is_rival = jaccard(values[0], values[1]) > 0.2 and not any(map(_is_measure, names[:2]))
        return "columns 0 and 1 have values in common too" if is_rival else None
    for column in list(values):
        measured = column < len(names) and (_is_measure(names[column]) or not names[column])
        if measured or _has_fractions(values[column]):
            if column in ends.columns:
                return f"column {column} seems to hold measurements"
            del values[column]
    # Two kinds of thing need not overlap at all.
    of_things = [
        column
        for column, name in enumerate(names)
        if column in values and (_THINGS | _RELATIONS | _ID_WORDS).intersection(_words(name))
    ]
    if of_things == [first, second] and two_kinds(names[first], names[second]):
        return None
    counts_rows = _counts_rows(cells[first])
    for pair in combinations(sorted(values), 2):
        left, right = (values[column] for column in pair)
        overlap, few = jaccard(left, right), len(left & right) <= _FEW_VALUES
        if pair == ends.columns or not overlap:
            continue
        if set(pair).isdisjoint(ends.columns):
            # Two ratings, or the start and end of a contact, overlap as ends do.
            is_rival = overlap > 2 * own and not (few and own)
        else:
            is_rival = overlap > _MARGIN * own and not (few and overlap < 0.15 and len(cells[first]) > 50)
        if is_rival:
            return f"columns {pair[0]} and {pair[1]} have more values in common"
        # Where edges are about as many as vertices, their numbers overlap with the ends.
        if counts_rows and first not in pair and not few and _MARGIN * overlap > own:
            return f"column {first} seems to number the rows"
    unique = len(values[first]) == len(cells[first]) > 1
    if (counts_rows and not own) or (unique and names and _words(names[first]) in (["id"], ["index"])):
        return f"column {first} seems to number the rows"
    return None


def _has_fractions(values: set[str]) -> bool:
    return all(map(is_number, values)) and any(float(value) % 1 for value in values)


def _counts_rows(cells: list[str]) -> bool:
    """Whether the cells rise from 0 or 1 in equal steps, as a sample of row numbers does."""
    if len(cells) <= _FEW_VALUES or cells[0] not in ("0", "1") or not cells[1].isdecimal():
        return False
    start, step = int(cells[0]), int(cells[1][:18]) - int(cells[0])
    return step > 0 and all(cell == str(start + step * row) for row, cell in enumerate(cells))
