"""Reading files, beside the fastest dataframe route: python benches/reading.py [NAME ...]

`limits` reads memory from /proc, so it needs Linux.
"""

import os
import signal
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import polars
from harness import peak_bytes, race

import sgn_fast

NUM_NODES, NUM_EDGES = 10**6, 10**7


def random_edges():
    return np.random.default_rng(0).integers(NUM_NODES, size=(2, NUM_EDGES))


def names(count):
    return "user_" + polars.Series(np.arange(count)).hash().cast(str).str.slice(0, 12)


def text(path):
    """Numeric ids, beside Polars parsing them and pandas numbering them."""
    dense = random_edges()
    for name, edges, separator in [("dense ids", dense, "\t"), ("gapped ids", dense * 1_000_003 + 7, ",")]:
        polars.DataFrame(list(edges)).write_csv(path, separator=separator, include_header=False)
        ours, parsing, numbering = race(
            partial(sgn_fast.read_graph, path),
            partial(polars.read_csv, path, separator=separator, has_header=False),
            partial(pandas.factorize, edges.ravel(), sort=True),
        )
        ratio = (parsing + numbering) / ours
        print(f"{name}: {ours:.2f} s; Polars {parsing:.2f} s and pandas {numbering:.2f} s: {ratio:.1f}x")


def parquet(path):
    """String ids, to a built Graph. Polars is spared sorting the names."""
    pool, edges = names(NUM_NODES), random_edges()
    polars.DataFrame({"source": pool.gather(edges[0]), "target": pool.gather(edges[1])}).write_parquet(path)

    def by_polars():
        codes = polars.read_parquet(path).select(polars.all().cast(polars.Categorical).to_physical())
        return sgn_fast.Graph(codes.to_numpy().T).num_edges

    ours, theirs = race(lambda: sgn_fast.read_graph(path).num_edges, by_polars)
    print(f"Parquet: {ours:.2f} s; Polars and our build {theirs:.2f} s: {theirs / ours:.1f}x")


def limits(path):
    """Three million rows of distinct names: the memory under a limit, and the wait after Ctrl-C."""
    pool = names(6 * 10**6)
    polars.DataFrame({"source": pool[::2], "target": pool.shift(-1)[::2]}).write_csv(path)

    def read(limit=None):
        try:
            sgn_fast.read_graph(path, max_memory=limit)
        except MemoryError:
            print("refused, ", end="")

    for limit in (300 * 10**6, 10**9):
        print(f"{peak_bytes(partial(read, limit)) / 1e6:.0f} MB under a limit of {limit / 1e6:.0f} MB")
    (whole,), waits = race(read), []
    for delay in np.linspace(0.05, 0.75, 8) * whole:
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        due = time.perf_counter() + delay
        try:
            read()
            time.sleep(whole)
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - due)
    print(f"Ctrl-C is obeyed within {max(waits):.2f} s, of {whole:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["text", "parquet", "limits"]:
        with tempfile.TemporaryDirectory() as folder:
            globals()[name](Path(folder, "edges"))
