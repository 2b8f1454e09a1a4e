"""One run, in a process that has one core."""

import functools
import time
import traceback
from pathlib import Path

import torch

from .registry import experiment_named
from .runs import Run, Score


@functools.cache
def set_up(device: str) -> None:
    torch.set_num_threads(1)
    # Weight decay drives unused weights into the denormal range, where a CPU is many times slower.
    torch.set_flush_denormal(True)
    if torch.device(device).type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream(device))


def perform(
    job: tuple[str, Run], data: Path, device: str, deadline: float
) -> tuple[str, Run, Score | None, float] | None:
    """Gives the job back with its score and seconds, or nothing if it is too late to start.

    A run that fails has no score, and stops no other.
    """
    name, run = job
    if (started := time.time()) > deadline:
        return None
    set_up(device)
    torch.manual_seed(run.seed)
    try:
        score = experiment_named(name).score(run, data, device)
    except Exception:
        traceback.print_exc()
        score = None
    # A finished run's recordings keep their memory until it is handed back.
    torch.cuda.empty_cache()
    return name, run, score, time.time() - started
