"""Edge lists: one edge a row, in one file or several."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._buffers import as_arrow, as_numpy, from_texts
from .._ends import NUMBER, find_column, is_number, shown
from .._listing import Listing
from .._numbering import check_one_kind, check_sides, join_sides
from ._cells import BLANKS
from ._ids import Ids, as_labels
from ._layout import MISSING_VALUE, Layout, Top, find_layout
from ._parts import Part, faults_of
from ._request import FileError, LineError, Request, header_question
from ._rows import EdgeRows


def read_edge_list(parts: Iterator[Part], request: Request) -> Listing:
    """The graph of an edge list."""
    first = next(parts)
    layout = find_layout(first.top, request)
    while (
        layout.first is None
        and layout.header is None
        and not first.top.strip()
        and (later := next(parts, None))
    ):
        first, layout = later, find_layout(later.top, request)
    above = first.top.split("\n", layout.start - 1)[: layout.start - 1]
    if request.bipartite is None and any(re.match(r"\s*%\s*bip\b", line) for line in above):
        request.bipartite = True
        check_sides(True, request.num_nodes)
    ends, names = layout.ends, layout.names
    kept = [] if request.edge_column is None else [find_column(request.edge_column, names, layout.width)]
    rows = EdgeRows(request, layout, kept)
    rows.read(first, layout)
    for part in parts:
        # A fault here is raised outside the block that opened the part.
        with faults_of(part.path):
            rows.read(part, _continued(layout, part, request))
    rows.sampler.check(_other_readings(layout, rows))
    edge_index, sides = rows.number()
    if layout.header is None:
        lines = enumerate(above, 1)
        rows.comments[:0] = [
            (first.path, at, text) for at, text in lines if re.match(r"\s*[#%]+[^\s#%]", text)
        ]
    _check_words(sides, rows, layout, request)
    if request.header is None and layout.header is None:
        _check_for_counts(sides, layout)

    end_names = [names[end] for end in ends.columns] if max(ends.columns) < len(names) else []
    request.chosen |= {
        "separator": layout.separator,
        "header": f"line {layout.header.line}" if layout.header else "in a comment" if names else "none",
        "columns": [*(end_names or ends.columns)],
        "bipartite": bool(request.bipartite),
    }
    if kept:
        request.edge_labels = as_labels(rows.column(kept[0]))
    if request.num_nodes is not None:
        sides[0].as_vertex_numbers(0, [request.num_nodes] * 2)
        vertices = range(request.num_nodes)
    elif request.bipartite:
        vertices = join_sides(edge_index, {"left": sides[0].names, "right": sides[1].names}, request.job)
    else:
        vertices = sides[0].names
        if request.bipartite is None:
            check_one_kind(edge_index, vertices, end_names)
    return Listing(edge_index, len(vertices), vertices)


def _continued(layout: Layout, part: Part, request: Request) -> Layout:
    """The layout of a later part, which repeats the first one's header or goes straight on."""
    top = Top(part.top, layout.separator)
    if not top.rows:
        return replace(layout, start=1)
    row = top.rows[0]
    if layout.header and (again := [other for other in top.rows[:30] if other.cells == layout.header.cells]):
        return replace(layout, start=again[0].line + 1)
    ids = [row.cells[end] for end in layout.ends.columns if end < len(row.cells)]
    # Words could be another header, unless the user has said that there is none.
    is_edge = all(map(is_number, ids)) or request.header is False or (layout.names and not layout.header)
    if not is_edge or (layout.regular and len(row.cells) != layout.width):
        raise LineError(row.line, f"this part starts with {shown(top.text(row))}, unlike the first")
    return replace(layout, start=1)


def _other_readings(layout: Layout, rows: EdgeRows) -> str:
    """What a table whose ends are in doubt could be, if not a list of edges."""
    firsts, others = (rows.sampler.cells.get(column, []) for column in (0, 2))
    if layout.names or layout.width < 3:
        return ""
    if len(set(firsts)) == len(firsts) and not set(firsts).isdisjoint(others):
        return ". But if each row is a vertex and its neighbours, pass format='adjlist' (--format)"
    has_words = layout.separator == BLANKS and not all(map(is_number, firsts))
    return ". But if names hold spaces, put quotes round them" * has_words


def _check_for_counts(sides: list[Ids], layout: Layout) -> None:
    """Asks about a first row that gives the numbers of vertices and of the edges below it."""
    cells = layout.first.cells if layout.first else []
    ids, below = sides[0], sides[0].numbers.shape[1] - 1
    if below < 2 or not 2 <= len(cells) <= 4 or not all(re.fullmatch("[0-9]{1,18}", cell) for cell in cells):
        return
    if any(side.are_text for side in sides):
        return
    first, second, *third = map(int, cells)
    counts = (below, below / 2, 2 * below) if below >= 6 else (below,)
    stands_out = len(cells) != layout.width and (layout.regular or len(cells) < layout.width)
    if third and third[0] in counts and (first == second or stands_out):
        vertices = max(first, second)
    elif second in counts or (stands_out and below >= 10):
        vertices = first
    elif first in counts and below >= 10:
        vertices = second
    else:
        return
    if ids.names[0] >= 0 and ids.names[ids.numbers[:, 1:].max()] <= vertices:
        because = ", since it could count the vertices and the edges"
        raise header_question(ids.lines.find(0)[1], " ".join(cells), because)


def _check_words(sides: list[Ids], rows: EdgeRows, layout: Layout, request: Request) -> None:
    """Refuses what is plain among numbers but ambiguous once ids may be words."""
    for ids in sides:
        if not ids.are_text or not (words := ~ids.like(NUMBER)).any():
            continue
        row, word = ids.first_use(words)
        path, line = rows.lines.find(row)
        if layout.header:
            _check_repeats(ids, layout)
            if layout.presumed:
                text = layout.separator.join(layout.header.cells)
                raise header_question(
                    layout.header.line, text, f", since line {line} has the id {shown(word)}"
                )
        _check_comments(ids, rows, layout, request)
        # Any word is a fair name, but one that stands nearly alone among numbers is more likely damage.
        # So are the marks of missing values, however many, where they are the only words.
        if not words.all() and (
            25 * np.count_nonzero(words[ids.numbers]) <= ids.numbers.size
            or ids.like(f"{NUMBER}|{MISSING_VALUE}").all()
        ):
            place = f"{path}: " * ("parts" in request.chosen) + f"line {line}"
            request.warnings.append(
                f"{place}: the id {shown(word)} is no number, so all ids are read as text"
            )


def _among(ids: Ids, names: list[str]) -> NDArray[np.bool_]:
    return as_numpy(pc.is_in(ids.names, from_texts(names)))


def _check_repeats(ids: Ids, layout: Layout) -> None:
    """Finds the header again further down, as where files are joined end to end."""
    named = _among(ids, [layout.names[end] for end in layout.ends.columns if end < len(layout.names)])
    if np.count_nonzero(named) >= len(ids.numbers):
        used = named[ids.numbers]
        if (used.all(axis=0) == used.any(axis=0)).all():
            raise ids.lines.error(int(used[0].argmax()), "this row repeats the header; delete it")


def _check_comments(ids: Ids, rows: EdgeRows, layout: Layout, request: Request) -> None:
    """Asks about a comment that could also be an edge from a name such as a hashtag."""
    separator = layout.separator.strip(" ") or None
    shaped = [comment for comment in rows.comments if len(comment[2].split(separator)) == layout.width]
    if layout.names:
        shaped = [comment for comment in shaped if comment[:2] > (rows.lines.blocks[0][0], layout.start - 1)]
    if not shaped:
        return
    others = [text.split(separator)[max(layout.ends.columns)].strip() for _, _, text in shaped]
    known = set(ids.names.filter(as_arrow(_among(ids, others))).to_pylist())
    has_tags = ids.like("[#%].*").any()
    for (path, line, text), other in zip(shaped, others, strict=True):
        if has_tags or other in known or (separator and line >= layout.start):
            raise FileError(
                f"{path}: line {line}: {shown(text)} could be a comment or an edge; put quotes round the "
                f"name, or a space after the {text.lstrip()[0]!r} of a comment"
            )
    if (line := shaped[-1][1]) >= layout.start:
        request.warnings.append(f"line {line}: {shown(shaped[-1][2])} is read as a comment, not as an edge")
