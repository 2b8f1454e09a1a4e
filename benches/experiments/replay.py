"""Replays repeated calls as CUDA graphs: these models' kernels take less time to run than to launch."""

from collections.abc import Callable, Hashable

import torch
from torch import Tensor


class Replayer:
    """On a GPU, the current stream must not be the default one, which cannot be recorded."""

    def __init__(self, device: torch.device) -> None:
        self.records = device.type == "cuda"
        self._pool = torch.cuda.graph_pool_handle() if self.records else None
        self._seen: set[Hashable] = set()
        self._recorded: dict[Hashable, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def call(self, function: Callable[..., Tensor], *arguments: Hashable) -> Tensor:
        """The result holds until the next call, since all recordings share their memory."""
        key = (function, *arguments)
        # A first call sets up what a recording cannot: the search, and the optimiser's state.
        if not self.records or key not in self._seen:
            self._seen.add(key)
            return function(*arguments)
        if key not in self._recorded:
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin(self._pool)
            self._recorded[key] = graph, function(*arguments)
            graph.capture_end()
        graph, result = self._recorded[key]
        graph.replay()
        return result
