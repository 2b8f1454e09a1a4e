"""Refuses a call whose dense tensors cannot fit, before torch starts on them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch

from .. import _native
from ._build import WAYS_OUT, Request, layer_job, summing_type

# Smaller needs are not worth asking the system about.
_SMALL_BYTES = 1 << 28


class Load(NamedTuple):
    """What a model puts through one structure."""

    channels: int
    """Of each sum or pair, over all of x's leading dimensions."""
    layers: int
    normalised: bool = False

    def for_sums(self, count: int, request: Request) -> int:
        """The least bytes for so many sums. Training keeps each layer's, and their directions."""
        kept = 1 + self.normalised
        return self._bytes(count, kept * self.layers + 1 if request.gradients else kept, request)

    def for_pairs(self, count: int, request: Request) -> int:
        """The least bytes for so many carried pairs, by the vectors that a step was measured to hold."""
        training = 3 + (3 + request.form.scaled) * self.layers
        return self._bytes(count, training if request.gradients else 5, request)

    def _bytes(self, rows: int, copies: int, request: Request) -> int:
        return rows * copies * self.channels * summing_type(request.dtype).itemsize


def estimated_pairs(graph: _native.Graph, load: Load, request: Request, job: _native.Job) -> int:
    """The pairs of a search that has yet to run, or only its roots where no number of them could matter."""
    # A vertex has at most d^k others at distance k.
    ball = min(
        graph.num_nodes, request.form.delta * int(np.diff(graph.ptr).max(initial=0)) ** request.form.delta + 1
    )
    if load.for_pairs(graph.num_nodes * ball, request) < _SMALL_BYTES:
        return graph.num_nodes
    return _native.estimate(graph, request.form.spec._replace(mode="bfs"), None, job)[0]


def ensure_room(nbytes: int, device: torch.device, what: str, ways_out: str = WAYS_OUT) -> None:
    """Raises `MemoryError` unless `device` has room. Only the host and CUDA say how much they have."""
    if nbytes < _SMALL_BYTES:
        return
    if device.type == "cpu":
        layer_job(ways_out=f"That is for {what}. {ways_out}").ensure_memory(nbytes)
    elif device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        if nbytes > (free := torch.cuda.mem_get_info(device)[0] + cached):
            raise MemoryError(
                f"this needs about {nbytes / 1e9:.1f} GB or more, and {device} has {free / 1e9:.1f} GB free. "
                f"That is for {what}. {ways_out}"
            )
