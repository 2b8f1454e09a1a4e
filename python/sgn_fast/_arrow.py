"""Results as Arrow tables, keyed by the user's names. Importing this loads Arrow."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def arrow_names(names: NDArray[Any] | None) -> Any:
    """Names as an Arrow array, or None. Those of no one Arrow type, such as mixed ones, become text."""
    if names is None:
        return None
    if names.dtype != object:
        return pa.array(names)
    values = names.tolist()
    types = set(map(type, values))
    if types <= {str}:
        return pa.array(values, pa.large_string())
    if len(types) == 1:
        try:
            return pa.array(values, pa.uint64() if types == {int} else None)
        except (pa.ArrowException, OverflowError):
            pass
    # `repr` keeps 1 apart from "1".
    return pa.array(map(repr, values), pa.large_string())


def by_name(vertices: NDArray[np.integer[Any]], names: Any) -> Any:
    """A column of vertices: their entries in what `arrow_names` gave, or their numbers if it gave None."""
    return pa.array(vertices) if names is None else names.take(vertices)


def pair_table(search: Any) -> Any:
    names = arrow_names(search.names)
    return pa.table(
        {
            "root": by_name(np.repeat(search.roots, np.diff(search.root_ptr)), names),
            "vertex": by_name(search.vertex, names),
            "distance": search.distance,
        }
    )
