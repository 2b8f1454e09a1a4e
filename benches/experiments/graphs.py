"""Graph classification on the folds of Errica et al. (2020)."""

import functools
import random
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GIN, MLP, GINConv, SAGEConv, global_add_pool

from sgn_fast.nn import SGN
from sgn_fast.transforms import AddSearch

from .controls import Frame
from .runs import Experiment, Run, Score, every_run
from .sets import fold_of, graph_set
from .tables import MODES, comparison
from .training import Outputs, train

# The better SGN on the authors' poster (Li, Kim and Wang, ICML 2023).
POSTER = {"DD": 78.0, "NCI1": 81.0, "PROTEINS": 76.1, "ENZYMES": 66.9, "IMDB-BINARY": 72.3}
TITLES = {name: name for name in POSTER} | {"DD": "D&D"}
# `reach` is δ for SGN; a control takes it as further layers.
GRID = ["reach=2 layers=3 drop=.1", "reach=1 layers=2 drop=.5", "reach=3 layers=4 drop=0"]
LAYERS = {
    "GIN": lambda inputs, outputs: GINConv(MLP([inputs, outputs, outputs], norm="batch_norm")),
    "GraphSAGE": SAGEConv,
}
CONTROLS = [*LAYERS, "plain GIN"]
WIDTH = 64
# Epochs, and graphs in a batch.
SCHEDULES = {
    "DD": (15, 32),
    "NCI1": (45, 64),
    "PROTEINS": (30, 64),
    "ENZYMES": (150, 32),
    "IMDB-BINARY": (30, 64),
}
# Collating takes longer than a GPU step, so the epochs take turns with this many shuffles.
SHUFFLES = 4

load = functools.cache(graph_set)


class Classifier(torch.nn.Module):
    """The same norm, pooling and head around every network."""

    def __init__(self, run: Run, features: int, classes: int) -> None:
        super().__init__()
        reach, layers = int(run.setting("reach")), int(run.setting("layers"))
        options = {"norm": "batch_norm", "jk": "cat", "dropout": run.setting("drop")}
        if run.model == "plain GIN":
            self.network = GIN(features, WIDTH, layers + reach - 1, **options)
        elif run.model in LAYERS:
            self.network = Frame(LAYERS[run.model], features, WIDTH, layers + reach - 1, None, **options)
        else:
            mode = "dfs" if run.model == "SGN-DF" else "bfs"
            self.network = SGN(features, WIDTH, layers, None, reach, mode, input_dropout=0, **options)
        self.head = torch.nn.Sequential(
            torch.nn.BatchNorm1d(2 * WIDTH), MLP([2 * WIDTH, WIDTH, classes], dropout=0.5, norm=None)
        )

    def forward(self, batch: Batch) -> Tensor:
        h = self.network(batch.x, batch.edge_index, **({"search": batch.search} if "search" in batch else {}))
        total = global_add_pool(h, batch.batch, batch.num_graphs)
        return self.head(torch.cat([total, total / batch.ptr.diff()[:, None]], dim=1))


def score(run: Run, folder: Path, device: str) -> Score:
    graphs = load(folder, run.set)
    training, validation, test = (
        [graphs[index] for index in part] for part in fold_of(folder, run.set, run.seed)
    )
    model = Classifier(run, graphs[0].num_features, max(int(graph.y) for graph in graphs) + 1).to(device)
    x = torch.cat([graph.x for graph in training])
    measured = ((x != 0) & (x != 1)).any(0)
    centre, spread = x.mean(0) * measured, torch.where(measured, x.std(0), 1)

    def collate(part: list[Data]) -> Batch:
        batch = Batch.from_data_list(part)
        batch.x = (batch.x - centre) / spread
        if isinstance(model.network, SGN):
            batch = AddSearch(model.network.delta, model.network.mode)(batch)
        return batch.to(device)

    def outputs(batch: Batch) -> Outputs:
        return model(batch), batch.y

    epochs, batch_size = SCHEDULES[run.set]
    count, shuffler = -(-len(training) // batch_size), random.Random(run.seed)
    orders = [shuffler.sample(training, len(training)) for _ in range(SHUFFLES)]
    shuffles = [
        [functools.partial(outputs, collate(order[start::count])) for start in range(count)]
        for order in orders
    ]
    held_out = collate(validation), collate(test)
    return train(
        model,
        lambda epoch: shuffler.sample(shuffles[epoch % SHUFFLES], count),
        lambda: tuple(map(outputs, held_out)),
        epochs=epochs,
        every=epochs // 15,
        rate=0.005,
        weight_decay=1e-4,
    )


EXPERIMENT = Experiment(
    list(every_run(list(TITLES), MODES + CONTROLS, GRID)),
    score,
    lambda records: [comparison(records, TITLES, CONTROLS, POSTER)],
)
