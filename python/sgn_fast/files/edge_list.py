"""Edge lists: one edge a row."""

from __future__ import annotations

import re
import warnings
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._native import Job
from .blocks import Block, could_be_name, read_blocks
from .layout import Layout, find_layout, header_question
from .named_graph import LineError, NamedGraph, named_graph, shown, two_sided
from .numbering import IdError, as_text, renumber
from .rows import BLANKS, NUMBER, Row, split_rows
from .source import TextSource

_KONECT_TWO_SIDED = re.compile(r"^[ \t]*%[ \t]*bip\b", re.MULTILINE)
_MISSING_VALUE = r"(?i:n/?a|<na>|nan|null|none|\\N|-?inf|[-?.])"


def read_edge_list(source: TextSource, num_nodes: int | None, header: bool | None) -> NamedGraph:
    """The graph of an edge list."""
    layout, job = find_layout(source.top, header), source.job
    preamble = source.top.removesuffix(source.from_line(layout.start))
    blocks = read_blocks(source, layout)
    _check_words(blocks, layout, preamble)
    if _KONECT_TWO_SIDED.search(preamble):
        if num_nodes is not None:
            raise ValueError("'% bip' numbers each side from 1, so num_nodes cannot apply; leave it out")
        edge_index, places = _room_for(blocks)
        halves = [(block.ids[: len(block.lines)], block.ids[len(block.lines) :]) for block in blocks]
        left, right = (
            _names(blocks, [half[side] for half in halves], [place[side] for place in places], job)
            for side in (0, 1)
        )
        return two_sided(edge_index, {"left": left, "right": right})
    if num_nodes is not None:
        return named_graph(vertex_numbers(blocks, 0, (num_nodes, num_nodes), job), range(num_nodes))
    edge_index, places = _room_for(blocks)
    if not edge_index.size:
        warnings.warn("the file holds no edges", stacklevel=4)
    return named_graph(edge_index, _names(blocks, [block.ids for block in blocks], places, job))


def vertex_numbers(blocks: list[Block], first: int, counts: tuple[int, int], job: Job) -> NDArray[np.int64]:
    """The edges of a file whose two columns number `counts` vertices from `first`, renumbered from 0."""
    edge_index, places = _room_for(blocks)
    if all(isinstance(block.ids, np.ndarray) for block in blocks):
        for block, place in zip(blocks, places, strict=True):
            place[...] = block.ids.reshape(place.shape)
    else:
        if word := _find(blocks, _is_word):
            raise LineError(word[0], f"expected a vertex number, found {shown(word[1])}")
        names = _names(blocks, [block.ids for block in blocks], places, job)
        if names.dtype == object:
            line, name = _find(blocks, lambda ids: _differs_from(ids, "0|[1-9][0-9]{0,17}")) or (0, "")
            raise LineError(line, f"expected a vertex number, found {shown(name)}")
        edge_index[...] = names[edge_index]
    last = np.array(counts)[:, None] + (first - 1)
    for block, place in zip(blocks, places, strict=True):
        outside = (place < first) | (place > last)
        if outside.any():
            edge, side = np.argwhere(outside.T)[0]
            raise LineError(
                block.lines[edge], f"vertex {place[side, edge]} is outside {first} to {last[side, 0]}"
            )
        place -= first
    return edge_index


def _room_for(blocks: list[Block]) -> tuple[NDArray[np.int64], list[NDArray[np.int64]]]:
    """An empty edge_index, and each block's part of it."""
    ends = np.cumsum([0] + [len(block.lines) for block in blocks])
    edge_index = np.empty((2, ends[-1]), np.int64)
    return edge_index, np.split(edge_index, ends[1:], axis=1)[:-1]


def _names(blocks: list[Block], pieces: list[Any], places: list[NDArray[np.int64]], job: Job) -> NDArray[Any]:
    try:
        return renumber(pieces, places, job)
    except IdError as error:
        name = error.name
        line, _ = _find(blocks, lambda ids: pc.equal(ids, name), in_numbers=True) or (0, "")
        raise LineError(line, str(error)) from None


def _differs_from(ids: Any, pattern: str) -> Any:
    return pc.invert(pc.match_substring_regex(ids, f"^(?:{pattern})$"))


def _is_word(ids: Any) -> Any:
    return _differs_from(ids, NUMBER)


def _find(
    blocks: list[Block], test: Callable[[Any], Any], in_numbers: bool = False
) -> tuple[int, str] | None:
    """The line and text of the first id that passes `test`; blocks of integers are searched on request."""
    for block in blocks:
        if in_numbers or isinstance(block.ids, pa.Array):
            ids = as_text(block.ids)
            hits = np.argwhere(test(ids).to_numpy(zero_copy_only=False).reshape(2, len(block.lines)).T)
            if len(hits):
                edge, side = hits[0]
                return int(block.lines[edge]), ids[side * len(block.lines) + edge].as_py()
    return None


def _check_words(blocks: list[Block], layout: Layout, preamble: str) -> None:
    """Refuses what is plain among numbers but ambiguous once ids may be words."""
    word = _find(blocks, _is_word)
    if word is None:
        return
    line, name = word
    if layout.header and _repeats(layout.header, blocks, line):
        raise LineError(line, "this row repeats the header; delete it")
    if layout.header and layout.presumed:
        raise header_question(layout.header, f", since line {line} has the id {shown(name)}")

    comments = [comment for block in blocks for comment in block.comments]
    above = [row for row in split_rows(preamble, layout.separator, 1) if row.comment]
    above = [row for row in above if could_be_name(row, layout) and layout.header is None]
    if (comments and layout.separator != BLANKS) or (
        (comments or above) and _find(blocks, lambda ids: pc.match_substring_regex(ids, "^[#%]"))
    ):
        comment = (comments or above)[0]
        raise LineError(
            comment.line,
            f"{shown(comment.text)} could be a comment or an edge; put quotes round the name, "
            f"or a space after the {comment.cells[0][0]!r} of a comment",
        )

    # Any word is a fair name, but one that stands nearly alone among numbers is more likely damage.
    # So are the marks of missing values, however many, where they are the only words.
    if _few_words(blocks) or not _find(blocks, lambda ids: _differs_from(ids, f"{NUMBER}|{_MISSING_VALUE}")):
        warnings.warn(
            f"line {line}: the id {shown(name)} is no number, so all ids are read as text", stacklevel=5
        )


def _repeats(header: Row, blocks: list[Block], line: int) -> bool:
    """Whether a line below rows of numbers holds two column names, as where files are joined end to end."""
    block = next(block for block in blocks if len(block.lines) and block.lines[-1] >= line)
    edge = bisect_left(block.lines, line)
    ids = {block.ids[edge].as_py(), block.ids[edge + len(block.lines)].as_py()}
    return len(ids & set(header.cells)) == 2 and (edge > 0 or block is not blocks[0])


def _few_words(blocks: list[Block]) -> bool:
    allowed = sum(len(block.ids) for block in blocks) // 25
    for block in blocks:
        if isinstance(block.ids, pa.Array) and len(block.ids):
            allowed -= pc.sum(_is_word(block.ids)).as_py()
            if allowed < 0:
                return False
    return True
