"""One run, on one core."""

import functools
import threading
import time
import traceback
from pathlib import Path

import torch

from .registry import experiment_named
from .replay import TURN
from .runs import Run, Score


@functools.cache
def set_up(device: str, _thread: int) -> None:
    torch.set_num_threads(1)
    # Weight decay drives unused weights into the denormal range, where a CPU is many times slower.
    torch.set_flush_denormal(True)
    if torch.device(device).type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream(device))
        torch.set_float32_matmul_precision("high")


def seed(number: int, device: str) -> None:
    if torch.device(device).type == "cuda":
        # A recording draws from the state that it was made under, so each run gets its own.
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
        generator.graphsafe_set_state(generator.clone_state())
    torch.manual_seed(number)


def perform(
    job: tuple[str, Run], data: Path, device: str, deadline: float
) -> tuple[str, Run, Score | None, float] | None:
    """Gives the job back with its score and seconds, or nothing if it is too late to start.

    A run that fails has no score, and stops no other.
    """
    name, run = job
    with TURN:
        if (started := time.time()) > deadline:
            return None
        set_up(device, threading.get_ident())
        seed(run.seed, device)
        try:
            score = experiment_named(name).score(run, data, device)
        except Exception:
            traceback.print_exc()
            score = None
    return name, run, score, time.time() - started
