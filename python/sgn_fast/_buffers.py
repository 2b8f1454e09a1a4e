"""Between Arrow and NumPy without a copy. Arrow's conversions import pandas, which outlasts most reads."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def as_numpy(array: Any) -> NDArray[Any]:
    """Arrow's numbers or truth values, of which none is null."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_boolean(array.type):
        return as_numpy(pc.cast(array, pa.uint8())).view(np.bool_)
    dtype = np.dtype("float64" if pa.types.is_float64(array.type) else str(array.type))
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)


def as_arrow(array: NDArray[Any]) -> Any:
    """NumPy's numbers or truth values."""
    data = np.packbits(array, bitorder="little") if array.dtype == np.bool_ else np.ascontiguousarray(array)
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), [None, pa.py_buffer(data)])


def as_strings(offsets: NDArray[np.int64], data: Any) -> Any:
    """The strings `data[offsets[i] : offsets[i + 1]]`."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def from_texts(texts: Iterable[str]) -> Any:
    """Python's strings."""
    encoded = [text.encode() for text in texts]
    return as_strings(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


def string_buffers(strings: Any) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The reverse of `as_strings`, for any array that can be cast to text."""
    strings = pc.cast(strings, pa.large_string())
    _, offsets, data = strings.buffers()
    if not len(strings):
        return np.zeros(1, np.int64), np.empty(0, np.uint8)
    starts = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    return np.require(starts, requirements="A"), np.frombuffer(data or b"", np.uint8)


def without_views(array: Any) -> Any:
    """An array that Arrow can take from, which it cannot from the string views that Polars exports."""
    views = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    if pa.types.is_dictionary(array.type):
        return without_views(array.dictionary).take(array.indices)
    return pc.cast(array, views[str(array.type)]) if str(array.type) in views else array


def matches(texts: Any, pattern: str) -> NDArray[np.bool_]:
    """Which of Arrow's strings hold the pattern."""
    return as_numpy(pc.match_substring_regex(texts, pattern))
