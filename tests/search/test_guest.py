"""Memory limits, signals, forks, threads and imports."""

import copy
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from sample_graphs import as_bytes, random_edges, run_python, star_edges

import sgn_fast

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or sets an address-space limit")
EDGES = random_edges(30_000, 90_000)
# A small result that takes minutes: the two sides' ids alternate, so each ball's shell is scanned in vain.
SLOW_SEARCH = """
side = 2 * np.arange(3000)
edges = np.stack([np.repeat(side, 3000), np.tile(side, 3000) + 1])
graph = sgn_fast.precompute(edges, roots=[]).graph
slow = lambda **options: sgn_fast.precompute(graph, 1, "dfs", roots=np.tile(side, 3), **options)
"""


def test_import_needs_numpy_only():
    heavy = "{'torch', 'scipy', 'networkx', 'tqdm', 'pandas', 'polars', 'pyarrow'}"
    assert (
        run_python(f"import sys; sgn_fast.precompute([[0], [1]]); print({heavy} & set(sys.modules))")
        == "set()\n"
    )


@linux_only
@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("precompute(star, 2)", r"about 14.0 TB"),
        ("precompute(star, 2, 'dfs')", r"iter_chunks"),
        ("precompute([[0], [2_000_000_000]])", "stray id"),
        ("precompute([[0], [2_000_000_000]], roots=[0])", "ids up to 2000000000"),
        ("precompute([[0], [2_000_000_000]], max_memory=10**15)", "refused to allocate"),
        (
            "precompute(np.hstack([star, star[1] % 10**6 + [[1], [0]]]), 1, 'dfs', roots=[0]).eta_csr()",
            "8.0 TB",
        ),
    ],
)
def test_hopeless_jobs_are_refused_under_an_address_space_limit(call, message):
    code = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        star = np.stack([np.zeros(10**6, int), np.arange(1, 10**6 + 1)])
        try:
            sgn_fast.{call}
        except MemoryError as error:
            print(error)
        print(sgn_fast.precompute(star, 1).num_pairs)
    """
    refusal, pairs_afterwards = run_python(code).splitlines()
    assert message in refusal
    assert pairs_afterwards == "3000001"


def test_max_memory_is_tight():
    size = sgn_fast.precompute(EDGES, 3).nbytes
    assert sgn_fast.precompute(EDGES, 3, threads=2, max_memory=int(1.25 * size)).nbytes == size
    with pytest.raises(MemoryError, match=r"needs about 1\d\d\.\d MB"):
        sgn_fast.precompute(EDGES, 3, max_memory=size - 1)
    with pytest.raises(MemoryError, match=r"needs about 1\d\.\d MB"):
        sgn_fast.precompute(star_edges(999), 2, max_memory=10**6)


def test_a_heavy_corner_that_sampling_misses_is_still_refused():
    edges = np.array(nx.complete_graph(500).edges).T + 1_000_000
    with pytest.raises(MemoryError):
        sgn_fast.precompute(np.hstack([edges, star_edges(3000)]), 2, max_memory=100e6)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT to itself")
@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_stops_the_search_and_the_gil_is_free_meanwhile(threads):
    code = f"""
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
{SLOW_SEARCH}
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
seen = []
try:
    slow(threads={threads}, progress=lambda stage, done, total: seen.append((stage, done / total)))
except KeyboardInterrupt:
    early = all(share < 0.5 for stage, share in seen if stage == "searching")
    print(early, sgn_fast.precompute(edges, 1).num_pairs)
"""
    assert run_python(code) == "True 18006000\n"


def test_progress_goes_to_a_callback_whose_error_stops_the_work():
    code = f"""{SLOW_SEARCH}
def report(stage, done, total):
    if stage == "searching":
        raise LookupError(0 < done < total)
try:
    slow(progress=report)
except LookupError as error:
    print(error)
"""
    assert run_python(code) == "True\n"


@pytest.mark.parametrize(
    ("progress", "terminal", "seconds", "shown"),
    [
        (None, True, 2, True),
        (None, True, 0, False),
        (None, False, 2, False),
        (True, False, 0, True),
        (False, True, 2, False),
    ],
)
def test_when_the_bar_shows(progress, terminal, seconds, shown, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(sgn_fast._job, "_QUIET_SECONDS", 0 if seconds else 1e9)
    with sgn_fast._job.ProgressBar(progress) as bar:
        bar("searching", 1, 10)
        bar("searching", 5, 10)
    assert ("searching" in capsys.readouterr().err) == shown


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_search():
    code = """
        import os
        edges = np.random.default_rng(0).integers(30_000, size=(2, 90_000))
        expected = sgn_fast.precompute(edges, 3, threads=3).num_pairs
        if (child := os.fork()) == 0:
            os._exit(sgn_fast.precompute(edges, 3, threads=3).num_pairs != expected)
        print(os.waitpid(child, 0)[1])
    """
    assert run_python(code) == "0\n"


@linux_only
def test_threads_are_obeyed():
    code = """
        import os
        edges = np.random.default_rng(0).integers(30_000, size=(2, 90_000))
        before = len(os.listdir("/proc/self/task"))
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        for threads in (1, None, 5):
            sgn_fast.precompute(edges, 3, threads=threads)
            print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run_python(code).split() == ["0", "0", "4"]


def test_several_python_threads_at_once():
    expected = as_bytes(sgn_fast.precompute(EDGES, 2, "dfs"))
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(
            lambda threads: sgn_fast.precompute(EDGES, 2, "dfs", threads=threads), [1, 2, 3, 4] * 2
        )
        assert all(as_bytes(result) == expected for result in results)


def test_an_input_that_changes_meanwhile_cannot_crash_it():
    ring = np.arange(200_000)
    edges = np.unique(np.hstack([[ring, np.roll(ring, 1)], [np.roll(ring, 1), ring]]), axis=1)
    versions, done = [edges.copy(), edges[::-1] * 7 % 200_000, edges - 10**9, edges * 0], threading.Event()

    def scribble():
        while not done.is_set():
            for version in versions:
                edges[:] = version

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble)
        try:
            for _ in range(60):
                try:
                    search = sgn_fast.precompute(edges, 1, "dfs", num_nodes=200_000)
                except (ValueError, RuntimeError):
                    continue
                assert 0 <= search.vertex.min() <= search.vertex.max() < 200_000
        finally:
            done.set()


def test_a_graphs_arrays_can_be_had_while_another_thread_reads_them():
    graph = sgn_fast.precompute(np.random.default_rng(0).integers(50_000, size=(2, 500_000)), roots=[]).graph
    with ThreadPoolExecutor(1) as pool:
        copied = pool.submit(copy.copy, graph)
        while not copied.done():
            assert not graph.neighbours.flags.writeable
    assert copied.result() == graph
