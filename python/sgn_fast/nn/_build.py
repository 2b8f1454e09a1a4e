"""Has Rust search and fold a graph, and puts the result where the layer runs."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import _native
from .._checks import Spec
from .._job import ProgressBar, new_job
from .._result import Search
from ._attached import SearchArrays
from ._carried import Pairs, number_pairs
from ._sparse import Rows, Sparse
from ._terms import Form, Terms, encode

_WAYS_OUT = "Lower delta, or train on subgraphs from a PyG cluster or neighbour loader."


class Need(NamedTuple):
    """All that a structure depends on, beside the graph."""

    form: Form
    device: torch.device
    dtype: torch.dtype
    gradients: bool


def layer_job(bar: ProgressBar | None = None) -> _native.Job:
    """Follows torch's thread count, which is 1 in DataLoader workers."""
    return new_job(torch.get_num_threads(), None, bar, _WAYS_OUT)


def build(graph: _native.Graph, search: Search | SearchArrays | None, need: Need) -> Terms | Pairs:
    """Raises `ValueError` if `search` is of another graph."""
    form = need.form
    with ProgressBar(None) as bar:
        job = layer_job(bar)
        if not form.carry:
            return _fold(graph, search, need, job)
        if search is None:
            search = SearchArrays(
                form.delta, form.mode, *_native.search(graph, Spec(form.delta, form.mode), None, job)[1:]
            )
        else:
            _native.check_search(graph, search, job)
        nearby = _fold(graph, None, need._replace(form=form.of_nearby()), job) if form.nearby else None
    return number_pairs(search, form, nearby, need.device, _summing_type(need.dtype))


def _summing_type(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def _fold(graph: _native.Graph, search: Search | SearchArrays | None, need: Need, job: _native.Job) -> Terms:
    form = need.form
    depth, factors, log_counts, largest = _native.fold(
        graph,
        search,
        job,
        spec=Spec(form.delta, form.mode),
        scaled=form.scaled,
        nearby=form.nearby,
        transposes=need.gradients,
        double=need.dtype == torch.float64,
    )
    if not largest <= torch.finfo(need.dtype).max:
        raise OverflowError(
            f"at delta={form.delta} this graph has a coefficient of {largest:.3g}, which {need.dtype} cannot "
            "hold. Use a wider type, a scaled layer or a lower delta"
        )

    def moved(array: NDArray[Any]) -> Tensor:
        # From pageable memory, the copy has read its source by the time it returns.
        return torch.from_numpy(array).to(need.device, non_blocking=need.device.type == "cuda")

    matrices = tuple(
        Sparse(Rows(*map(moved, rows)), None if transposed is None else Rows(*map(moved, transposed)))
        for rows, transposed in factors
    )
    num_counts = form._replace(delta=depth).num_counts if form.scaled else 0
    return Terms(form, depth, matrices, encode(moved(log_counts.reshape(graph.num_nodes, num_counts))))
