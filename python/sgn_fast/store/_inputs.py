"""What a search started from, as plain arrays and back: the graph, its labels and names, and the roots."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._names import as_names
from .._result import Search
from ._arrays import ArrayFile, StoreError

_PIECE_LENGTH = 1 << 18

Pieces: TypeAlias = Iterable[NDArray[Any]]
"""An array, in pieces that can be gone through more than once."""


@dataclass(frozen=True)
class _RowPieces:
    """One of a graph's arrays. Rust hands out only copies, and a whole one would double the graph."""

    copy: Callable[[int, int], NDArray[Any]]
    length: int

    def __iter__(self) -> Iterator[NDArray[Any]]:
        for start in range(0, self.length, _PIECE_LENGTH):
            yield self.copy(start, min(start + _PIECE_LENGTH, self.length))


def search_arrays(search: Search, roots: NDArray[np.int32]) -> dict[str, Pieces]:
    """The arrays of a store's input folder, but for the names."""
    rows = search.graph.native
    arrays: dict[str, Pieces] = {
        "graph_ptr": _RowPieces(rows.ptr_piece, rows.num_nodes + 1),
        "neighbours": _RowPieces(rows.neighbours_piece, 2 * rows.num_edges),
    }
    if search.labels is not None:
        arrays["labels"] = [search.labels]
    if not np.array_equal(roots, np.arange(search.num_nodes, dtype=np.int32)):
        arrays["roots"] = [roots]
    return arrays


def name_arrays(names: Any, num_nodes: int) -> tuple[dict[str, Pieces], str | None]:
    """The arrays that hold `names`, and their kind. Neither, unless they are all integers or all strings."""
    if names is None:
        return {}, None
    # A view of a dict's keys, such as networkx's `nodes`, has the order of the vertices.
    if isinstance(names, str | set | frozenset) or (
        isinstance(names, Mapping) and not isinstance(names, Set)
    ):
        raise TypeError(f"names is a {type(names).__name__}, but must be a list in the order of the vertices")
    names = as_names(names)
    if names.shape != (num_nodes,):
        raise ValueError(f"names has shape {names.shape}, but the graph has {num_nodes} vertices")
    if names.dtype.kind == "i":
        return {"names": [names]}, "int64"
    names = names.tolist()
    types = set(map(type, names))
    integers = all(kind is int or issubclass(kind, np.integer) for kind in types)
    if not integers and not all(issubclass(kind, str) for kind in types):
        return {}, None
    encoded = [str(name).encode(errors="surrogatepass") for name in names]
    ptr, text = np.cumsum([0, *map(len, encoded)], dtype=np.int64), np.frombuffer(b"".join(encoded), np.uint8)
    return {"name_ptr": [ptr], "name_text": [text]}, "integer" if integers else "text"


def stored_rows(files: Mapping[str, ArrayFile], job: _native.Job) -> _native.Graph:
    """The graph in an input folder, read piece by piece so that it is never in memory twice."""
    ptr, neighbours = files["graph_ptr"], files["neighbours"]
    num_nodes, num_arcs = ptr.info.shape[0] - 1, neighbours.info.shape[0]
    try:
        return _native.Graph.from_pieces(num_nodes, num_arcs, ptr.pieces(), neighbours.pieces(), job)
    except StoreError:
        raise
    except ValueError as error:
        raise StoreError(f"the store's graph is damaged: {error}") from None


def stored_names(files: Mapping[str, ArrayFile], kind: str | None) -> NDArray[Any] | None:
    """The names in an input folder, in the form that a `Graph` gives them."""
    if kind is None:
        return None
    if kind == "int64":
        return files["names"].read()
    text, ptr = files["name_text"].read().tobytes(), files["name_ptr"].read().tolist()
    try:
        names = [text[start:end].decode(errors="surrogatepass") for start, end in pairwise(ptr)]
        return np.array(list(map(int, names)) if kind == "integer" else names, object)
    except ValueError as error:
        raise StoreError(f"the store's names are damaged: {error}") from None
