"""Keeps a GPU busy with models whose kernels take less time to run than to launch.

Repeated calls are replayed as CUDA graphs, and several runs share the GPU, each with a thread and a stream.
"""

import functools
import threading
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

TURN = threading.Lock()
"""Held by a run except while it waits for the GPU, so that no other disturbs its recordings or its seed."""


class Replayer:
    """On a GPU, the current stream must not be the default one, which cannot be recorded."""

    def __init__(self, device: torch.device) -> None:
        self.records = device.type == "cuda"
        self._seen: set[Hashable] = set()
        self._recorded: dict[Hashable, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def call(self, function: Callable[..., Tensor], *arguments: Hashable) -> Tensor:
        """The result holds until the next call, since a stream's recordings share their memory."""
        key = (function, *arguments)
        # A first call sets up what a recording cannot: the search, and the optimiser's state.
        if not self.records or key not in self._seen:
            self._seen.add(key)
            return function(*arguments)
        if key not in self._recorded:
            pool = _memory_keeper(torch.cuda.current_stream()).pool()
            self._recorded[key] = _record(functools.partial(function, *arguments), pool)
        graph, result = self._recorded[key]
        graph.replay()
        return result

    def wait(self) -> None:
        """Lets other runs take their turns until the GPU has caught up with this one."""
        if self.records:
            caught_up = torch.cuda.Event(blocking=True)
            caught_up.record()
            TURN.release()
            try:
                caught_up.synchronize()
            finally:
                TURN.acquire()


def _record(
    function: Callable[[], Tensor], pool: tuple[int, int] | None = None
) -> tuple[torch.cuda.CUDAGraph, Tensor]:
    # What the first call has cached must be ready before another stream reads it.
    torch.cuda.current_stream().synchronize()
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(pool, capture_error_mode="thread_local")
    try:
        return graph, function()
    finally:
        graph.capture_end()


@functools.cache
def _memory_keeper(stream: torch.cuda.Stream) -> torch.cuda.CUDAGraph:
    """A recording that keeps its pool from run to run: handing memory back would stall every stream."""
    return _record(lambda: torch.zeros(1, device=stream.device))[0]
