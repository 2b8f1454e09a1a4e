"""Training on subgraphs, for a graph too big for full-batch training.

Each batch holds some seed vertices and everything within `HOPS` of them, with all edges among those. The
seeds' outputs then equal the full graph's. With pyg-lib or torch-sparse installed, the same batches come from
`NeighborLoader(data, [-1] * HOPS, subgraph_type="induced", ...)`; the sampler here needs neither.
"""

import torch
from torch_geometric import seed_everything
from torch_geometric.data import Data
from torch_geometric.loader import NodeLoader
from torch_geometric.sampler import BaseSampler, NodeSamplerInput, SamplerOutput
from torch_geometric.utils import grid, k_hop_subgraph, subgraph

from sgn_fast.nn import SGN

DELTA, LAYERS = 2, 2
# A bfs layer looks δ hops far (a dfs layer 2δ), and the outermost vertices must keep their degrees.
HOPS = LAYERS * DELTA + 1

seed_everything(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
edge_index, position = grid(120, 120)
y = ((position // 15).sum(1) % 2).long()
data = Data(torch.randn(len(y), 4) + y[:, None], edge_index, y=y)


class WholeNeighbourhoods(BaseSampler):
    def sample_from_nodes(self, seeds: NodeSamplerInput) -> SamplerOutput:
        near, *_ = k_hop_subgraph(seeds.node, HOPS, data.edge_index, num_nodes=data.num_nodes)
        vertices = torch.cat([seeds.node, near[~torch.isin(near, seeds.node)]])
        (row, col), _, kept = subgraph(
            vertices, data.edge_index, relabel_nodes=True, num_nodes=data.num_nodes, return_edge_mask=True
        )
        return SamplerOutput(vertices, row, col, kept.nonzero().flatten(), metadata=(seeds.input_id, None))

    def sample_from_edges(self, *_: object) -> SamplerOutput:
        raise TypeError("this sampler starts from vertices")


training, test = torch.randperm(data.num_nodes)[:1056].split([1024, 32])
model = SGN(4, 32, LAYERS, 2, delta=DELTA).to(device)
optimiser = torch.optim.Adam(model.parameters(), lr=0.005)
for batch in NodeLoader(data, WholeNeighbourhoods(), training, batch_size=32, shuffle=True):
    batch, seeds = batch.to(device), slice(batch.batch_size)
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(model(batch.x, batch.edge_index)[seeds], batch.y[seeds]).backward()
    optimiser.step()

with torch.no_grad():
    (batch,) = NodeLoader(data, WholeNeighbourhoods(), test, batch_size=len(test))
    out = model.eval().cpu()(batch.x, batch.edge_index)[: len(test)]
    torch.testing.assert_close(out, model(data.x, data.edge_index)[test], rtol=1e-4, atol=1e-4)
print(f"{batch.num_nodes} of {data.num_nodes} vertices give the full graph's output for {len(test)} seeds")
print(f"their accuracy: {(out.argmax(1) == y[test]).float().mean():.0%}")
