"""Ids to vertex numbers. The vertices are the ids that occur, in numeric or code-point order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import _native
from ._buffers import as_arrow, as_numpy, as_strings, from_texts, string_buffers, without_views
from ._ends import Sampler, check_columns, choose_ends, sides_question
from ._headers import two_kinds

PIECE_ROWS = 1 << 16
OBJECT_BYTES = 200
"""About what a short name takes as a Python object, with what points to it."""

Names: TypeAlias = Any
"""Each vertex's id: a range, a NumPy array of int64 or of objects, or Arrow's strings."""
Piece: TypeAlias = NDArray[Any]
"""Some ids that a `Numbering` has taken: int64 for integers themselves, int32 for the codes of others."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_SIGN = np.int64(-(2**63))


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int) -> Iterator[_Result]:
    """Like `map`, with only a few items under way, so that memory is bounded and Ctrl-C is soon obeyed."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or threads == 1:
        yield from map(work, chain(first, items))
        return
    pending: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class Numbering:
    """Takes ids a piece at a time, from any thread, and keeps each distinct text once."""

    def __init__(self, job: _native.Job) -> None:
        self._job = job
        self._texts = _native.Names(job)

    def add(self, ids: Any) -> Piece:
        """Takes an Arrow array of int64 or of text, without nulls."""
        if ids.type != pa.int64():
            return self._texts.add(*string_buffers(ids), self._job)
        self._job.count_as_used(ids.nbytes)
        return as_numpy(ids)

    def finish(self, pieces: Sequence[Piece], numbers: NDArray[np.int64]) -> Names:
        """Writes the vertex numbers of the pieces, end to end, to `numbers`. Amid text, all ids are text."""
        places = np.split(numbers, np.cumsum([len(piece) for piece in pieces], dtype=np.int64))
        tasks = [(piece, place) for piece, place in zip(pieces, places, strict=False) if len(piece)]
        if not tasks:
            return np.empty(0, np.int64)
        integers = all(piece.dtype == np.int64 for piece, _ in tasks)
        if integers:
            low, high = min(int(ids.min()) for ids, _ in tasks), max(int(ids.max()) for ids, _ in tasks)
            if high - low < 2 * len(numbers):
                return self._by_table(tasks, low, high - low + 1)

        def encode(piece: Piece, place: NDArray[np.int64]) -> None:
            if integers:
                # These bytes sort as the numbers do.
                data = (piece ^ _SIGN).astype(">i8").view(np.uint8)
                piece = self._texts.add(np.arange(0, len(data) + 1, 8, dtype=np.int64), data, self._job)
            elif piece.dtype == np.int64:
                piece = self._texts.add(*string_buffers(as_arrow(piece)), self._job)
            place[:] = piece

        self._for_each(encode, tasks)
        ranks, offsets, data = self._texts.sorted(self._job)
        self._for_each(lambda _, place: np.copyto(place, ranks.take(place)), tasks)
        return data.view(">i8") ^ _SIGN if integers else as_strings(offsets, data)

    def _by_table(self, tasks: list[tuple[Piece, NDArray[np.int64]]], low: int, span: int) -> Names:
        self._job.ensure_memory(5 * span)
        occurs = np.zeros(span, bool)

        def mark(piece: Piece, place: NDArray[np.int64]) -> None:
            occurs[np.subtract(piece, low, out=place)] = True

        self._for_each(mark, tasks)
        self._job.count_as_used(8 * int(np.count_nonzero(occurs)))
        names = np.flatnonzero(occurs).astype(np.int64, copy=False)
        if len(names) < span:
            ranks = np.cumsum(occurs, dtype=np.int32)
            ranks -= 1
            self._for_each(lambda _, place: np.copyto(place, ranks.take(place)), tasks)
        names += low
        return names

    def _for_each(self, work: Callable[..., None], tasks: list[tuple[Piece, NDArray[np.int64]]]) -> None:
        threads = self._job.threads if len(tasks) > 4 else 1
        deque(in_parallel(lambda task: work(*task), tasks, threads), maxlen=0)


def new_edges(count: int, job: _native.Job) -> NDArray[np.int64]:
    """Room for an edge_index, counted against the limit."""
    job.count_as_used(16 * count)
    return np.empty((2, count), np.int64)


def number_table(
    table: Any, *, columns: Any, bipartite: bool | None, num_nodes: int | None, job: _native.Job
) -> tuple[NDArray[np.int64], Names, tuple[str, str]]:
    """The edges of an Arrow table, the names of their vertices, and the two columns that held them."""
    labels = table.column_names
    ends = choose_ends(labels, len(labels), check_columns(columns))
    sampler = Sampler(ends, labels, len(labels))
    for batch in table.to_batches(16 * PIECE_ROWS) if sampler.columns else ():
        sampler.add(dict(enumerate(batch.columns)))
    sampler.check()
    pair = labels[ends.columns[0]], labels[ends.columns[1]]
    return *number_batches(
        table.select(ends.columns).to_batches(PIECE_ROWS), pair, bipartite, num_nodes, job
    ), pair


def number_batches(
    batches: Iterable[Any],
    columns: Sequence[str],
    bipartite: bool | None,
    num_nodes: int | None,
    job: _native.Job,
) -> tuple[NDArray[np.int64], Names]:
    """Numbers record batches of two columns. With `num_nodes`, the ids are vertex numbers already."""
    check_sides(bipartite, num_nodes)
    numberings = (Numbering(job), Numbering(job)) if bipartite else (Numbering(job),) * 2

    def placed() -> Iterator[tuple[int, Any]]:
        row = 0
        for batch in batches:
            yield row, batch
            row += len(batch)

    def take(task: tuple[int, Any]) -> list[Any]:
        row, batch = task
        sides = [_plain_ids(batch.column(side), columns[side], row) for side in (0, 1)]
        return [
            numbering.add(ids) if ids.type in (pa.int64(), pa.large_string()) else ids
            for numbering, ids in zip(numberings, sides, strict=True)
        ]

    taken = list(in_parallel(take, placed(), job.threads))
    sides = [[pieces[side] for pieces in taken] for side in (0, 1)]
    edge_index = new_edges(sum(map(len, sides[0])), job)
    if num_nodes is not None:
        return _vertex_numbers(sides, edge_index, num_nodes), range(num_nodes)
    if bipartite:
        left, right = (_finish(numberings[side], sides[side], edge_index[side], job) for side in (0, 1))
        return edge_index, join_sides(edge_index, {"left": left, "right": right}, job)
    names = _finish(numberings[0], sides[0] + sides[1], edge_index.reshape(-1), job)
    if bipartite is None:
        check_one_kind(edge_index, names, columns)
    return edge_index, names


def check_sides(bipartite: bool | None, num_nodes: int | None) -> None:
    """Checks the `bipartite=` argument."""
    if not isinstance(bipartite, bool | np.bool_ | None):
        raise TypeError(f"bipartite must be True, False or None, not {bipartite!r}")
    if bipartite and num_nodes is not None:
        raise ValueError("two sides are each numbered apart, so num_nodes cannot apply; leave it out")


def check_one_kind(edge_index: NDArray[np.int64], names: Names, columns: Sequence[str]) -> None:
    """Asks for `bipartite=` if the columns' names speak of two kinds of thing, and an id is in both."""
    if columns and two_kinds(*columns):
        on_side = np.zeros((2, len(names)), bool)
        on_side[0, edge_index[0]] = on_side[1, edge_index[1]] = True
        if len(shared := np.flatnonzero(on_side.all(axis=0))):
            raise sides_question(columns[0], columns[1], names[int(shared[0])])


def join_sides(edge_index: NDArray[np.int64], sides: dict[str, Names], job: _native.Job) -> Names:
    """Joins two sides that are each numbered from 0, and names their vertices "side:id"."""
    job.ensure_memory(min(64 * sum(map(len, sides.values())), 2**63))
    edge_index[1] += len(next(iter(sides.values())))
    parts = []
    for side, ids in sides.items():
        if isinstance(ids, range):
            ids = np.arange(ids.start, ids.stop)
        if isinstance(ids, np.ndarray):
            ids = from_texts(map(str, ids)) if ids.dtype == object else as_arrow(ids)
        parts.append(pc.utf8_replace_slice(pc.cast(ids, pa.large_string()), 0, 0, f"{side}:"))
    return pa.concat_arrays(parts)


def _plain_ids(ids: Any, column: str, first_row: int) -> Any:
    """Whole numbers as int64 and text as large strings. Other types stay as they are."""
    ids = without_views(ids)
    is_float = pa.types.is_floating(ids.type)
    if (ids.null_count or is_float) and (missing := as_numpy(pc.is_null(ids, nan_is_null=True))).any():
        raise ValueError(f"row {first_row + missing.argmax()} (from 0) has no id in column {column!r}")
    if pa.types.is_string(ids.type):
        return pc.cast(ids, pa.large_string())
    if is_float and len(ids):
        largest = np.abs(as_numpy(pc.cast(ids, pa.float64()))).max()
        if largest > 2 ** {16: 11, 32: 24, 64: 53}[ids.type.bit_width]:
            raise ValueError(f"column {column!r} holds floats up to {largest:g}, so its ids may be rounded")
    if is_float or pa.types.is_integer(ids.type):
        try:
            return pc.cast(ids, pa.int64())
        except pa.ArrowInvalid:
            pass  # Fractions, or integers past 63 bits.
    return ids


def _finish(numbering: Numbering, pieces: list[Any], numbers: NDArray[np.int64], job: _native.Job) -> Names:
    """As `Numbering.finish`, but with Python's own equality and order if a piece is of some other type."""
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return numbering.finish(pieces, numbers)
    if any(piece.dtype == np.int32 for piece in pieces if isinstance(piece, np.ndarray)):
        raise TypeError("one column holds text and the other does not; give both the same type")
    codes: dict[Any, int] = {}
    start = 0
    for piece in pieces:
        known = len(codes)
        ids = map(_hashable, piece.tolist())
        numbers[start : start + len(piece)] = [codes.setdefault(name, len(codes)) for name in ids]
        start += len(piece)
        job.count_as_used(OBJECT_BYTES * (len(codes) - known))
    try:
        ordered = sorted(codes)
    except TypeError as error:
        raise TypeError(f"the ids cannot be put in order ({error}); give them one type") from None
    numbers[:] = np.argsort([codes[name] for name in ordered])[numbers]
    return np.fromiter(ordered, object, len(ordered))


def _hashable(name: Any) -> Any:
    parts = list(name.values()) if isinstance(name, dict) else name
    return tuple(map(_hashable, parts)) if isinstance(parts, list) else name


def _vertex_numbers(sides: list[list[Any]], edge_index: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    for pieces, numbers in zip(sides, edge_index, strict=True):
        if any(getattr(piece, "dtype", None) != np.int64 for piece in pieces if len(piece)):
            raise ValueError("with num_nodes, ids must be vertex numbers; leave it out to take them as names")
        if len(numbers):
            np.concatenate([piece for piece in pieces if len(piece)], out=numbers)
            for stray in (numbers.min(), numbers.max()):
                if not 0 <= stray < count:
                    row = np.argmax(numbers == stray)
                    raise ValueError(f"row {row} (from 0): vertex {stray} is outside 0 to {count - 1}")
    return edge_index
