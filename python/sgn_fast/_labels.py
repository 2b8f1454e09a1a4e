"""`node_attr` and `edge_attr` as hashes that are equal exactly when the labels are."""

import math
import numbers
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_array
from ._graphs import is_networkx

Argument = Literal["node_attr", "edge_attr"]

# The types that Rust reads as they are, and the exact wider type of each other kind.
_READ_DIRECTLY = {np.dtype(name) for name in ("f4", "f8", "i8", "i4", "u1", "u8")}
_WIDENED = {"b": np.uint8, "i": np.int64, "u": np.uint64, "f": np.float64}
_VALUES_AT_ONCE = 1 << 14


def hash_labels(name: Argument, labels: Any, graph: Any, count: int, job: _native.Job) -> NDArray[np.int64]:
    """Two int64 for each of `count` labels. `labels` is an array, or the name of an attribute of `graph`."""
    if isinstance(labels, str):
        labels = _attribute(name, labels, graph)
    rows = _as_rows(name, labels)
    if len(rows) != count:
        things = "vertices" if name == "node_attr" else "listed edges"
        raise ValueError(f"{name} has {len(rows)} labels, but the graph has {count} {things}")
    try:
        if isinstance(rows, np.ndarray) and rows.dtype in _READ_DIRECTLY:
            return _native.hash_rows(rows, job)
        return _hash_objects(name, rows, job)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def vertex_labels(node_attr: Any, graph: Any, num_nodes: int, job: _native.Job) -> NDArray[np.int64] | None:
    return None if node_attr is None else hash_labels("node_attr", node_attr, graph, num_nodes, job)


def _attribute(name: Argument, key: str, graph: Any) -> Any:
    if is_networkx(graph):
        items = list((graph.nodes if name == "node_attr" else graph.edges)(data=key))
        for *owner, label in items:
            if label is None:
                raise ValueError(
                    f"{name} is {key!r}, but {', '.join(map(repr, owner))} has no such attribute"
                )
        return [item[-1] for item in items]
    labels = getattr(graph, key, None) if hasattr(graph, "edge_index") else None
    if labels is None:
        raise ValueError(
            f"{name} is {key!r}, but the graph has no such attribute; pass the labels themselves"
        )
    # A PyG Batch joins tensors, but keeps other attributes as one list or array for each graph.
    in_parts = hasattr(graph, "to_data_list") and isinstance(labels, list) and len(labels) == graph.num_graphs
    if in_parts and all(isinstance(part, list | tuple | np.ndarray) for part in labels):
        return [label for part in labels for label in part]
    return labels


def _hash_objects(name: Argument, labels: Iterable[Any], job: _native.Job) -> NDArray[np.int64]:
    """A few at a time: PyO3's copy of them is outside the memory limit, and aborts if it cannot be made."""
    parts, rows, size = [], [], 0
    for index, label in enumerate(labels):
        rows.append([_exact(name, index, value) for value in _as_row(label)])
        size += 1 + len(rows[-1])
        if size >= _VALUES_AT_ONCE:
            parts.append(_native.hash_objects(rows, job))
            rows, size = [], 0
    parts.append(_native.hash_objects(rows, job))
    job.count_as_used(sum(part.nbytes for part in parts))
    return np.concatenate(parts)


def _as_rows(name: Argument, labels: Any) -> NDArray[Any] | Sequence[Any]:
    """A matrix that Rust can read, or else the labels as they are."""
    if isinstance(labels, list | tuple):
        # NumPy would turn [1, "1"] into strings, and round a large integer that stands beside a float.
        types = set(map(type, labels))
        if not (types == {float} or (types == {int} and max(map(abs, labels)) < 2**63)):
            return labels
    array = as_array(name, labels.toarray() if hasattr(labels, "toarray") else labels)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} is a {type(labels).__name__} of shape {array.shape}, "
            "but must be a list or array of numbers, strings or rows"
        )
    if array.dtype.kind not in _WIDENED or array.itemsize > 8:
        if array.dtype.kind not in "OUTf":
            raise TypeError(f"{name} has type {array.dtype}, but labels must be real numbers or strings")
        return array
    if array.dtype not in _READ_DIRECTLY or not array.flags.aligned:
        array = array.astype(_WIDENED[array.dtype.kind])
    return array[:, None] if array.ndim == 1 else array


def _as_row(label: Any) -> Any:
    if hasattr(label, "tolist"):
        label = label.tolist()
    return label if isinstance(label, list | tuple) else (label,)


def _exact(name: Argument, index: int, value: Any) -> float | str | bytes:
    """A string, a float, or the digits of a number that no float equals."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        # Refuses a lone surrogate, which Rust cannot hold, more clearly than PyO3 would.
        value.encode()
        return value
    if isinstance(value, float) and value == value:
        return value
    if not isinstance(value, numbers.Real | Decimal):
        raise TypeError(f"{name} holds {value!r}, but labels must be real numbers, strings or rows of them")
    if value != value:
        raise ValueError(f"label {index} holds NaN, which equals nothing, not even itself")
    if value in (math.inf, -math.inf):
        return float(value)
    ratio = Fraction(*value.as_integer_ratio())  # type: ignore[union-attr]
    if abs(ratio) <= sys.float_info.max and float(ratio) == ratio:
        return float(ratio)
    return str(ratio).encode()
