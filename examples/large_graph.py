"""From an edge file to a prediction for every vertex, on a graph with hubs.

Nothing here holds the graph's pairs: training goes through sampled batches, and `inference` through chunks.
"""

import csv
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch_geometric import seed_everything
from torch_geometric.data import Data

import sgn_fast
from sgn_fast.loader import SearchLoader
from sgn_fast.nn import SGN

USERS, GROUPS = 20_000, 4


def write_network(path: Path) -> None:
    """Stands for your own file. A few users have thousands of friends, mostly in their own group."""
    rng = np.random.default_rng(0)
    users = rng.integers(USERS, size=6 * USERS)
    popular = (rng.random(len(users)) ** 3 * (USERS // GROUPS)).astype(int)
    groups = np.where(rng.random(len(users)) < 0.8, users, rng.permutation(users)) % GROUPS
    friends = popular * GROUPS + groups
    path.write_text("source,target\n" + "".join(f"u{a},u{b}\n" for a, b in zip(users, friends, strict=True)))


seed_everything(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_network(folder / "friends.csv")
    graph = sgn_fast.read_graph(folder / "friends.csv")
    print(f"{graph.num_edges:,} edges, degrees up to {graph.degree.max():,}")
    print(f"about {sgn_fast.estimate(graph, 2).num_pairs:,} pairs at delta=2")

    # Row i of x and y belongs to graph.names[i]. A user's own features say little about the group.
    y = torch.tensor([int(user[1:]) % GROUPS for user in graph.names])
    x = torch.eye(GROUPS)[y] + torch.randn(len(y), GROUPS)
    data, known = Data(x, torch.from_numpy(graph.edge_index), y=y), torch.rand(len(y)) < 0.1

    model = SGN(GROUPS, 32, 2, GROUPS).to(device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.005)
    loader = SearchLoader(data, [10, 10], input_nodes=known, batch_size=128, shuffle=True)
    for _ in range(3):
        for batch in loader:
            batch = batch.to(device)
            optimiser.zero_grad()
            out = model(batch.x, batch.edge_index, search=batch.search)[: batch.batch_size]
            torch.nn.functional.cross_entropy(out, batch.y[: batch.batch_size]).backward()
            optimiser.step()

    predicted = model.inference(x, graph, max_memory=200e6).argmax(1)
    with (folder / "groups.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("user", "group"), *zip(graph.names, predicted.tolist(), strict=True)])

print(f"right on the other users, by their own features: {(x.argmax(1) == y)[~known].float().mean():.0%}")
print(f"by the model: {(predicted == y)[~known].float().mean():.0%}")
