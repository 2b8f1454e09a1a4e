"""One run, in a process that has one core."""

import functools
from pathlib import Path

import torch

from . import cuts, graphs, vertices
from .runs import Run, Score

SCORERS = {"swap": vertices.score, "vertices": vertices.score, "graphs": graphs.score, "cuts": cuts.score}


@functools.cache
def set_up(device: str) -> None:
    torch.set_num_threads(1)
    # Weight decay drives unused weights into the denormal range, where a CPU is many times slower.
    torch.set_flush_denormal(True)
    if torch.device(device).type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream(device))


def perform(run: Run, data: Path, device: str) -> tuple[Run, Score]:
    set_up(device)
    torch.manual_seed(run.seed)
    score = SCORERS[run.task](run, data, device)
    # A finished run's recordings keep their memory until it is handed back.
    torch.cuda.empty_cache()
    return run, score
