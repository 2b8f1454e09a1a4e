"""Files with a row for each vertex: adjacency lists, SIF and METIS."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._buffers import as_arrow, as_numpy, matches
from .._ends import shown
from .._headers import named_ends
from .._listing import Listing
from .._numbering import Numbering, new_edges
from ._cells import split_lines
from ._ids import Ids, Lines, plain_integers
from ._parts import Part
from ._request import LineError, Request, header_question

_METIS_SIZES = re.compile(
    r"\s*(?:%.*\s+)*(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,4}))?)?[ \t]*(?:\n|$)"
)
_NUMBERS = re.compile(r"""[-0-9\s,;:|[\]"]*""")
_Numbers = NDArray[np.int64]


def read_adjacency(part: Part, request: Request) -> Listing:
    """Rows of a vertex and its neighbours. In SIF, the kind of interaction stands between the two."""
    is_sif = request.chosen["format"] == "sif"
    body = re.sub(r"(?m)^\s*[#%].*| #.*", "", part.top)
    first, _, rest = body.lstrip().partition("\n")
    line = part.top.removesuffix(part.body).count("\n") + 1
    if request.header is None and _could_be_header(first, rest):
        raise header_question(line, first)
    body = rest if request.header else body
    of_numbers = not is_sif and not request.delimiter and _NUMBERS.fullmatch(body)
    marks = "\t" if is_sif or re.search(r"[^\s,;:] +[^\s,;]", body) else "\t,;"
    separator = request.delimiter or next((mark for mark in marks if mark in body and not of_numbers), " ")
    # Such rows hold weights, or quoted names.
    doubtful = r"[0-9][,;:|] ?[0-9]+[ \t]+[0-9]+[,;:|]" if of_numbers else r"""["]|\[\'|\s\{['}]"""
    if found := re.search(doubtful, body):
        row = body[body.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
        raise ValueError(f"expected a vertex and the bare names of its neighbours, found {shown(row)}")
    request.chosen["separator"] = separator

    def split(rows: Any) -> Any:
        if not is_sif:
            # networkx allows a remark, and "1: 2, 3" and "1 [2, 3]" are as usual as "1 2 3".
            rows = pc.replace_substring_regex(rows, r"\s#.*", "")
        if of_numbers:
            rows = pc.replace_substring_regex(rows, r"""[,;:|[\]"]""", " ")
        elif not is_sif:
            rows = pc.replace_substring_regex(rows, r"^(\s*[^\s,;]+?)\s*:(?:\s|$)", rf"\1{separator}")
        return pc.ascii_split_whitespace(rows) if separator == " " else pc.split_pattern(rows, separator)

    def pick(lines: _Numbers, places: _Numbers) -> NDArray[np.bool_]:
        if is_sif and (lone := (places == 1) & np.append(places[1:] == 0, True)).any():
            raise LineError(lines[lone.argmax()], "expected a vertex, a kind of interaction and its targets")
        return np.not_equal(places, 1) if is_sif else np.ones(len(places), bool)

    ids, _, places = _read_ids(_cells(part, line + bool(request.header), split, "#%"), pick, part, request)
    if request.num_nodes is not None:
        ids.as_vertex_numbers(0, [request.num_nodes])
    numbers, is_first = ids.numbers[0], places == 0
    edge_index = new_edges(len(numbers) - int(is_first.sum()), request.job)
    edge_index[0], edge_index[1] = numbers[is_first][np.cumsum(is_first)[~is_first] - 1], numbers[~is_first]
    names = ids.names if request.num_nodes is None else range(request.num_nodes)
    return Listing(edge_index, len(names), names)


def _could_be_header(first: str, rest: str) -> bool:
    """Whether a first row holds usual column names, or words above numbers, or the number of rows below."""
    if first.strip().isdecimal():
        return first.strip() == str(rest.rstrip().count("\n") + 1) != "1"
    words_above_numbers = bool(rest.strip()) and not re.search("[0-9]", first) and _NUMBERS.fullmatch(rest)
    return bool(words_above_numbers or named_ends(re.split(r"[\s,;]+", first)[:3], beyond_doubt=True))


def looks_like_metis(top: str) -> bool:
    """Whether counts stand above rows of integers that, as far as `top` goes, agree with them."""
    sizes = _METIS_SIZES.match(top)
    lines = top[sizes.end() :].split("\n", 300) if sizes else []
    rows = [line.split() for line in lines[:300] if line[:1] != "%"]
    if not sizes or not all(cell.isdecimal() for row in rows for cell in row):
        return False
    count, (skipped, step), most = int(sizes[1]), _metis_columns(sizes), top.count("\n")
    if len({len(row) for row in rows[:-1] if row}) > 2 and most - top.count("%") <= count + 1:
        return True
    if not count <= most <= count + top.count("%") + 100:
        return False
    rows = [line.split() for line in top[sizes.end() :].split("\n") if line[:1] != "%"]
    neighbours = sum(len(row[skipped::step]) for row in rows)
    return not any(rows[count:]) and neighbours == 2 * int(sizes[2])


def _metis_columns(sizes: re.Match[str]) -> tuple[int, int]:
    """How many numbers start each row, and how many each neighbour takes."""
    has_size, has_weights, has_edge_weights = map(int, (sizes[3] or "").zfill(3))
    return has_size + has_weights * int(sizes[4] or 1), 1 + has_edge_weights


def read_metis(part: Part, request: Request) -> Listing:
    """Row i lists the neighbours of vertex i, so a blank row is a vertex too."""
    sizes = _METIS_SIZES.match(part.top)
    if sizes is None:
        raise ValueError("expected a METIS file to start with its numbers of vertices and edges")
    count, promised, (skipped, step) = int(sizes[1]), int(sizes[2]), _metis_columns(sizes)
    start, row_lines = sizes[0].rstrip().count("\n") + 2, [np.empty(0, np.int64)]
    cells = _cells(part, start, pc.ascii_split_whitespace, "%", row_lines)
    ids, lines, _ = _read_ids(
        cells, lambda _, at: (at >= skipped) & ((at - skipped) % step == 0), part, request
    )
    ids.as_vertex_numbers(1, [count])
    tails, heads = np.searchsorted(np.concatenate(row_lines), lines), ids.numbers[0]
    if len(tails) and tails[-1] >= count:
        raise LineError(lines[(tails >= count).argmax()], f"the first row promises only {count:,} vertices")
    # Each edge is listed from both ends, and a loop once or twice.
    once = tails <= heads
    between, loops = int((tails < heads).sum()), int((tails == heads).sum())
    if between != len(tails) - once.sum() or not between <= promised <= between + loops:
        raise ValueError(f"the first row promises {promised:,} edges, but the file lists {len(tails):,} ends")
    request.job.ensure_memory(32 * len(tails))
    forth, back = (tails << 32 | heads)[tails < heads], (heads << 32 | tails)[~once]
    if not np.array_equal(np.sort(forth), np.sort(back)):
        raise ValueError("some edge is listed from only one of its ends, which METIS does not allow")
    return Listing(np.stack([tails[once], heads[once]]), count, range(1, count + 1), oriented=False)


def _cells(
    part: Part, start: int, split: Callable[[Any], Any], marks: str, row_lines: list[_Numbers] | None = None
) -> Iterator[tuple[Any, _Numbers]]:
    """Each block's cells, end to end, with their lines. `row_lines` gets the lines that are no comments."""
    for data, numbers in part.blocks(start):
        rows = split_lines(data)
        is_row = ~matches(rows, rf"^\s*[{marks}]")
        lines, lists = np.array(numbers)[is_row], split(rows.filter(as_arrow(is_row)))
        if row_lines is not None:
            row_lines.append(lines)
        cells = pc.ascii_trim_whitespace(lists.flatten())
        filled = as_numpy(pc.binary_length(cells)) > 0
        yield cells.filter(as_arrow(filled)), lines[as_numpy(pc.list_parent_indices(lists))][filled]


def _read_ids(
    blocks: Iterator[tuple[Any, _Numbers]],
    pick: Callable[..., NDArray[np.bool_]],
    part: Part,
    request: Request,
) -> tuple[Ids, _Numbers, _Numbers]:
    """Numbers the cells that `pick(lines, places)` marks. Also gives their lines and places."""
    numbering, pieces, lines, places = (
        Numbering(request.job),
        [],
        [np.empty(0, np.int64)],
        [np.empty(0, np.int64)],
    )
    for cells, line in blocks:
        place = np.arange(len(line)) - np.searchsorted(line, line)
        picked = pick(line, place) if len(line) else np.empty(0, bool)
        request.job.count_as_used(40 * len(line))
        pieces.append(numbering.add(plain_integers(cells.filter(as_arrow(picked)))))
        lines.append(line[picked])
        places.append(place[picked])
    where, all_lines = Lines(), np.concatenate(lines)
    where.blocks.append((part.path, all_lines))
    ids = Ids(numbering, pieces, np.empty((1, len(all_lines)), np.int64), where, request)
    return ids, all_lines, np.concatenate(places)
