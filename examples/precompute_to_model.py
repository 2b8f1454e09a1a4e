"""Search once with `precompute`, then train SGN-DF on the result, on CUDA if there is one.

The task is to mark, from structure alone, the vertices that are cut vertices of their own 3-hop ball.
"""

import torch

import sgn_fast
from sgn_fast.nn import SGN

torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"

# A random tree, and some extra edges that close short cycles.
num_nodes = 600
children = torch.arange(1, num_nodes)
tree = torch.stack([children, (children - torch.randint(1, 4, children.shape)).clamp(min=0)])
starts = torch.randint(num_nodes - 3, (120,))
edge_index = torch.cat([tree, torch.stack([starts, starts + 3])], dim=1)

search = sgn_fast.precompute(edge_index, delta=3, mode="dfs")
print(search)
y = torch.zeros(num_nodes, dtype=torch.long)
y[torch.from_numpy(search.cut_vertices())] = 1

x, y, edge_index = torch.ones(num_nodes, 1, device=device), y.to(device), edge_index.to(device)
model = SGN(1, 32, 2, 2, delta=3, mode="dfs").to(device)
optimiser = torch.optim.Adam(model.parameters(), lr=0.005)
for _ in range(100):
    optimiser.zero_grad()
    out = model(x, edge_index, search=search)
    torch.nn.functional.cross_entropy(out[:400], y[:400]).backward()
    optimiser.step()

right = model.eval()(x, edge_index, search=search).argmax(1) == y
print(f"{y[400:].float().mean():.0%} of the held-out vertices are local cuts")
print(f"held-out accuracy on {device}: {right[400:].float().mean():.0%}")
