"""Ids to vertex numbers: the ids that occur, sorted as numbers if all are integers and as text otherwise."""

from __future__ import annotations

import re
import unicodedata
import warnings
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._native import Job
from .named_graph import NAME_BYTES, shown

_is_integer = re.compile(r"0|-?[1-9][0-9]{0,999}").fullmatch
_is_float = re.compile(
    r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30}(?:[eE][+-]?[0-9]{1,2})?|[eE][+-][0-9]{1,2})"
).fullmatch
_is_grouped = re.compile(r"0|[1-9][0-9]{0,2}(?:[.,'\s][0-9]{3})*").fullmatch
# From here on a spreadsheet shows, and saves, only a number's first digits.
_SPREADSHEETS_ROUND = 10**11


class IdError(ValueError):
    """A fault in one id, whose line the caller can find."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(problem)
        self.name = name


def renumber(pieces: list[Any], places: list[NDArray[np.int64]], job: Job) -> NDArray[Any]:
    """Writes the vertex numbers of each piece of ids to its place, and returns the vertices' names."""
    if not any(map(len, pieces)):
        return np.empty(0, np.int64)
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        low = min(int(piece.min()) for piece in pieces if len(piece))
        high = max(int(piece.max()) for piece in pieces if len(piece))
        if high - low < 2 * sum(map(len, pieces)):
            return _renumber_by_table(pieces, places, low, high - low + 1, job)
        encoded = pc.dictionary_encode(pa.chunked_array([_as_arrow(piece) for piece in pieces]))
        names, ranks = np.unique(as_numpy(encoded.chunks[-1].dictionary, np.int64), return_inverse=True)
    else:
        encoded = pc.dictionary_encode(pa.chunked_array([as_text(piece) for piece in pieces]))
        job.ensure_memory(NAME_BYTES * len(encoded.chunks[-1].dictionary))
        names, ranks = _sort_text(encoded.chunks[-1].dictionary)
    # Arrow leaves out empty chunks.
    for chunk, place in zip(encoded.chunks, (place for place in places if place.size), strict=True):
        place[...] = ranks.take(as_numpy(chunk.indices, np.int32)).reshape(place.shape)
    return names


def as_text(piece: Any) -> Any:
    """A piece of ids as the file spelled them."""
    return pc.cast(_as_arrow(piece) if isinstance(piece, np.ndarray) else piece, pa.large_string())


def as_numpy(numbers: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """A view of Arrow's numbers. Its own conversions import pandas, which outlasts reading most files."""
    return np.frombuffer(numbers.buffers()[1], dtype, numbers.offset + len(numbers))[numbers.offset :]


def _as_arrow(numbers: NDArray[np.int64]) -> Any:
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers)])


def _renumber_by_table(
    pieces: list[NDArray[np.int64]], places: list[NDArray[np.int64]], low: int, span: int, job: Job
) -> NDArray[np.int64]:
    job.ensure_memory(5 * span)
    occurs = np.zeros(span, bool)

    def mark(piece: NDArray[np.int64], place: NDArray[np.int64]) -> None:
        np.subtract(piece.reshape(place.shape), low, out=place)
        for row in np.atleast_2d(place):
            occurs[row] = True

    def close_gaps(place: NDArray[np.int64]) -> None:
        place[...] = ranks.take(place)

    with ThreadPoolExecutor(job.threads) as pool:
        list(pool.map(mark, pieces, places))
        names = np.flatnonzero(occurs)
        if len(names) < span:
            ranks = np.empty(span, np.int32)
            ranks[names] = np.arange(len(names))
            list(pool.map(close_gaps, places))
    return names.astype(np.int64, copy=False) + low


def _sort_text(text: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """The sorted names, and the place among them of each of the distinct ids in `text`."""
    ids = text.to_numpy(zero_copy_only=False)
    numbers = _whole_numbers(ids)
    if numbers is not None:
        fits = min(numbers) >= -(2**63) and max(numbers) < 2**63
        return np.unique(np.array(numbers, np.int64 if fits else object), return_inverse=True)
    if all(map(_is_grouped, ids)):
        example = shown(max(ids, key=len))
        warnings.warn(
            f"ids such as {example} are read as text; for numbers, save them without separators", stacklevel=7
        )
    if not pc.all(pc.string_is_ascii(text)).as_py():
        # An accent may be stored within its letter or after it; the name is the same.
        ids = np.array([unicodedata.normalize("NFC", name) for name in ids], object)
        text = pa.array(ids, pa.large_string())
    ranks = as_numpy(pc.rank(text, tiebreaker="dense"), np.int64) - 1
    names = np.empty(ranks.max() + 1, object)
    names[ranks] = ids
    return names, ranks


def _whole_numbers(ids: NDArray[Any]) -> list[int] | None:
    """The ids as integers if all are, also where a program wrote 12 as 12.0 or 1.2e+01."""
    if not all(_is_integer(name) or _is_float(name) for name in ids):
        return None
    values = [int(name) if _is_integer(name) else Decimal(name) for name in ids]
    if any(value != int(value) for value in values):
        return None
    spelling: dict[int, str] = {}
    for name, value in zip(ids, values, strict=True):
        if isinstance(value, Decimal):
            digits_missing = int(value.as_tuple().exponent) > 0
            if abs(value) >= (_SPREADSHEETS_ROUND if digits_missing else 2**53):
                raise IdError(name, f"the id {shown(name)} has been rounded; save the ids in full, as text")
        if (other := spelling.setdefault(int(value), name)) != name:
            raise IdError(
                name,
                f"the ids {shown(other)} and {shown(name)} could be one vertex or two; "
                "write whole numbers without a point or an exponent",
            )
    return list(spelling)
