"""Factored bfs rows, the cap on hubs and uneven depths all give the function of the loop over pairs."""

from functools import partial

import networkx as nx
import pair_loop
import pytest
import torch
from samples import data_of, edges_of, with_hubs
from torch.testing import assert_close
from torch_geometric.data import Batch

import sgn_fast
from sgn_fast.nn import SGN, SGNConv, _sparse, _terms, aggregate, fold
from sgn_fast.transforms import AddSearch


@pytest.mark.parametrize(("delta", "cap"), [(2, None), (3, None), (4, None), (2, 4), (4, 5)])
def test_rows_give_the_loop_over_pairs(mode, delta, cap):
    graph = with_hubs(24)
    graph.graph["max_degree"] = cap
    edges, x = edges_of(graph), torch.randn(len(graph), 3).double()
    conv = SGNConv(3, 6, delta, mode, hidden_channels=3, mlp=torch.nn.Identity(), max_degree=cap).double()
    expected = pair_loop.scaled_aggregate(conv, graph, x)
    stored = sgn_fast.precompute(edges, delta, mode, max_degree=cap)
    folded = fold(edges, delta, mode, max_degree=cap, dtype=torch.float64)
    for search in (None, stored, folded):
        assert_close(conv(x, edges.clone(), search=search)[:, 3:], expected)
    weight = conv.weight[:delta]
    assert_close(
        aggregate(x, edges, weight, mode, max_degree=cap), pair_loop.aggregate(graph, x, weight, mode)
    )


@pytest.mark.parametrize("scaled", [False, True])
def test_large_graphs_go_in_blocks_to_the_same_end(mode, scaled, monkeypatch):
    data, conv = data_of(with_hubs()), SGNConv(3, 3, mode=mode, hidden_channels=4, scaled=scaled).double()
    x = data.x.double().requires_grad_()

    def results():
        out = conv(x, data.edge_index)
        (gradient,) = torch.autograd.grad(out.square().sum(), x, create_graph=True)
        tangent = torch.func.jvp(lambda x: conv(x, data.edge_index), (x,), (x,))[1]
        return (
            out,
            gradient,
            tangent,
            torch.autograd.grad(gradient.square().sum(), list(conv.parameters())[:2]),
        )

    expected = results()
    for module in (_sparse, _terms):
        monkeypatch.setattr(module, "FRESH_PAGES_BYTES", 0)
        monkeypatch.setattr(module, "block_rows", lambda: 7)
    assert_close(results(), expected)


def test_short_walks_on_a_large_graph_leave_no_marks():
    """Beside many vertices, a scan takes its marks back rather than start a new epoch."""
    edges, weight = edges_of(with_hubs()), torch.randn(3, 2, 2).double()
    x = torch.randn(300_000, 2).double()
    assert_close(aggregate(x, edges, weight)[:52], aggregate(x[:52], edges, weight))


def test_more_walks_than_there_are_epochs():
    graph = with_hubs(600)
    adjacency, x = torch.tensor(nx.to_numpy_array(graph)), torch.randn(len(graph), 1).double()
    outer = (adjacency @ adjacency * (1 - adjacency)).fill_diagonal_(0)
    children = (outer > 0).double() @ adjacency * adjacency
    first = adjacency.sum(1, keepdim=True) * x + adjacency @ x
    second = (outer > 0).sum(1, keepdim=True) * x + (children + outer) @ x
    assert_close(aggregate(x, edges_of(graph), torch.ones(2, 1, 1).double()), first + second)


@pytest.mark.parametrize(("delta", "most"), [(2, 3), (3, 4), (4, 4)])
@pytest.mark.parametrize(
    "graph",
    [with_hubs(300), nx.star_graph(300), nx.random_regular_graph(5, 400, seed=0), nx.path_graph(50)],
    ids=["hubs", "star", "regular", "path"],
)
def test_entries_go_with_the_pairs_one_step_nearer(graph, delta, most):
    edges = edges_of(graph)
    assert fold(edges, delta).num_entries <= most * sgn_fast.precompute(edges, delta - 1).num_pairs


def with_leaves(count):
    return nx.compose(nx.complete_graph(300), nx.Graph((leaf, 300 + leaf) for leaf in range(count)))


@pytest.mark.parametrize(
    ("make", "delta"),
    [
        *((partial(with_leaves, count), delta) for count in (1, 300) for delta in (2, 3)),
        (
            lambda: nx.convert_node_labels_to_integers(
                nx.cartesian_product(*map(nx.complete_graph, (3, 400)))
            ),
            2,
        ),
    ],
)
def test_near_cliques_keep_their_digits(make, delta):
    graph = make()
    edges, x, conv = edges_of(graph), torch.rand(len(graph), 16), SGNConv(16, 16, delta, hidden_channels=16)
    single = conv(x, edges)
    double = conv.double()(x.double(), edges)
    assert (single - double).abs().max() < 1e-4 * double.abs().max()


@pytest.mark.parametrize("options", [{}, {"scaled": False}, {"term_channels": 2}], ids=str)
def test_a_deep_graph_does_not_deepen_its_batch(options):
    graphs = [data_of(nx.cycle_graph(3)) for _ in range(40)]
    graphs.insert(7, data_of(nx.path_graph(20)))
    batch, conv = Batch.from_data_list(graphs), SGNConv(3, 3, 20, hidden_channels=4, **options).double()
    x = batch.x.double().requires_grad_()
    out = conv(x, batch.edge_index)
    parts = x.split(batch.ptr.diff().tolist())
    expected = torch.cat([conv(part, graph.edge_index) for part, graph in zip(parts, graphs, strict=True)])
    assert_close(out, expected)
    assert_close(*(torch.autograd.grad(each.square().sum(), x) for each in (out, expected)))
    for search in (None, fold(batch, 20, dtype=torch.float64)):
        assert conv._prepare(x, batch.edge_index, search)[0].structure.num_sums <= 120 * 3 + 20 * 190


@pytest.mark.parametrize("carry", [False, True])
def test_add_search_records_its_cap(mode, carry):
    data = data_of(with_hubs())
    capped, plain = AddSearch(3, mode, max_degree=4)(data), AddSearch(3, mode)(data)
    assert capped.search["records"][[0, 1, 6]].tolist() == [2, 3, 4]
    assert plain.search["records"][0] == 1
    model = SGN(3, 8, 2, delta=3, mode=mode, carry=carry, max_degree=4)
    batch = Batch.from_data_list([capped, capped])
    assert_close(
        model(batch.x, batch.edge_index, search=batch.search), model(data.x, data.edge_index).repeat(2, 1)
    )
    for search in (plain.search, sgn_fast.precompute(data, 3, mode), fold(data, 3, mode, max_degree=5)):
        with pytest.raises(ValueError, match=r"this layer has .* max_degree=4"):
            model(data.x, data.edge_index, search=search)
    mixed = Batch.from_data_list([capped, plain])
    with pytest.raises(ValueError, match="mixes graphs"):
        model(mixed.x, mixed.edge_index, search=mixed.search)


@pytest.mark.parametrize(("delta", "cap"), [(1, None), (2, None), (3, 12)])
def test_dfs_blocks_around_a_hub_share_their_entries(delta, cap):
    graph = nx.compose(nx.wheel_graph(36), nx.gnm_random_graph(60, 70, seed=0))
    if delta == 1:
        graph = nx.gnp_random_graph(40, 0.9, seed=0)
    graph.graph["max_degree"] = cap
    edges, x = edges_of(graph), torch.randn(len(graph), 3).double()
    conv = SGNConv(3, 6, delta, "dfs", hidden_channels=3, mlp=torch.nn.Identity(), max_degree=cap).double()
    expected = pair_loop.scaled_aggregate(conv, graph, x)
    assert_close(conv(x, edges)[:, 3:], expected)
    raw = sum(pair_loop.dfs_term(graph, delta, at + 1)[0] @ x @ conv.weight[at] for at in range(delta))
    assert_close(aggregate(x, edges, conv.weight[:delta], "dfs", max_degree=cap), raw)
    if delta == 2:
        in_blocks = (sgn_fast.precompute(edges, delta, "dfs").link < 0).sum()
        assert fold(edges, delta, "dfs").num_entries < 1.5 * in_blocks
