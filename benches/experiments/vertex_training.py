"""Trains a model to classify the vertices of one graph."""

import functools
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.data import Data

from sgn_fast.nn._dropout import Dropout

from .controls import Means
from .runs import Score
from .sets import SCORED_BY_AUC, vertex_set
from .training import Outputs, accuracy, roc_auc, train


@functools.cache
def load(folder: Path, name: str, device: str) -> tuple[Data, Means]:
    data = vertex_set(folder, name)
    data.num_classes, data.by_auc = int(data.y.max()) + 1, name in SCORED_BY_AUC
    means = Means.of(data.edge_index, data.num_nodes, device)
    return data.to(device), means


def split_of(data: Data, number: int) -> list[Tensor]:
    """The training, validation and test vertices: as published, or else 60, 20 and 20 per cent at random."""
    if "masks" in data:
        return [mask.nonzero().flatten() for mask in data.masks[:, number]]
    count = data.num_nodes
    order = torch.randperm(count, generator=torch.Generator().manual_seed(number))
    return list(order.to(data.y.device).tensor_split([count * 3 // 5, count * 4 // 5]))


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


def fit(
    model: torch.nn.Module,
    data: Data,
    edges: Tensor | Means,
    split: int,
    *,
    input_dropout: float,
    weight_decay: float,
) -> Score:
    training, validation, test = ((part, data.y[part]) for part in split_of(data, split))
    features = Features(data, input_dropout)

    def outputs(x: Tensor, *parts: tuple[Tensor, Tensor]) -> list[Outputs]:
        logits = model(x, edges)
        return [(logits.index_select(0, vertices), labels) for vertices, labels in parts]

    batches = [lambda: outputs(features.dropped(), training)[0]]
    return train(
        model.to(data.y.device),
        lambda _: batches,
        lambda: outputs(features.whole, validation, test),
        epochs=600,
        every=2,
        patience=80,
        rate=0.01,
        weight_decay=weight_decay,
        metric=roc_auc if data.by_auc else accuracy,
    )
