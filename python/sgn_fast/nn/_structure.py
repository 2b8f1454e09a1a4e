"""Finds the structure for a layer's input: checks what the caller brought, and remembers what was built.

Work is tied to the `edge_index` tensor and ends with it. A tensor counts as unchanged if its contents are the
same or, on an accelerator, where reading them would make the host wait, if its version counter is.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary
from torch_geometric import EdgeIndex

from .. import _native
from .._graphs import as_graph
from .._result import Search
from ._attached import KEY, AnySearch, SearchArrays, unpack
from ._build import Need, build, layer_job
from ._carried import Pairs
from ._terms import Form, Terms

# Without `search=` or `cached`, only this many graphs are remembered: a data set may hold millions.
RECENT_GRAPHS = 4


@dataclass
class _Known:
    graph: _native.Graph
    built: dict[Need, Terms | Pairs] = field(default_factory=dict)


class Pin:
    """A cached layer's graph. A copy or a pickle starts without one."""

    known: _Known | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Pin, ()


@dataclass
class _Sighting:
    """One `edge_index` tensor, as it was when it was read."""

    known: _Known
    version: int | None
    contents: Tensor | None
    keep: bool = False
    checked_search: weakref.ref[Any] | None = None
    checked_as: tuple[object, ...] = ()
    memo: dict[object, Any] = field(default_factory=dict)

    def describes(self, edge_index: Tensor, num_nodes: int) -> bool:
        if num_nodes != self.known.graph.num_nodes or self.version != _version(edge_index):
            return False
        return self.version is not None if self.contents is None else self.contents.equal(edge_index)


_sightings = WeakIdKeyDictionary()
_recent: deque[tuple[weakref.ref[Tensor], weakref.ref[_Sighting]]] = deque()


@torch.compiler.disable  # type: ignore[untyped-decorator]
def structure_for(
    x: Tensor, edge_index: Tensor, form: Form, search: AnySearch | None, pin: Pin | None = None
) -> Terms | Pairs:
    _check_types(x, edge_index, search)
    autocast = torch.is_autocast_enabled(x.device.type)
    dtype = torch.promote_types(x.dtype, torch.float32) if autocast else x.dtype
    need = Need(form, x.device, dtype, torch.is_grad_enabled())
    # Tensors made in inference mode could not serve a later training step.
    with torch.inference_mode(False):
        return _find(edge_index, len(x), need, search, pin)


def memo_of(edge_index: Tensor) -> dict[object, Any]:
    """A dict that lasts as long as the contents of `edge_index` do. Call it right after `structure_for`."""
    sighting: _Sighting | None = _sightings.get(edge_index)
    return {} if sighting is None else sighting.memo


def _find(
    edge_index: Tensor, num_nodes: int, need: Need, search: AnySearch | None, pin: Pin | None
) -> Terms | Pairs:
    source = search[KEY] if isinstance(search, Mapping) else search
    checked_as = (need.form.delta, need.form.mode, _version(source) if isinstance(source, Tensor) else None)
    sighting: _Sighting | None = _sightings.get(edge_index)
    if sighting is None or not sighting.describes(edge_index, num_nodes):
        # Reading the edges waits for the device, and so for this copy too.
        together = isinstance(source, Tensor) and source.is_cuda and source.device == edge_index.device
        unchecked = source.to("cpu", non_blocking=together) if isinstance(source, Tensor) else source
        sighting = _look_at(edge_index, num_nodes)
    elif (
        sighting.checked_search and sighting.checked_search() is source and sighting.checked_as == checked_as
    ):
        unchecked = None
    else:
        unchecked = source

    if pin is not None and pin.known is not None and pin.known is not sighting.known:
        if pin.known.graph != sighting.known.graph:
            raise ValueError(
                "this layer is cached, and these edges are not those of its first graph. "
                "Use cached=False where the graph changes, or call reset_parameters()"
            )
        sighting.known = pin.known
    known = sighting.known
    arrays = None if unchecked is None else _arrays_of(unchecked, need.form)
    structure = known.built.get(need._replace(gradients=True)) or known.built.get(need)
    if structure is None:
        known.built.pop(need._replace(gradients=False), None)
        structure = known.built[need] = build(known.graph, arrays, need)
    elif arrays is not None:
        _native.check_search(known.graph, arrays, layer_job())

    if arrays is not None:
        sighting.checked_search, sighting.checked_as = weakref.ref(source), checked_as
    if pin is not None:
        pin.known = known
    sighting.keep |= search is not None or pin is not None
    return structure


def _look_at(edge_index: Tensor, num_nodes: int) -> _Sighting:
    edges = (edge_index.as_tensor() if isinstance(edge_index, EdgeIndex) else edge_index).cpu()
    dense = edges.layout == torch.strided
    graph = as_graph(edges.numpy() if dense else _entries_of(edges, num_nodes), num_nodes, layer_job())
    contents = edges.clone() if dense and edge_index.is_cpu else None
    sighting = _sightings[edge_index] = _Sighting(
        _Known(graph), _version(edge_index) if dense else None, contents
    )
    _recent.append((weakref.ref(edge_index), weakref.ref(sighting)))
    if len(_recent) > RECENT_GRAPHS:
        tensor, oldest = (reference() for reference in _recent.popleft())
        if tensor is not None and isinstance(oldest, _Sighting) and not oldest.keep:
            _sightings.pop(tensor, None)
    return sighting


def _version(tensor: Tensor) -> int | None:
    return None if tensor.is_inference() else tensor._version


def _entries_of(adjacency: Tensor, num_nodes: int) -> Any:
    """The edges of a sparse `adj_t`, as `ToSparseTensor` makes it."""
    if adjacency.shape != (num_nodes, num_nodes):
        raise ValueError(f"the adjacency matrix is {tuple(adjacency.shape)}, but x has {num_nodes} vertices")
    entries = adjacency.to_sparse_coo().coalesce()
    if (entries.values() != 1).any():
        raise ValueError("SGN layers use the structure alone and would ignore the adjacency matrix's weights")
    return entries.indices().numpy()


def _arrays_of(source: Search | Tensor, form: Form) -> Search | SearchArrays:
    if not isinstance(source, Tensor) and len(source.roots) != source.num_nodes:
        raise ValueError(
            f"search= has {len(source.roots)} roots, but needs all {source.num_nodes} vertices as roots"
        )
    arrays = unpack(source) if isinstance(source, Tensor) else source
    if (arrays.delta, arrays.mode) != (form.delta, form.mode):
        raise ValueError(
            f"search= was made with delta={arrays.delta} and mode={arrays.mode!r}, but this layer has "
            f"delta={form.delta} and mode={form.mode!r}. If it comes from a processed data set, reload that "
            "with force_reload=True"
        )
    return arrays


def _check_types(x: object, edge_index: object, search: object) -> None:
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
    if not (search is None or hasattr(search, "eta_csr") or (isinstance(search, Mapping) and KEY in search)):
        raise TypeError(
            f"search= must come from AddSearch, precompute or load, not be a {type(search).__name__}"
        )
