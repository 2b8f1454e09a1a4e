"""Times the layers beside their alternatives, in one run.

python benches/layers.py DATA [aggregate epoch folding] [--device cuda]

DATA holds node/*.npz, graph/NCI1.npz and structure/*.npz.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from experiments.sets import graph_set, vertex_set
from harness import load, race
from torch import Tensor
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN, global_add_pool

import sgn_fast
from sgn_fast.nn import SGN, aggregate, fold
from sgn_fast.transforms import AddSearch

WIDTH = 64
MODES = ("bfs", "dfs")


def milliseconds(jobs: list[Callable[[], object]], turns: int, device: str = "cpu") -> list[float]:
    """A race, after one turn to warm up, that waits for the device."""
    wait = torch.get_device_module(device).synchronize
    runners = [lambda job=job: (job(), wait()) for job in jobs]
    race(*runners, turns=1)
    return [1e3 * seconds for seconds in race(*runners, turns=turns)]


def per_pair(search: sgn_fast.Search, device: str) -> Callable[[Tensor, Tensor], Tensor]:
    """The aggregate with a vector for each pair, a level at a time, by gather and `index_add`."""
    ptr, speaker = search.eta_csr()
    listener = np.repeat(np.arange(search.num_pairs), np.diff(ptr))
    place, levels = np.empty(search.num_pairs, np.int64), []
    for distance in range(search.delta + 1):
        pairs, arcs = np.flatnonzero(search.distance == distance), search.distance[listener] == distance
        place[pairs] = np.arange(len(pairs))
        sources = (place if search.mode == "bfs" else search.vertex)[speaker[arcs]]
        levels.append(
            [
                torch.tensor(ids, device=device).long()
                for ids in (search.vertex[pairs], sources, place[listener[arcs]])
            ]
        )

    def run(h: Tensor, weight: Tensor) -> Tensor:
        z, total = h, torch.zeros_like(h)
        for (vertex, sources, targets), matrix in zip(levels[1:], weight, strict=True):
            heard = (z if search.mode == "bfs" else h).index_select(0, sources)
            z = h.index_select(0, vertex).index_add_(0, targets, heard) @ matrix
            total.index_add_(0, vertex, z)
        return total

    return run


def time_aggregate(folder: Path, device: str) -> None:
    def compare(name: str, mode: str) -> None:
        data = vertex_set(folder, name).to(device)
        search = sgn_fast.precompute(data, 2, mode)
        slow = per_pair(search, device)
        h = torch.randn(data.num_nodes, WIDTH, device=device, requires_grad=True)
        weight = (torch.randn(2, WIDTH, WIDTH, device=device) / 8).requires_grad_()
        ways = [lambda: slow(h, weight), lambda: aggregate(h, data.edge_index, weight, mode, search=search)]
        expected, found = (way() for way in ways)
        assert (found - expected).norm() < 1e-4 * expected.norm()
        gradient = torch.randn_like(found)
        theirs, ours = (
            milliseconds([lambda way=way: way().backward(gradient)], 9, device)[0] for way in ways
        )
        print(f"{name} {mode}: per pair {theirs:.1f} ms, folded {ours:.2f} ms, {theirs / ours:.1f}x")

    for name, mode in [("cora", "bfs"), ("cora", "dfs"), ("chameleon", "bfs")]:
        compare(name, mode)


def time_epoch(folder: Path, device: str) -> None:
    graphs = graph_set(folder, "NCI1")
    shape = (graphs[0].num_features, WIDTH, 3, 2)

    def epoch_of(model: torch.nn.Module, transform: AddSearch | None = None) -> Callable[[], None]:
        loader = DataLoader([*map(transform, graphs)] if transform else graphs, batch_size=128, shuffle=True)
        optimiser = torch.optim.Adam(model.to(device).parameters(), lr=0.001)

        def epoch() -> None:
            for batch in loader:
                batch = batch.to(device)
                optimiser.zero_grad()
                out = model(batch.x, batch.edge_index, **({"search": batch.search} if transform else {}))
                torch.nn.functional.cross_entropy(
                    global_add_pool(out, batch.batch, len(batch)), batch.y
                ).backward()
                optimiser.step()

        return epoch

    # GIN's last layer would be only as wide as its output, so it gets the Linear that SGN ends in.
    epochs = {"GIN": epoch_of(GIN(*shape, jk="last"))}
    for mode in MODES:
        epochs[f"{mode} with AddSearch"] = epoch_of(SGN(*shape, mode=mode), AddSearch(2, mode))
        epochs[f"{mode} searching each batch"] = epoch_of(SGN(*shape, mode=mode))
    times = milliseconds(list(epochs.values()), 5, device)
    for name, taken in zip(epochs, times, strict=True):
        print(f"NCI1 epoch, {name}: {taken:.0f} ms, {taken / times[0]:.2f}x")


def time_folding(folder: Path, _: str) -> None:
    def compare(name: str, delta: int, mode: str) -> None:
        edges, count = load(folder, name)
        graph = sgn_fast.Graph(edges, count)
        jobs = [
            lambda: sgn_fast.precompute(graph, delta, mode),
            lambda: fold(graph, delta, mode),
            lambda: fold(graph, delta, mode, fanout=32, transposes=False),
        ]
        search, *others = milliseconds(jobs, 3)
        ratios = "fold {:.1f}x, with fanout=32 {:.1f}x"
        print(
            f"{name} delta={delta} {mode}: precompute {search:.1f} ms,",
            ratios.format(*(t / search for t in others)),
        )

    graphs = [
        ("power", 3),
        ("road-FLA", 3),
        ("mesh-wave", 2),
        ("pubmed", 3),
        ("facebook_combined", 2),
    ]
    for name, delta in graphs:
        for mode in MODES:
            compare(name, delta, mode)


if __name__ == "__main__":
    parts = {
        "aggregate": time_aggregate,
        "epoch": time_epoch,
        "folding": time_folding,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.data, options.device)
