"""From a call's arguments to what each layer needs of the graph, whether torch runs it or records it."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._arcs import Arcs, arcs_of
from ._batch import BatchStructure, DrawnEdges
from ._build import Request
from ._carried import Pairs
from ._fold import Structure
from ._memory import Load, ensure_room
from ._modes import recording
from ._sources import host_edges
from ._sparse import Sparse
from ._structure import Pin, check_types, memo_of, structure_for
from ._terms import Form, Terms

_CANNOT_RECORD = (
    "an SGN layer searches its graph outside torch, which torch.export, torch.jit.trace and "
    "torch.compile(fullgraph=True) cannot record. Make sgn_fast.nn.fold(graph, ...) an input, as search="
)


class Neighbours(NamedTuple):
    """The arcs, and those of their matrices that a layer uses."""

    arcs: Arcs
    gathering: Sparse | None
    summing: Sparse | None
    mean: Sparse | None


class Prepared(NamedTuple):
    """All that one layer needs of the graph."""

    structure: Terms | Pairs
    neighbours: Neighbours | None = None


class Wanted(NamedTuple):
    """What a layer, or a model of like layers, wants of the graph."""

    form: Form
    channels: int
    """Of each sum or pair."""
    num_layers: int | None = None
    """None for a bare layer, which cannot know."""
    pin: Pin | None = None
    arcs: bool = False
    mean: bool = False
    normalised: bool = False


def prepare(x: Tensor, edge_index: Tensor, search: Any, wanted: Wanted) -> list[Prepared]:
    """An entry for each layer."""
    # A trace would drop the check against the edges.
    if not (torch.compiler.is_compiling() and isinstance(search, Structure)):
        return _search_outside_torch(x, edge_index, search, wanted)  # type: ignore[no-any-return]
    (terms,) = search.layers
    if terms.form != wanted.form:
        raise ValueError(f"search= was folded for {terms.form}, but this layer needs {wanted.form}")
    search.assert_same_graph(edge_index)
    return [with_arcs(terms, x.size(-2), edge_index, wanted.arcs, wanted.mean)] * (wanted.num_layers or 1)


# Older versions take no reason, and name the function instead.
@torch.compiler.disable(**({"reason": _CANNOT_RECORD} if torch.__version__ >= "2.8" else {}))  # type: ignore[untyped-decorator]
def _search_outside_torch(x: Tensor, edge_index: Tensor, search: Any, wanted: Wanted) -> list[Prepared]:
    if recording():
        raise RuntimeError(_CANNOT_RECORD)
    form, channels, num_layers, pin, arcs, mean, normalised = wanted
    if isinstance(x, Tensor) and x.dim() >= 2:
        channels *= x.shape[:-2].numel()
        x = torch.empty((), dtype=x.dtype, device=x.device).expand(x.shape[-2:])
    # What is made here outlives a torch.func transform or inference mode, and so must be no part of either.
    with torch._C._DisableFuncTorch():
        edge_index, search = _unwrapped(edge_index), _unwrapped(search)
        check_types(x, edge_index, search)
        if search is None and isinstance(edge_index, DrawnEdges):
            raise ValueError(
                "these are only the edges that SearchLoader drew, whose own balls and counts are not the "
                "graph's: pass search=batch.search"
            )
        if isinstance(search, BatchStructure):
            layers = search.for_model(x, edge_index, form, num_layers)
            request = Request(form, x.device, x.dtype, torch.is_grad_enabled())
            nbytes = Load(channels, 1, normalised).for_sums(layers[0][0].num_sums, request)
            ensure_room(nbytes, x.device, "one batch's sums", "Lower batch_size or num_neighbors.")
            return [with_arcs(terms, num_inputs, None, arcs, mean) for terms, num_inputs in layers]
        structure = structure_for(
            x, edge_index, form, search, pin, Load(channels, num_layers or 1, normalised)
        )
        with torch.inference_mode(False):
            return [with_arcs(structure, len(x), edge_index, arcs, mean)] * (num_layers or 1)


def _unwrapped(argument: Any) -> Any:
    """`torch.func` wraps every tensor among a function's arguments, even those of integers."""
    if type(argument) is dict:
        return {key: _unwrapped(value) for key, value in argument.items()}
    if isinstance(argument, Structure) and argument.fingerprint is None:
        return torch.utils._pytree.tree_map(_unwrapped, argument)
    functorch = torch._C._functorch
    while isinstance(argument, Tensor) and functorch.is_functorch_wrapped_tensor(argument):
        if functorch.is_batchedtensor(argument):
            raise ValueError("vmap cannot map over graphs: join them in a PyG Batch")
        argument = functorch.get_unwrapped(argument)
    return argument


def with_arcs(
    structure: Terms | Pairs, num_inputs: int, edge_index: Tensor | None, arcs: bool, mean: bool
) -> Prepared:
    """Adds the matrices of the edge term and the neighbours' mean. Only a whole graph has `edge_index`."""
    if not (arcs or mean):
        return Prepared(structure)
    num_rows, dtype, device = structure.counts.size(0), structure.counts.dtype, structure.counts.device

    def with_matrices(found: Arcs, kept: bool) -> Neighbours:
        gathering = found.gathering(num_inputs, dtype) if arcs else None
        summing = found.summing(num_rows, dtype) if arcs else None
        rows = found.mean(num_rows, dtype) if mean else None
        means = None if rows is None else Sparse(rows, rows.transposed(num_rows) if kept else None)
        return Neighbours(found, gathering, summing, means)

    if isinstance(structure, Terms) and structure.arcs is not None:
        return Prepared(structure, with_matrices(structure.arcs, kept=False))
    if edge_index is None:
        raise ValueError(
            "a layer with edge_dim or neighbour_term needs each vertex's neighbours, which this batch does "
            "not hold: make it with SearchLoader(..., neighbour_term=True)"
        )
    if recording():
        return Prepared(structure, with_matrices(arcs_of(edge_index, num_rows, dtype), kept=False))
    memo, key = memo_of(edge_index), (Neighbours, device, dtype, arcs, mean)
    if key not in memo:
        # On the host, since their number depends on the edges. A view would keep `edge_index` alive.
        edges = host_edges(edge_index, num_rows).clone().reshape(2, -1)
        parts = with_matrices(arcs_of(edges, num_rows, dtype), kept=True)
        memo[key] = Neighbours._make(None if part is None else part.to(device) for part in parts)
    return Prepared(structure, memo[key])
