"""Boosted trees on vertices: what `vertex_features` and `cycle_counts` add to a vertex's own attributes."""

import functools
from pathlib import Path

import numpy as np

import sgn_fast

from .runs import Experiment, Records, Run, Score, every_run
from .sets import SCORED_BY_AUC, vertex_set
from .tables import lead, markdown, spread, tested, tuned
from .trees import boosted_trees

SETS = ["tolokers", "minesweeper", "chameleon_filtered", "squirrel_filtered"]
MODELS = ["Attributes", "With the degree", "With all features"]
GRID = ["leaves=8", "leaves=24"]
# Bags of words are cut down to this many components.
MOST_ATTRIBUTES = 32


@functools.cache
def prepared(folder: Path, name: str) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """Each model's columns, the labels, and the published splits."""
    from sklearn.decomposition import TruncatedSVD

    data = vertex_set(folder, name)
    x = data.x.numpy()
    if x.shape[1] > MOST_ATTRIBUTES:
        x = TruncatedSVD(MOST_ATTRIBUTES, random_state=0).fit_transform(x)
    balls = sgn_fast.vertex_features(data, 2, threads=1).values
    cycles = sgn_fast.cycle_counts(data, 4, threads=1).vertex
    columns = [x, np.hstack([x, balls[:, :1]]), np.hstack([x, balls, cycles])]
    return dict(zip(MODELS, columns, strict=True)), data.y.numpy(), data.masks.numpy()


def score(run: Run, folder: Path, _: str) -> Score:
    columns, y, masks = prepared(folder, run.set)
    parts = [(columns[run.model][mask], y[mask]) for mask in masks[:, run.seed]]
    return boosted_trees(
        *parts, run.set in SCORED_BY_AUC, max_iter=60, max_leaf_nodes=int(run.setting("leaves"))
    )


def tables(records: Records) -> list[str]:
    rows = []
    for name in SETS:
        budget, scores = tuned(records, name, MODELS)
        if scores:
            results = list(map(tested, scores.values()))
            title = f"{name} (AUC)" if name in SCORED_BY_AUC else name
            rows.append([title, budget, *map(spread, results), lead(results[2], results[1])])
    return [markdown(["Set", "Splits × settings", *MODELS, "Lead over the degree"], rows)]


EXPERIMENT = Experiment(list(every_run(SETS, MODELS, GRID)), score, tables, "features.md")
