"""What a search started from, as plain arrays and back: the graph, its labels and names, and the roots."""

from __future__ import annotations

from collections.abc import Mapping, Set
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._result import Search
from .arrays import ArrayFile, StoreError


def to_arrays(
    search: Search, roots: NDArray[np.int32], names: Any
) -> tuple[dict[str, NDArray[Any]], str | None]:
    """The arrays of a store's input folder, and the kind of its names."""
    arrays: dict[str, NDArray[Any]] = {"graph_ptr": search.graph.ptr, "neighbours": search.graph.neighbours}
    if search.labels is not None:
        arrays["labels"] = search.labels
    if not np.array_equal(roots, np.arange(search.num_nodes, dtype=np.int32)):
        arrays["roots"] = roots
    if names is None:
        return arrays, None
    # A view of a dict's keys, such as networkx's `nodes`, has the order of the vertices.
    if isinstance(names, str | set | frozenset) or (
        isinstance(names, Mapping) and not isinstance(names, Set)
    ):
        raise TypeError(f"names is a {type(names).__name__}, but must be a list in the order of the vertices")
    if not isinstance(names, np.ndarray):
        names = np.array(names.tolist() if hasattr(names, "tolist") else list(names), object)
    if names.shape != (search.num_nodes,):
        raise ValueError(f"names has shape {names.shape}, but the graph has {search.num_nodes} vertices")
    if names.dtype.kind == "i":
        return {**arrays, "names": names}, "int64"
    names = names.tolist()
    integers = all(isinstance(name, int | np.integer) for name in names)
    if integers and all(-(2**63) <= int(name) < 2**63 for name in names):
        return {**arrays, "names": np.array(names, np.int64)}, "int64"
    if not integers and not all(isinstance(name, str) for name in names):
        raise TypeError("names must be all integers or all strings")
    encoded = [str(name).encode() for name in names]
    arrays["name_ptr"] = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    arrays["name_text"] = np.frombuffer(b"".join(encoded), np.uint8)
    return arrays, "integer" if integers else "text"


def stored_graph(files: Mapping[str, ArrayFile], job: _native.Job) -> _native.Graph:
    """The graph in an input folder."""
    ptr, neighbours = files["graph_ptr"].map(), files["neighbours"].map()
    try:
        return _native.Graph.from_csr(ptr, neighbours, job)
    except ValueError as error:
        raise StoreError(f"the store's graph is damaged: {error}") from None


def stored_names(files: Mapping[str, ArrayFile], kind: str | None) -> NDArray[Any] | None:
    """The names in an input folder, in the form that `read_graph` gives them."""
    if kind is None:
        return None
    if kind == "int64":
        return files["names"].map()
    text, ptr = files["name_text"].map().tobytes(), files["name_ptr"].map().tolist()
    convert = int if kind == "integer" else str
    try:
        return np.array([convert(text[start:end].decode()) for start, end in pairwise(ptr)], object)
    except ValueError as error:
        raise StoreError(f"the store's names are damaged: {error}") from None
