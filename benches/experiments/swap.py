"""SGN in the place of GCN, with no tuning."""

from pathlib import Path

import torch
from torch_geometric.nn import Sequential

from sgn_fast.nn import SGN, SGNConv
from sgn_fast.nn._dropout import Dropout

from .controls import PlainGCN
from .runs import Experiment, Records, Run, Score, every_run
from .tables import markdown, spread, tested, tuned
from .vertex_training import fit, load

SETS = ["cora", "wisconsin", "chameleon"]
MODELS = ["SGN-BF", "SGN-DF", "bare-BF", "bare-DF", "plain GCN"]
WIDTH = 64


def model_of(name: str, features: int, classes: int) -> torch.nn.Module:
    if name == "plain GCN":
        return PlainGCN(features, WIDTH, 2, classes, 0.5)
    mode = "dfs" if name.endswith("DF") else "bfs"
    if name.startswith("SGN"):
        return SGN(features, WIDTH, 2, classes, mode=mode, dropout=0.5, input_dropout=0, cached=True)
    first, second = (
        SGNConv(*sizes, mode=mode, cached=True) for sizes in [(features, WIDTH), (WIDTH, classes)]
    )
    layers = [(first, "x, edges -> x"), torch.nn.ReLU(), Dropout(0.5), (second, "x, edges -> x")]
    return Sequential("x, edges", layers)


def score(run: Run, folder: Path, device: str) -> Score:
    data, means = load(folder, run.set, device)
    return fit(
        model_of(run.model, data.num_features, data.num_classes),
        data,
        means if run.model == "plain GCN" else data.edge_index,
        run.seed,
        input_dropout=0.5 * run.model.startswith("SGN"),
        weight_decay=run.setting("wd"),
    )


def tables(records: Records) -> list[str]:
    rows = []
    for dataset in SETS:
        budget, scores = tuned(records, dataset, MODELS)
        if scores:
            rows.append([dataset.title(), budget, *(spread(tested(each)) for each in scores.values())])
    return [markdown(["Set", "Splits × settings", *MODELS], rows)]


EXPERIMENT = Experiment(list(every_run(SETS, MODELS, ["wd=5e-4"])), score, tables)
