"""Vertex classification on random 60/20/20 splits: tuned ("vertices") and untuned ("swap")."""

import functools
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import GCN, MLP, Sequential

from sgn_fast.nn import SGN, SGNConv

from .runs import Run, Score
from .sets import vertex_set
from .training import train

WIDTH = 64


@functools.lru_cache(2)
def load(folder: Path, name: str, device: str) -> Data:
    data = vertex_set(folder, name)
    data.nonzero = data.x.flatten().nonzero().flatten()
    return data.to(device)


def untuned_model(name: str, features: int, classes: int) -> torch.nn.Module:
    mode = "dfs" if name.endswith("DF") else "bfs"
    if name == "GCN":
        return GCN(features, WIDTH, 2, classes, dropout=0.5, cached=True)
    if name.startswith("SGN"):
        return SGN(features, WIDTH, 2, classes, mode=mode, dropout=0.5)
    first, second = SGNConv(features, WIDTH, mode=mode), SGNConv(WIDTH, classes, mode=mode)
    layers = [(first, "x, edges -> x"), torch.nn.ReLU(), torch.nn.Dropout(0.5), (second, "x, edges -> x")]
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
    tuned = run.task == "vertices"
    model = (
        tuned_model(run, data.num_features, classes)
        if tuned
        else untuned_model(run.model, data.num_features, classes)
    )
    model.to(device)
    dropped, values = torch.zeros_like(data.x), data.x.take(data.nonzero)

    def features() -> Tensor:
        """Every tuned model gets input dropout. Drawing it for the zeros would take most of a step."""
        return (
            dropped.put_(data.nonzero, torch.dropout(values, run.setting("drop"), True)) if tuned else data.x
        )

    def outputs(x: Tensor, *parts: Tensor) -> list[tuple[Tensor, Tensor]]:
        logits = model(x, data.edge_index)
        return [(logits.index_select(0, part), data.y[part]) for part in parts]

    return train(
        model,
        lambda _: outputs(features(), training),
        lambda: outputs(data.x, validation, test),
        epochs=600,
        every=2,
        patience=80,
        rate=0.01,
        weight_decay=run.setting("wd"),
    )
