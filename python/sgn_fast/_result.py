"""What `precompute` returns."""

import operator
import os
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import Mode, Spec
from ._job import Progress, ProgressBar, new_job

ARRAY_NAMES = ("roots", "root_ptr", "vertex", "distance", "link", "target_ptr", "target")


@dataclass(eq=False, repr=False)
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
        graph: The searched graph in canonical form. Any function takes it in place of `edge_index`.
        labels: The hashed `node_attr`, two int64 a vertex, or None.
        names: Each vertex's name, if the graph came from `read_graph`, or None.
    """

    delta: int
    mode: Mode
    roots: NDArray[np.int32]
    root_ptr: NDArray[np.int64]
    vertex: NDArray[np.int32]
    distance: NDArray[np.int16]
    link: NDArray[np.int32]
    target_ptr: NDArray[np.int64]
    target: NDArray[np.int32]
    graph: _native.Graph
    labels: NDArray[np.int64] | None = None
    names: NDArray[Any] | None = None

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
            task = (self.graph, Spec(self.delta, self.mode), self.labels, None)
            return _native.colours(task, None, new_job(threads, max_memory, bar))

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
        from .store import save

        save(self, path, **options)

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
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        return (
            f"Search(mode={self.mode!r}, delta={self.delta}, num_nodes={self.num_nodes}, "
            f"roots={len(self.roots)}, num_pairs={self.num_pairs}, nbytes={self.nbytes})"
        )


def _vertex_number(vertex: int) -> int:
    try:
        return operator.index(vertex)
    except TypeError:
        raise TypeError(
            f"the vertex is {vertex!r}, but must be an integer, such as a name's place in .names"
        ) from None
