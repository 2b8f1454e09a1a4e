"""Vertex classification on random 60/20/20 splits: tuned ("vertices") and untuned ("swap")."""

import functools
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import GCN, MLP, Sequential
from torch_geometric.utils import to_torch_csr_tensor

from sgn_fast.nn import SGN, SGNConv
from sgn_fast.nn._dropout import Dropout

from .runs import Experiment, Run, Score, every_run
from .sets import vertex_set
from .tables import MODES, comparison
from .training import train

# The better SGN on the authors' poster (Li, Kim and Wang, ICML 2023).
POSTER = {
    "computers": 90.9,
    "photo": 96.1,
    "citeseer": 79.7,
    "cora": 89.5,
    "wisconsin": 91.2,
    "cornell": 89.5,
    "texas": 88.7,
    "chameleon": 72.8,
    "squirrel": 59.0,
}
TITLES = {name: name.title() for name in POSTER} | {"citeseer": "CiteSeer"}
GRID = [
    f"reach={reach} {penalty}"
    for penalty in ("drop=.5 wd=5e-5", "drop=.5 wd=5e-3", "drop=.7 wd=5e-4")
    for reach in (2, 1)
]
WIDTH = 64


@functools.cache
def load(folder: Path, name: str, device: str) -> Data:
    data = vertex_set(folder, name)
    # On a CPU, GCN is several times as fast on a sparse matrix. On a GPU, that product cannot be replayed.
    data.adjacency = (
        to_torch_csr_tensor(data.edge_index, size=len(data.x)) if device == "cpu" else data.edge_index
    )
    return data.to(device)


class Features:
    """Input dropout, drawn for the non-zeros alone: drawing it for all would take most of a step."""

    def __init__(self, data: Data, dropout: float) -> None:
        self.dropout, self.nonzero = Dropout(dropout), data.x.flatten().nonzero().flatten()
        self.values = data.x.take(self.nonzero)
        sparse = data.x.is_cpu and data.x.numel() > max(10**6, 10 * len(self.values))
        self.whole = data.x.to_sparse() if sparse else data.x
        self.scratch = self.whole.clone()

    def dropped(self) -> Tensor:
        values = self.dropout(self.values)
        if self.scratch.is_sparse:
            self.scratch.values().copy_(values)
            return self.scratch
        return self.scratch.put_(self.nonzero, values)


def untuned_model(name: str, features: int, classes: int) -> torch.nn.Module:
    mode = "dfs" if name.endswith("DF") else "bfs"
    if name == "GCN":
        return GCN(features, WIDTH, 2, classes, dropout=0.5, cached=True)
    if name.startswith("SGN"):
        return SGN(features, WIDTH, 2, classes, mode=mode, dropout=0.5, input_dropout=0)
    first, second = SGNConv(features, WIDTH, mode=mode), SGNConv(WIDTH, classes, mode=mode)
    layers = [(first, "x, edges -> x"), torch.nn.ReLU(), Dropout(0.5), (second, "x, edges -> x")]
    return Sequential("x, edges", layers)


def tuned_model(run: Run, features: int, classes: int) -> torch.nn.Module:
    reach, dropout = int(run.setting("reach")), run.setting("drop")
    if run.model == "GCN":
        return GCN(features, WIDTH, 1 + reach, classes, dropout=dropout, cached=True)
    if run.model == "MLP":
        layers = MLP([features, *[WIDTH] * reach, classes], dropout=dropout, norm=None)
        return Sequential("x, edges", [(layers, "x -> x")])
    mode = "dfs" if run.model == "SGN-DF" else "bfs"
    return SGN(features, WIDTH, 2, classes, reach, mode, dropout=dropout, input_dropout=0)


def score(run: Run, folder: Path, device: str) -> Score:
    data = load(folder, run.set, device)
    count, classes = data.num_nodes, int(data.y.max()) + 1
    training, validation, test = (
        torch.randperm(count).to(device).tensor_split([count * 3 // 5, count * 4 // 5])
    )
    tuned = "reach" in run.settings
    model = (
        tuned_model(run, data.num_features, classes)
        if tuned
        else untuned_model(run.model, data.num_features, classes)
    )
    model.to(device)
    features = Features(data, run.setting("drop") if tuned else 0.5 * run.model.startswith("SGN"))
    edges = data.adjacency if run.model == "GCN" else data.edge_index

    def outputs(x: Tensor, *parts: Tensor) -> list[tuple[Tensor, Tensor]]:
        logits = model(x, edges)
        return [(logits.index_select(0, part), data.y[part]) for part in parts]

    batches = [lambda: outputs(features.dropped(), training)[0]]
    return train(
        model,
        lambda _: batches,
        lambda: outputs(features.whole, validation, test),
        epochs=600,
        every=2,
        patience=80,
        rate=0.01,
        weight_decay=run.setting("wd"),
    )


EXPERIMENT = Experiment(
    list(every_run(list(TITLES), [*MODES, "GCN", "MLP"], GRID)),
    score,
    lambda records: [comparison(records, TITLES, ["GCN", "MLP"], POSTER)],
)
