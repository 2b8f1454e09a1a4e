"""Finds the structure for a layer's input: checks what the caller brought, and remembers what was built.

Work is tied to the `edge_index` tensor, and ends with it or with a change to its contents.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from .. import _native
from .._checks import Spec
from .._graph import Graph, as_graph
from .._result import Search
from ._build import Request, build, layer_job, summing_type
from ._by_depth import depth_classes
from ._carried import Pairs
from ._fold import LayerTerms, Structure, describe
from ._memory import Load, ensure_room, estimated_pairs
from ._records import KEY, SearchArrays, check_all_roots, spec_of, unpack
from ._snapshot import ChangedUnseenError, Snapshot, version_of
from ._sources import host_edges
from ._terms import Form, Terms

AnySearch: TypeAlias = LayerTerms | Search | Mapping[str, Tensor]

# Without `search=` or `cached`, only this many graphs are remembered: a data set may hold millions.
RECENT_GRAPHS = 4


@dataclass
class _CachedGraph:
    graph: _native.Graph
    built: dict[Request, Terms | Pairs] = field(default_factory=dict)
    loads_that_fit: set[tuple[Request, Load]] = field(default_factory=set)
    uneven: dict[Form, bool] = field(default_factory=dict)

    def has_uneven_depths(self, form: Form) -> bool:
        if form not in self.uneven:
            self.uneven[form] = depth_classes(self.graph, form, layer_job()) is not None
        return self.uneven[form]

    @cached_property
    def fingerprint(self) -> tuple[list[int], int]:
        return _native.fingerprint(self.graph)


class Pin:
    """A cached layer's graph. A copy or a pickle starts without one."""

    cached: _CachedGraph | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Pin, ()


@dataclass
class _CacheEntry:
    """One `edge_index` tensor, as it was when it was read."""

    cached: _CachedGraph
    snapshot: Snapshot
    keep: bool = False
    checked_search: weakref.ref[Any] | None = None
    checked_as: tuple[object, ...] = ()
    memo: dict[object, Any] = field(default_factory=dict)


_entries = WeakIdKeyDictionary()
_recent: deque[tuple[weakref.ref[Tensor], weakref.ref[_CacheEntry]]] = deque()
# A structure's copy on the device and in the type that it was last asked for.
_converted = WeakIdKeyDictionary()
_shared: weakref.WeakValueDictionary[int, Graph] = weakref.WeakValueDictionary()


def structure_for(
    x: Tensor, edge_index: Tensor, form: Form, search: AnySearch | None, pin: Pin | None, load: Load
) -> Terms | Pairs:
    """The structure of a whole graph. Raises `MemoryError` if it, or `load` on it, cannot fit."""
    dtype = summing_type(x.dtype) if torch.is_autocast_enabled(x.device.type) else x.dtype
    request = Request(form, x.device, dtype, torch.is_grad_enabled())
    source = search[KEY] if isinstance(search, Mapping) else search
    checked_as = (form.spec, version_of(source) if isinstance(source, Tensor) else None)
    # Tensors made in inference mode could not serve a later training step.
    with torch.inference_mode(False):
        entry, unchecked = _entry_of(edge_index, len(x)), source
        if entry is None:
            if isinstance(source, Tensor):
                # Reading the edges waits for the device, and so for this copy too.
                unchecked = source.to(
                    "cpu", non_blocking=source.is_cuda and source.device == edge_index.device
                )
            entry = _read(edge_index, len(x))
        elif entry.checked_search and entry.checked_search() is source and entry.checked_as == checked_as:
            unchecked = None
        cached = _pinned(entry, pin)

        if isinstance(source, Structure):
            structure = _given(source, cached, request) or _built(cached, None, request, load)
        elif isinstance(unchecked, Search | Tensor):
            structure = _built(cached, _arrays_of(unchecked, form), request, load)
            entry.checked_search, entry.checked_as = weakref.ref(source), checked_as
        else:
            structure = _built(cached, None, request, load)
    if (request, load) not in cached.loads_that_fit:
        if isinstance(structure, Terms):
            nbytes = load.for_sums(structure.num_sums, request)
            ensure_room(nbytes, x.device, f"the layers' {structure.num_sums:,} sums, one a vertex and term")
        else:
            _ensure_room_for_pairs(len(structure.vertex), request, load)
        cached.loads_that_fit.add((request, load))
    if pin is not None:
        pin.cached = cached
    entry.keep |= search is not None or pin is not None
    return structure


def memo_of(edge_index: Tensor) -> dict[object, Any]:
    """A dict that lasts as long as the contents of `edge_index` do. Call it right after `structure_for`."""
    entry: _CacheEntry | None = _entries.get(edge_index)
    return {} if entry is None else entry.memo


def shared_rows(graph: Graph) -> Graph:
    """The graph without its listing. Loaders and inference that are in use at once hold one copy of it."""
    for other in list(_shared.values()):
        if other == graph:
            return other
    rows = Graph._from_native(graph.native)
    _shared[id(rows)] = rows
    return rows


def _entry_of(edge_index: Tensor, num_nodes: int) -> _CacheEntry | None:
    entry: _CacheEntry | None = _entries.get(edge_index)
    try:
        current = entry and num_nodes == entry.cached.graph.num_nodes and entry.snapshot.matches(edge_index)
    except ChangedUnseenError:
        del _entries[edge_index]
        raise
    return entry if current else None


def _read(edge_index: Tensor, num_nodes: int) -> _CacheEntry:
    graph = as_graph(host_edges(edge_index, num_nodes).numpy(), num_nodes, layer_job()).native
    entry = _entries[edge_index] = _CacheEntry(_CachedGraph(graph), Snapshot(edge_index))
    _recent.append((weakref.ref(edge_index), weakref.ref(entry)))
    if len(_recent) > RECENT_GRAPHS:
        tensor, oldest = (reference() for reference in _recent.popleft())
        if tensor is not None and isinstance(oldest, _CacheEntry) and not oldest.keep:
            _entries.pop(tensor, None)
    return entry


def _pinned(entry: _CacheEntry, pin: Pin | None) -> _CachedGraph:
    if pin is not None and pin.cached is not None and pin.cached is not entry.cached:
        if pin.cached.graph != entry.cached.graph:
            raise ValueError(
                "this layer is cached, and these edges are not those of its first graph. "
                "Use cached=False where the graph changes, or call reset_parameters()"
            )
        entry.cached = pin.cached
    return entry.cached


def _given(structure: Structure, cached: _CachedGraph, request: Request) -> Terms | None:
    """The structure's terms, or None if it is exact but the layer needs other or fewer terms."""
    _check_spec(structure.form.spec, request.form)
    structure.check_graph(cached.fingerprint)
    dtype = summing_type(request.dtype)
    if structure.fanout is not None and structure.form != request.form:
        raise ValueError("unscaled and carried layers take no fanout, which estimates weighted means")
    # Unscaled coefficients must be known to fit x's type.
    narrower = structure.dtype.itemsize < dtype.itemsize
    unchecked = not request.form.scaled and structure.dtype != request.dtype
    if structure.fanout is None and (structure.form != request.form or narrower or unchecked):
        return None
    if structure.fanout is None and cached.has_uneven_depths(request.form):
        return None
    if (structure.device, structure.dtype) == (request.device, dtype):
        return structure.layers[0]
    copy: Structure | None = _converted.get(structure)
    if copy is None or (copy.device, copy.dtype) != (request.device, dtype):
        copy = _converted[structure] = structure.to(request.device, dtype)
    return copy.layers[0]


def _built(
    cached: _CachedGraph, search: Search | SearchArrays | None, request: Request, load: Load
) -> Terms | Pairs:
    """Checks `search` against the graph, whether or not it has to be read."""
    structure = cached.built.get(request._replace(gradients=True)) or cached.built.get(request)
    if structure is None:
        if request.form.carry:
            pairs = (
                estimated_pairs(cached.graph, load, request, layer_job())
                if search is None
                else search.num_pairs
            )
            _ensure_room_for_pairs(pairs, request, load)
        cached.built.pop(request._replace(gradients=False), None)
        structure = cached.built[request] = build(cached.graph, search, request)
    elif isinstance(search, Search) and search.graph == cached.graph:
        pass  # A store need not be read for this.
    elif search is not None:
        _native.check_search(cached.graph, search, layer_job())
    return structure


def _ensure_room_for_pairs(count: int, request: Request, load: Load) -> None:
    what = f"the vectors of about {count:,} pairs, which a layer without carry=True does not keep"
    ensure_room(load.for_pairs(count, request), request.device, what)


def _arrays_of(source: Search | Tensor, form: Form) -> Search | SearchArrays:
    if isinstance(source, Search):
        check_all_roots(source)
    arrays = unpack(source) if isinstance(source, Tensor) else source
    _check_spec(spec_of(arrays), form)
    return arrays


def _check_spec(made_with: Spec, form: Form) -> None:
    if made_with != form.spec:
        raise ValueError(
            f"search= was made with {describe(made_with)}, but this layer has {describe(form.spec)}. If it "
            "comes from a processed data set, reload that with force_reload=True"
        )


def check_types(x: object, edge_index: object, search: object) -> None:
    if isinstance(x, tuple | list):
        raise ValueError("SGN layers take no bipartite graphs: x must be one tensor")
    if not isinstance(x, Tensor) or not x.is_floating_point():
        found = x.dtype if isinstance(x, Tensor) else type(x).__name__
        raise TypeError(
            f"x must be a floating-point tensor, not {found}. Without features, pass a column of ones"
        )
    if x.dim() != 2:
        raise ValueError(f"x has shape {tuple(x.shape)}, but must have shape (vertices, channels)")
    if not isinstance(edge_index, Tensor):
        raise TypeError(f"edge_index must be a tensor, not {type(edge_index).__name__}")
    if not (
        isinstance(search, LayerTerms | Search | None) or (isinstance(search, Mapping) and KEY in search)
    ):
        raise TypeError(
            "search= must come from fold, SearchLoader, AddSearch, precompute or load, not be a "
            f"{type(search).__name__}"
        )
