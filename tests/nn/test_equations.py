"""The layers against the literal loop over pairs, and what follows from the equations."""

import networkx as nx
import pair_loop
import pytest
import torch
from samples import assorted, data_of, edges_of, layered, poster, union
from torch.testing import assert_close
from torch_geometric.data import Batch
from torch_geometric.nn import GIN, global_add_pool
from torch_geometric.utils import k_hop_subgraph, to_undirected

import sgn_fast
from sgn_fast.nn import SGN, SGNConv, aggregate


def assert_same_with_gradients(ours, literal, inputs):
    assert_close(ours, literal, rtol=1e-10, atol=1e-9)
    direction = torch.randn_like(ours)
    gradients = [torch.autograd.grad(out, inputs, direction) for out in (ours, literal)]
    assert_close(*gradients, rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize("delta", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("given", [False, True])
def test_aggregate_equals_the_loop(mode, delta, given):
    graph = union()
    x = torch.randn(len(graph), 3, dtype=torch.float64, requires_grad=True)
    weight = torch.randn(delta, 3, 3, dtype=torch.float64, requires_grad=True)
    search = sgn_fast.precompute(graph, delta, mode) if given else None
    ours = aggregate(x, edges_of(graph), weight, mode, search=search)
    assert_same_with_gradients(ours, pair_loop.aggregate(graph, x, weight, mode), [x, weight])


@pytest.mark.parametrize("delta", [1, 2, 3, 4])
@pytest.mark.parametrize("carry", [False, True])
def test_three_unscaled_layers_equal_the_loop(mode, delta, carry):
    graph = union()
    x = torch.randn(len(graph), 3, dtype=torch.float64, requires_grad=True)
    options = {"hidden_channels": 3, "scaled": False, "carry": carry, "eps": 0.3, "train_eps": True}
    mlps = [torch.nn.Sequential(torch.nn.Linear(6, 3), torch.nn.Softsign()) for _ in range(3)]
    convs = torch.nn.ModuleList(SGNConv(3, 3, delta, mode, mlp=mlp, **options) for mlp in mlps).double()
    ours, our_pairs, literal, literal_pairs = x, None, x, {}
    for conv in convs:
        ours = conv(ours, edges_of(graph), pairs=our_pairs)
        if carry:
            ours, our_pairs = ours
        literal, literal_pairs = pair_loop.layer(conv, graph, literal, literal_pairs if carry else None)
    assert_same_with_gradients(ours, literal, [x, *convs.parameters()])


@pytest.mark.parametrize("delta", [1, 2, 3, 4])
def test_the_scaled_layer_equals_its_formula(mode, delta):
    graph = union()
    x = torch.randn(len(graph), 5, dtype=torch.float64, requires_grad=True)
    conv = SGNConv(5, 2, delta, mode, hidden_channels=4, eps=0.3, train_eps=True).double()
    h = conv.project(x)
    joined = torch.cat([(1 + conv.eps) * h, pair_loop.scaled_aggregate(conv, graph, h)], dim=1)
    literal = conv.output(conv.hidden(joined).relu())
    ours = conv(x, edges_of(graph))
    assert_close(ours, literal)
    assert_close(
        *(torch.autograd.grad(out.square().sum(), [x, *conv.parameters()]) for out in (ours, literal))
    )

    mlp = torch.nn.Sequential(conv.hidden, torch.nn.ReLU(), conv.output)
    own = SGNConv(5, 2, delta, mode, hidden_channels=4, eps=0.3, mlp=lambda joined: mlp(joined)).double()
    own.load_state_dict(conv.state_dict(), strict=False)
    assert_close(own(x, edges_of(graph)), ours)


def test_second_derivatives(mode):
    x = torch.randn(9, 2, dtype=torch.float64, requires_grad=True)
    weight = torch.randn(2, 2, 2, dtype=torch.float64, requires_grad=True)
    edges = edges_of(poster())
    assert torch.autograd.gradgradcheck(
        lambda x, weight: aggregate(x, edges, weight, mode).sin(), [x, weight]
    )


@pytest.mark.parametrize("carry", [False, True])
def test_renumbering_permutes_the_output(mode, carry):
    data = data_of(union())
    model = SGN(3, 8, 2, 4, delta=3, mode=mode, carry=carry).double()
    new_id = torch.randperm(data.num_nodes)
    edges = new_id[data.edge_index]
    loops = torch.arange(5).expand(2, 5)
    messy = torch.cat([edges.flip(0), loops, edges[:, :7]], dim=1)
    renumbered = model(data.x.double()[new_id.argsort()], messy[:, torch.randperm(messy.size(1))])
    assert_close(renumbered[new_id], model(data.x.double(), data.edge_index))


@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize(("delta", "scaled"), [(2, True), (12, True), (12, False)])
def test_a_batch_equals_its_graphs_alone(mode, carry, delta, scaled):
    graphs = [data_of(graph) for graph in [nx.empty_graph(0), *assorted()]]
    model = SGN(3, 8, 2, 4, delta, mode, carry, scaled=scaled).double()
    batch = Batch.from_data_list(graphs)
    alone = [model(graph.x.double(), graph.edge_index) for graph in graphs]
    assert_close(model(batch.x.double(), batch.edge_index), torch.cat(alone))
    sum(out.sum() for out in alone).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_the_largest_delta_costs_only_the_depth_of_the_graph(mode):
    x, edges, weight = torch.randn(9, 2), edges_of(poster()), torch.randn(255, 2, 2)
    assert_close(aggregate(x, edges, weight, mode), aggregate(x, edges, weight[:5], mode))
    assert SGNConv(2, 2, 255, mode, hidden_channels=2)._prepare(x, edges, None)[0].structure.depth == 8


def test_threads_do_not_change_the_result(mode):
    data = data_of(nx.powerlaw_cluster_graph(1500, 2, 0.3, seed=0))
    found = []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        terms = SGNConv(3, 3, 3, mode)._prepare(data.x, data.edge_index.clone(), None)[0].structure
        found.append((terms.factors, terms.counts))
    assert_close(*found, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("carry", [False, True])
def test_hubs_stay_finite_in_half_precision(mode, dtype, carry):
    data = data_of(nx.wheel_graph(300))
    data.x = 300 + data.x
    model = SGN(3, 8, 2, 4, mode=mode, carry=carry)
    exact = model(data.x, data.edge_index)
    with torch.autocast("cpu", dtype):
        mixed = model(data.x, data.edge_index)
    mixed.float().mean().backward()
    assert mixed.dtype == dtype
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    tolerance = 0.05 * exact.abs().max().item()
    assert_close(mixed.float(), exact, rtol=0, atol=tolerance)
    assert_close(model.to(dtype)(data.x.to(dtype), data.edge_index).float(), exact, rtol=0, atol=tolerance)


def test_raw_sums_leave_autocast(mode):
    x, edges, weight = torch.full((300, 2), 300.0), edges_of(nx.wheel_graph(300)), torch.ones(2, 2, 2)
    conv = SGNConv(2, 2, mode=mode, hidden_channels=2, scaled=False)
    with torch.autocast("cpu", torch.float16):
        mixed = aggregate(x.half(), edges, weight, mode), conv(x, edges)
    assert mixed[0].max() > torch.finfo(torch.float16).max
    assert_close(mixed, (aggregate(x, edges, weight, mode), conv(x, edges)))


def test_path_counts_are_exact_past_32_bits():
    x = torch.zeros(3 * 34, 1, dtype=torch.float64)
    x[0] = 1
    # Vertex 0 reaches the last layer as its own root along 3^32 paths; no other root lies behind it.
    out = aggregate(x, edges_of(layered(3, 34)), torch.ones(33, 1, 1, dtype=torch.float64))
    assert out[-1].item() == 3**32


@pytest.mark.parametrize(("dtype", "depth"), [(torch.float16, 12), (torch.float32, 70)])
def test_a_coefficient_too_large_for_the_type_raises_unless_scaled(dtype, depth):
    x, edges = torch.randn(4 * depth, 2).to(dtype), edges_of(layered(4, depth))
    with pytest.raises(OverflowError, match=f"{dtype} cannot hold"):
        aggregate(x, edges, torch.ones(depth, 2, 2, dtype=dtype))
    conv = SGNConv(2, 2, depth, hidden_channels=2).to(dtype)
    torch.nn.init.constant_(conv.weight, 0.5)
    assert conv(x, edges).isfinite().all()


TWO_TRIANGLES = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))


@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize(
    "pair",
    [(nx.complete_bipartite_graph(3, 3), nx.circular_ladder_graph(3)), (TWO_TRIANGLES, nx.cycle_graph(6))],
)
def test_the_default_layer_learns_what_gin_cannot_see(mode, carry, pair):
    batch, x, y = Batch.from_data_list([data_of(graph) for graph in pair]), torch.ones(12, 1), torch.arange(2)
    assert_close(*global_add_pool(GIN(1, 16, 2, 2)(x, to_undirected(batch.edge_index)), batch.batch))
    model = SGN(1, 16, 2, 2, mode=mode, carry=carry)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(100):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(global_add_pool(model(x, batch.edge_index), batch.batch), y)
        loss.backward()
        optimiser.step()
    assert loss < 0.05


@pytest.mark.parametrize("carry", [False, True])
def test_a_subgraph_with_enough_hops_gives_the_full_graphs_output(mode, carry):
    data = data_of(nx.circulant_graph(100, [1, 2]))
    x, edges = data.x.double(), to_undirected(data.edge_index)
    model = SGN(3, 8, 2, mode=mode, carry=carry).double()

    def within(hops):
        vertices, kept, seed, _ = k_hop_subgraph(0, hops, edges, relabel_nodes=True)
        return model(x[vertices], kept)[seed.item()]

    reach = 2 * model.delta * (2 if mode == "dfs" else 1)
    assert_close(within(reach + 1), model(x, edges)[0])
    assert carry or not within(reach - 1).allclose(model(x, edges)[0], rtol=1e-12, atol=1e-12)
