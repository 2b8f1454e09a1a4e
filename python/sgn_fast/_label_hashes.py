"""Labels as hashes that are equal exactly when the labels are: two int64 for each."""

import math
import numbers
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import count as counter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_array
from ._sources import is_instance, is_scipy

Argument = Literal["node_attr", "edge_attr"]

# The types that Rust reads as they are, and the exact wider type of each other kind.
_READ_DIRECTLY = {np.dtype(name) for name in ("f4", "f8", "i8", "i4", "u1", "u8")}
_WIDENED = {"b": np.uint8, "i": np.int64, "u": np.uint64, "f": np.float64}
# All else is converted a block at a time, since a whole copy could be many times the input's size.
_NUMBERS_AT_ONCE = 1 << 18
_OBJECTS_AT_ONCE = 1 << 14


class Columns:
    """A table's columns, whose rows are the labels."""

    def __init__(self, columns: Sequence[Any], length: int) -> None:
        self._columns, self.shape = columns, (length, len(columns))

    def take(self, rows: NDArray[np.int64]) -> "Columns":
        return Columns([column.take(rows) for column in self._columns], len(rows))

    def __getitem__(self, rows: slice) -> Any:
        parts = [_values(column[rows]) for column in self._columns]
        if len(parts) == 1:
            return parts[0]
        if len({getattr(part, "dtype", None) for part in parts}) == 1 and isinstance(parts[0], np.ndarray):
            return np.column_stack(parts)
        return list(zip(*(part if isinstance(part, list) else part.tolist() for part in parts), strict=True))


def hash_labels(name: Argument, labels: Any, count: int, job: _native.Job) -> NDArray[np.int64]:
    """Hash `count` labels, which are given in order."""
    labels, shape = _counted(name, labels, count)
    try:
        if type(labels) is np.ndarray and labels.dtype in _READ_DIRECTLY and labels.flags.aligned:
            return _native.hash_rows(labels[:, None] if labels.ndim == 1 else labels, 0, job)
        return _hash_in_blocks(name, labels, shape, job)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def label_values(name: Argument, labels: Any, count: int, rows: Iterable[int]) -> list[Any]:
    """Some of the labels that `hash_labels` takes, as Python values to be shown."""
    read = _block_reader(_counted(name, labels, count)[0])
    found = (read(slice(row, row + 1))[0] for row in rows)
    return [label.tolist() if hasattr(label, "tolist") else label for label in found]


def _counted(name: Argument, labels: Any, count: int) -> tuple[Any, tuple[int, ...]]:
    labels, shape = _with_shape(name, labels)
    if shape[0] != count:
        things = "vertices" if name == "node_attr" else "listed edges"
        raise ValueError(f"{name} has {shape[0]} labels, but the graph has {count} {things}")
    return labels, shape


def _with_shape(name: Argument, labels: Any) -> tuple[Any, tuple[int, ...]]:
    """The labels in a form that can be cut into blocks of rows, and their shape as far as it is known."""
    if type(labels) is np.ndarray and labels.ndim in (1, 2):
        return labels, labels.shape
    if isinstance(labels, list | tuple | range) or hasattr(labels, "to_pylist"):
        return labels, (len(labels),)
    given = type(labels).__name__
    if is_scipy(labels):
        labels = labels.tocsr() if len(labels.shape) == 2 else labels.toarray()
    elif is_instance(labels, "torch", "Tensor"):
        if labels.layout is sys.modules["torch"].strided and labels.is_cpu and labels.element_size() > 2:
            labels = as_array(name, labels)
    elif not isinstance(labels, Columns):
        labels = as_array(name, labels)
    if len(labels.shape) not in (1, 2):
        raise ValueError(
            f"{name} is a {given} of shape {tuple(labels.shape)}, "
            "but must be a list or array of numbers, strings or rows"
        )
    return labels, labels.shape


def _hash_in_blocks(
    name: Argument, labels: Any, shape: tuple[int, ...], job: _native.Job
) -> NDArray[np.int64]:
    count, width = shape[0], max(1, math.prod(shape[1:]))
    if count and isinstance(labels, list | tuple) and not isinstance(labels[0], str | numbers.Number):
        width = max(1, len(_as_row(labels[0])))
    is_numeric = hasattr(labels, "layout") or getattr(getattr(labels, "dtype", None), "kind", "") in _WIDENED
    step = max(1, (_NUMBERS_AT_ONCE if is_numeric else _OBJECTS_AT_ONCE) // width)
    # A row, widened and then encoded.
    job.ensure_memory(25 * width)
    read = _block_reader(labels)
    if count <= step:
        return _hash_block(name, read(slice(0, count)), 0, job)
    job.count_as_used(16 * count)
    hashes = np.empty((count, 2), np.int64)
    for first in range(0, count, step):
        rows = slice(first, min(first + step, count))
        hashes[rows] = _hash_block(name, read(rows), first, job)
    return hashes


def _block_reader(labels: Any) -> Callable[[slice], Any]:
    if is_scipy(labels):
        return lambda rows: labels[rows].toarray()
    if not hasattr(labels, "layout") or labels.layout is sys.modules["torch"].strided:
        return lambda rows: _values(labels[rows])
    # torch cannot slice a sparse tensor without reading all of it.
    entries = labels.detach().cpu().to_sparse_coo().coalesce()
    places, values = entries.indices().numpy(), as_array("labels", entries.values())

    def read(rows: slice) -> NDArray[Any]:
        within = slice(*places[0].searchsorted([rows.start, rows.stop]))
        block = np.zeros((rows.stop - rows.start, *labels.shape[1:]), values.dtype)
        block[(places[0, within] - rows.start, *places[1:, within])] = values[within]
        return block

    return read


def _values(block: Any) -> Any:
    """Some labels as a list or a NumPy array."""
    if hasattr(block, "to_pylist"):
        is_numeric = str(block.type).startswith(("int", "uint", "float", "double")) and not block.null_count
        return np.asarray(block) if is_numeric else block.to_pylist()
    return list(block) if isinstance(block, list | tuple | range) else as_array("labels", block)


def _hash_block(name: Argument, block: Any, first: int, job: _native.Job) -> NDArray[np.int64]:
    """`first` is the index of the block's first label, for a message."""
    if isinstance(block, np.ndarray):
        if block.dtype.kind in _WIDENED and block.itemsize <= 8:
            dtype = block.dtype if block.dtype in _READ_DIRECTLY else _WIDENED[block.dtype.kind]
            rows = np.require(block, dtype, "A")
            return _native.hash_rows(rows[:, None] if rows.ndim == 1 else rows, first, job)
        if block.dtype.kind not in "OUTf":
            raise TypeError(f"{name} has type {block.dtype}, but labels must be real numbers or strings")
        block = block.tolist()
    if (hashes := _native.hash_scalars(block, first, job)) is not None:
        return hashes
    try:
        # Labels mostly repeat, and Python's equality of numbers is by exact value too.
        keys = list(map(tuple, block)) if set(map(type, block)) == {list} else block
        distinct = dict(zip(dict.fromkeys(keys), counter()))
        places = np.fromiter(map(distinct.__getitem__, keys), np.intp, len(keys))
        return _hash_objects(name, list(distinct), 0, job).take(places, axis=0)
    except (TypeError, ValueError):
        # Some cannot be keys; or one is at fault, and the message must give its own index.
        return _hash_objects(name, block, first, job)


def _hash_objects(name: Argument, labels: list[Any], first: int, job: _native.Job) -> NDArray[np.int64]:
    rows = [[_exact(name, value) for value in _as_row(label)] for label in labels]
    return _native.hash_objects(rows, first, job)


def _as_row(label: Any) -> Any:
    if hasattr(label, "tolist"):
        label = label.tolist()
    return label if isinstance(label, list | tuple) else (label,)


def _exact(name: Argument, value: Any) -> float | str | bytes:
    """A string, a float, or the digits of a number that no float equals."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        # Refuses a lone surrogate, which Rust cannot hold, more clearly than PyO3 would.
        value.encode()
        return value
    if isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53):
        return float(value)
    if not isinstance(value, numbers.Real | Decimal):
        raise TypeError(f"{name} holds {value!r}, but labels must be real numbers, strings or rows of them")
    if value != value or value in (math.inf, -math.inf):
        return float(value)
    ratio = Fraction(*value.as_integer_ratio())  # type: ignore[union-attr]
    if abs(ratio) <= sys.float_info.max and float(ratio) == ratio:
        return float(ratio)
    return str(ratio).encode()
