"""Tells whether an `edge_index` tensor still holds the edges that were read from it."""

from __future__ import annotations

import torch
from torch import Tensor
from torch_geometric import EdgeIndex


class ChangedUnseenError(RuntimeError):
    """The edges changed before an earlier call, which went on with the old ones."""


class Snapshot:
    """A copy of a tensor's contents, on its device.

    Reading a comparison's result would make the host wait for a GPU. So there the version counters answer
    for now, while the device compares the contents and raises a flag that a later call reads.
    """

    def __init__(self, edge_index: Tensor) -> None:
        self._kind = edge_index.layout, edge_index.shape
        self._copies = [part.clone() for part in _parts_of(edge_index)]
        self._versions = _versions_of(edge_index)
        self._flags: tuple[Tensor, Tensor] | None = None

    def matches(self, edge_index: Tensor) -> bool:
        if self._flags is not None and self._flags[1]:
            raise ChangedUnseenError(
                "edge_index was overwritten without torch counting a new version, as happens through .data "
                "or torch.distributed.broadcast, and at least one call since then used the old graph. Pass "
                "a new tensor, such as edge_index.clone(), after such a write"
            )
        pairs = list(zip(_parts_of(edge_index), self._copies, strict=True))
        if self._kind != (edge_index.layout, edge_index.shape) or any(
            (part.shape, part.device) != (copy.shape, copy.device) for part, copy in pairs
        ):
            return False
        versions = _versions_of(edge_index)
        if edge_index.is_cuda and versions is not None and versions == self._versions:
            self._compare_on_device(pairs)
            return True
        same = all(part.equal(copy) for part, copy in pairs)
        self._versions = versions if same else None
        return same

    def _compare_on_device(self, pairs: list[tuple[Tensor, Tensor]]) -> None:
        if torch.cuda.is_current_stream_capturing():
            return
        if self._flags is None:
            flag = torch.zeros((), dtype=torch.bool, device=self._copies[0].device)
            self._flags = flag, torch.zeros((), dtype=torch.bool, device="cpu", pin_memory=True)
        on_device, on_host = self._flags
        for part, copy in pairs:
            on_device |= (part != copy).any()
        # The flag only ever rises, so the host may read it at any moment.
        on_host.copy_(on_device, non_blocking=True)


def version_of(tensor: Tensor) -> int | None:
    return None if tensor.is_inference() else tensor._version


def plain_tensor(edge_index: Tensor) -> Tensor:
    return edge_index.as_tensor() if isinstance(edge_index, EdgeIndex) else edge_index


def _versions_of(edge_index: Tensor) -> list[int | None] | None:
    """An `EdgeIndex` and the tensor that it wraps count their versions apart."""
    versions = [version_of(edge_index), version_of(plain_tensor(edge_index))]
    return None if None in versions else versions


def _parts_of(edge_index: Tensor) -> list[Tensor]:
    """The dense tensors that hold the contents."""
    edges = plain_tensor(edge_index)
    if edges.layout == torch.strided:
        return [edges]
    edges = edges.detach()
    if edges.layout == torch.sparse_coo:
        return [edges._indices(), edges._values()]
    if edges.layout in (torch.sparse_csr, torch.sparse_bsr):
        return [edges.crow_indices(), edges.col_indices(), edges.values()]
    return [edges.ccol_indices(), edges.row_indices(), edges.values()]
