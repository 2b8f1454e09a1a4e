"""A graph as its source lists it: numbered edges, with the names, kind and attributes that came along."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# The bits of `Listing.kind`. Rust reads the first two.
DIRECTED, PARALLEL, UNSTATED = 1, 2, 4


class Listing(NamedTuple):
    """What a source or a reader gives a `Graph`.

    Attributes:
        edge_index: (2, E) aligned integers in native byte order, whose range Rust has yet to check.
        num_nodes: None for the largest id plus one.
        names: A name for each vertex, as a sequence, a range, or a NumPy or Arrow array.
        directed: None where the source could be read either way.
        vertex_columns, edge_columns: Attributes by name, in the order of the vertices or the listed edges,
            as a mapping or an Arrow table.
        oriented: False if the source says that its edges have no direction, so that the order of an edge's
            two ends means nothing even under `directed=True`.
    """

    edge_index: NDArray[np.integer[Any]]
    num_nodes: int | None
    names: Any = None
    directed: bool | None = False
    multigraph: bool = False
    vertex_columns: Any = None
    edge_columns: Any = None
    oriented: bool = True

    @property
    def kind(self) -> int:
        if self.directed is None:
            # If it is symmetric it lists each edge both ways, so in a multigraph each listing is one arc.
            return UNSTATED + self.multigraph * (DIRECTED + PARALLEL)
        return self.directed * DIRECTED + self.multigraph * PARALLEL


def plain_listing(edge_index: NDArray[np.integer[Any]], num_nodes: int | None) -> Listing:
    """`Listing(edge_index, num_nodes)`, whose own constructor is a twentieth of a molecule's search."""
    return tuple.__new__(Listing, (edge_index, num_nodes, None, False, False, None, None, True))


class LazyColumns(Mapping[str, Any]):
    """A source's attributes, each read when it is asked for. `read` gives None for one that is not there."""

    def __init__(self, names: Callable[[], Iterable[str]], read: Callable[[str], Any]) -> None:
        self._names, self._read = names, read

    def __getitem__(self, name: str) -> Any:
        if (values := self._read(name)) is None:
            raise KeyError(name)
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return sum(1 for _ in self)


def column_names(columns: Any) -> list[str]:
    return [] if columns is None else list(getattr(columns, "column_names", columns))


def column(columns: Any, name: str) -> Any:
    """One of a listing's attributes, or None."""
    if hasattr(columns, "column_names"):
        return columns[name] if name in columns.column_names else None
    return None if columns is None else columns.get(name)
