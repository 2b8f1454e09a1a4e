"""Molecules and CSL: SGN with and without cycle counts, beside three GINE controls in the same frame."""

import math
from statistics import mean, variance
from typing import NamedTuple

from .molecule_training import Recipe, score
from .runs import Experiment, Records, Run
from .tables import markdown, spread

MODELS = {
    "SGN+cycles": "SGN, cycle counts",
    "SGN": "SGN",
    "GINE+cycles": "GINE, cycle counts",
    "GINE+walks": "GINE, random walks",
    "GINE": "GINE",
}
CONTROLS = list(MODELS)[2:]


class Row(NamedTuple):
    set: str
    measure: str
    digits: int
    seeds: int
    settings: str
    """Chosen on validation data, and the same for every model."""

    def runs(self, model: str) -> list[Run]:
        return [Run(self.set, model, self.settings, seed) for seed in range(self.seeds)]


ROWS = [
    Row("ZINC", "MAE ↓", 3, 3, "epochs=160 width=48 layers=8 cycles=18"),
    Row("ZINC", "MAE ↓", 3, 3, "epochs=12 width=32 layers=8 cycles=18"),
    Row("molhiv", "ROC AUC ↑", 1, 3, "epochs=8 layers=2 norm=1 drop=.3 batch=256 rate=.003"),
    Row("molbace", "ROC AUC ↑", 1, 3, "epochs=20 layers=3 norm=1 drop=.3 batch=64 rate=.003"),
    Row("molesol", "RMSE ↓", 3, 3, "epochs=60 layers=3 norm=1 drop=.1 batch=64"),
    Row("CSL", "accuracy ↑", 1, 5, "epochs=60 layers=2 delta=4 dfs=0 batch=30"),
]
RUNS = [run for row in ROWS for model in MODELS for run in row.runs(model)]


def tables(records: Records) -> list[str]:
    """The test scores, and then how far each SGN is ahead of each control."""
    scores, leads = [], []
    for row in ROWS:
        tests = {model: [records[run].test for run in row.runs(model) if run in records] for model in MODELS}
        if not any(tests.values()):
            continue
        name = f"{row.set}, {Recipe.of(row.runs('')[0]).epochs} epochs"
        scores.append([name, row.measure, *(cell(row, each) for each in tests.values())])
        for ours in ("SGN+cycles", "SGN"):
            cells = [lead(row, tests[ours], tests[control]) for control in CONTROLS]
            leads += [[name, MODELS[ours], *cells]] if any(cells) else []
    return [
        markdown(["Set", "Measure", *MODELS.values()], scores),
        markdown(["Set", "Lead of", *(f"over {MODELS[control]}" for control in CONTROLS)], leads),
    ]


def cell(row: Row, tests: list[float]) -> str:
    if len(tests) < 2:
        return f"{tests[0]:.{row.digits}f} (1 seed)" if tests else "not run"
    return spread(tests, row.digits) + f" ({len(tests)} seeds)" * (len(tests) < row.seeds)


def lead(row: Row, ours: list[float], theirs: list[float]) -> str:
    """The difference of the means, positive if ours is better, ± its standard error."""
    if min(len(ours), len(theirs)) < 2:
        return ""
    gap = mean(theirs) - mean(ours) if "↓" in row.measure else mean(ours) - mean(theirs)
    error = math.sqrt(variance(ours) / len(ours) + variance(theirs) / len(theirs))
    return f"{gap:+.{row.digits}f} ± {error:.{row.digits}f}"


EXPERIMENT = Experiment(RUNS, score, tables, page="molecules.md")
