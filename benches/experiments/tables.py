"""The parts of Markdown tables, from the records. Every choice here goes by validation scores."""

import math
from collections.abc import Sequence
from statistics import mean, stdev

from .runs import Records, Run, Score


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def spread(scores: Sequence[float], digits: int = 1) -> str:
    return f"{mean(scores):.{digits}f} ± {stdev(scores):.{digits}f}"


def tested(scores: Sequence[Score]) -> list[float]:
    return [score.test for score in scores]


def best_of(*candidates: Sequence[Score]) -> list[Score]:
    """For each split, the candidate that its validation data prefers."""
    return [max(scores, key=Score.merit) for scores in zip(*candidates, strict=True)]


def tuned(records: Records, dataset: str, models: Sequence[str]) -> tuple[str, dict[str, list[Score]]]:
    """The budget, and by model each split's score under the settings that its validation data chose.

    Only settings that every model has run on every one of the splits count, so all have had the same budget.
    """
    seeds_of: dict[str, list[int]] = {}
    for run in sorted(run for run in records if (run.set, run.model) == (dataset, models[0])):
        if all(run._replace(model=model) in records for model in models):
            seeds_of.setdefault(run.settings, []).append(run.seed)
    seeds = max(seeds_of.values(), key=len, default=[])
    grid = [settings for settings in seeds_of if seeds_of[settings] == seeds]
    scores = {
        model: best_of(
            *([records[Run(dataset, model, settings, seed)] for seed in seeds] for settings in grid)
        )
        for model in models
    }
    return f"{len(seeds)} × {len(grid)}", scores if len(seeds) > 1 else {}


def lead(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """The mean of the paired differences, ± its standard error."""
    leads = [a - b for a, b in zip(ours, theirs, strict=True)]
    error = stdev(leads) / math.sqrt(len(leads))
    return f"{mean(leads):+.1f} ± {error:.1f}" + " (miss)" * (mean(leads) < -error)


MODES = ["SGN-BF", "SGN-DF"]


def comparison(
    records: Records, titles: dict[str, str], controls: list[str], poster: dict[str, float] | None = None
) -> str:
    """A row for each set. "SGN" takes the mode as one more setting, and is set against the best control."""
    rows = []
    for dataset, title in titles.items():
        present = [model for model in controls if any(run[:2] == (dataset, model) for run in records)]
        budget, scores = tuned(records, dataset, MODES + present)
        if not (scores and present):
            continue
        ours = tested(best_of(*(scores[mode] for mode in MODES)))
        # The one use of test means, which can only count against SGN.
        strongest = max((tested(scores[control]) for control in present), key=mean)
        cells = [
            spread(tested(scores[model])) if model in scores else "not run" for model in MODES + controls
        ]
        row = [title, budget, spread(ours), *cells, lead(ours, strongest)]
        if poster:
            gap = mean(ours) - poster[dataset]
            row += [str(poster[dataset]), f"{gap:+.1f}" + " (miss)" * (gap < -max(2, stdev(ours)))]
        rows.append(row)
    header = ["Set", "Splits × settings", "SGN", *MODES, *controls, "Lead over control"]
    return markdown(header + ["Poster", "Lead over poster"] * bool(poster), rows)
