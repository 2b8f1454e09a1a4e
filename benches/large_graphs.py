"""Times the default SGN on graphs with hubs: whole steps, batches and inference.

python benches/large_graphs.py step DATA [--device cuda]     a full-graph step, beside GCN's
python benches/large_graphs.py loader DATA                   an epoch, beside GraphSAGE's; needs pyg-lib
python benches/large_graphs.py memory DATA                   the peak of a full-graph step on gowalla
python benches/large_graphs.py pipeline DATA [--delta 3]     set-up, an epoch and inference on gowalla
python benches/large_graphs.py pipeline --chung-lu 10000000  the same on a drawn graph of ten edges a vertex
"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import torch
from harness import heading, load, race, resident_bytes, row, tidy
from torch.nn.functional import cross_entropy
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import GCN, GraphSAGE
from torch_geometric.utils import to_torch_csr_tensor

from sgn_fast.loader import SearchLoader
from sgn_fast.nn import SGN

WIDTH, CLASSES = 64, 8
WITH_HUBS = ["squirrel", "computers", "photo", "email-Enron", "github", "gowalla"]


def with_features(edges: np.ndarray, count: int, channels: int = WIDTH) -> Data:
    x = torch.randn(count, channels)
    return Data(x, torch.from_numpy(edges), y=x[:, :CLASSES].argmax(1))


def real_graph(folder: Path, name: str) -> Data:
    edges, count = load(folder, name)
    return with_features(*tidy(*edges, count))


def chung_lu(count: int, num_edges: int, largest_degree: int) -> np.ndarray:
    """Expected degrees follow a power law of exponent 2.5. Ids are shuffled, and edges listed both ways."""
    # Vertex i has weight (i + shift)^(-2/3), whose integral is a cube root.
    shift = 1.0
    for _ in range(30):
        span = (count + shift) ** (1 / 3) - shift ** (1 / 3)
        shift = (2 * num_edges / (3 * span * largest_degree)) ** 1.5
    rng = np.random.default_rng(0)
    ids, edges = rng.permutation(count), np.empty((2, 2 * num_edges), np.int64)
    for start in range(0, num_edges, 1 << 22):
        size = min(1 << 22, num_edges - start)
        roots = shift ** (1 / 3) + span * rng.random((2, size))
        ends = ids[(roots * roots * roots - shift).astype(np.int64).clip(0, count - 1)]
        edges[:, 2 * start : 2 * (start + size)] = np.hstack([ends, ends[::-1]])
    return edges


def trainer(model: torch.nn.Module) -> Callable[..., None]:
    optimiser = torch.optim.Adam(model.parameters(), lr=0.003)

    def step(data: Data, edges: object, seeds: int | None = None, **search: object) -> None:
        optimiser.zero_grad()
        out = model(data.x, edges, **search)
        cross_entropy(out if seeds is None else out[:seeds], data.y[:seeds]).backward()
        optimiser.step()

    return step


def epoch(step: Callable[..., None], loader: Iterable[Data], device: str = "cpu") -> None:
    for batch in loader:
        batch = batch.to(device)
        step(
            batch,
            batch.edge_index,
            batch.batch_size,
            **({"search": batch.search} if "search" in batch else {}),
        )


def time_steps(options: argparse.Namespace) -> None:
    heading("Graph", "SGN", "GCN, edge_index", "GCN, CSR", "Ratios")
    wait, ratios = torch.get_device_module(options.device).synchronize, []
    for name in options.graphs or [*WITH_HUBS, "cora", "road-FLA"]:
        data = real_graph(options.data, name).to(options.device)
        matrix = to_torch_csr_tensor(data.edge_index, size=data.num_nodes)
        models = [SGN(WIDTH, WIDTH, 2, CLASSES), *(GCN(WIDTH, WIDTH, 2, CLASSES, cached=True) for _ in "ab")]
        forms = [data.edge_index, data.edge_index, matrix]
        steps = [
            partial(trainer(model.to(options.device)), data, edges)
            for model, edges in zip(models, forms, strict=True)
        ]
        waited = [lambda step=step: (step(), wait()) for step in steps]
        race(*waited, turns=2)
        ours, *theirs = race(*waited, turns=options.turns)
        each = [ours / seconds for seconds in theirs]
        ratios += [each] * (name in WITH_HUBS)
        row(
            name,
            *(f"{1e3 * seconds:.1f} ms" for seconds in (ours, *theirs)),
            "{:.2f}x, {:.2f}x".format(*each),
        )
    if ratios:
        row(
            "With hubs, geometric mean",
            "",
            "",
            "",
            "{:.2f}x, {:.2f}x".format(*map(geometric_mean, zip(*ratios, strict=True))),
        )


def time_loaders(options: argparse.Namespace) -> None:
    """GraphSAGE gets the least fan-out under which its batches have as many vertices as SGN's."""
    heading("Graph", "Mode", "SGN: vertices, µs a seed", "GraphSAGE: fan-out, vertices, µs a seed", "Ratio")
    for name, mode in itertools.product(options.graphs or ["computers", "github", "gowalla"], ("bfs", "dfs")):
        data = real_graph(options.data, name)
        settings = {"input_nodes": torch.randperm(data.num_nodes)[:2048], "batch_size": 512}

        def vertices(loader: Iterable[Data]) -> float:
            return np.mean([batch.num_nodes for batch in loader])

        ours = SearchLoader(data, [10, 10], mode=mode, **settings)
        wanted = vertices(ours)
        for fanout in (10, 15, 20, 30, 45, 70, 100, 150, 250, 400, -1):
            theirs = NeighborLoader(data, [fanout] * 2, **settings)
            if (reached := vertices(theirs)) >= wanted:
                break
        sgn, sage = (
            trainer(SGN(WIDTH, WIDTH, 2, CLASSES, mode=mode)),
            trainer(GraphSAGE(WIDTH, WIDTH, 2, CLASSES)),
        )
        epochs = partial(epoch, sgn, ours), partial(epoch, sage, theirs)
        mine, other = (1e6 * seconds / 2048 for seconds in race(*epochs, turns=options.turns))
        row(
            name,
            mode,
            f"{wanted:,.0f}, {mine:.0f}",
            f"{fanout}, {reached:,.0f}, {other:.0f}",
            f"{mine / other:.2f}x",
        )


class Stages:
    """Prints each stage's time, and the process's peak memory so far."""

    def __init__(self) -> None:
        self.started = time.perf_counter()

    def done(self, name: str) -> None:
        seconds, peak = time.perf_counter() - self.started, resident_bytes("VmHWM") / 1e9
        print(f"{name}: {seconds:.1f} s, {peak:.2f} GB at the peak so far", flush=True)
        self.started = time.perf_counter()


def measure_step_memory(options: argparse.Namespace) -> None:
    data, stages = real_graph(options.data, "gowalla"), Stages()
    step = trainer(SGN(WIDTH, WIDTH, 2, CLASSES))
    for name in ("set-up and a step", "a step", "a step"):
        step(data, data.edge_index)
        stages.done(name)


def run_pipeline(options: argparse.Namespace) -> None:
    stages = Stages()
    if count := options.chung_lu:
        data = with_features(chung_lu(count, 10 * count, min(20_000, count // 50)), count, 32)
    else:
        data = real_graph(options.data, "gowalla")
    seeds = torch.randperm(data.num_nodes)[: data.num_nodes // 10].clone()
    stages.done(
        f"{data.num_nodes:,} vertices and {data.num_edges:,} arcs, on {torch.get_num_threads()} threads"
    )
    spec = {"delta": options.delta, "mode": options.mode}
    loader = SearchLoader(
        data, [10, 10], **spec, input_nodes=seeds, batch_size=options.batch_size, shuffle=True
    )
    stages.done("set-up")
    model = SGN(data.num_features, WIDTH, 2, CLASSES, **spec).to(options.device)
    epoch(trainer(model), loader, options.device)
    stages.done(f"an epoch on {len(seeds):,} seeds")
    out = model.inference(data.x, data.edge_index)
    stages.done(f"inference, {(out.argmax(1) == data.y).float().mean():.1%} right")


if __name__ == "__main__":
    parts = {
        "step": time_steps,
        "loader": time_loaders,
        "memory": measure_step_memory,
        "pipeline": run_pipeline,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--graphs", nargs="+")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--chung-lu", type=int, metavar="VERTICES")
    parser.add_argument("--delta", type=int, default=2)
    parser.add_argument("--mode", default="bfs")
    parser.add_argument("--batch-size", type=int, default=512)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(arguments.threads)
    parts[arguments.part](arguments)
