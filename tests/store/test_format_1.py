"""The stores in format-1/ were written by the first release. Never write them again: they must stay readable.

Both hold K4 on {0, 1, 2, 3}, the path 3–4–5–6 and the triangle {6, 7, 8}.
"""

from pathlib import Path

from sample_graphs import poster_graph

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
