"""Vertex classification, on sets with published splits and on those of the authors' poster."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import torch

from sgn_fast.nn import SGN

from .controls import DenseLayer, Frame, GCNLayer, PlainGCN, SAGELayer
from .runs import Experiment, Records, Run, Score, every_run
from .sets import SCORED_BY_AUC
from .tables import MODES, comparison
from .vertex_training import fit, load

PUBLISHED = {
    "chameleon_filtered": "Chameleon, filtered",
    "squirrel_filtered": "Squirrel, filtered",
    "actor": "Actor",
    "minesweeper": "Minesweeper (AUC)",
    "tolokers": "Tolokers (AUC)",
}
# The better SGN on the authors' poster (Li, Kim and Wang, ICML 2023).
POSTER = {
    "cora": 89.5,
    "citeseer": 79.7,
    "wisconsin": 91.2,
    "cornell": 89.5,
    "texas": 88.7,
    "chameleon": 72.8,
    "squirrel": 59.0,
    "photo": 96.1,
    "computers": 90.9,
}
ON_POSTER = {name: name.title() for name in POSTER} | {"citeseer": "CiteSeer"}
LAYERS = {"GCN": GCNLayer, "GraphSAGE": SAGELayer, "MLP": DenseLayer}
CONTROLS = [*LAYERS, "plain GCN"]
WIDTH = 64
# `input` is the dropout on x. `mean` and `narrow` are SGN's `neighbour_term` and `term_channels`.
WORD_GRID = [
    "delta=1 layers=2 norm=0 input=.5 drop=.5 wd=5e-5 mean=0 narrow=0",
    "delta=1 layers=2 norm=0 input=.8 drop=.5 wd=5e-3 mean=1 narrow=8",
    "delta=2 layers=2 norm=0 input=.5 drop=.5 wd=5e-5 mean=0 narrow=0",
    "delta=1 layers=2 norm=0 input=.5 drop=.5 wd=5e-3 mean=0 narrow=0",
    "delta=1 layers=2 norm=0 input=.7 drop=.7 wd=5e-4 mean=0 narrow=0",
    "delta=2 layers=2 norm=0 input=.5 drop=.5 wd=5e-3 mean=0 narrow=0",
    "delta=2 layers=2 norm=0 input=.7 drop=.7 wd=5e-4 mean=0 narrow=0",
]
# The sets that are scored by AUC have ten features at most, where the others have bags of words.
AUC_GRID = ["delta=1 layers=3 norm=1 input=0 drop=.2 wd=0 mean=0 narrow=0"]


def model_of(run: Run, features: int, classes: int) -> torch.nn.Module:
    """Where SGN's δ grows by one, a control gets one more layer."""
    delta, layers, dropout = int(run.setting("delta")), int(run.setting("layers")), run.setting("drop")
    options = {"dropout": dropout, "norm": "batch_norm" if run.setting("norm") else None}
    if run.model == "plain GCN":
        return PlainGCN(features, WIDTH, layers + delta - 1, classes, dropout)
    if run.model in LAYERS:
        return Frame(LAYERS[run.model], features, WIDTH, layers + delta - 1, classes, **options)
    mode = "dfs" if run.model == "SGN-DF" else "bfs"
    options |= {
        "neighbour_term": bool(run.setting("mean")),
        "term_channels": int(run.setting("narrow")) or None,
    }
    return SGN(features, WIDTH, layers, classes, delta, mode, input_dropout=0, cached=True, **options)


def score(run: Run, folder: Path, device: str) -> Score:
    data, means = load(folder, run.set, device)
    return fit(
        model_of(run, data.num_features, data.num_classes),
        data,
        data.edge_index if run.model in MODES else means,
        run.seed,
        input_dropout=run.setting("input"),
        weight_decay=run.setting("wd"),
    )


def tables(records: Records) -> list[str]:
    return [comparison(records, PUBLISHED, CONTROLS), comparison(records, ON_POSTER, CONTROLS, POSTER)]


def runs() -> Iterator[Run]:
    for place, name in itertools.product(range(len(WORD_GRID)), PUBLISHED | ON_POSTER):
        grid = AUC_GRID if name in SCORED_BY_AUC else WORD_GRID
        yield from every_run([name], MODES + CONTROLS, grid[place : place + 1])


EXPERIMENT = Experiment(list(runs()), score, tables)
