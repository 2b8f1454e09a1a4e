"""Training through `SearchLoader` against training on the whole graph, for as many steps of one schedule."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch_geometric.data import Data

from sgn_fast.loader import SearchLoader
from sgn_fast.nn import SGN

from .runs import Experiment, Records, Run, Score
from .sets import vertex_set
from .tables import lead, markdown, spread
from .training import accuracy, roc_auc
from .vertex_training import split_of

SETTINGS = {
    "photo": "steps=200 drop=.5",
    "computers": "steps=200 drop=.5",
    "tolokers": "steps=400 drop=.2",
}
MODES = {"SGN-BF": "bfs", "SGN-DF": "dfs"}
WAYS = ("whole", "batches")
SPLITS = 5


@functools.lru_cache(maxsize=1)
def load(folder: Path, name: str, device: str) -> Data:
    return vertex_set(folder, name).to(device)


def score(run: Run, folder: Path, device: str) -> Score:
    data, (name, way) = load(folder, run.set, device), run.model.split()
    if "masks" in data:
        training, *held_out = split_of(data, run.seed)
    else:
        count = data.num_nodes
        training, *held_out = torch.randperm(count).to(device).tensor_split([count * 3 // 5, count * 4 // 5])
    steps, metric = int(run.setting("steps")), roc_auc if run.set == "tolokers" else accuracy
    model = SGN(
        data.num_features,
        64,
        2,
        int(data.y.max()) + 1,
        mode=MODES[name],
        dropout=run.setting("drop"),
        input_dropout=0,
    ).to(device)
    optimiser = torch.optim.Adam(model.parameters(), 0.01, weight_decay=5e-5, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)

    def losses() -> Iterator[Tensor]:
        while way == "whole":
            yield cross_entropy(model(data.x, data.edge_index)[training], data.y[training])
        loader = SearchLoader(
            data, [10, 10], mode=MODES[name], input_nodes=training, batch_size=1024, shuffle=True
        )
        while True:
            for batch in loader:
                batch = batch.to(device)
                out = model(batch.x, batch.edge_index, search=batch.search)
                yield cross_entropy(out, batch.y[: batch.batch_size])

    scores = []
    for step, loss in enumerate(itertools.islice(losses(), steps), 1):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 20 == 0:
            # Both ways are scored on exact outputs.
            with torch.no_grad():
                out = model.eval()(data.x, data.edge_index)
            validation, test = ((out[part], data.y[part]) for part in held_out)
            figures = torch.stack([metric(validation), cross_entropy(*validation), metric(test)])
            scores.append(Score(step, *figures.tolist()))
            model.train()
    return max(scores, key=Score.merit)


def runs() -> Iterator[Run]:
    for (dataset, settings), name, seed, way in itertools.product(
        SETTINGS.items(), MODES, range(SPLITS), WAYS
    ):
        yield Run(dataset, f"{name} {way}", settings, seed)


def tables(records: Records) -> list[str]:
    rows = []
    for (dataset, settings), name in itertools.product(SETTINGS.items(), MODES):
        pairs = [
            [records.get(Run(dataset, f"{name} {way}", settings, seed)) for way in WAYS]
            for seed in range(SPLITS)
        ]
        tests = [[each.test for each in pair] for pair in pairs if all(pair)]
        if len(tests) > 1:
            whole, batches = zip(*tests, strict=True)
            rows.append(
                [
                    dataset.title(),
                    name,
                    str(len(tests)),
                    spread(whole),
                    spread(batches),
                    lead(batches, whole).removesuffix(" (miss)"),
                ]
            )
    return [markdown(["Set", "Model", "Splits", "Whole graph", "Batches", "Difference"], rows)]


EXPERIMENT = Experiment(list(runs()), score, tables, page="large-graphs.md")
