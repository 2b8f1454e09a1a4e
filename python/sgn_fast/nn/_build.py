"""Has Rust search and fold a graph, and makes tensors of the result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import _native
from .._checks import Spec
from .._job import ProgressBar, new_job
from .._result import Search
from ..store import Store
from ._by_depth import TermsByDepth, depth_classes
from ._carried import Pairs, number_pairs
from ._records import SearchArrays
from ._sparse import Rows, Sparse
from ._terms import Form, Terms, encode

WAYS_OUT = (
    "Bound the structure with sgn_fast.nn.fold(..., fanout=), cap hubs with max_degree=, lower delta, or "
    "train on batches from sgn_fast.loader.SearchLoader and predict with model.inference."
)


class FoldSettings(NamedTuple):
    """Rust's `Fold`, and whether its coefficients are float64."""

    spec: Spec
    scaled: bool
    nearby: bool
    double: bool
    transposes: bool = False
    factored: bool | None = None
    all_terms: bool = False
    fanout: int | None = None
    seed: int = 0

    @classmethod
    def of(cls, form: Form, dtype: torch.dtype, **others: Any) -> FoldSettings:
        return cls(form.spec, form.scaled, form.nearby, dtype == torch.float64, **others)


class Request(NamedTuple):
    """All that a layer's structure depends on, beside the graph."""

    form: Form
    device: torch.device
    dtype: torch.dtype
    gradients: bool


def layer_job(
    bar: Any = None, threads: int | None = None, max_memory: int | None = None, ways_out: str = WAYS_OUT
) -> _native.Job:
    """Follows torch's thread count, which is 1 in DataLoader workers."""
    return new_job(torch.get_num_threads() if threads is None else threads, max_memory, bar, ways_out)


def summing_type(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def build(graph: _native.Graph, search: Search | SearchArrays | None, request: Request) -> Terms | Pairs:
    """Raises `ValueError` if `search` is of another graph."""
    form, device, dtype, gradients = request
    with ProgressBar(None) as bar:
        job = layer_job(bar)

        def fold(graph: _native.Graph, search: Search | SearchArrays | None, form: Form) -> Terms:
            return fold_terms(graph, search, form, dtype, job, transposes=gradients).to(device)

        classes = None if form.carry else depth_classes(graph, form, job)
        if classes is None and not form.carry:
            return fold(graph, search, form)
        if search is not None:
            _native.check_search(graph, search, job)
        if classes is not None:
            return TermsByDepth.of(form, [(vertices, fold(part, None, form)) for vertices, part in classes])
        if search is None:
            search = SearchArrays._make((*form.spec, *_native.search(graph, form.spec, None, job)[1:]))
        nearby = fold(graph, None, form.of_nearby()) if form.nearby else None
        return number_pairs(search, form, nearby, device, summing_type(dtype), job)


def fold_terms(
    graph: _native.Graph,
    search: Search | SearchArrays | None,
    form: Form,
    dtype: torch.dtype,
    job: _native.Job,
    **settings: Any,
) -> Terms:
    """The terms on the host. `settings` are those of `FoldSettings` that have defaults."""
    parts = None if search is None else _parts_of(search)
    depth, factors, log_counts, largest = _native.fold(
        graph, parts, FoldSettings.of(form, dtype, **settings), job
    )
    check_coefficients(largest, form, dtype)
    return Terms(form, depth, as_factors(factors), counts_of(log_counts, graph.num_nodes, form, depth))


def _parts_of(search: Search | SearchArrays) -> Iterator[Search | SearchArrays]:
    # A mapped shard could be cut short while Rust reads it.
    return search.chunks(copy=True) if isinstance(search, Store) else iter([search])


def check_coefficients(largest: float, form: Form, dtype: torch.dtype) -> None:
    if not largest <= torch.finfo(dtype).max:
        raise OverflowError(
            f"at delta={form.delta} this graph has a coefficient of {largest:.3g}, which {dtype} cannot "
            "hold. Use a wider type, a scaled layer or a lower delta"
        )


def as_rows(arrays: Sequence[NDArray[Any]]) -> Rows:
    ptr, column, value = map(torch.from_numpy, arrays)
    return Rows(ptr, column, value)


def as_factors(factors: Sequence[tuple[Any, Any]]) -> tuple[Sparse, ...]:
    return tuple(Sparse(as_rows(rows), transposed and as_rows(transposed)) for rows, transposed in factors)


def counts_of(log_counts: NDArray[np.floating[Any]], num_rows: int, form: Form, depth: int) -> Tensor:
    num_counts = form._replace(delta=depth).num_counts if form.scaled else 0
    return encode(torch.from_numpy(log_counts).view(num_rows, num_counts))
