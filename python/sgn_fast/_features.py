"""Features of vertices and of pairs, from their balls."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import as_array, as_integers, as_roots, search_spec
from ._feature_results import Features
from ._graph import Graph, as_graph, names_or_numbers, refuse_parallel_edges
from ._job import Progress, ProgressBar, new_job
from ._names import as_names
from ._sources import is_table

_PAIR_TABLES = ("vertices", "paths", "allocation")


def vertex_features(
    graph: Any,
    delta: int = 2,
    *,
    num_nodes: int | None = None,
    roots: Any = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Features:
    """Describe the ball of each root by 2δ + 3 counts.

    - `reached_k`, for k = 1..δ: the vertices at distance k.
    - `paths_k`, likewise: the shortest paths to them.
    - `blocks`, `bridges`: the ball's blocks that hold the root and have three or more vertices, or two.
    - `largest_block`: the most vertices in one of those blocks, or 0 if the root is isolated.

    The arguments are those of `precompute`. No ball is kept.
    """
    spec = search_spec(delta, "dfs", max_degree)
    columns = vertex_columns(spec.delta)
    with ProgressBar(progress) as bar:
        job = new_job(threads, max_memory, bar, "Pass fewer roots=, lower threads, or raise max_memory.")
        graph = as_graph(graph, num_nodes, job, 4 + (8 * len(columns) if roots is None else 0))
        refuse_parallel_edges(graph)
        index = as_roots(roots, graph.num_nodes)
        values = _native.vertex_features(graph.native, spec, index, job).reshape(-1, len(columns))
    if index is None:
        index = np.arange(len(values), dtype=np.int32)
    return Features(values, columns, index, graph.names, spec.delta, spec.max_degree)


def pair_features(
    graph: Any,
    pairs: Any,
    delta: int = 2,
    *,
    num_nodes: int | None = None,
    symmetric: bool = False,
    by_name: bool | None = None,
    max_degree: int | None = None,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Features:
    """Describe the surroundings of each pair (u, v), for link prediction. An edge u–v changes nothing.

    One search runs from u without v, and one from v without u. Each other vertex w that they reach falls in
    the cell (i, j) of its two distances, δ + 1 standing for "not reached". Three tables follow, row by row:

    - `vertices_i_j`: how many there are. Cell (1, 1) holds the common neighbours.
    - `paths_i_j`: the sum of p_u(w)·p_v(w), where p counts shortest paths, and is 1 if w is not reached.
    - `allocation_i_j`: the sum of p_u(w)·p_v(w) / deg(w). Cell (1, 1) is the resource-allocation index.

    The last column is the `distance` from u to v without their edge, or 2δ + 1 if that is above 2δ.

    Args:
        graph: A `Graph`, or anything that `Graph` takes.
        pairs: (2, k) vertex numbers or names, or a table of two columns. The two ends must differ.
        delta: The radius of each search, from 1 to 255.
        symmetric: Give (u, v) and (v, u) the same row. The cells (i, j) and (j, i), for i < j, then hold the
            lesser and the greater of the two, as `vertices_i_j_min` and `vertices_i_j_max`.
        by_name: Whether `pairs` holds names or numbers. By default a table holds names, if the graph has any.
            Other integers that could be either are refused.

    The other arguments are those of `precompute`. A row depends on no other pair of the call.
    """
    spec = search_spec(delta, "bfs", max_degree)
    columns = pair_columns(spec.delta, symmetric)
    with ProgressBar(progress) as bar:
        job = new_job(
            threads, max_memory, bar, "Pass fewer pairs at a time, lower delta, or raise max_memory."
        )
        graph = as_graph(graph, num_nodes, job)
        if by_name is None and is_table(pairs):
            by_name = graph.names is not None
        index = _number_pairs(_two_rows(pairs), graph, by_name)
        values = _native.pair_features(graph.native, spec, index, bool(symmetric), job)
    return Features(
        values.reshape(-1, len(columns)), columns, index, graph.names, spec.delta, spec.max_degree
    )


def vertex_columns(delta: int) -> list[str]:
    by_distance = [f"{name}_{k}" for name in ("reached", "paths") for k in range(1, delta + 1)]
    return [*by_distance, "blocks", "bridges", "largest_block"]


def pair_columns(delta: int, symmetric: bool) -> list[str]:
    def cell(i: int, j: int) -> str:
        if not symmetric or i == j:
            return f"{i}_{j}"
        return f"{i}_{j}_min" if i < j else f"{j}_{i}_max"

    cells = [cell(i, j) for i in range(1, delta + 2) for j in range(1, delta + 2)]
    return [*(f"{table}_{each}" for table in _PAIR_TABLES for each in cells), "distance"]


def _two_rows(pairs: Any) -> NDArray[Any]:
    """The ends as given: int64, or else Python objects."""
    if is_table(pairs):
        columns = list(getattr(pairs, "column_names", None) or pairs.columns)
        pairs = [pairs[name] for name in (columns[::-1] if columns == ["target", "source"] else columns)]
        if len(pairs) != 2:
            raise ValueError(f"pairs is a table of {len(pairs)} columns; select the two that hold the ends")
    if isinstance(pairs, list | tuple) and pairs and all(map(_is_sequence, pairs)):
        if len(pairs) == 2 and all(isinstance(row, tuple) and len(row) == 2 for row in pairs):
            raise ValueError(
                "pairs is two tuples of two, which could be two pairs or the two rows of a (2, k) list. "
                "Pass lists, as [sources, targets]"
            )
        rows = [as_names(row) for row in pairs]
        if len({row.shape for row in rows}) > 1:
            raise ValueError("pairs must have shape (2, k), but its rows differ in length")
        ends = np.stack(rows)
    elif isinstance(pairs, list | tuple):
        ends = as_names(pairs)
    elif hasattr(pairs, "__array__"):
        ends = as_names(as_array("pairs", pairs))
    else:
        raise TypeError(
            f"pairs is a {type(pairs).__name__}, but must be a table, or (2, k) as [sources, targets]"
        )
    if ends.shape in ((0,), (0, 2)):
        return np.empty((2, 0), np.int64)
    if ends.ndim != 2 or len(ends) != 2:
        hint = "; transpose it" if ends.shape[1:] == (2,) else ""
        raise ValueError(f"pairs has shape {ends.shape}, but must have shape (2, k){hint}")
    return ends


def _is_sequence(row: Any) -> bool:
    return hasattr(row, "__len__") and not isinstance(row, str | bytes | set | frozenset)


def _number_pairs(ends: NDArray[Any], graph: Graph, by_name: bool | None) -> NDArray[np.int32]:
    if by_name is None:
        by_name = _are_names(ends, graph)
    numbers = graph.index_of(ends) if by_name else as_integers("pairs", ends)
    if (strays := numbers[(numbers < 0) | (numbers >= graph.num_nodes)]).size:
        raise ValueError(
            f"pairs holds {strays[0]}, but ids must be at least 0 and below num_nodes={graph.num_nodes}"
        )
    if (loops := np.flatnonzero(numbers[0] == numbers[1])).size:
        (name,) = names_or_numbers(graph)[numbers[0, loops[:1]]].tolist()
        raise ValueError(f"pair {loops[0]} has the vertex {name!r} at both ends, but its ends must differ")
    return np.array(numbers, np.int32, order="C")


def _are_names(ends: NDArray[Any], graph: Graph) -> bool:
    names = graph.names
    if names is None or not ends.size:
        return False
    if ends.dtype == object:
        return True
    if names.dtype == object:
        if not any(issubclass(kind, int | np.integer) for kind in set(map(type, names))):
            return False
    elif np.array_equal(names, np.arange(len(names))):
        return False
    # Even one id that is no name settles nothing: it may be a vertex that this graph lacks.
    if ends.min() >= 0 and ends.max() < graph.num_nodes:
        raise ValueError(
            "pairs holds integers, and this graph's names are integers that differ from its vertex numbers. "
            "Pass by_name=True if they are names, or by_name=False if they are numbers from 0"
        )
    return True
