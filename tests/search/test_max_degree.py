"""The cap on hubs, and the estimates that recommend one."""

import re

import networkx as nx
import numpy as np
import pytest
from sample_graphs import random_edges, star_edges

import sgn_fast


def capped_ball(graph, root, delta, cap):
    """Each vertex's distance, and the digraph of the steps that a path may take."""
    steps = nx.DiGraph((a, b) for a, b in graph.to_directed().edges if a == root or graph.degree[a] <= cap)
    steps.add_node(root)
    return nx.single_source_shortest_path_length(steps, root, delta), steps


@pytest.mark.parametrize("cap", [0, 2, 4, 9])
@pytest.mark.parametrize("delta", [1, 2, 4])
def test_balls_and_eta_follow_the_definition(delta, cap):
    graph = nx.powerlaw_cluster_graph(150, 2, 0.3, seed=cap)
    bfs, dfs = (sgn_fast.precompute(graph, delta, mode, max_degree=cap) for mode in ("bfs", "dfs"))
    for root in range(0, 150, 17):
        distance, steps = capped_ball(graph, root, delta, cap)
        blocks = list(nx.biconnected_components(graph.subgraph(distance)))
        assert bfs.ball(root).tolist() == dfs.ball(root).tolist() == sorted(distance)
        for u in distance.keys() - {root}:
            nearer = {w for w in steps.pred[u] if distance.get(w) == distance[u] - 1}
            mates = [block for block in blocks if u in block and len(block) > 2]
            assert bfs.eta(root, u).tolist() == sorted(nearer)
            assert dfs.eta(root, u).tolist() == sorted(nearer.union(*mates))


def test_an_edge_at_a_hub_may_skip_distances_in_a_two_sided_graph():
    # The hub 3 is next to the root, and to 1, which is reached by 0 - 4 - 1.
    search = sgn_fast.precompute([[0, 0, 1, 1, 2], [3, 4, 4, 3, 3]], 2, "dfs", max_degree=2)
    assert search.eta(0, 1).tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("mode", ["bfs", "dfs"])
@pytest.mark.parametrize("limit", [8e6, 60e6])
def test_a_refusal_names_a_cap_that_fits(mode, limit):
    edges = (np.random.default_rng(0).random((2, 60_000)) ** 3 * 20_000).astype(int)
    with pytest.raises(MemoryError, match="max_degree=") as refusal:
        sgn_fast.precompute(edges, 3, mode, max_memory=limit, threads=2)
    cap = int(re.search(r"max_degree=(\d+)", str(refusal.value))[1])
    search = sgn_fast.precompute(edges, 3, mode, max_degree=cap, max_memory=limit, threads=2)
    assert search.nbytes > limit / 20


@pytest.mark.parametrize("legs", [1, 2])
def test_one_hub_beside_a_large_ring_is_not_missed(legs):
    size, leaves = 1_000_000, np.arange(1, 1501)
    ring = np.stack([np.arange(size), np.roll(np.arange(size), 1)])
    spider = np.hstack([star_edges(1500), [leaves, leaves + 1500]][:legs])
    delta = 2 * legs
    exact = (
        16 + size * (20 + 10 * (2 * delta + 1) + 8 * delta) + sgn_fast.precompute(spider, delta).nbytes - 16
    )
    estimate = sgn_fast.estimate(np.hstack([ring, spider + size]), delta)
    assert abs(estimate.nbytes - exact) <= min(0.03 * exact, 3 * estimate.standard_error)


def test_small_batches_share_scratch_and_stay_right():
    edges = random_edges(50_000, 100_000)
    graph = sgn_fast.Graph(edges)
    for roots, mode in [([5, 7], "dfs"), ([7, 9, 5], "bfs"), ([5], "dfs")]:
        again, fresh = (sgn_fast.precompute(source, 3, mode, roots=roots) for source in (graph, edges))
        assert (again.vertex.tolist(), again.link.tolist()) == (fresh.vertex.tolist(), fresh.link.tolist())
