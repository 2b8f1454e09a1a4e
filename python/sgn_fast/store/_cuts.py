"""Joins the local cuts that the chunks of one search give."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def join_vertices(found: Iterable[NDArray[np.int32]]) -> NDArray[np.int32]:
    """Sorted, and each once."""
    return _distinct(found).astype(np.int32)


def join_edges(found: Iterable[NDArray[np.int32]]) -> NDArray[np.int32]:
    """Sorted, and each once, though its ends are roots of two chunks."""
    keys = _distinct(low.astype(np.int64) << 32 | high for low, high in found)
    return np.array([keys >> 32, keys & 0xFFFFFFFF], np.int32)


def _distinct(parts: Iterable[NDArray[Any]]) -> NDArray[np.int64]:
    # np.unique hashes, which is dozens of times slower on millions of distinct values.
    values: NDArray[np.int64] = np.sort(np.concatenate([np.empty(0, np.int64), *parts]))
    return values.compress(np.diff(values, prepend=-1) != 0)
