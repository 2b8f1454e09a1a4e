"""What `AddSearch` attaches: one flat tensor, whose layout Rust's `fold::records` gives.

One key keeps collating quick, and inside a dict PyG never takes the tensor for vertex or edge data.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import _native
from .._checks import Spec
from .._job import new_job
from .._result import Search

KEY = "records"


class SearchArrays(NamedTuple):
    """The attributes of a `Search` over all roots that folding reads."""

    delta: int
    mode: str
    max_degree: int | None
    root_ptr: NDArray[np.int64]
    vertex: NDArray[np.int32]
    distance: NDArray[np.int16]
    link: NDArray[np.int32]
    target_ptr: NDArray[np.int64]
    target: NDArray[np.int32]

    @property
    def num_pairs(self) -> int:
        return len(self.vertex)


def spec_of(search: Any) -> Spec:
    """The settings of a search, its arrays or its structure."""
    return Spec(search.delta, search.mode, search.max_degree)


def check_all_roots(search: Search) -> None:
    if len(search.roots) != search.num_nodes:
        raise ValueError(
            f"the search has {len(search.roots)} roots, but needs all {search.num_nodes} vertices as roots"
        )
    if (search.roots[1:] < search.roots[:-1]).any():
        raise ValueError(
            "the search's roots are shuffled, but folding needs all its vertices in order. Search again "
            "without roots=, or pass its .graph"
        )


def pack(search: Search) -> dict[str, Tensor]:
    return {KEY: torch.from_numpy(_native.to_record(search, spec_of(search), new_job()))}


def unpack(records: Tensor) -> SearchArrays:
    if records.dtype != torch.int32 or records.dim() != 1:
        raise ValueError("the attached search cannot be read: it was converted after AddSearch attached it")
    return SearchArrays(*_native.from_records(records.cpu().contiguous().numpy(), new_job()))
