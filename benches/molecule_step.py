"""Times a training step on molecules beside GINE's and GIN's, in one run.

python benches/molecule_step.py DATA [edges plain] [--device cuda]

DATA holds graph/ZINC12k.npz. A step is forward and backward on 128 molecules that the model has not met, so
the search is included. Collating and the optimiser are not.
"""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from harness import race
from torch_geometric.nn import GIN, MLP, GINEConv

from sgn_fast.nn import SGN

BATCH_SIZE, BATCHES = 128, 4
SHAPES = [(64, 4), (300, 5)]


class GINE(GIN):
    supports_edge_attr = True

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: int) -> GINEConv:
        return GINEConv(MLP([in_channels, out_channels, out_channels], norm=None), **kwargs)


def batches(folder: Path, device: str) -> list[tuple[int, torch.Tensor]]:
    """The vertex count and edges of each."""
    arrays = np.load(folder / "graph" / "ZINC12k.npz")
    edges, starts = torch.tensor(arrays["edge_index"]).long(), arrays["node_ptr"][::BATCH_SIZE].tolist()
    return [
        (end - start, (edges[:, (start <= edges[0]) & (edges[0] < end)] - start).to(device))
        for start, end in itertools.pairwise(starts[: BATCHES + 1])
    ]


def compare(folder: Path, device: str, width: int, layers: int, edge_dim: int | None) -> None:
    """`x` is as wide as the networks, as it is after an atom embedding."""
    graphs = [
        (
            torch.randn(count, width, device=device, requires_grad=True),
            edges,
            edge_dim and torch.randn(edges.size(1), edge_dim, device=device),
        )
        for count, edges in batches(folder, device)
    ]

    def steps(model: torch.nn.Module) -> Callable[[], None]:
        def run() -> None:
            for x, edges, edge_attr in graphs:
                model(x, edges.clone(), edge_attr=edge_attr).square().mean().backward()
            torch.get_device_module(device).synchronize()

        model.to(device)
        run()
        return run

    shape, delta = (width, width, layers), 3 if edge_dim else 2
    control = GINE(*shape, edge_dim=edge_dim) if edge_dim else GIN(*shape)
    ours = [SGN(*shape, delta=delta, mode=mode, edge_dim=edge_dim) for mode in ("bfs", "dfs")]
    theirs, bfs, dfs = race(*map(steps, [control, *ours]), turns=7 if width < 100 else 3)
    print(
        f"width {width}, {layers} layers, delta={delta}, edge_dim={edge_dim}: {type(control).__name__}",
        f"{1e3 * theirs / BATCHES:.1f} ms, bfs {bfs / theirs:.2f}x, dfs {dfs / theirs:.2f}x",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["edges", "plain"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    for part, (width, layers) in itertools.product(options.parts, SHAPES):
        for edge_dim in (4, width) if part == "edges" else (None,):
            compare(options.data, options.device, width, layers, edge_dim)
