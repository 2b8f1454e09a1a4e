"""What the side-by-side benchmarks share: graphs to run on, and a fair clock."""

import argparse
import ctypes
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from sgn_fast import _native


class Graph(NamedTuple):
    """sgn_fast takes this in place of an `edge_index`."""

    edge_index: np.ndarray
    num_nodes: int


def main(description: str | None, *tables: Callable[[Path], None]) -> None:
    """Prints each table, or those that `--only` names."""
    names = [table.__name__ for table in tables]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of graphs, laid out as docs/performance.md says")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    for table in tables:
        if table.__name__ in options.only:
            table(options.data)


def load(folder: Path, name: str) -> Graph:
    arrays = np.load(next(folder.glob(f"*/{name}.npz")))
    if "num_nodes" in arrays:
        num_nodes = arrays["num_nodes"]
    else:
        num_nodes = arrays["node_ptr"][-1] if "node_ptr" in arrays else len(arrays["y"])
    return Graph(arrays["edge_index"].astype(np.int64), int(num_nodes))


def tidy(sources: np.ndarray, targets: np.ndarray, num_nodes: int) -> Graph:
    """Sorted, in both directions, without loops or repeats, as PyG keeps graphs."""
    a, b = sources[sources != targets], targets[sources != targets]
    keys = np.sort(np.concatenate([a * num_nodes + b, b * num_nodes + a]))
    return Graph(np.stack(np.divmod(keys[np.diff(keys, prepend=-1) != 0], num_nodes)), num_nodes)


def path(num_nodes: int) -> Graph:
    return tidy(np.arange(num_nodes - 1), np.arange(1, num_nodes), num_nodes)


def grid(num_nodes: int) -> Graph:
    side = round(num_nodes**0.5)
    ids = np.arange(side * side).reshape(side, side)
    return tidy(np.append(ids[1:], ids[:, 1:]), np.append(ids[:-1], ids[:, :-1]), ids.size)


def uniform(num_nodes: int, degree: int) -> Graph:
    return tidy(*np.random.default_rng(0).integers(num_nodes, size=(2, num_nodes * degree // 2)), num_nodes)


def skewed(num_nodes: int, degree: int) -> Graph:
    """Degrees follow a power law."""
    ends = np.random.default_rng(0).random((2, num_nodes * degree // 2)) ** 2.5 * num_nodes
    return tidy(*ends.astype(np.int64), num_nodes)


def clusters(num_nodes: int, size: int, density: float) -> Graph:
    """Dense groups, with about one edge in 200 between groups."""
    rng = np.random.default_rng(0)
    sources = rng.integers(num_nodes, size=int(num_nodes * size * density / 2))
    near = sources // size * size + rng.integers(size, size=len(sources))
    return tidy(sources, np.where(rng.random(len(near)) < 0.005, rng.permutation(near), near), num_nodes)


def bipartite(left: int, right: int, num_edges: int) -> Graph:
    rng = np.random.default_rng(0)
    return tidy(rng.integers(left, size=num_edges), left + rng.integers(right, size=num_edges), left + right)


def tree(num_nodes: int) -> Graph:
    children = np.arange(1, num_nodes)
    return tidy(children, np.random.default_rng(0).integers(children), num_nodes)


def molecules(count: int, size: int = 30) -> Graph:
    """Small chains with branches and a few rings, as one disjoint union."""
    rng, atoms = np.random.default_rng(0), np.arange(count * size)
    bonded = atoms - np.minimum(atoms % size, rng.choice([1, 1, 1, 2, 3], len(atoms)))
    rings = atoms[(atoms % size > 5) & (rng.random(len(atoms)) < 0.12)]
    return tidy(np.append(atoms, rings), np.append(bonded, rings - 5), len(atoms))


def shuffled(graph: Graph) -> Graph:
    """Random ids, random edge order, and each edge listed once."""
    rng, edges = np.random.default_rng(0), graph.edge_index
    edges = rng.permutation(graph.num_nodes)[edges[:, edges[0] < edges[1]]]
    return Graph(np.ascontiguousarray(rng.permutation(edges, axis=1)), graph.num_nodes)


def race(
    *runners: Callable[[], object],
    turns: int = 5,
    calls: int = 1,
    between: Callable[[], object] = lambda: None,
) -> list[float]:
    """The median seconds a call of each runner. They take turns, so that a slow spell hits all alike.

    A runner that takes over three seconds runs once. `between` runs after each, off the clock.
    """
    times: list[list[float]] = [[] for _ in runners]
    for _ in range(turns):
        for run, seconds in zip(runners, times, strict=True):
            if not seconds or seconds[0] < 3:
                start = time.perf_counter()
                for _ in range(calls):
                    run()
                seconds.append((time.perf_counter() - start) / calls)
                between()
    return [median(seconds) for seconds in times]


def resident_bytes(field: str) -> int:
    """VmRSS for now, or VmHWM for the peak, on Linux. `getrusage` would count a parent's peak too."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def peak_bytes(call: Callable[[], object]) -> int:
    """How far `call` raises the resident memory of this process."""
    # Freed memory that the allocator kept would be used again unseen.
    _native.release_freed_memory()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_bytes("VmRSS")
    call()
    return resident_bytes("VmHWM") - before


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f} ms" if seconds >= 0.1 else f"{seconds * 1e3:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.1f}x"
