"""Writing through a real Dask cluster of two worker processes on loopback."""

import os
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from sample_graphs import as_bytes, random_edges
from store_tools import contents

import sgn_fast
from sgn_fast.cli import main

distributed = pytest.importorskip("distributed")

EDGES = random_edges(4000, 16000)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    cluster = distributed.LocalCluster(**options)
    with cluster, distributed.Client(cluster, timeout=300, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("options", [{"max_degree": 8}, {"mode": "dfs", "roots": np.arange(4000)[::-3]}])
def test_the_bytes_equal_a_local_run(client, tmp_path, monkeypatch, options):
    def count_loads():
        from sgn_fast.store import _cluster, _inputs

        loads = _cluster.loads = []
        _cluster.stored_rows = lambda *arguments: loads.append(1) or _inputs.stored_rows(*arguments)

    def loads_and_graphs_held():
        from sgn_fast.store import _cluster

        return len(_cluster.loads), len(_cluster._graphs)

    client.run(count_loads)
    monkeypatch.chdir(tmp_path)
    sgn_fast.write(EDGES, "here", shard_bytes=10**5, **options)
    sgn_fast.write(EDGES, "there", shard_bytes=10**5, client=client, **options)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")
    assert set(client.run(loads_and_graphs_held).values()) - {(0, 0)} == {(1, 0)}


def test_a_replacement_is_drafted_on_the_cluster_too(client, tmp_path):
    sgn_fast.write(EDGES[:, :99], tmp_path / "there", 1)
    sgn_fast.write(EDGES, tmp_path / "there", 1, client=client, overwrite=True)
    assert contents(tmp_path / "there") == contents(sgn_fast.write(EDGES, tmp_path / "here", 1).path)


def test_graphs_and_results_can_be_scattered(client, tmp_path):
    search = sgn_fast.precompute(EDGES, 1)
    store = sgn_fast.write(EDGES, tmp_path, 1, names=[f"v{v}" for v in range(4000)])
    for graph in [search.graph, store.graph]:
        found = client.submit(sgn_fast.precompute, client.scatter(graph), 1).result()
        assert as_bytes(found) == as_bytes(search)
    assert found.names[7] == "v7"
    for result in [search, store, next(store.chunks())]:
        assert client.submit(lambda s: s.eta(5, s.ball(5)[-1]), client.scatter(result)).result() == [5]


def test_the_command_takes_a_scheduler(client, tmp_path):
    np.save(tmp_path / "edges.npy", EDGES)
    command = ["precompute", str(tmp_path / "edges.npy"), "--shard-size", "1M"]
    assert main([*command, str(tmp_path / "here")]) == 0
    assert main([*command, str(tmp_path / "there"), "--scheduler", client.scheduler.address]) == 0
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_an_interrupted_run_resumes(client, tmp_path):
    options = {"delta": 3, "shard_bytes": 10**5, "client": client}

    def interrupt(stage, done, _):
        if stage == "writing" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sgn_fast.write(EDGES[:, :8000], tmp_path / "there", progress=interrupt, **options)
    sgn_fast.write(EDGES[:, :8000], tmp_path / "there", **options)
    sgn_fast.write(EDGES[:, :8000], tmp_path / "here", **{**options, "client": None})
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_a_lost_worker_changes_nothing(client, tmp_path):
    doomed = [next(iter(client.run(os.getpid).values()))]

    def kill_a_worker(stage, done, _):
        if stage == "writing" and done and doomed:
            os.kill(doomed.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    sgn_fast.write(EDGES, tmp_path / "there", shard_bytes=5 * 10**4, client=client, progress=kill_a_worker)
    sgn_fast.write(EDGES, tmp_path / "here", shard_bytes=5 * 10**4)
    assert not doomed
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_an_address_is_no_client(tmp_path):
    with pytest.raises(TypeError, match="Client"):
        sgn_fast.write(EDGES, tmp_path, client="an address")


def test_a_cluster_is_no_client(tmp_path):
    cluster = SimpleNamespace(scheduler_info={}, asynchronous=False)
    with pytest.raises(TypeError, match="must be a dask"):
        sgn_fast.write([[0], [1]], tmp_path, client=cluster)
