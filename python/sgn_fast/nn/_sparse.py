"""A constant sparse matrix times a dense one, with derivatives of any order and in either direction."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ._modes import leaving_python, recording, under_func_transform

# A GPU walks each row with one thread a channel, so a longer row would keep the whole product waiting.
LONGEST_GPU_ROW = 256
# From this size on, glibc maps each allocation anew, and its page faults take as long as the arithmetic does.
FRESH_PAGES_BYTES = 1 << 25


def block_rows() -> int:
    """The rows of a block of work on the host: few enough for the caches, and enough for all threads."""
    return 2048 * min(torch.get_num_threads(), 8)


def moved(tensor: Tensor, device: torch.device) -> Tensor:
    # From pageable memory, a copy to CUDA has read its source by the time it returns. No other is known to.
    to_cuda = tensor.is_cpu and device.type == "cuda"
    return tensor.to(device, non_blocking=to_cuda)


def group(keys: Tensor, num_keys: int) -> tuple[Tensor, Tensor]:
    """`(ptr, order)`, such that `order[ptr[k] : ptr[k + 1]]` are the places that hold key k."""
    counts = keys.new_zeros(num_keys + 1).scatter_add(0, (keys + 1).long(), torch.ones_like(keys))
    return counts.cumsum(0, dtype=keys.dtype), keys.sort(stable=True).indices


class Rows(NamedTuple):
    """Compressed sparse rows. The columns of a row come in no particular order."""

    ptr: Tensor
    column: Tensor
    value: Tensor
    pieces: tuple[Tensor, Tensor, Tensor] | None = None
    """If long rows are summed in pieces: each piece's first entry, 0, 1, 2…, and each row's first piece."""

    def to(self, device: torch.device) -> Rows:
        pieces = self.split().pieces if self.ptr.is_cpu and device.type != "cpu" else self.pieces
        ptr, column, value, *parts = (moved(tensor, device) for tensor in (*self[:3], *(pieces or ())))
        return Rows(ptr, column, value, (parts[0], parts[1], parts[2]) if parts else None)

    def split(self, longest: int = LONGEST_GPU_ROW) -> Rows:
        """The same matrix, with no piece of more than `longest` entries."""
        counts = (self.ptr.diff() + (longest - 1)) // longest
        if not (counts > 1).any():
            return self
        first_piece = functional.pad(counts.cumsum(0, dtype=counts.dtype), (1, 0))
        row = torch.repeat_interleave(counts)
        piece = torch.arange(len(row), dtype=counts.dtype)
        starts = self.ptr[row] + (piece - first_piece[row]) * longest
        return self._replace(pieces=(torch.cat([starts, self.ptr[-1:]]), piece, first_piece))

    def between(self, start: int, stop: int) -> Rows:
        """Those rows, of a matrix on the host."""
        ptr = self.ptr[start : stop + 1]
        entries = slice(int(ptr[0]), int(ptr[-1]))
        return Rows(ptr - entries.start, self.column[entries], self.value[entries])

    def transposed(self, num_columns: int) -> Rows:
        ptr, order = group(self.column, num_columns)
        rows = torch.repeat_interleave(self.ptr.diff(), output_size=self.column.size(0))
        return Rows(ptr, rows[order], self.value[order])

    def times(self, dense: Tensor, spare_row: bool = False) -> Tensor:
        """By torch's operator alone, whose backward pass sorts the entries anew."""
        ptr, column, value = self.ptr, self.column, self.value
        if self.pieces is None:
            return _sum_rows(dense, ptr, column, value, spare_row)
        starts, piece, first_piece = self.pieces
        return _sum_rows(_sum_rows(dense, starts, column, value, False), first_piece, piece, None, spare_row)

    def times_constant(self, dense: Tensor) -> Tensor:
        """`times`, with no gradient. A large product on the host goes into NumPy's huge pages."""
        # Detached, embedding_bag skips the bookkeeping for its own backward pass.
        dense, num_rows = (
            (dense.detach() if dense.requires_grad else dense).contiguous(),
            self.ptr.size(0) - 1,
        )
        if recording() or not dense.is_cpu or num_rows * dense.size(1) * dense.itemsize < FRESH_PAGES_BYTES:
            return self.times(dense)
        product = torch.from_numpy(np.empty((num_rows, dense.size(1)), f"f{dense.itemsize}"))
        for start in range(0, num_rows, step := 2 * block_rows()):
            product[start : start + step] = self.between(start, start + step).times(dense)
        return product


def _sum_rows(dense: Tensor, ptr: Tensor, column: Tensor, value: Tensor | None, spare_row: bool) -> Tensor:
    return functional.embedding_bag(
        column,
        dense.contiguous(),
        ptr,
        mode="sum",
        per_sample_weights=value,
        include_last_offset=not spare_row,
    )


class Sparse(NamedTuple):
    """A matrix, and perhaps its transpose, without which each backward pass has to find it."""

    rows: Rows
    transposed: Rows | None

    def to(self, device: torch.device) -> Sparse:
        return Sparse(self.rows.to(device), None if self.transposed is None else self.transposed.to(device))

    def times(self, dense: Tensor, spare_row: bool = False) -> Tensor:
        """(…, columns, channels) gives (…, rows, channels), and then a row of zeros with `spare_row`."""
        if dense.dim() > 2:
            stacked = dense.movedim(-2, 0)
            product = self.times(stacked.flatten(1), spare_row)
            return torch.unflatten(product, 1, stacked.shape[1:]).movedim(0, -2)
        if spare_row or leaving_python() or self.rows.value.requires_grad:
            return self.rows.times(dense, spare_row)
        if torch.compiler.is_compiling():
            return _Product.apply(dense, self)  # type: ignore[no-any-return]
        function = _MappedProduct if under_func_transform() else _DualProduct
        return function.apply(dense, self)  # type: ignore[no-any-return]


class _Product(torch.autograd.Function):
    """With no forward-mode rule, which the compiler would refuse."""

    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: Sparse) -> Tensor:
        ctx.num_columns, ctx.matrix = dense.size(0), matrix
        return matrix.rows.times_constant(dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows, transposed = ctx.matrix
        if transposed is None:
            transposed = rows.transposed(ctx.num_columns)
        return Sparse(transposed, rows).times(gradient), None


class _DualProduct(_Product):
    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> Tensor:
        return ctx.matrix.times(tangent)  # type: ignore[no-any-return]


class _MappedProduct(_DualProduct):
    """In the style that `torch.func` demands, whose every call costs as much as a small product does."""

    @staticmethod
    def forward(dense: Tensor, matrix: Sparse) -> Tensor:  # type: ignore[override]
        return matrix.rows.times(dense.detach())

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Sparse], output: Tensor) -> None:
        ctx.num_columns, ctx.matrix = inputs[0].size(0), inputs[1]

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int, Any], dense: Tensor, matrix: Sparse) -> tuple[Tensor, int]:
        if any(dim is not None for dim in torch.utils._pytree.tree_leaves(in_dims[1])):
            raise ValueError("vmap cannot map over graphs or edge masks: join the graphs in a PyG Batch")
        return matrix.times(dense.movedim(in_dims[0], 0)), 0
