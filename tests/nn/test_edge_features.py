"""The edge term, the narrow form and the plain neighbour term."""

import networkx as nx
import pytest
import torch
from samples import data_of, edges_of, poster, union
from torch.testing import assert_close
from torch_geometric.explain import Explainer, GNNExplainer, PGExplainer
from torch_geometric.nn import GINEConv, GPSConv, Sequential, SimpleConv
from torch_geometric.utils import get_num_hops, to_undirected

import sgn_fast
from sgn_fast.nn import SGN, SGNConv
from sgn_fast.nn._terms import Form
from sgn_fast.transforms import AddSearch

FORMS = [{}, {"term_channels": None}, {"scaled": False}, {"carry": True}, {"neighbour_term": True}]


@pytest.fixture
def data():
    data = data_of(union())
    data.edge_attr = torch.randn(data.num_edges, 2)
    return data


def both_ways(data):
    return torch.cat([data.edge_index, data.edge_index.flip(0)], 1), data.edge_attr.repeat(2, 1)


def test_the_narrow_layer_equals_its_formula(data, mode):
    conv = SGNConv(
        3, 5, 3, mode, edge_dim=2, term_channels=2, hidden_channels=3, eps=0.3, neighbour_term=True
    )
    edges, x = to_undirected(data.edge_index), data.x
    edge_attr = torch.randn(edges.size(1), 2)
    gine = GINEConv(conv.hidden, eps=0.3, edge_dim=2)
    gine.lin = conv.edge_encoder
    terms = conv._prepare(x, edges, None)[0].structure
    assert terms.form == Form(3, mode, True, mode == "dfs")
    matrix = terms.sums(torch.eye(len(x))).view(len(x), 4, len(x))
    g = torch.einsum("utw,wc,kc,tkd->ud", matrix, x, conv.narrow.weight, conv.weight)
    g += terms.counts @ conv.count_weight + SimpleConv("mean")(x, edges) @ conv.neighbour_weight
    assert_close(conv(x, edges, edge_attr), conv.output((gine(x, edges, edge_attr) + g).relu()))


@pytest.mark.parametrize("options", FORMS)
def test_an_own_mlp_gets_gines_sum_and_the_same_aggregate(data, mode, options):
    def run(conv):
        out = conv(data.x, *both_ways(data))
        return out[0] if conv.form.carry else out

    options = {"mode": mode, "edge_dim": 2, "hidden_channels": 3, **options}
    conv, own = SGNConv(3, 4, **options), SGNConv(3, 4, mlp=torch.nn.Identity(), **options)
    own.load_state_dict(conv.state_dict(), strict=False)
    gine = GINEConv(torch.nn.Identity())
    edges, edge_attr = both_ways(data)
    joined = run(own)
    assert_close(joined[:, :3], gine(data.x, edges, conv.edge_encoder(edge_attr)))
    hidden = conv.hidden(joined) if conv.narrow is None else conv.hidden(joined[:, :3]) + joined[:, 3:]
    assert_close(run(conv), conv.output(hidden.relu()), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("options", FORMS)
def test_order_direction_repeats_and_loops_change_nothing(data, mode, options):
    model = SGN(3, 8, 2, mode=mode, edge_dim=2, **options).double()
    x, data.edge_attr = data.x.double(), data.edge_attr.double()
    expected = model(x, data.edge_index, edge_attr=data.edge_attr)
    edges, edge_attr = both_ways(data)
    assert_close(model(x, edges, edge_attr), expected)
    kept = torch.cat([torch.arange(7, edges.size(1)), torch.tensor([20, 20, 21])])
    edges = torch.cat([edges[:, kept], torch.arange(3).expand(2, 3)], 1)
    edge_attr, order = torch.cat([edge_attr[kept], edge_attr[:3]]), torch.randperm(len(kept) + 3)
    assert_close(model(x, edges[:, order], edge_attr[order]), expected)


def test_opposite_listings_keep_their_own_features():
    conv, x, edge_attr = SGNConv(3, 4, edge_dim=2), torch.randn(3, 3), torch.randn(3, 2)
    out = conv(x, torch.tensor([[0, 1, 1], [1, 0, 2]]), edge_attr)
    one_way = torch.tensor([[0, 1], [1, 2]])
    assert_close(out[1], conv(x, one_way, edge_attr[[0, 2]])[1])
    assert_close(out[0], conv(x, one_way, edge_attr[[1, 2]])[0])


def test_edges_reordered_in_place_are_noticed(data):
    conv = SGNConv(3, 4, edge_dim=2, cached=True)
    expected = conv(data.x, data.edge_index, data.edge_attr)
    data.edge_index.copy_(data.edge_index.flip(1))
    assert_close(conv(data.x, data.edge_index, data.edge_attr.flip(0)), expected)


def test_weights_and_searches_in_every_place(data, mode):
    conv, model = SGNConv(3, 4, mode=mode, edge_dim=1), SGN(3, 8, 2, mode=mode, edge_dim=1)
    x, edges, weight = data.x, data.edge_index, data.edge_attr[:, 0]
    for layer in (conv, model):
        expected = layer(x, edges, edge_attr=weight[:, None])
        assert not layer(x, edges, weight + 1).allclose(expected)
        assert_close(layer(x, edges, edge_weight=weight), expected)
        for search in (AddSearch(mode=mode)(data).search, sgn_fast.precompute(data, 2, mode)):
            assert_close(layer(x, edges, weight, search=search), expected)
    stack = Sequential("x, edges, weight, search", [(conv, "x, edges, weight, search -> x")])
    assert_close(stack(x, edges, weight, search), conv(x, edges, weight))
    assert (model.supports_edge_weight, model.supports_edge_attr) == (True, True)


@pytest.mark.parametrize("size", [0, 3])
def test_graphs_without_edges(size):
    data, model = data_of(nx.empty_graph(size)), SGN(3, 8, 2, edge_dim=2, neighbour_term=True)
    out = model(data.x, data.edge_index, torch.empty(0, 2))
    out.sum().backward()
    assert out.shape == (size, 8)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_inside_gps_with_a_lazy_edge_width(data):
    gps, edge_attr = GPSConv(3, SGNConv(3, 3, edge_dim=-1)), data.edge_attr.requires_grad_()
    gps(data.x, data.edge_index, edge_attr=edge_attr).sin().sum().backward()
    assert edge_attr.grad.abs().sum(1).all()


def test_autocast_at_a_hub():
    data, model = data_of(nx.star_graph(300)), SGN(3, 8, 2, edge_dim=2, neighbour_term=True)
    edge_attr = torch.randn(300, 2)
    exact = model(data.x, data.edge_index, edge_attr)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = model(data.x, data.edge_index, edge_attr)
    mixed.float().sum().backward()
    assert_close(mixed.float(), exact, rtol=0, atol=0.03 * exact.abs().max().item())


@pytest.mark.parametrize("make", [lambda **kw: SGNConv(3, 4, **kw), lambda **kw: SGN(3, 8, 2, **kw)])
def test_bad_edge_features_raise(data, make):
    layer, x, edges, edge_attr = make(edge_dim=2), data.x, data.edge_index, data.edge_attr
    with pytest.raises(ValueError, match="make it with edge_dim="):
        make()(x, edges, edge_attr)
    with pytest.raises(ValueError, match="needs edge_attr"):
        layer(x, edges)
    with pytest.raises(ValueError, match="has edge_dim=2"):
        layer(x, edges, edge_attr[:, 0])
    with pytest.raises(ValueError, match=f"has 5 rows, but edge_index lists {data.num_edges}"):
        layer(x, edges, edge_attr[:5])
    with pytest.raises(TypeError, match="Embed categories"):
        layer(x, edges, edge_attr.long())
    with pytest.raises(ValueError, match="not both"):
        layer(x, edges, edge_attr=edge_attr, edge_weight=edge_attr[:, 0])
    with pytest.raises(ValueError, match="edge_dim is 0"):
        make(edge_dim=0)
    with pytest.raises(ValueError, match="term_channels needs"):
        make(term_channels=4, carry=True)


def test_pyg_counts_the_hops_that_a_model_reaches():
    assert get_num_hops(SGN(3, 8, 2, delta=3)) == 6
    assert get_num_hops(SGNConv(3, 8, 2, "dfs")) == 4


def explainer_of(model, algorithm, kind="model"):
    config = {"mode": "regression", "task_level": "node", "return_type": "raw"}
    return Explainer(model, algorithm, kind, config, edge_mask_type="object")


@pytest.mark.parametrize("options", [{"edge_dim": 2}, {"neighbour_term": True}])
def test_the_explainers_mask_reaches_the_edges_that_are_heard(options):
    x, edges = torch.randn(9, 3), to_undirected(edges_of(poster()))
    extras = {"edge_attr": torch.randn(edges.size(1), 2)} if "edge_dim" in options else {}
    model = SGN(3, 16, 1, 1, **options)
    before, explainer = model(x, edges, **extras), explainer_of(model, GNNExplainer(epochs=3))
    assert (explainer(x, edges, index=4, **extras).edge_mask > 0).equal(edges[1] == 4)
    assert_close(model(x, edges, **extras), before)

    mask = (edges[1] != 4).float()
    masked = explainer.get_masked_prediction(x, edges, edge_mask=mask, **extras)
    assert (~masked.isclose(before, atol=1e-6)).flatten().nonzero().tolist() == [[4]]


def test_an_explainer_that_learns_from_embeddings(data):
    explainer = explainer_of(SGN(3, 8, 2, 1, edge_dim=2), PGExplainer(epochs=1), "phenomenon")
    extras = {"target": torch.randn(data.num_nodes, 1), "index": 3, "edge_attr": data.edge_attr}
    explainer.algorithm.train(0, explainer.model, data.x, data.edge_index, **extras)
    mask = explainer(data.x, data.edge_index, **extras).edge_mask
    assert mask[:6].all()
    assert not mask[12:].any()
