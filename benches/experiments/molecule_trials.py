"""The trials that chose the settings for molbace and molesol. They never score a test molecule."""

import functools

from .molecule_training import score
from .runs import Experiment, Records, Run
from .tables import markdown

TRIALS = {
    "molbace": [
        "epochs=20 layers=3 norm=1 drop=.3 batch=64 rate=.003",
        "epochs=20 layers=3 drop=.1 batch=64 rate=.003",
        "epochs=20 layers=2 norm=1 drop=.5 batch=64 rate=.001",
    ],
    "molesol": [
        "epochs=60 layers=3 norm=1 drop=.1 batch=64",
        "epochs=60 layers=3 drop=.1 batch=64",
        "epochs=60 layers=2 batch=64 decay=.5",
    ],
}
RUNS = [Run(name, "SGN+cycles", settings, 0) for name, grid in TRIALS.items() for settings in grid]


def tables(records: Records) -> list[str]:
    rows = [
        [run.set, f"`{run.settings}`", f"{records[run].validation:.4g}"] for run in RUNS if run in records
    ]
    return [markdown(["Set", "Settings", "Validation"], rows)]


EXPERIMENT = Experiment(RUNS, functools.partial(score, tested=False), tables, page="molecules.md")
