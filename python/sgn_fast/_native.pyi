from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._checks import Spec

__all__ = [
    "MAX_NODES",
    "MIN_BYTES_PER_ROOT",
    "RESULT_BYTES",
    "VERSION",
    "Graph",
    "Job",
    "Names",
    "block_tree",
    "check_search",
    "colours",
    "cut_edges",
    "cut_vertices",
    "cycle_counts",
    "depth_bounds",
    "estimate",
    "eta",
    "eta_csr",
    "fingerprint",
    "fitting_cap",
    "fold",
    "fold_in_chunks",
    "from_records",
    "graph_hash",
    "graph_hashes",
    "hash_objects",
    "hash_rows",
    "hash_scalars",
    "networkx_edges",
    "number_pairs",
    "pair_features",
    "read_arcs",
    "release_freed_memory",
    "sample_batch",
    "search",
    "to_record",
    "vertex_features",
    "vertex_hashes",
]

_Ids: TypeAlias = NDArray[np.int32]
_Longs: TypeAlias = NDArray[np.int64]

VERSION: str
MAX_NODES: int
MIN_BYTES_PER_ROOT: int
RESULT_BYTES: tuple[int, int, int]

@final
class Job:
    def __new__(
        cls,
        threads: int | None,
        max_memory: int | None,
        report: Callable[[str, int, int], object] | None,
        ways_out: str,
    ) -> Job: ...
    def ensure_memory(self, nbytes: int) -> None: ...
    def count_as_used(self, nbytes: int) -> None: ...
    @property
    def threads(self) -> int: ...

@final
class Names:
    def __new__(cls, job: Job) -> Names: ...
    def add(self, offsets: _Longs, data: NDArray[np.uint8], job: Job) -> _Ids: ...
    def sorted(self, job: Job) -> tuple[_Ids, _Longs, NDArray[np.uint8]]: ...

@final
class Graph:
    @staticmethod
    def from_edges(
        edge_index: NDArray[np.integer[Any]], num_nodes: int | None, bytes_per_node: int, job: Job
    ) -> Graph: ...
    @staticmethod
    def from_csr(ptr: _Longs, neighbours: _Ids, job: Job) -> Graph: ...
    @staticmethod
    def from_pieces(
        num_nodes: int,
        num_arcs: int,
        ptr_pieces: Iterable[_Longs],
        neighbour_pieces: Iterable[_Ids],
        job: Job,
    ) -> Graph: ...
    def ptr_piece(self, start: int, stop: int) -> _Longs: ...
    def neighbours_piece(self, start: int, stop: int) -> _Ids: ...
    @property
    def listed_without_loops(self) -> bool: ...
    @property
    def listed_as_rows(self) -> bool: ...
    @property
    def listed_both_ways(self) -> bool: ...
    @property
    def num_nodes(self) -> int: ...
    @property
    def num_edges(self) -> int: ...
    @property
    def ptr(self) -> _Longs: ...
    @property
    def neighbours(self) -> _Ids: ...
    def __eq__(self, other: object, /) -> bool: ...

def release_freed_memory() -> None: ...
def search(
    graph: Graph,
    spec: Spec,
    roots: _Ids | None,
    job: Job,
    skip: int = 0,
    max_bytes: int | None = None,
) -> tuple[_Ids, _Longs, _Ids, NDArray[np.int16], _Ids, _Longs, _Ids]: ...
def estimate(graph: Graph, spec: Spec, roots: _Ids | None, job: Job) -> tuple[int, int, float]: ...
def fitting_cap(graph: Graph, spec: Spec, roots: _Ids | None, room: int, job: Job) -> int | None: ...
def eta(search: object, root_index: int, vertex: int) -> _Ids | None: ...
def eta_csr(search: object, job: Job) -> tuple[_Longs, _Longs]: ...
def block_tree(search: object, job: Job) -> tuple[_Longs, _Longs]: ...
def cut_vertices(search: object, job: Job) -> _Ids: ...
def cut_edges(search: object, job: Job) -> _Ids: ...

_Task: TypeAlias = tuple[Graph, Spec, _Longs | None, _Longs | None]

def hash_rows(rows: NDArray[Any], first: int, job: Job) -> _Longs: ...
def hash_objects(rows: list[list[float | str | bytes]], first: int, job: Job) -> _Longs: ...
def read_arcs(
    graph: Graph,
    edge_index: NDArray[np.integer[Any]],
    kinds: int | NDArray[np.uint8],
    edge_labels: _Longs | None,
    vertex_labels: _Longs | None,
    job: Job,
) -> tuple[_Longs | None, _Longs | None, tuple[int, int] | None, tuple[int, int] | None]: ...
def hash_scalars(items: list[Any], first: int, job: Job) -> _Longs | None: ...
def networkx_edges(
    graphs: tuple[Any, ...], directed: bool, multigraph: bool, attributes: list[Any] | None, job: Job
) -> tuple[_Ids, _Longs]: ...
def colours(task: _Task, rounds: int | None, job: Job) -> _Longs: ...
def vertex_hashes(task: _Task, first_round: int, last_round: int, job: Job) -> _Longs: ...
def graph_hash(task: _Task, rounds: int | None, job: Job) -> bytes: ...
def graph_hashes(task: _Task, batch: _Ids, num_graphs: int, rounds: int | None, job: Job) -> bytes: ...

_Rows: TypeAlias = tuple[_Ids, _Ids, NDArray[np.floating[Any]]]

_Factors: TypeAlias = list[tuple[_Rows, _Rows | None]]

def fold(
    graph: Graph, parts: Iterator[object] | None, settings: object, job: Job
) -> tuple[int, _Factors, NDArray[np.floating[Any]], float]: ...
def fold_in_chunks(
    graph: Graph,
    settings: object,
    chunk_bytes: int,
    callbacks: tuple[
        Callable[[int, list[_Rows]], object], Callable[[_Rows, NDArray[np.floating[Any]]], object]
    ],
    job: Job,
) -> float: ...
def sample_batch(
    graph: Graph,
    seeds: _Ids,
    layers: list[tuple[list[Any], int | None]],
    settings: tuple[str, int, bool, int],
    scratch: _Ids,
    job: Job,
) -> tuple[_Ids, list[tuple[_Factors, _Rows]]]: ...
def depth_bounds(graph: Graph, spec: Spec, job: Job) -> NDArray[np.uint8]: ...
def fingerprint(graph: Graph) -> tuple[list[int], int]: ...
def number_pairs(search: object, delta: int, job: Job) -> tuple[_Ids, list[int], _Ids, _Ids, int]: ...
def check_search(graph: Graph, search: object, job: Job) -> None: ...
def to_record(search: object, spec: Spec, job: Job) -> _Ids: ...
def from_records(
    records: _Ids, job: Job
) -> tuple[int, str, int | None, _Longs, _Ids, NDArray[np.int16], _Ids, _Longs, _Ids]: ...
def vertex_features(
    graph: Graph, spec: Spec, roots: NDArray[np.int32] | None, job: Job
) -> NDArray[np.float64]: ...
def pair_features(
    graph: Graph, spec: Spec, pairs: NDArray[np.int32], symmetric: bool, job: Job
) -> NDArray[np.float64]: ...
def cycle_counts(
    graph: Graph, listed: NDArray[np.int32], max_length: int, max_work: float, job: Job
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
