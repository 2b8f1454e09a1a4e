"""What a PyG user expects of a layer and a model."""

import copy
import io
import pickle

import pytest
import torch
import torch_geometric.transforms as T
from samples import data_of, edges_of, poster, union
from torch.testing import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.explain.algorithm.utils import set_masks
from torch_geometric.nn import GIN, Sequential

from sgn_fast.nn import SGN, SGNConv, aggregate
from sgn_fast.transforms import AddSearch


@pytest.fixture
def data():
    return data_of(union())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"out_channels": 5, "dropout": 0.5},
        {"act": "leaky_relu", "act_kwargs": {"negative_slope": 0.3}, "act_first": True},
        {"act": torch.nn.Tanh(), "norm": "batch_norm", "norm_kwargs": {"momentum": 0.5}},
        {"act": None, "norm": "graph_norm", "jk": "last"},
        {"jk": "cat", "out_channels": 2, "train_eps": True, "eps": 0.1},
        {"jk": "max", "norm": torch.nn.LayerNorm(8)},
        {"jk": "lstm"},
    ],
)
def test_the_model_takes_what_gin_takes(data, options):
    extras = {"batch": (torch.arange(data.num_nodes) >= 9).long(), "batch_size": 2}
    model, gin = SGN(3, 8, 3, **options), GIN(3, 8, 3, **options)
    out = model(data.x, data.edge_index, **extras)
    assert (out.shape, model.out_channels) == (gin(data.x, data.edge_index, **extras).shape, gin.out_channels)
    out.square().sum().backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_norms_get_the_batch(data):
    model = SGN(3, 8, 2, norm="graph_norm")
    together = model(data.x, data.edge_index, batch=(torch.arange(data.num_nodes) >= 9).long())
    assert_close(together[:9], model(data.x[:9], edges_of(poster())), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("channels", [3, 64])
@pytest.mark.parametrize("make", [lambda size: SGNConv(size, 7), lambda size: SGN(size, 8, 2, 7)])
def test_lazy_layers_share_checkpoints_with_others(make, channels):
    data = data_of(poster(), channels)
    lazy, eager, unused = make(-1), make(channels), copy.deepcopy(make(-1))
    optimiser = torch.optim.SGD(lazy.parameters(), lr=0.1)
    lazy(data.x, data.edge_index).sum().backward()
    optimiser.step()
    for other in (eager, unused):
        other.load_state_dict(lazy.state_dict())
        assert_close(other(data.x, data.edge_index), lazy(data.x, data.edge_index))


def test_reset_parameters_draws_everything_anew(data):
    model = SGN(3, 8, 2, 4, norm="batch_norm", jk="lstm", train_eps=True, mlp=torch.nn.Linear(16, 8))
    assert model.convs[0].mlp is not model.convs[1].mlp
    for parameter in model.parameters():
        torch.nn.init.constant_(parameter, 7)
    model.reset_parameters()
    assert all((parameter != 7).all() for parameter in model.parameters())


def test_copies_of_a_cached_model_agree(data, mode):
    model = SGN(3, 8, 2, 4, mode=mode, cached=True)
    expected = model(data.x, data.edge_index)
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    loaded = SGN(3, 8, 2, 4, mode=mode)
    loaded.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    for other in (copy.deepcopy(model), pickle.loads(pickle.dumps(model)), loaded):
        assert_close(other(data.x, data.edge_index), expected)


@pytest.mark.parametrize(
    ("mode", "carry", "expected"),
    [
        ("bfs", False, [-0.851625, -0.125497, -0.858625]),
        ("dfs", False, [-0.646105, 0.057171, -0.784845]),
        ("bfs", True, [-0.861897, -0.100124, -0.8549]),
        ("dfs", True, [-0.787475, -0.09689, -0.801279]),
    ],
)
def test_checkpoints_of_the_first_release_keep_their_meaning(mode, carry, expected):
    shapes = {"encoder.weight": (4, 1), "encoder.bias": (4,), "lin.weight": (1, 4), "lin.bias": (1,)}
    counts = {"bfs": (14, 8), "dfs": (32, 16)}[mode][carry]
    for layer in ("convs.0", "convs.1"):
        shapes |= {f"{layer}.weight": (3 + (mode == "dfs"), 4, 4), f"{layer}.count_weight": (counts, 4)}
        shapes |= {f"{layer}.hidden.weight": (4, 8), f"{layer}.hidden.bias": (4,), f"{layer}.eps": (1,)}
        shapes |= {f"{layer}.output.weight": (4, 4), f"{layer}.output.bias": (4,)}
    model = SGN(1, 4, 2, 1, 3, mode, carry, act="tanh").double()
    waves = {
        name: torch.arange(torch.Size(shape).numel()).double().view(shape) for name, shape in shapes.items()
    }
    model.load_state_dict({name: (wave**2 + len(name)).sin() / 2 for name, wave in waves.items()})
    out = model(torch.arange(9.0).double()[:, None].cos(), edges_of(poster()))
    assert out.flatten()[[0, 4, 6]].tolist() == pytest.approx(expected, abs=1e-6)


def test_inside_pygs_sequential(data, mode):
    first, second = SGNConv(3, 16, mode=mode), SGNConv(16, 2, mode=mode)
    model = Sequential(
        "x, edge_index", [(first, "x, edge_index -> x"), torch.nn.ReLU(), (second, "x, edge_index -> x")]
    )
    assert_close(
        model(data.x, data.edge_index), second(first(data.x, data.edge_index).relu(), data.edge_index)
    )
    searched = Sequential("x, edge_index, search", [(first, "x, edge_index, search -> x")])
    search = AddSearch(mode=mode)(data).search
    assert_close(searched(data.x, data.edge_index, search), first(data.x, data.edge_index))


@pytest.mark.parametrize(("mode", "carry"), [("bfs", False), ("dfs", False), ("dfs", True)])
def test_compiled_models_agree(data, mode, carry):
    torch.compiler.reset()
    model = SGN(3, 8, 1, 4, mode=mode, carry=carry)
    compiled = torch.compile(model, backend="aot_eager")
    for graph in (data, data_of(poster())):
        outputs = [run(graph.x, graph.edge_index) for run in (model, compiled)]
        assert_close(*outputs)
        assert_close(*(torch.autograd.grad(out.sum(), list(model.parameters())) for out in outputs))


def test_other_forms_of_edges(data, mode):
    conv = SGNConv(3, 4, mode=mode)
    expected = conv(data.x, data.edge_index)
    adjacency = T.ToSparseTensor(layout=torch.sparse_csr)(data).adj_t
    for edges in (
        data.edge_index.int(),
        data.edge_index.contiguous(),
        EdgeIndex(data.edge_index.contiguous()),
        adjacency,
    ):
        assert_close(conv(data.x, edges), expected)
    with pytest.raises(ValueError, match="would ignore the adjacency matrix's weights"):
        conv(data.x, adjacency * 2)


@pytest.mark.parametrize("make", [lambda size: SGNConv(size, 4), lambda size: SGN(size, 8, 2)])
def test_what_would_be_ignored_raises(data, make):
    layer, x, edges = make(3), data.x, data.edge_index
    with pytest.raises(ValueError, match="edge_weight"):
        layer(x, edges, torch.ones(data.num_edges))
    with pytest.raises(ValueError, match="edge_attr"):
        layer(x, edges, edge_attr=torch.ones(data.num_edges, 2))
    with pytest.raises(ValueError, match="bipartite"):
        layer((x, x), edges)
    with pytest.raises(ValueError, match="bipartite"):
        make((3, 3))
    with pytest.raises(TypeError, match="column of ones"):
        layer(None, edges)
    with pytest.raises(TypeError, match="int64"):
        layer(x.long(), edges)
    with pytest.raises(ValueError, match=r"\(vertices, channels\)"):
        layer(x[0], edges)
    with pytest.raises(ValueError, match="below num_nodes=5"):
        layer(x[:5], edges)
    with pytest.raises(ValueError, match="transpose it"):
        layer(x, edges.t())
    with pytest.raises(TypeError, match="search= must come"):
        layer(x, edges, search=data)


def test_bad_settings_raise(data):
    with pytest.raises(ValueError, match="delta is 0"):
        SGNConv(3, 3, delta=0)
    with pytest.raises(ValueError, match="colours only"):
        SGN(3, 3, 2, mode="edge")
    with pytest.raises(ValueError, match="num_layers"):
        SGN(3, 3, 0)
    with pytest.raises(ValueError, match="at least 2 hidden channels"):
        SGN(3, 1, 2)
    with pytest.raises(ValueError, match=r"\(delta, 3, 3\)"):
        aggregate(data.x, data.edge_index, torch.ones(2, 4, 4))
    with pytest.raises(ValueError, match="carry=True"):
        SGNConv(3, 3)(data.x, data.edge_index, pairs=data.x)
    with pytest.raises(ValueError, match="must share delta"):
        SGNConv(3, 3, carry=True)(data.x, data.edge_index, pairs=data.x)


def test_reprs():
    assert repr(SGNConv(3, 4, 1, "dfs", True)) == "SGNConv(3, 4, delta=1, mode='dfs', cached=True)"
    assert repr(SGN(3, 8, 2, 4, carry=True)) == "SGN(3, 4, num_layers=2, delta=2, mode='bfs', carry=True)"


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed(p):
    dropout, x = SGN(3, 8, 1, dropout=p).dropout, torch.ones(7, 30_001, requires_grad=True)
    torch.manual_seed(0)
    out = dropout(x.t())
    assert (out == 0).float().mean(0).tolist() == pytest.approx([p] * 7, abs=0.01)
    assert out.max().item() == pytest.approx(1 / (1 - p), rel=1e-3)
    assert torch.autograd.grad(out.sum(), x)[0].t().equal(out)
    assert not dropout(x.t()).equal(out)
    torch.manual_seed(0)
    assert dropout(x.t()).equal(out)
    assert dropout.eval()(x).equal(x)


@pytest.mark.parametrize(
    "options", [{"norm": "graph"}, {"norm": "layer", "jk": "lstm"}, {"norm": "batch"}], ids=str
)
def test_norms_keep_samples_apart(options):
    edges, x, model = edges_of(poster()), torch.randn(2, 3, 9, 3), SGN(3, 8, 2, **options).eval()
    assert_close(model(x, edges)[1, 2], model(x[1, 2], edges))


def test_second_derivatives_agree_in_either_mode():
    edges, x, model = edges_of(poster()), torch.randn(9, 2).double(), SGN(2, 4, 1, act="tanh").double()

    def total(x):
        return model(x, edges).sum()

    expected = torch.func.jacrev(torch.func.jacrev(total))(x)
    for outer in (torch.func.jacrev, torch.func.jacfwd):
        assert_close(outer(torch.func.jacfwd(total))(x), expected)
    assert_close(torch.autograd.functional.hessian(total, x, vectorize=True), expected)


def test_an_edge_mask_that_nothing_reads_raises():
    edges, model = edges_of(poster()), SGN(3, 8, 1)
    set_masks(model, torch.ones(edges.size(1)), edges)
    with pytest.raises(ValueError, match="this model has neither"):
        model(torch.ones(9, 3), edges)
