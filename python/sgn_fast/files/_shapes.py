"""Tables that would pass for edge lists, and are something else. These checks only ever refuse."""

from __future__ import annotations

import re

import numpy as np

from .._ends import is_number, jaccard
from ._adjacency import looks_like_metis
from ._cells import Row
from ._request import LineError

_WIDE = 8


def refuse_other_shapes(text: str, rows: list[Row], first: int, between_blanks: bool) -> None:
    """Looks at the first `rows` of a file that begins with `text`. Titles may come before row `first`."""
    table = [row.cells for row in rows[first:]]
    # The last row may be cut short, which has its own message.
    whole = table if text.endswith("\n") else table[:-1]
    below = whole[_stands_apart(table) :]
    if _is_matrix(table) or _is_matrix(table[1:], table[0]):
        shape = "an adjacency matrix; save it as Matrix Market, or with one edge a row"
    elif _is_transposed(table):
        shape = "an edge_index in two rows; save it transposed, or as .npy"
    elif all(re.fullmatch(r"[(\[][^)\]]*", cells[0]) for cells in table):
        shape = "a list of tuples; save it without the brackets, or with quotes round each name"
    elif between_blanks and _has_spaced_names(table):
        shape = "pairs whose names hold spaces; put quotes round them, or a tab between them"
    elif _lists_vertices_first(text):
        shape = "Trivial Graph Format; delete all down to the '#'"
    elif len(set(map(len, below))) > 1 and all(cells[1:2] == [str(len(cells) - 2)] for cells in below):
        shape = "an adjacency list with a column of degrees; delete that column"
    elif looks_like_metis(text) and len(set(map(len, whole))) > 1 and len(rows) > 3:
        shape = "METIS, with counts and then a row for each vertex; pass format='metis' (--format)"
    elif _has_lists_in_cells(below) and not below[0][0].isdecimal():
        shape = "an adjacency list with all neighbours in one cell; save it with one edge a row"
    elif _is_adjacency_list(below) or _has_lists_in_cells(below) or _are_neighbours(rows, first):
        shape = "an adjacency list, each row a vertex and its neighbours; pass format='adjlist' (--format)"
    else:
        return
    raise LineError(
        rows[first].line, f"this looks like {shape}. If it is not, see 'Questions' in docs/files.md"
    )


def _stands_apart(table: list[list[str]]) -> bool:
    """Whether the first row could be a header, or start with a count. Both have their own question."""
    ids = [cell for cells in table for cell in cells[:2]]
    if all(re.fullmatch("[0-9]{1,18}", cell) for cell in ids):
        return int(ids[0]) == max(map(int, ids))
    return set(filter(None, table[0])).isdisjoint(cell for cells in table[1:] for cell in cells)


def _are_neighbours(rows: list[Row], first: int) -> bool:
    """Whether what passed for titles are the long first rows of an adjacency list."""
    ids = {cell for row in rows[first:] for cell in row.cells}
    known = (2 * len(ids.intersection(row.cells)) > len(row.cells) > 2 for row in rows[:first])
    return any(known) and _is_adjacency_list([row.cells for row in rows])


def _lists_vertices_first(text: str) -> bool:
    above, _, below = text.partition("\n#\n")
    ends = {end for line in below.split("\n", 50)[:50] for end in line.split()[:2]}
    firsts = re.findall(r"(?m)^[^#%\s]+", above) if ends else []
    seconds = re.findall(r"(?m)^[^#%\s]+[ \t]+(\S+)", above) if ends else []
    return len(firsts) == len(set(firsts)) > 1 and ends <= set(firsts) and ends.isdisjoint(seconds)


def _has_lists_in_cells(table: list[list[str]]) -> bool:
    """Whether each vertex has one row, whose second cell holds its neighbours."""
    vertices, pairs = {cells[0] for cells in table}, [cells for cells in table if len(cells) > 1]
    lists = [re.findall(r"[^][\s,;|']+", cells[1]) for cells in pairs]
    # 1,161 is one number.
    lists = [ids for ids in lists if len(ids) > 1 and not all(re.fullmatch("[0-9]{3}", id) for id in ids[1:])]
    of_vertices = sum(all(id.isdecimal() or id in vertices for id in ids) for ids in lists)
    return len(vertices) == len(table) > 2 and of_vertices > max(len(lists) / 2, len(pairs) / 10)


def _has_spaced_names(table: list[list[str]]) -> bool:
    """Whether the first two words of some rows are the last two of others, and are no pair of ends."""
    if any(len(cells) < 4 or is_number(cells[0]) for cells in table):
        return False
    firsts, seconds = ({cells[column] for cells in table} for column in (0, 1))
    starts = {tuple(cells[:2]) for cells in table}
    return jaccard(firsts, seconds) < 0.1 and any(tuple(cells[2:4]) in starts for cells in table)


def _is_matrix(table: list[list[str]], header: list[str] | None = None) -> bool:
    """Whether the rows, less any labels in front, are the numbers of a matrix or of its top."""
    if len(table) < 2 or len(set(map(len, table))) > 1:
        return False
    labels = [cells[0] for cells in table]
    has_labels = len(set(labels)) == len(labels)
    heads = (header or [])[1 - len(table[0]) :]
    if has_labels and len(heads) > 1 and heads[: len(labels)] == labels and not is_number(labels[-1]):
        return True
    for skipped in range(1 + has_labels):
        body = [[cell or "0" for cell in cells[skipped:]] for cells in table]
        if len(body) < 3 or len(body[0]) < 3 or not all(is_number(cell) for cells in body for cell in cells):
            continue
        values = np.array(body, np.float64)
        height, width = values.shape
        corner = values[:, :height]
        # Of a large matrix, the sample holds only the first rows.
        if height == width or width > max(height, 100):
            if np.isin(corner, (0, 1)).all() or (height > _WIDE and not skipped):
                return True
            if len(set(corner.diagonal())) == 1 and (corner == corner.T).all():
                return True
            if width > 3 and not corner.diagonal().any():
                return True
        # The second end of an edge is seldom 0, and most entries of a matrix are.
        zeros = (values == 0).mean(axis=0)
        if width + skipped > 3 and zeros[:3].min() >= 0.25 and zeros.mean() >= 0.3:
            return True
    return False


def _is_transposed(table: list[list[str]]) -> bool:
    if not 2 <= len(table) <= 4 or len(set(map(len, table))) > 1 or len(table[0]) < 3:
        return False
    if not all(is_number(cell) for cells in table for cell in cells[1:]):
        return False
    if len(table) > 2:
        return len(table[0]) > _WIDE
    sources, targets = table
    return len(sources) > 4 or sources[1:] == targets[:-1] or set(sources) == set(targets)


def _is_adjacency_list(table: list[list[str]]) -> bool:
    if len(table) > 1 and all(cells[0].endswith(":") for cells in table):
        return True
    table = [list(filter(None, cells)) for cells in table]
    neighbours = [cell for cells in table for cell in cells[1:]]
    has_numbers = any(map(str.isdecimal, neighbours))
    if len(table) < 3 or any(is_number(cell) and not cell.isdecimal() for cell in neighbours):
        return False
    # Labels and remarks beside numbers are no neighbours, and nobody lists a neighbour twice.
    if has_numbers and not all(map(str.isdecimal, neighbours)):
        return False
    if 10 * sum(len(set(cells[1:])) < len(cells[1:]) for cells in table) > len(table):
        return False
    rows, widths = {cells[0]: cells[1:] for cells in table if cells}, set(map(len, table))
    if len(rows) < len(table):
        return has_numbers and len(widths) > 3
    extra = {cell for cells in table for cell in cells[2:]}
    if len(widths - {1}) > 1:
        known = [*rows, *(cells[1] for cells in table if len(cells) > 1)]
        return len(widths - {1}) > 2 or not extra.isdisjoint(known)
    # Rows of one width are told by listing each other, or by holding nothing but vertices.
    answered = [vertex in rows[other] for vertex, row in rows.items() for other in row[1:] if other in rows]
    is_mutual = len(answered) >= 4 and all(answered)
    return is_mutual or (max(widths) > 3 and 2 * len(extra) > len(rows) and set(neighbours) <= rows.keys())
