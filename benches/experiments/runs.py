"""What is run, and the records that runs leave."""

import csv
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

RECORDS = Path(__file__).parent / "records"


class Run(NamedTuple):
    set: str
    model: str
    settings: str
    """Such as "delta=2 drop=.5"."""
    seed: int
    """Seeds torch, and is the number of the split or fold."""

    def setting(self, name: str) -> float:
        return float(dict(part.split("=") for part in self.settings.split())[name])


class Score(NamedTuple):
    """Scores at the epoch that validation chose."""

    epoch: int
    validation: float
    validation_loss: float
    test: float
    notes: str = ""
    """Whatever else a table needs, such as the number of parameters."""

    def merit(self) -> tuple[float, float]:
        """What choices go by, if higher is better. The loss settles the ties of small validation sets."""
        return self.validation, -self.validation_loss


Records = dict[Run, Score]


class Experiment(NamedTuple):
    runs: list[Run]
    """The most needed come first, since a time limit cuts the list short."""
    score: Callable[[Run, Path, str], Score]
    """Does one run, given the data folder and the device."""
    tables: Callable[[Records], list[str]]
    page: str = "results.md"
    """The page in docs/ that shows the tables."""


def every_run(sets: list[str], models: list[str], grid: list[str], splits: int = 10) -> Iterator[Run]:
    """Cut short, this order leaves a smaller grid or fewer splits, rather than missing sets or models."""
    for settings, seed, dataset, model in itertools.product(grid, range(splits), sets, models):
        yield Run(dataset, model, settings, seed)


def read_records(file: Path) -> Records:
    if not file.exists():
        return {}
    with file.open(newline="", encoding="utf-8") as lines:
        return {
            Run(row["set"], row["model"], row["settings"], int(row["seed"])): Score(
                int(row["epoch"]),
                float(row["validation"]),
                float(row["validation_loss"]),
                float(row["test"]),
                row["notes"],
            )
            for row in csv.DictReader(lines)
        }


def append_record(file: Path, run: Run, score: Score, device: str, seconds: float) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", newline="", encoding="utf-8") as lines:
        rows = csv.writer(lines, lineterminator="\n")
        if lines.tell() == 0:
            rows.writerow([*Run._fields, *Score._fields, "device", "seconds"])
        *figures, notes = score
        rows.writerow([*run, *(f"{value:.5g}" for value in figures), notes, device, f"{seconds:.1f}"])
