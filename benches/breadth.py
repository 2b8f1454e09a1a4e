"""Times the core functions on many shapes of graph, sizes and thread counts. Memory figures need Linux."""

import mmap
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import harness
import numpy as np
from harness import Graph, heading, load, ms, peak_bytes, race, row, times

import sgn_fast

MODES = ("bfs", "dfs")
CORES = len(os.sched_getaffinity(0))


def shapes() -> Iterator[tuple[str, Graph, int]]:
    yield "hubs", harness.skewed(50_000, 6), 2
    yield "hubs", harness.skewed(500_000, 10), 1
    yield "grid", harness.grid(100_000), 6
    yield "grid, shuffled", harness.shuffled(harness.grid(500_000)), 3
    yield "path", harness.path(1_000_000), 4
    yield "random", harness.uniform(200_000, 8), 2
    yield "random, shuffled", harness.shuffled(harness.uniform(1_000_000, 10)), 1
    yield "random, balls cover it", harness.uniform(3000, 10), 5
    yield "dense clusters", harness.clusters(20_000, 100, 0.6), 2
    yield "dense clusters", harness.clusters(20_000, 100, 0.6), 1
    yield "bipartite", harness.bipartite(50_000, 5000, 150_000), 3
    yield "tree", harness.tree(200_000), 5
    yield "molecules", harness.molecules(20_000), 3
    yield "tiny", harness.uniform(300, 4), 3


def fill(nbytes: int, pool: ThreadPoolExecutor) -> None:
    """Writes and frees as many fresh bytes, on huge pages and all cores."""
    with mmap.mmap(-1, nbytes, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        list(pool.map(lambda part: part.fill(1), np.array_split(np.frombuffer(memory, np.uint8), CORES)))


def limit(_: Path) -> None:
    heading("Graph", "Pairs", "bfs", "over filling its bytes", "dfs", "over filling its bytes")
    with ThreadPoolExecutor(CORES) as pool:
        for name, graph, delta in shapes():
            cells = []
            for mode in MODES:
                search = partial(sgn_fast.precompute, graph, delta, mode)
                ours, floor = race(search, partial(fill, search().nbytes, pool))
                cells += [ms(ours), times(ours / floor)]
            row(f"{name}, δ={delta}", f"{search().num_pairs:,}", *cells)


def threads(data: Path) -> None:
    counts = [2**power for power in range(CORES.bit_length())]
    heading("Speed-up", "1 thread", *map(str, counts[1:]))
    for name, delta in [("road-FLA", 3), ("ca-CondMat", 3), ("github", 2)]:
        graph = load(data, name)
        calls = {mode: partial(sgn_fast.precompute, graph, delta, mode) for mode in MODES}
        calls["colours"] = partial(sgn_fast.colour, graph, delta, rounds=1)
        for what, call in calls.items():
            call()
            alone, *more = race(*(partial(call, threads=count) for count in counts))
            row(f"{name}, δ={delta}, {what}", ms(alone), *(f"{alone / seconds:.2f}x" for seconds in more))


def memory(data: Path) -> None:
    heading("Memory", "Bytes a pair", "Result", "Graph", "Peak over result and graph")
    for name, delta in [("pubmed", 3), ("road-FLA", 3), ("facebook_combined", 2), ("github", 2)]:
        for mode in MODES:
            call = partial(sgn_fast.precompute, load(data, name), delta, mode)
            peak, search = peak_bytes(call), call()
            size, graph_size = search.nbytes, search.graph.ptr.nbytes + search.graph.neighbours.nbytes
            sizes = (f"{nbytes / 1e6:,.0f} MB" for nbytes in (size, graph_size))
            ratio = f"{peak / (size + graph_size):.2f}x"
            row(f"{name}, δ={delta}, {mode}", f"{size / search.num_pairs:.1f}", *sizes, ratio)


def features(graph: Graph, batch: np.ndarray | None) -> dict[str, Callable[[], object]]:
    if batch is not None:
        return {
            f"`graph_hash`, {m}": partial(sgn_fast.graph_hash, graph, 2, m, batch=batch)
            for m in (*MODES, "edge")
        }
    search = sgn_fast.precompute(graph, 2, "dfs")
    return {
        **{f"`precompute`, {mode}": partial(sgn_fast.precompute, graph, 3, mode) for mode in MODES},
        "`iter_chunks`": lambda: deque(sgn_fast.iter_chunks(graph, 3), maxlen=0),
        "`estimate`": partial(sgn_fast.estimate, graph, 3),
        "`eta_csr`": search.eta_csr,
        "cuts": lambda: (search.cut_vertices(), search.cut_edges()),
        "`vertex_hash`, 2 rounds": partial(sgn_fast.vertex_hash, graph, rounds=2),
    }


def tenfold(_: Path) -> None:
    heading("100,000 to 1,000,000 vertices", "Time", "Memory")
    sizes = (10**5, 10**6)
    inputs = {
        "grid": [(harness.grid(size), None) for size in sizes],
        "random": [(harness.uniform(size, 3), None) for size in sizes],
        "batch": [(harness.molecules(size // 25, 25), np.arange(size) // 25) for size in sizes],
    }
    for name, both in inputs.items():
        small, large = (features(*given) for given in both)
        for feature in small:
            calls = large[feature], small[feature]
            more, less = map(peak_bytes, calls)
            memory = times(more / less) if more > 1e6 else "under 1 MB"
            row(f"{name}: {feature}", times(np.divide(*race(*calls))), memory)


if __name__ == "__main__":
    harness.main(__doc__, limit, threads, memory, tenfold)
