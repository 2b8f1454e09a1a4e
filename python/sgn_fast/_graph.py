"""`Graph`, and the one way from any accepted input to one."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._checks import aligned, check_kind
from ._job import Progress, ProgressBar, new_job
from ._listing import LazyColumns, Listing
from ._names import NameIndex, as_names, check_names
from ._sources import check_vertex_count, is_edge_array, is_table, list_edges

_Number = TypeVar("_Number", bound=np.generic)
_WAYS_OUT = "Raise max_memory."


class Graph:
    """A graph that is interpreted once, and then taken by every function in place of `edge_index`.

    Vertices are numbered from 0. Searches see the simple undirected graph, which `num_edges`, `degree`,
    `ptr`, `neighbours` and `==` describe. Colours and hashes also see direction, parallel edges and loops.

    Args:
        source: A (2, E) integer array, tensor or nested list; a SciPy sparse matrix; a PyG `Data`; a networkx
            or igraph graph; or an Arrow table or a pandas or Polars frame with a row for each edge. Later
            changes to its edges do not reach the `Graph`. Its attributes or columns stay available by name,
            as `node_attr` and `edge_attr`.
        num_nodes: The vertex count. By default the source's own, or the largest id plus one. With it, a
            table's ids are vertex numbers; without, its vertices are the ids that occur, in sorted order.
        names: A distinct name for each vertex, in order. For a table without `num_nodes` these are its ids:
            they set the order, and may add vertices that have no edge.
        columns: A table's two columns of ends, by name or by position from 0. By default they are chosen as
            `read_graph` chooses them.
        bipartite: Whether a table's two columns name different things, even where their ids are equal.
        directed: Whether edges have a direction. networkx and igraph say so themselves; arrays and tables are
            undirected. For a `Data` or a sparse matrix that is not symmetric, colours and hashes ask.
        multigraph: Whether each listing is an edge of its own. By default only if networkx or igraph says so.

    `threads`, `max_memory` and `progress` are as in `precompute`.
    """

    # Either may be missing: rows can stand for their listing, and are built from it on first use.
    _listing: Listing | None
    _rows: _native.Graph | None
    _read_names: Callable[[], Any] | None = None

    def __init__(
        self,
        source: Any,
        num_nodes: int | None = None,
        *,
        names: Any = None,
        columns: Any = None,
        bipartite: bool | None = None,
        directed: bool | None = None,
        multigraph: bool | None = None,
        threads: int | None = None,
        max_memory: int | None = None,
        progress: Progress = None,
    ) -> None:
        with ProgressBar(progress) as bar:
            job = new_job(threads, max_memory, bar, _WAYS_OUT)
            names = None if names is None else check_names(names)
            rows = None
            if is_table(source):
                from ._table_source import table_listing

                listing = table_listing(source, num_nodes, columns, bipartite, job)
                if names is not None and num_nodes is None:
                    listing = _renumbered(listing, names, job)
            elif columns is not None or bipartite is not None:
                raise TypeError(f"columns and bipartite are for tables, not for a {type(source).__name__}")
            else:
                if names is not None and num_nodes is None and is_edge_array(source):
                    num_nodes = len(names)
                given = as_graph(source, num_nodes, job)
                listing, rows = given.listing, given.native
                if given is not source:
                    listing = _detached(listing, job)
            self._listing, self._rows = with_kind(listing, directed, multigraph), rows
            if names is not None:
                if len(names) != self.num_nodes:
                    raise ValueError(f"there are {len(names)} names for {self.num_nodes} vertices")
                self._listing = self._listing._replace(names=names)
            self._build(job)

    @classmethod
    def _from_listing(cls, listing: Listing) -> Graph:
        """For readers, which hand over their arrays and always know the vertex count."""
        if (count := listing.num_nodes or 0) > _native.MAX_NODES:
            raise ValueError(f"{count:,} vertices are too many: a graph has at most {_native.MAX_NODES:,}")
        return _assemble(listing, None)

    @classmethod
    def _from_native(cls, rows: _native.Graph, read_names: Callable[[], Any] | None = None) -> Graph:
        """For stores. `read_names` is called when the names are first asked for."""
        graph = _assemble(None, rows)
        graph._read_names = read_names
        return graph

    def _build(self, job: _native.Job, bytes_per_node: int = 4) -> _native.Graph:
        if self._rows is None:
            self._rows = _native.Graph.from_edges(*self.listing[:2], bytes_per_node, job)
        return self._rows

    @property
    def native(self) -> _native.Graph:
        """Internal: the sorted rows that Rust searches."""
        return self._rows or self._build(new_job(ways_out=_WAYS_OUT))

    @property
    def listing(self) -> Listing:
        """Internal: the graph as its source lists it. Without a source, that is its rows."""
        if self._listing is not None:
            return self._listing
        tails = np.repeat(np.arange(self.num_nodes, dtype=np.int32), np.diff(self.native.ptr))
        return Listing(np.stack([tails, self.native.neighbours]), self.num_nodes, self.names)

    @property
    def num_nodes(self) -> int:
        if self._rows is None and self.listing.num_nodes is not None:
            return self.listing.num_nodes
        return self.native.num_nodes

    @property
    def num_edges(self) -> int:
        """The number of pairs of distinct vertices that an edge joins."""
        return self.native.num_edges

    @property
    def directed(self) -> bool | None:
        """None if the source, a `Data` or a sparse matrix, leaves that open."""
        return self._listing is not None and self._listing.directed

    @property
    def multigraph(self) -> bool:
        return self._listing is not None and self._listing.multigraph

    @cached_property
    def names(self) -> NDArray[Any] | None:
        """Each vertex's name, as int64 or as Python objects; None if the source has no names."""
        if self._listing is None:
            return self._read_names() if self._read_names else None
        return None if self._listing.names is None else as_names(self._listing.names)

    @cached_property
    def edge_index(self) -> NDArray[np.int64]:
        """The edges as the source lists them, loops and repeats included, as (2, E) vertex numbers."""
        return np.array(self.listing.edge_index, np.int64, order="C")

    @cached_property
    def degree(self) -> NDArray[np.int64]:
        """How many other vertices each vertex is joined to, which is what `max_degree` is held against."""
        return np.diff(self.native.ptr)

    @cached_property
    def ptr(self) -> NDArray[np.int64]:
        """The sorted neighbours of v are `neighbours[ptr[v]:ptr[v + 1]]`."""
        return _read_only(self.native.ptr)

    @cached_property
    def neighbours(self) -> NDArray[np.int32]:
        """Each vertex's neighbours in turn. This and `ptr` are read-only copies."""
        return _read_only(self.native.neighbours)

    def index_of(self, names: Any) -> Any:
        """The number of one name, or int64 numbers for a list, column or array of names, in its shape.

        A tuple is one name if the graph has tuples for names. Without names, vertices go by their numbers.

        Raises:
            KeyError: If no vertex has one of the names.
        """
        is_one = isinstance(names, str | bytes | frozenset) or not hasattr(names, "__iter__")
        if is_one or (isinstance(names, tuple) and self._has_tuple_names):
            return int(self.index_of([names])[0])
        row_types = list | np.ndarray if self._has_tuple_names else list | np.ndarray | tuple
        if isinstance(names, list | tuple) and names and isinstance(names[0], row_types):
            return np.stack([self.index_of(row) for row in names])
        wanted = as_names(names)
        numbers = self._name_index.find(wanted)
        if (unknown := wanted[numbers < 0]).size:
            raise KeyError(f"no vertex is named {unknown[:1].tolist()[0]!r}")
        return numbers if numbers.ndim else int(numbers)

    @cached_property
    def _name_index(self) -> NameIndex:
        return NameIndex(names_or_numbers(self), "the graph's list of names")

    @cached_property
    def _has_tuple_names(self) -> bool:
        names = self.names
        return names is not None and names.dtype == object and any(type(name) is tuple for name in names)

    @cached_property
    def _parallel_edge(self) -> tuple[int, int] | None:
        """The ends of some edge that is listed twice and is no loop."""
        tails, heads = self.listing.edge_index.astype(np.int64)
        if self.directed is False:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        keys = np.sort((tails << 32 | heads)[tails != heads])
        repeated = keys[1:][keys[1:] == keys[:-1]]
        return divmod(int(repeated[0]), 1 << 32) if repeated.size else None

    def __eq__(self, other: object) -> bool:
        return self.native == other.native if isinstance(other, Graph) else NotImplemented

    # By identity, so that a cache never takes one graph for another that only searches see alike.
    __hash__ = object.__hash__

    def __getstate__(self) -> dict[str, Any]:
        if self._listing is None:
            return {"names": self.names, "listing": None, "rows": (self.native.ptr, self.native.neighbours)}
        listing = self._listing._replace(names=None, num_nodes=self.num_nodes)
        return {"names": self.names, "listing": listing._asdict(), "rows": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_names" in state:
            # As `read_graph` returned it in 0.1.
            self._listing = Listing(state["edge_index"], state["num_nodes"], state["_names"])
            self._rows = None
            return
        listing, rows, self.__dict__["names"] = state["listing"], state["rows"], state["names"]
        self._listing = listing and Listing(
            **listing | {"edge_index": aligned(listing["edge_index"]), "names": state["names"]}
        )
        self._rows = rows and native_from_csr(*rows)

    def __repr__(self) -> str:
        kind = "".join(f", {name}=True" for name in ("directed", "multigraph") if getattr(self, name))
        return f"Graph(num_nodes={self.num_nodes}, num_edges={self.num_edges}{kind})"


_BUILT = (Graph, _native.Graph)


def as_graph(source: Any, num_nodes: int | None, job: _native.Job, bytes_per_node: int = 4) -> Graph:
    """Any input as a `Graph` with its rows built. Unlike `Graph(source)`, it borrows the source's arrays.

    `bytes_per_node` is the least that the caller's work will need on top of the graph.
    """
    if not isinstance(source, _BUILT):
        return from_listing(list_edges(source, num_nodes, job), job, bytes_per_node)
    graph = source if isinstance(source, Graph) else Graph._from_native(source)
    if num_nodes is not None:
        check_vertex_count(num_nodes, graph.num_nodes)
    graph._build(job, bytes_per_node)
    return graph


def from_listing(listing: Listing, job: _native.Job, bytes_per_node: int) -> Graph:
    return _assemble(listing, _native.Graph.from_edges(listing[0], listing[1], bytes_per_node, job))


def let_go_of_source(graph: Graph, job: _native.Job) -> None:
    """Readies what `as_graph` made for a result to keep: it drops attributes, and owns its list of edges."""
    if (listing := graph._listing) is None:
        return
    edge_index, num_nodes, names, directed, multigraph, _, _, oriented = listing
    if names is None and not (directed or multigraph) and graph.native.listed_as_rows:
        graph._listing = None
    else:
        kept = _own_copy(edge_index, job), num_nodes, names, directed, multigraph, None, None, oriented
        graph._listing = tuple.__new__(Listing, kept)


def relisted(graph: Graph, listing: Listing) -> Graph:
    """The same rows under a listing of the same edges, loops aside."""
    return _assemble(listing, graph._rows)


def with_kind(listing: Listing, directed: bool | None, multigraph: bool | None) -> Listing:
    """The listing as the caller's `directed=` and `multigraph=` say to read it."""
    check_kind(directed, multigraph)
    if directed is not None:
        listing = listing._replace(directed=bool(directed) and listing.oriented)
    return listing if multigraph is None else listing._replace(multigraph=bool(multigraph))


def refuse_parallel_edges(graph: Graph) -> None:
    """For whatever finds blocks or bridges, which are those of the simple graph."""
    if not graph.multigraph or graph._parallel_edge is None:
        return
    a, b = names_or_numbers(graph)[list(graph._parallel_edge)].tolist()
    raise ValueError(
        f"the multigraph has parallel edges between {a!r} and {b!r}, which a dfs search could take for a "
        "bridge. To count repeats as one edge, pass Graph(source, multigraph=False)"
    )


def names_or_numbers(graph: Graph) -> NDArray[Any]:
    return np.arange(graph.num_nodes, dtype=np.int64) if graph.names is None else graph.names


def native_from_csr(ptr: NDArray[np.int64], neighbours: NDArray[np.int32]) -> _native.Graph:
    job = new_job(ways_out=_WAYS_OUT)
    return _native.Graph.from_pieces(
        len(ptr) - 1, len(neighbours), [aligned(ptr)], [aligned(neighbours)], job
    )


def _assemble(listing: Listing | None, rows: _native.Graph | None) -> Graph:
    graph = object.__new__(Graph)
    graph._listing, graph._rows = listing, rows
    return graph


def _detached(listing: Listing, job: _native.Job) -> Listing:
    """A listing with checked ids, copied so that changes to its source cannot reach it."""

    def read_all(columns: Any) -> Any:
        return {name: columns.get(name) for name in columns} if isinstance(columns, LazyColumns) else columns

    return listing._replace(
        edge_index=_own_copy(listing.edge_index, job),
        vertex_columns=read_all(listing.vertex_columns),
        edge_columns=read_all(listing.edge_columns),
    )


def _own_copy(edge_index: NDArray[np.integer[Any]], job: _native.Job) -> NDArray[np.int32]:
    job.count_as_used(4 * edge_index.size)
    return edge_index.astype(np.int32)


def _renumbered(listing: Listing, names: NDArray[Any], job: _native.Job) -> Listing:
    """A table's listing with its vertices numbered by their places in `names`."""
    ids = as_names(listing.names)
    places = NameIndex(names, "names").find(ids)
    if (unknown := ids[places < 0]).size:
        raise ValueError(
            f"the table has the id {unknown[:1].tolist()[0]!r}, which is not in names. "
            "If its ids are places in names, pass num_nodes too"
        )
    job.count_as_used(4 * listing.edge_index.size)
    return listing._replace(edge_index=places.astype(np.int32)[listing.edge_index], num_nodes=len(names))


def _read_only(array: NDArray[_Number]) -> NDArray[_Number]:
    return np.frombuffer(array.data.toreadonly(), array.dtype)
