"""One run, in a process that has one core."""

from pathlib import Path

import torch

from . import cuts, graphs, vertices
from .runs import Run, Score

SCORERS = {"swap": vertices.score, "vertices": vertices.score, "graphs": graphs.score, "cuts": cuts.score}


def perform(run: Run, data: Path, device: str) -> tuple[Run, Score]:
    torch.set_num_threads(1)
    # Weight decay drives unused weights into the denormal range, where a CPU is many times slower.
    torch.set_flush_denormal(True)
    torch.manual_seed(run.seed)
    return run, SCORERS[run.task](run, data, device)
