"""What the feature functions return."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

_KEY_COLUMNS = {1: ["vertex"], 2: ["source", "target"]}


@dataclass(eq=False, repr=False)
class Features:
    """A row for each root or pair, in the order asked for. NumPy and scikit-learn take it as `values`.

    Attributes:
        values: The table that Rust filled. Counts are exact up to 2⁵³, and rounded beyond.
        columns: The name of each column.
        index: The vertex numbers that the rows are of: the roots as (k,), or the pairs as (2, k).
        names: Each vertex's name, or None if the graph has no names.
    """

    values: NDArray[np.float64]
    columns: list[str]
    index: NDArray[np.int32]
    names: NDArray[Any] | None
    delta: int
    max_degree: int | None

    def to_arrow(self) -> "pa.Table":
        """The columns, after `vertex` or after `source` and `target`, which hold names if there are any."""
        return _keyed_table(np.atleast_2d(self.index), self.names, self.values, self.columns)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        rows = "roots" if self.index.ndim == 1 else "pairs"
        cap = "" if self.max_degree is None else f", max_degree={self.max_degree}"
        return f"Features({rows}={len(self)}, columns={len(self.columns)}, delta={self.delta}{cap})"


@dataclass(eq=False, repr=False)
class CycleCounts:
    """The simple cycles through each vertex and edge, with a column for each length from 3.

    Attributes:
        vertex: A row for each vertex.
        edge: A row for each edge as the source lists it. A loop's row is zero, and repeats have equal rows.
        edge_index: Those edges, as (2, E) vertex numbers.
        names: Each vertex's name, or None if the graph has no names.
    """

    vertex: NDArray[np.int64]
    edge: NDArray[np.int64]
    edge_index: NDArray[np.int32]
    names: NDArray[Any] | None

    @property
    def max_length(self) -> int:
        return int(self.vertex.shape[1]) + 2

    @property
    def columns(self) -> list[str]:
        return cycle_columns(self.max_length)

    def to_arrow(self, of: Literal["vertex", "edge"] = "vertex") -> "pa.Table":
        """One of the two tables, keyed as in `Features.to_arrow`."""
        if of == "vertex":
            vertices = np.arange(len(self.vertex), dtype=np.int32)
            return _keyed_table(vertices[None], self.names, self.vertex, self.columns)
        if of == "edge":
            return _keyed_table(self.edge_index, self.names, self.edge, self.columns)
        raise ValueError(f'of is {of!r}, but must be "vertex" or "edge"')

    def __repr__(self) -> str:
        return (
            f"CycleCounts(max_length={self.max_length}, num_nodes={len(self.vertex)}, edges={len(self.edge)})"
        )


def cycle_columns(max_length: int) -> list[str]:
    return [f"cycles_{length}" for length in range(3, max_length + 1)]


def _keyed_table(
    keys: NDArray[np.int32], names: NDArray[Any] | None, values: NDArray[Any], columns: list[str]
) -> "pa.Table":
    import pyarrow as pa

    from ._arrow import arrow_names, by_name

    named = arrow_names(names)
    arrays = [*(by_name(vertices, named) for vertices in keys), *np.ascontiguousarray(values.T)]
    return pa.table(arrays, names=_KEY_COLUMNS[len(keys)] + columns)
