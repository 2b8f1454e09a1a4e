"""Vertex classification, with `SGNConv` where `GCNConv` stood.

Runs on a generated graph, or with `--dataset Cora` on a Planetoid set that PyG downloads.
"""

import argparse

import torch
from torch.nn import functional
from torch_geometric import seed_everything
from torch_geometric.data import Data
from torch_geometric.datasets import Planetoid
from torch_geometric.nn import GCNConv
from torch_geometric.transforms import RandomNodeSplit
from torch_geometric.utils import stochastic_blockmodel_graph

from sgn_fast.nn import SGNConv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dataset", choices=["Cora", "CiteSeer", "PubMed"])
name = parser.parse_args().dataset
seed_everything(0)
device = "cuda" if torch.cuda.is_available() else "cpu"

if name:
    data = Planetoid("data", name)[0]
else:
    y = torch.arange(3).repeat_interleave(200)
    edge_index = stochastic_blockmodel_graph([200] * 3, 0.004 + 0.02 * torch.eye(3))
    data = Data(torch.randn(600, 8) + functional.one_hot(y, 8), edge_index, y=y)
data = RandomNodeSplit(num_val=0.2, num_test=0.2)(data).to(device)


class Net(torch.nn.Module):
    def __init__(self, conv: type[torch.nn.Module]) -> None:
        super().__init__()
        self.first, self.second = conv(data.num_features, 64), conv(64, int(data.y.max()) + 1)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        x = functional.dropout(self.first(x, edge_index).relu(), 0.5, self.training)
        return self.second(x, edge_index)


for conv in (GCNConv, SGNConv):
    model, scores = Net(conv).to(device), []
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    for _ in range(60):
        optimiser.zero_grad()
        out = model.train()(data.x, data.edge_index)
        functional.cross_entropy(out[data.train_mask], data.y[data.train_mask]).backward()
        optimiser.step()
        with torch.no_grad():
            right = (model.eval()(data.x, data.edge_index).argmax(1) == data.y).float()
        scores.append((right[data.val_mask].mean().item(), right[data.test_mask].mean().item()))
    _, test = max(scores, key=lambda score: score[0])
    print(f"{conv.__name__}: test accuracy {test:.1%} at the best validation epoch")
