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
from ._graph import Graph, as_graph, names_or_numbers
from ._listing import column

Argument = Literal["node_attr", "edge_attr"]

# The types that Rust reads as they are, and the exact wider type of each other kind.
_READ_DIRECTLY = {np.dtype(name) for name in ("f4", "f8", "i8", "i4", "u1", "u8")}
_WIDENED = {"b": np.uint8, "i": np.int64, "u": np.uint64, "f": np.float64}
_VALUES_AT_ONCE = 1 << 14


def hash_vertex_labels(node_attr: Any, graph: Graph, job: _native.Job) -> NDArray[np.int64] | None:
    """Two int64 for each vertex, or None without labels."""
    if node_attr is None:
        return None
    if isinstance(node_attr, str):
        node_attr = _attribute("node_attr", node_attr, graph)
    return hash_labels("node_attr", node_attr, graph.num_nodes, job)


def hash_edge_labels(edge_attr: Any, graph: Graph, job: _native.Job) -> NDArray[np.int64]:
    """Two int64 for each listed edge."""
    if isinstance(edge_attr, str):
        edge_attr = _attribute("edge_attr", edge_attr, graph)
    return hash_labels("edge_attr", edge_attr, graph.listing.edge_index.shape[1], job)


def hash_labels(name: Argument, labels: Any, count: int, job: _native.Job) -> NDArray[np.int64]:
    """Two int64 for each of `count` labels, which are given in order."""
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
    if node_attr is None:
        return None
    if isinstance(node_attr, str):
        return hash_vertex_labels(node_attr, as_graph(graph, None, job), job)
    return hash_labels("node_attr", node_attr, num_nodes, job)


def _attribute(name: Argument, key: str, graph: Graph) -> Any:
    listing = graph.listing
    labels = column(listing.vertex_columns if name == "node_attr" else listing.edge_columns, key)
    if labels is None:
        raise ValueError(
            f"{name} is {key!r}, but the graph has no such attribute; pass the labels themselves"
        )
    if isinstance(labels, list) and type(None) in set(map(type, labels)):
        index = next(index for index, label in enumerate(labels) if label is None)
        owner = names_or_numbers(graph)[[index] if name == "node_attr" else listing.edge_index[:, index]]
        shown = ", ".join(map(repr, owner.tolist()))
        raise ValueError(f"{name} is {key!r}, but {shown} has no such attribute")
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
