"""What 0.1 pickled still opens: a file's graph, a result, its graph, and a store's chunk."""

import pickle
from pathlib import Path

import pytest
from sample_graphs import as_bytes

import sgn_fast

NAMES = ["ann", "bob", "cy", "di"]
EDGES = [[0, 1, 2, 2, 3], [1, 2, 0, 3, 3]]


@pytest.fixture(scope="module")
def stored():
    return pickle.loads(Path(__file__).with_name("released-results.pickle").read_bytes())


def test_graphs(stored):
    named, numbered, searched = stored["named_graph"], stored["numbered_graph"], stored["graph"]
    assert (named.edge_index.tolist(), named.names.tolist(), named.num_nodes) == (EDGES, NAMES, 4)
    assert isinstance(named, sgn_fast.NamedGraph)
    assert numbered.names.tolist() == [0, 1, 2, 3, 4]
    assert named == searched == sgn_fast.Graph(EDGES)
    assert sgn_fast.graph_hash(searched) == "1f204a51ba1092eeeaabc34e35a8ac28"


@pytest.mark.parametrize("key", ["search", "shard"])
def test_results(stored, key):
    search = pickle.loads(pickle.dumps(stored[key]))
    assert as_bytes(search) == as_bytes(sgn_fast.precompute(EDGES, 2, "dfs"))
    assert (search.names.tolist(), search.max_degree, search.graph.num_edges) == (NAMES, None, 4)
    assert search.to_arrow()["vertex"][:4].to_pylist() == NAMES


def test_labels(stored):
    assert stored["search"].colours.tolist() == [3, 2, 1, 0]
