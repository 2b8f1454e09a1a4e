"""What is run, and the records that runs leave."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

RECORDS = Path(__file__).parent / "records"
SPLITS = 10


class Run(NamedTuple):
    task: str
    set: str
    model: str
    settings: str
    seed: int
    """Seeds torch, and is the number of the split or fold."""

    def setting(self, name: str) -> float:
        return float(dict(part.split("=") for part in self.settings.split())[name])


class Score(NamedTuple):
    """Accuracies in per cent, at the epoch that validation chose."""

    epoch: int
    validation: float
    validation_loss: float
    test: float

    def merit(self) -> tuple[float, float]:
        """What every choice goes by. The loss settles the ties that small validation sets make."""
        return self.validation, -self.validation_loss


class Task(NamedTuple):
    sets: list[str]
    models: list[str]
    grid: list[str]
    """Every model gets all of these.

    `reach` is δ for SGN; the controls take it as one more layer. `cuts` weighs the rare class in the loss.
    """
    splits: int = SPLITS


TASKS = {
    "swap": Task(
        ["cora", "wisconsin", "chameleon"],
        ["SGN-BF", "SGN-DF", "bare-BF", "bare-DF", "GCN"],
        ["wd=5e-4", "wd=0"],
    ),
    "vertices": Task(
        ["computers", "photo", "citeseer", "cora", "wisconsin", "cornell", "texas", "chameleon", "squirrel"],
        ["SGN-BF", "SGN-DF", "GCN", "MLP"],
        [
            f"reach={reach} {penalty}"
            for penalty in ("drop=.5 wd=5e-5", "drop=.5 wd=5e-3", "drop=.7 wd=5e-4")
            for reach in (2, 1)
        ],
    ),
    "graphs": Task(
        ["DD", "NCI1", "PROTEINS", "ENZYMES", "IMDB-BINARY"],
        ["SGN-BF", "SGN-DF", "GIN"],
        ["reach=2 layers=3 drop=.1", "reach=1 layers=2 drop=.5", "reach=3 layers=4 drop=0"],
    ),
    "cuts": Task(
        ["vertices", "edges"],
        ["SGN-DF", "GIN", "majority"],
        ["cuts=30", "cuts=1"],
        splits=3,
    ),
}


def runs_of(name: str) -> Iterator[Run]:
    task = TASKS[name]
    for settings, dataset, model, seed in itertools.product(
        task.grid, task.sets, task.models, range(task.splits)
    ):
        yield Run(name, dataset, model, settings, seed)


def read_records(folder: Path, task: str) -> dict[Run, Score]:
    if not (file := folder / f"{task}.csv").exists():
        return {}
    with file.open(newline="") as lines:
        return {
            Run(task, row["set"], row["model"], row["settings"], int(row["seed"])): Score(
                int(row["epoch"]), *(float(row[name]) for name in Score._fields[1:])
            )
            for row in csv.DictReader(lines)
        }


def append_record(folder: Path, run: Run, score: Score, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{run.task}.csv").open("a", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            rows.writerow([*Run._fields[1:], *Score._fields, "device"])
        rows.writerow([*run[1:], *(f"{value:.5g}" for value in score), device])
