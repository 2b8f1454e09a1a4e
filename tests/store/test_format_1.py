"""The stores in format-1/ were written by the first release. Never write them again: they must stay readable.

bfs and dfs hold K4 on {0, 1, 2, 3}, the path 3–4–5–6 and the triangle {6, 7, 8}.
"""

import os
import pickle
import shutil
from pathlib import Path

import networkx as nx
import pytest
from sample_graphs import as_bytes, poster_graph
from store_tools import contents

import sgn_fast

FIXTURES = Path(__file__).parent / "format-1"


def test_bfs_with_labels_and_text_names():
    store = sgn_fast.load(FIXTURES / "bfs")
    store.verify()
    assert (store.mode, store.delta, store.num_nodes, store.num_shards) == ("bfs", 2, 9, 2)
    assert store.names.tolist() == ["007", "7", "NA", "Zoë", "e", "f", "g", "h", "i"]
    assert store.graph == sgn_fast.precompute(poster_graph()).graph
    assert store.root_ptr.tolist() == [0, 5, 10, 15, 21, 28, 34, 39, 43, 47]
    assert (store.ball(5).tolist(), store.eta(5, 8).tolist()) == ([3, 4, 5, 6, 7, 8], [6])
    # Vertex 0 alone has the label "x".
    assert store.colours[0] != store.colours[1] == store.colours[2]


def test_dfs_with_chosen_roots_and_integer_names():
    store = sgn_fast.load(FIXTURES / "dfs")
    store.verify()
    assert (store.mode, store.delta, store.roots.tolist()) == ("dfs", 5, [7, 0, 4])
    assert store.names.tolist() == list(range(10, 100, 10))
    assert (store.eta(0, 6).tolist(), store.eta(7, 3).tolist()) == ([5, 6, 7, 8], [0, 1, 2, 3, 4])
    assert (store.cut_vertices().tolist(), store.cut_edges().tolist()) == ([4], [[3, 4], [4, 5]])


def test_a_half_written_store_resumes_and_gains_the_names_of_its_graph(tmp_path):
    graph, path = nx.path_graph("abcdefghijkl"), shutil.copytree(FIXTURES / "half-written", tmp_path / "old")
    with pytest.raises(sgn_fast.StoreError, match="unfinished"):
        sgn_fast.load(path)
    written_at = (path / "shard-000000/vertex.npy").stat().st_mtime_ns
    assert sgn_fast.write(graph, path, shard_bytes=500).names.tolist() == list(graph)
    assert (path / "shard-000000/vertex.npy").stat().st_mtime_ns == written_at
    assert contents(path) == contents(sgn_fast.write(graph, tmp_path / "new", shard_bytes=500).path)


def test_a_pickled_chunk():
    chunk = pickle.loads((FIXTURES / "chunk.pickle").read_bytes())
    assert as_bytes(chunk) == as_bytes(next(sgn_fast.load(FIXTURES / "bfs").chunks()))
    assert (chunk.names[3], chunk.max_degree, chunk.graph.num_edges) == ("Zoë", None, 12)
    assert chunk.colours[0] != chunk.colours[1] == chunk.colours[2]


@pytest.mark.skipif(os.name == "nt", reason="it holds a PosixPath")
def test_a_pickled_store(monkeypatch):
    monkeypatch.chdir(FIXTURES)
    store = pickle.loads((FIXTURES / "store.pickle").read_bytes())
    assert (store.max_degree, store.names[3], store.eta(5, 8).tolist()) == (None, "Zoë", [6])
