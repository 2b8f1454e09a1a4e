"""Graph classification, with `SGN` where `GIN` stood.

Runs on generated rings that 1-WL cannot tell apart, or with `--dataset NCI1` on a TU set that PyG downloads.
"""

import argparse

import torch
from torch_geometric import seed_everything
from torch_geometric.data import Data
from torch_geometric.datasets import TUDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN, global_mean_pool
from torch_geometric.utils import to_undirected

from sgn_fast.nn import SGN
from sgn_fast.transforms import AddSearch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dataset", help="a TU set with vertex labels")
name = parser.parse_args().dataset
seed_everything(0)
device = "cuda" if torch.cuda.is_available() else "cpu"


def ring(size: int, label: int) -> Data:
    """Each vertex is joined to the next and to one further on. The class is how much further."""
    vertices = torch.arange(size)
    edges = torch.cat([torch.stack([vertices, (vertices + step) % size]) for step in (1, label + 2)], dim=1)
    return Data(torch.ones(size, 1), to_undirected(edges), y=torch.tensor([label]))


add_search = AddSearch(delta=2, mode="bfs")
if name:
    graphs = list(TUDataset("data", name, pre_transform=add_search))
else:
    graphs = [add_search(ring(size, label)) for size in range(20, 60) for label in range(3)]
training, test = torch.utils.data.random_split(graphs, [0.8, 0.2])
classes = max(int(graph.y) for graph in graphs) + 1


def predict(model: torch.nn.Module, batch: Data) -> torch.Tensor:
    extras = {"search": batch.search} if isinstance(model, SGN) else {}
    return global_mean_pool(model(batch.x, batch.edge_index, **extras), batch.batch)


for network in (GIN, SGN):
    model = network(graphs[0].num_features, 32, 2, classes).to(device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.003)
    for _ in range(30):
        for batch in DataLoader(training, batch_size=16, shuffle=True):
            batch = batch.to(device)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(predict(model, batch), batch.y).backward()
            optimiser.step()
    batch = next(iter(DataLoader(test, batch_size=len(test)))).to(device)
    right = predict(model.eval(), batch).argmax(1) == batch.y
    print(f"{network.__name__}: test accuracy {right.float().mean():.1%}")
