"""A constant sparse matrix times a dense one, with gradients of any order."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Rows(NamedTuple):
    """Compressed sparse rows. The columns of a row come in no particular order."""

    ptr: Tensor
    column: Tensor
    value: Tensor


class Sparse(NamedTuple):
    """A matrix, and its transpose if gradients are wanted: torch's own would transpose on every step."""

    rows: Rows
    transposed: Rows | None

    def times(self, dense: Tensor) -> Tensor:
        if self.transposed is None:
            return _multiply(self.rows, dense)
        return _Product.apply(dense, self.rows, self.transposed)  # type: ignore[no-any-return]


def _multiply(rows: Rows, dense: Tensor) -> Tensor:
    # Detached, embedding_bag skips the bookkeeping for its own backward pass.
    return functional.embedding_bag(
        rows.column,
        dense.detach().contiguous(),
        rows.ptr,
        mode="sum",
        per_sample_weights=rows.value,
        include_last_offset=True,
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, rows: Rows, transposed: Rows) -> Tensor:
        ctx.transposed = Sparse(transposed, rows)
        return _multiply(rows, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed.times(gradient), None, None
