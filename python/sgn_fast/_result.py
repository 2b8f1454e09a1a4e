"""What `precompute` returns."""

import operator
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import Spec, aligned
from ._graph import Graph, as_graph
from ._job import Progress, ProgressBar, new_job

ARRAY_NAMES = ("roots", "root_ptr", "vertex", "distance", "link", "target_ptr", "target")
_STATE = ("delta", "mode", *ARRAY_NAMES, "graph", "labels", "names", "max_degree")


class Search:
    """The balls of some roots, and η within each, as the flat arrays that Rust filled.

    A *pair* is a root and one vertex of its ball; a *position* is a pair's place among those of its root.

    Attributes:
        roots: The roots, in the order asked for.
        root_ptr: The i-th root's pairs are `root_ptr[i]:root_ptr[i + 1]`: itself first, then by distance.
        vertex: Each pair's vertex.
        distance: Each pair's distance from its root.
        link: One entry a pair. bfs: how many pairs have this one in their η. dfs: the parent's position if
            the edge towards the root is a bridge, else `-1 - b` for the root's b-th block; 0 at the root.
        target_ptr: The i-th root's targets are `target_ptr[i]:target_ptr[i + 1]`.
        target: Positions. bfs: for each pair in turn, the `link` pairs that have it in their η. dfs: the
            head of each block of three or more vertices.
        graph: The `Graph`. Any function takes it in place of `edge_index`.
        labels: The hashed `node_attr`, two int64 a vertex, or None.
        names: Each vertex's name, or None if the graph has no names.
        max_degree: The cap on hubs under which the balls were grown, or None.
    """

    max_degree: int | None = None  # Pickles from 0.1 have none.
    _save: ClassVar[Callable[..., None]]  # Set by `store`, which stands above this module.

    def __init__(
        self,
        delta: int,
        mode: str,
        roots: NDArray[np.int32],
        root_ptr: NDArray[np.int64],
        vertex: NDArray[np.int32],
        distance: NDArray[np.int16],
        link: NDArray[np.int32],
        target_ptr: NDArray[np.int64],
        target: NDArray[np.int32],
        graph: Graph,
        labels: NDArray[np.int64] | None = None,
        names: NDArray[Any] | None = None,
        max_degree: int | None = None,
    ) -> None:
        self.delta, self.mode, self.max_degree = delta, mode, max_degree
        self.roots, self.root_ptr, self.vertex, self.distance = roots, root_ptr, vertex, distance
        self.link, self.target_ptr, self.target = link, target_ptr, target
        self.graph, self.labels = graph, labels
        if names is not None:
            self.names = names

    @cached_property
    def names(self) -> NDArray[Any] | None:
        return self.graph.names

    @property
    def num_nodes(self) -> int:
        return self.graph.num_nodes

    @property
    def num_pairs(self) -> int:
        return len(self.vertex)

    @property
    def nbytes(self) -> int:
        """The size of the arrays, without the graph and its labels."""
        return sum(getattr(self, name).nbytes for name in ARRAY_NAMES)

    @cached_property
    def colours(self) -> NDArray[np.int64]:
        """The BFC or DFC colours of all vertices, whatever the roots, made on first use."""
        return self._colour(None, None, None)

    def _colour(self, threads: int | None, max_memory: int | None, progress: Progress) -> NDArray[np.int64]:
        with ProgressBar(progress) as bar:
            job = new_job(threads, max_memory, bar)
            graph = as_graph(self.graph, None, job)
            task = (graph.native, Spec(self.delta, self.mode, self.max_degree), self.labels, None)
            return _native.colours(task, None, job)

    def ball(self, v: int) -> NDArray[np.int32]:
        """The sorted vertices within δ of the root `v`. Raises `KeyError` if `v` is no root."""
        index = self._root_index(v)
        return np.sort(self.vertex[self.root_ptr[index] : self.root_ptr[index + 1]])

    def eta(self, v: int, u: int) -> NDArray[np.int32]:
        """The sorted vertices that `u` listens to in the search from `v`.

        Raises `KeyError` if `v` is no root or `u` is outside its ball.
        """
        index, u = self._root_index(v), _vertex_number(u)
        eta = _native.eta(self, index, u) if 0 <= u < self.num_nodes else None
        if eta is None:
            raise KeyError(f"vertex {u} is not within delta={self.delta} of root {v}")
        return eta

    def eta_csr(
        self, *, threads: int | None = None, max_memory: int | None = None, progress: Progress = None
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """η written out: pair p listens to the pairs `index[ptr[p]:ptr[p + 1]]`, in rising order.

        In dfs mode this takes the square of each block's size, and raises `MemoryError` if that cannot fit.
        """
        ways_out = "Use eta(v, u) or the link and target arrays, take fewer roots, or raise max_memory."
        with ProgressBar(progress) as bar:
            return _native.eta_csr(self, new_job(threads, max_memory, bar, ways_out))

    def cut_vertices(self, *, threads: int | None = None) -> NDArray[np.int32]:
        """The sorted roots that are cut vertices of their own balls. dfs only."""
        return _native.cut_vertices(self, new_job(threads))

    def cut_edges(self, *, threads: int | None = None) -> NDArray[np.int32]:
        """The edges at the roots that lie on no cycle of 2δ+1 or fewer vertices. dfs only.

        The result is (2, k) and sorted, with the smaller id first.
        """
        return np.ascontiguousarray(_native.cut_edges(self, new_job(threads)).reshape(-1, 2).T)

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write the store that `write` would make, for `load` to open.

        Takes `names`, `shard_bytes`, `overwrite`, `threads` and `progress`, as `write` does.
        """
        Search._save(self, path, **options)

    def chunks(self) -> Iterator["Search"]:
        """The result in pieces that are each in memory: here just itself, and for a `Store` its shards."""
        yield self

    def to_arrow(self) -> Any:
        """An Arrow table of each pair's `root`, `vertex` and `distance`; by name where there are names."""
        # This loads Arrow, which `import sgn_fast` does without.
        from ._arrow import pair_table

        return pair_table(self)

    def _root_index(self, v: int) -> int:
        v = _vertex_number(v)
        if len(self.roots) and 0 <= v < self.num_nodes:
            index = v - int(self.roots[0])
            if not (0 <= index < len(self.roots) and self.roots[index] == v):
                # A plain int would make NumPy convert all the roots to int64 first.
                rank = self.roots.searchsorted(np.int32(v), sorter=self._root_order)
                index = int(self._root_order[rank % len(self.roots)])
            if self.roots[index] == v:
                return index
        raise KeyError(f"vertex {v} is not a root of this search")

    @cached_property
    def _root_order(self) -> NDArray[np.intp]:
        return np.argsort(self.roots, kind="stable")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STATE}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, **{name: aligned(state[name]) for name in ARRAY_NAMES})
        self.labels = None if state["labels"] is None else aligned(state["labels"])

    def __repr__(self) -> str:
        cap = "" if self.max_degree is None else f", max_degree={self.max_degree}"
        return (
            f"Search(mode={self.mode!r}, delta={self.delta}{cap}, num_nodes={self.num_nodes}, "
            f"roots={len(self.roots)}, num_pairs={self.num_pairs}, nbytes={self.nbytes})"
        )


def _vertex_number(vertex: int) -> int:
    try:
        return operator.index(vertex)
    except TypeError:
        raise TypeError(
            f"the vertex is {vertex!r}, but must be an integer, such as a name's place in .names, "
            "which .graph.index_of finds"
        ) from None
