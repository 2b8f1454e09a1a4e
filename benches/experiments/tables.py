"""Markdown tables from the records."""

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


def complete_settings(name: str, records: dict[Run, Score], dataset: str) -> list[str]:
    """Those that every model has run on every split, so that all have had the same budget."""
    task = TASKS[name]
    wanted = [(model, seed) for model in task.models for seed in range(task.splits)]
    return [
        each
        for each in task.grid
        if all(Run(name, dataset, model, each, seed) in records for model, seed in wanted)
    ]


def chosen_scores(
    name: str, records: dict[Run, Score], dataset: str, grid: list[str]
) -> dict[str, list[float]]:
    """By model, each split's test score under the settings that its own validation data chose."""
    return {
        model: [
            max((records[Run(name, dataset, model, each, seed)] for each in grid), key=Score.merit).test
            for seed in range(TASKS[name].splits)
        ]
        for model in TASKS[name].models
    }


def spread(scores: list[float]) -> str:
    return f"{mean(scores):.1f} ± {stdev(scores):.1f}"


def tuned_table(name: str, records: dict[Run, Score]) -> str:
    task, rows = TASKS[name], []
    for dataset in task.sets:
        if not (grid := complete_settings(name, records, dataset)):
            continue
        scores, (title, poster) = chosen_scores(name, records, dataset, grid), POSTER[dataset]
        ours = max((scores[model] for model in OURS), key=mean)
        control = max((each for model, each in scores.items() if model not in OURS), key=mean)
        leads = [a - b for a, b in zip(ours, control, strict=True)]
        error, gap = stdev(leads) / math.sqrt(len(leads)), mean(ours) - poster
        against_control = f"{mean(leads):+.1f} ± {error:.1f}" + " (miss)" * (mean(leads) < -error)
        against_poster = f"{gap:+.1f}" + " (miss)" * (gap < -max(2, stdev(ours)))
        rows.append(
            [
                title,
                str(len(grid)),
                *map(spread, scores.values()),
                against_control,
                str(poster),
                against_poster,
            ]
        )
    return markdown(
        ["Set", "Settings", *task.models, "Lead over control", "Poster", "Lead over poster"], rows
    )


def swap_table(name: str, records: dict[Run, Score]) -> str:
    rows = [
        [
            POSTER[dataset][0],
            each.removeprefix("wd="),
            *map(spread, chosen_scores(name, records, dataset, [each]).values()),
        ]
        for dataset in TASKS[name].sets
        for each in complete_settings(name, records, dataset)
    ]
    return markdown(["Set", "Weight decay", *TASKS[name].models], rows)


def cuts_table(name: str, records: dict[Run, Score]) -> str:
    rows = [
        [
            f"Cut {kind}",
            *(
                f"{mean(each):.2f} ({min(each):.2f})"
                for each in chosen_scores(name, records, kind, grid).values()
            ),
        ]
        for kind in TASKS[name].sets
        if (grid := complete_settings(name, records, kind))
    ]
    return markdown(["Marking", *TASKS[name].models], rows)
