"""Benchmarks of writing stores, Dask, the explorer and the command.

    python benches/pipelines.py DATA [NAME ...] [--scratch FOLDER]

DATA holds structure/*.npz. Without names, all run; `large` and `stream` take minutes, and `large` needs
6 GB of memory and 6 GB of disk. Memory is read from /proc, so those two, `worker` and `scaling` need Linux.
"""

import argparse
import hashlib
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import polars
from distributed import Client, LocalCluster
from harness import load, peak_bytes, race, resident_bytes

import sgn_fast
from sgn_fast._result import ARRAY_NAMES
from sgn_fast.cli import main

MODES = ["bfs", "dfs"]
COMMAND = [sys.executable, "-m", "sgn_fast"]


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def random_edges(num_nodes, num_edges):
    return np.random.default_rng(0).integers(num_nodes, size=(2, num_edges))


def write_edge_list(path, edges, separator="\t"):
    polars.DataFrame(list(edges)).write_csv(path, separator=separator, include_header=False)


def write(data, scratch):
    """`write`, beside `precompute` and a plain, synced write of its arrays."""

    def plain(*arguments):
        search = sgn_fast.precompute(*arguments)
        for name in ARRAY_NAMES:
            with (scratch / name).open("wb", buffering=0) as file:
                getattr(search, name).tofile(file)
                os.fsync(file.fileno())

    cases = [("facebook_combined", 2), ("pubmed", 3), ("email-Enron", 2), ("mesh-wave", 3), ("road-FLA", 4)]
    for name, delta in cases:
        graph = load(data, name)
        for mode in MODES:
            ours, theirs = race(
                partial(sgn_fast.write, graph, scratch / "store", delta, mode),
                partial(plain, graph, delta, mode),
                between=partial(empty, scratch),
            )
            print(f"{name} δ={delta} {mode}: {ours:.3f} s against {theirs:.3f} s; ratio {ours / theirs:.2f}")


def queries(data, scratch):
    """`ball` and `eta` of a store at random roots, with the roots stored in order and shuffled."""
    nodes, rng = 500_000, np.random.default_rng(0)
    asked = rng.integers(nodes, size=5000).tolist()
    for name, roots in [("in order", None), ("shuffled", rng.permutation(nodes))]:
        store = sgn_fast.write(random_edges(nodes, 3 * nodes), scratch / name, num_nodes=nodes, roots=roots)
        times = race(
            lambda store=store: [store.ball(v) for v in asked],
            lambda store=store: [store.eta(v, v) for v in asked],
            lambda store=store: [store.eta(7, 7) for _ in asked],
        )
        ball, eta, again = (seconds / len(asked) * 1e6 for seconds in times)
        print(f"{name}: ball {ball:.0f} µs; eta {eta:.0f} µs, or {again:.0f} µs at the root of the last call")


def large(data, scratch):
    """Ten million vertices and a hundred million edges, written and verified."""
    edges = random_edges(10**7, 10**8)
    for mode in MODES:
        start = time.perf_counter()
        peak = peak_bytes(lambda mode=mode: sgn_fast.write(edges, scratch / "store", 1, mode).verify())
        print(
            f"{mode}: {sgn_fast.load(scratch / 'store').nbytes / 1e9:.1f} GB written and verified in "
            f"{time.perf_counter() - start:.1f} s, {peak / 1e9:.2f} GB above the input"
        )
        empty(scratch)


def stream(data, scratch):
    """More than a billion pairs through `iter_chunks`."""
    graph = load(data, "github")
    for mode in MODES:
        start, sizes = time.perf_counter(), []
        peak = peak_bytes(partial(sizes.extend, (c.num_pairs for c in sgn_fast.iter_chunks(graph, 4, mode))))
        seconds = time.perf_counter() - start
        print(f"{mode}: {sum(sizes):,} pairs in {seconds:.0f} s, {peak / 1e9:.2f} GB above the input")


def dask(data, scratch):
    """Two workers of one thread each, beside one."""
    graph = load(data, "github")
    roots = np.arange(0, graph.num_nodes, 4)
    times = []
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            job = partial(sgn_fast.write, graph, scratch / "store", 3, "dfs", roots=roots, client=client)
            times += [*race(job, between=partial(empty, scratch))]
    print(f"one worker {times[0]:.1f} s, two {times[1]:.1f} s; speed-up {times[0] / times[1]:.2f}")


def worker(data, scratch):
    """The peak memory of a Dask worker, beside the size of the graph."""
    graph = sgn_fast.Graph(random_edges(10**6, 4 * 10**7))
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        sgn_fast.write([[0], [1]], scratch / "imports", client=client)
        (before,) = client.run(resident_bytes, "VmRSS").values()
        sgn_fast.write(graph, scratch / "store", 1, roots=range(20_000), shard_bytes=4 << 20, client=client)
        (peak,) = client.run(resident_bytes, "VmHWM").values()
    added, size = peak - before, 8 * (graph.num_nodes + graph.num_edges)
    print(f"{added / 1e6:.0f} MB for a graph of {size / 1e6:.0f} MB; ratio {added / size:.2f}")


def draw(data, scratch):
    """Pages of one graph, and of pairs at the limits of a drawing."""
    fan = nx.path_graph(299)
    fan.add_edges_from((299, v) for v in range(299))
    dense = nx.gnm_random_graph(300, 3000, seed=0)
    # Deep, with large balls and many rounds: a dense core and a tail under one hub, and a longer tail.
    comet = nx.disjoint_union(nx.gnm_random_graph(150, 2500, seed=0), nx.path_graph(150))
    comet.add_edges_from((290, v) for v in range(290))
    pages = {
        "karate club": (nx.karate_club_graph(), None),
        "random": (dense, None),
        "fan and wheel": (fan, nx.wheel_graph(300)),
        "fan twice": (fan, fan),
        "random twice": (dense, dense),
        "comet twice": (comet, comet),
    }
    for name, (graph, other) in pages.items():
        start = time.perf_counter()
        page = sgn_fast.draw(graph, other=other).html
        print(f"{name}: {time.perf_counter() - start:.3f} s, {len(page) / 1000:,.0f} kB")


def kills(data, scratch):
    """Fifty runs of the command, each killed at a random moment of its writing and then resumed."""
    store = scratch / "store"
    command = [*COMMAND, "precompute", data / "structure/pubmed.npz", store, "-d", "3", "--shard-size", "2M"]

    def start():
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while not store.exists() and process.poll() is None:
            time.sleep(0.001)
        return process

    def digest():
        files = sorted(path for path in store.rglob("*") if path.is_file())
        return [(path, hashlib.sha1(path.read_bytes()).digest()) for path in files]

    (seconds,) = race(start().wait, turns=1)
    sound, rng = digest(), random.Random(0)
    killed = identical = 0
    while killed < 50:
        empty(scratch)
        process = start()
        time.sleep(rng.uniform(0, seconds))
        process.kill()
        if process.wait() != 0 and any(store.glob(".sgn-fast-*")):
            killed += 1
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            identical += digest() == sound
    print(f"{identical} of {killed} resumed stores are identical")


def start_up(data, scratch):
    """`--help`, beside importing NumPy."""
    commands = [[*COMMAND, "--help"], [sys.executable, "-c", "import numpy"]]
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    ours, numpy = race(*(partial(run, command) for command in commands), turns=15)
    print(f"{ours * 1000:.0f} ms against {numpy * 1000:.0f} ms; ratio {ours / numpy:.2f}")


def whole_array(store):
    return sgn_fast.load(store).vertex


def scaling(data, scratch):
    """Each step on a grid, and on one ten times the size."""

    def steps(side):
        ids = np.arange(side * side).reshape(side, side)
        edges = np.hstack([[ids[:, 1:].ravel(), ids[:, :-1].ravel()], [ids[1:].ravel(), ids[:-1].ravel()]])
        numbers, words, store = (scratch / f"{name}{side}" for name in ("numbers", "words", "store"))
        write_edge_list(numbers, edges)
        write_edge_list(words, np.char.add("v", edges.astype(str)))
        search = sgn_fast.precompute(edges, 2, "dfs")
        search.save(store)
        output = ["-o", str(scratch / "out/table.csv")]
        return {
            "read numbers": partial(sgn_fast.read_graph, numbers),
            "read words": partial(sgn_fast.read_graph, words, header=False),
            "write": partial(sgn_fast.write, edges, scratch / "out", 2, "dfs"),
            "save": partial(search.save, scratch / "out"),
            "verify": sgn_fast.load(store).verify,
            "whole array": partial(whole_array, store),
            "cuts command": partial(main, ["cuts", str(numbers), "-d", "1", *output]),
            "colour command": partial(main, ["colour", str(numbers), "--rounds", "2", *output]),
        }

    (scratch / "out").mkdir()
    small, big = steps(500), steps(1581)
    for name in small:
        first, second = race(small[name], big[name], between=partial(empty, scratch / "out"))
        peaks = []
        for job in (small[name], big[name]):
            # A fresh process has none of Arrow's freed memory to reuse.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                peaks.append(pool.apply(peak_bytes, [job]) / 1e6)
            empty(scratch / "out")
        print(
            f"{name}: {first:.3f} s to {second:.3f} s, {second / first:.1f} times; "
            f"{peaks[0]:.0f} MB to {peaks[1]:.0f} MB"
        )


JOBS = [write, queries, large, stream, dask, worker, draw, kills, start_up, scaling]
BENCHMARKS = {job.__name__: job for job in JOBS}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--scratch", help="where to write (default: the temporary folder)")
    options = parser.parse_args()
    for name in options.names or BENCHMARKS:
        print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
            BENCHMARKS[name](options.data, Path(scratch))
