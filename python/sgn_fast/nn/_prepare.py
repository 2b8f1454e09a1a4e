"""From a call's arguments to what each layer needs of the graph, whether torch runs it or records it."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch_geometric import EdgeIndex

from ._arcs import Arcs, arcs_of
from ._carried import Pairs
from ._modes import recording
from ._sparse import Sparse
from ._structure import Pin, memo_of, structure_for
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


def prepare(
    x: Tensor,
    edge_index: Tensor,
    search: Any,
    form: Form,
    pin: Pin | None = None,
    *,
    arcs: bool = False,
    mean: bool = False,
) -> list[Prepared]:
    """One entry for a whole graph, or one for each layer of a mini-batch."""
    if not (recording() and hasattr(search, "layers")):
        return _search_outside_torch(x, edge_index, search, form, pin, arcs, mean)  # type: ignore[no-any-return]
    layers = search.layers
    if layers[0].form != form:
        raise ValueError(f"search= was folded for {layers[0].form}, but this layer needs {form}")
    return [_with_arcs(terms, x, edge_index, arcs, mean, len(layers) > 1) for terms in layers]


# Older versions take no reason, and name the function instead.
@torch.compiler.disable(**({"reason": _CANNOT_RECORD} if torch.__version__ >= "2.8" else {}))  # type: ignore[untyped-decorator]
def _search_outside_torch(
    x: Tensor, edge_index: Tensor, search: Any, form: Form, pin: Pin | None, arcs: bool, mean: bool
) -> list[Prepared]:
    if recording():
        raise RuntimeError(_CANNOT_RECORD)
    one_sample = x
    if isinstance(x, Tensor) and x.dim() >= 2:
        one_sample = torch.empty((), dtype=x.dtype, device=x.device).expand(x.shape[-2:])
    # What is made here outlives a torch.func transform or inference mode, and so must be no part of either.
    with torch._C._DisableFuncTorch():
        edge_index, search = _unwrapped(edge_index), _unwrapped(search)
        found = (
            search if isinstance(search, Terms) else structure_for(one_sample, edge_index, form, search, pin)
        )
        layers = found if type(found) is tuple else (found,)
        with torch.inference_mode(False):
            sampled = isinstance(search, Terms) or found is layers
            return [_with_arcs(each, one_sample, edge_index, arcs, mean, sampled) for each in layers]


def _unwrapped(argument: Any) -> Any:
    """`torch.func` wraps every tensor among a function's arguments, even those of integers."""
    if type(argument) is dict:
        return {key: _unwrapped(value) for key, value in argument.items()}
    functorch = torch._C._functorch
    while isinstance(argument, Tensor) and functorch.is_functorch_wrapped_tensor(argument):
        if functorch.is_batchedtensor(argument):
            raise ValueError("vmap cannot map over graphs: join them in a PyG Batch")
        argument = functorch.get_unwrapped(argument)
    return argument


def _with_arcs(
    structure: Terms | Pairs, x: Tensor, edge_index: Tensor, arcs: bool, mean: bool, sampled: bool
) -> Prepared:
    if not (arcs or mean):
        return Prepared(structure)
    num_rows, dtype = structure.counts.size(0), structure.counts.dtype

    def with_matrices(found: Arcs, kept: bool) -> Neighbours:
        gathering = found.gathering(x.size(-2), dtype) if arcs else None
        summing = found.summing(num_rows, dtype) if arcs else None
        rows = found.mean(num_rows, dtype) if mean else None
        means = None if rows is None else Sparse(rows, rows.transposed(num_rows) if kept else None)
        return Neighbours(found, gathering, summing, means)

    if isinstance(structure, Terms) and structure.arcs is not None:
        return Prepared(structure, with_matrices(structure.arcs, kept=False))
    if sampled or num_rows != x.size(-2):
        raise ValueError(
            "a layer with edge_dim or neighbour_term needs each vertex's neighbours, which this batch does "
            "not hold: make it with SearchLoader(..., neighbour_term=True)"
        )
    if recording():
        return Prepared(structure, with_matrices(arcs_of(edge_index, num_rows, dtype), kept=False))
    memo, key = memo_of(edge_index), (Neighbours, x.device, dtype, arcs, mean)
    if key not in memo:
        # On the host, since their number depends on the edges.
        parts = with_matrices(arcs_of(_listed_edges(edge_index), num_rows, dtype), kept=True)
        memo[key] = Neighbours._make(None if part is None else part.to(x.device) for part in parts)
    return Prepared(structure, memo[key])


def _listed_edges(edge_index: Tensor) -> Tensor:
    """A copy on the host. The memo must not hold a view, which would keep `edge_index` alive."""
    edges: Tensor = edge_index.as_tensor() if isinstance(edge_index, EdgeIndex) else edge_index
    if edges.layout != torch.strided:
        return edges.cpu().to_sparse_coo().coalesce().indices().flip(0)
    return edges.to("cpu", copy=True).reshape(2, -1)
