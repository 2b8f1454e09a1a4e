"""Markdown tables from the records."""

import itertools
import math
from pathlib import Path
from statistics import mean, stdev

from .runs import TASKS, Run, Score, read_records

OURS = ["SGN-BF", "SGN-DF"]
# The name to show, and the better SGN on the authors' poster (Li, Kim and Wang, ICML 2023).
POSTER = {
    "computers": ("Computers", 90.9),
    "photo": ("Photo", 96.1),
    "citeseer": ("CiteSeer", 79.7),
    "cora": ("Cora", 89.5),
    "wisconsin": ("Wisconsin", 91.2),
    "cornell": ("Cornell", 89.5),
    "texas": ("Texas", 88.7),
    "chameleon": ("Chameleon", 72.8),
    "squirrel": ("Squirrel", 59.0),
    "DD": ("D&D", 78.0),
    "NCI1": ("NCI1", 81.0),
    "PROTEINS": ("PROTEINS", 76.1),
    "ENZYMES": ("ENZYMES", 66.9),
    "IMDB-BINARY": ("IMDB-BINARY", 72.3),
}


def tables(folder: Path) -> list[str]:
    makers = {"vertices": tuned_table, "graphs": tuned_table, "swap": swap_table, "cuts": cuts_table}
    return [make(name, read_records(folder, name)) for name, make in makers.items()]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def complete_splits(name: str, records: dict[Run, Score], dataset: str, settings: str) -> list[int]:
    task = TASKS[name]
    return [
        seed
        for seed in range(task.splits)
        if all(Run(name, dataset, model, settings, seed) in records for model in task.models)
    ]


def chosen_scores(
    name: str, records: dict[Run, Score], dataset: str, grid: list[str]
) -> tuple[str, dict[str, list[float]]]:
    """The budget, and by model each split's test score under the settings that its validation data chose.

    Only settings that every model has run on every one of the splits count, so all have had the same budget.
    """
    done = {settings: complete_splits(name, records, dataset, settings) for settings in grid}
    seeds = max(done.values(), key=len)
    grid = [settings for settings in grid if done[settings] == seeds]
    scores = {
        model: [
            max((records[Run(name, dataset, model, each, seed)] for each in grid), key=Score.merit).test
            for seed in seeds
        ]
        for model in TASKS[name].models
    }
    return f"{len(seeds)} × {len(grid)}", scores if len(seeds) > 1 else {}


def spread(scores: list[float]) -> str:
    return f"{mean(scores):.1f} ± {stdev(scores):.1f}"


def tuned_table(name: str, records: dict[Run, Score]) -> str:
    task, rows = TASKS[name], []
    for dataset in task.sets:
        (budget, scores), (title, poster) = chosen_scores(name, records, dataset, task.grid), POSTER[dataset]
        if not scores:
            continue
        ours = max((scores[model] for model in OURS), key=mean)
        control = max((each for model, each in scores.items() if model not in OURS), key=mean)
        leads = [a - b for a, b in zip(ours, control, strict=True)]
        error, gap = stdev(leads) / math.sqrt(len(leads)), mean(ours) - poster
        against_control = f"{mean(leads):+.1f} ± {error:.1f}" + " (miss)" * (mean(leads) < -error)
        against_poster = f"{gap:+.1f}" + " (miss)" * (gap < -max(2, stdev(ours)))
        rows.append(
            [
                title,
                budget,
                *map(spread, scores.values()),
                against_control,
                str(poster),
                against_poster,
            ]
        )
    return markdown(
        ["Set", "Splits × settings", *task.models, "Lead over control", "Poster", "Lead over poster"], rows
    )


def swap_table(name: str, records: dict[Run, Score]) -> str:
    rows = []
    for dataset, settings in itertools.product(TASKS[name].sets, TASKS[name].grid):
        _, scores = chosen_scores(name, records, dataset, [settings])
        if scores:
            about = [POSTER[dataset][0], settings.removeprefix("wd="), str(len(scores["GCN"]))]
            rows.append([*about, *map(spread, scores.values())])
    return markdown(["Set", "Weight decay", "Splits", *TASKS[name].models], rows)


def cuts_table(name: str, records: dict[Run, Score]) -> str:
    rows = []
    for kind in TASKS[name].sets:
        budget, scores = chosen_scores(name, records, kind, TASKS[name].grid)
        if scores:
            rows.append(
                [f"Cut {kind}", budget, *(f"{mean(each):.2f} ({min(each):.2f})" for each in scores.values())]
            )
    return markdown(["Marking", "Seeds × settings", *TASKS[name].models], rows)
