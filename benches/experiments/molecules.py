"""Molecules and CSL: SGN with and without cycle counts, beside three GINE controls in the same frame."""

import math
from statistics import mean, variance

from .molecule_training import score
from .runs import Experiment, Records, Run
from .tables import markdown, spread

MODELS = {
    "SGN+cycles": "SGN, cycle counts",
    "SGN": "SGN",
    "GINE+cycles": "GINE, cycle counts",
    "GINE+walks": "GINE, random walks",
    "GINE": "GINE",
}
# By set: its title, the digits to show, the seeds, and the settings, which were chosen on validation data.
SETS = {
    "ZINC": ("ZINC, MAE ↓", 4, 3, "epochs=160 width=48 layers=8 cycles=18"),
    "molhiv": ("molhiv, ROC AUC ↑", 1, 3, "epochs=20"),
    "molbace": ("molbace, ROC AUC ↑", 1, 5, "epochs=20 layers=3 norm=1 drop=.3 batch=64 rate=.003"),
    "molesol": ("molesol, RMSE ↓", 3, 5, "epochs=60 layers=3 norm=1 drop=.1 batch=64"),
    "CSL": ("CSL, accuracy ↑", 1, 5, "epochs=60 layers=2 delta=4 dfs=0 batch=30"),
}
RUNS = [
    Run(name, model, settings, seed)
    for name, (_, _, seeds, settings) in SETS.items()
    for model in MODELS
    for seed in range(seeds)
]


def tables(records: Records) -> list[str]:
    """The test scores, and then how far each SGN is ahead of each control."""
    scores, leads = [], []
    for name, (title, digits, _, _) in SETS.items():
        runs = [run for run in RUNS if run.set == name and run in records]
        tests = {model: [records[run].test for run in runs if run.model == model] for model in MODELS}
        if (seeds := min(map(len, tests.values()))) < 2:
            continue
        tests = {model: each[:seeds] for model, each in tests.items()}
        scores.append([title, str(seeds), *(spread(each, digits) for each in tests.values())])
        for ours in ("SGN+cycles", "SGN"):
            cells = []
            for control in list(MODELS)[2:]:
                lead = (mean(tests[ours]) - mean(tests[control])) * (-1 if "↓" in title else 1)
                error = math.sqrt((variance(tests[ours]) + variance(tests[control])) / seeds)
                cells.append(f"{lead:+.{digits}f} ± {error:.{digits}f}")
            leads.append([name, MODELS[ours], *cells])
    titles = list(MODELS.values())
    return [
        markdown(["Set", "Seeds", *titles], scores),
        markdown(["Set", "Lead of", *(f"over {title}" for title in titles[2:])], leads),
    ]


EXPERIMENT = Experiment(RUNS, score, tables, page="molecules.md")
