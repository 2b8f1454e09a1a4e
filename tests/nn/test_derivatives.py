"""Forward-mode derivatives, torch.func, and features with a batch dimension."""

import pytest
import torch
from samples import data_of, edges_of, poster
from torch.autograd import forward_ad
from torch.testing import assert_close

from sgn_fast.nn import SGN, aggregate
from sgn_fast.nn._sparse import Rows, Sparse
from sgn_fast.transforms import AddSearch

FORMS = [{}, {"scaled": False}, {"carry": True}, {"edge_dim": 2, "neighbour_term": True}]


@pytest.fixture(params=FORMS, ids=str)
def network(request, mode):
    """A function of x, on edges that no layer has met yet."""
    model = SGN(3, 4, 2, 2, mode=mode, act="tanh", **request.param).double()
    edges = edges_of(poster())
    edge_attr = torch.randn(edges.size(1), 2).double() if "edge_dim" in request.param else None
    return lambda x: model(x, edges, edge_attr)


@pytest.fixture
def x():
    return torch.randn(9, 3, dtype=torch.float64)


@pytest.mark.parametrize("gradients", [False, True])
def test_forward_mode_equals_differences(network, x, gradients):
    direction = torch.randn_like(x)
    with torch.set_grad_enabled(gradients):
        _, by_func = torch.func.jvp(network, (x,), (direction,))
        with forward_ad.dual_level():
            by_duals = forward_ad.unpack_dual(network(forward_ad.make_dual(x, direction))).tangent
    expected = (network(x + 1e-7 * direction) - network(x - 1e-7 * direction)) / 2e-7
    assert_close((by_func, by_duals), (expected, expected), rtol=1e-5, atol=1e-5)


def test_jacobians_equal_autograds(network, x):
    with torch.no_grad():
        found = torch.func.jacrev(network)(x), torch.func.jacfwd(network)(x)
    expected = torch.autograd.functional.jacobian(network, x)
    assert_close(found, (expected, expected))


def test_batches_equal_their_samples(network):
    batch = torch.randn(2, 3, 9, 3, dtype=torch.float64, requires_grad=True)
    mapped = torch.vmap(network, 1, 1)(batch)
    expected = torch.stack([network(x) for x in batch.flatten(0, 1)]).unflatten(0, (2, 3))
    for found in (mapped, network(batch)):
        assert_close(found, expected)
        assert_close(
            *(torch.autograd.grad(y.sin().sum(), batch, retain_graph=True) for y in (found, expected))
        )


def test_gradients_for_each_sample_with_the_graph_as_an_argument(mode):
    data, model = AddSearch(mode=mode)(data_of(poster())), SGN(3, 4, 1, mode=mode, edge_dim=1)
    batch, weights = torch.randn(2, 9, 3), torch.rand(2, data.num_edges)

    def loss(parameters, x, edges, weight, search):
        return torch.func.functional_call(model, parameters, (x, edges, weight), {"search": search}).sum()

    parameters, edges = dict(model.named_parameters()), data.edge_index
    found = torch.vmap(torch.func.grad(loss), (None, 0, None, 0, None))(
        parameters, batch, edges, weights, data.search
    )
    expected = torch.autograd.grad(model(batch[1], edges, weights[1]).sum(), list(parameters.values()))
    assert_close([each[1] for each in found.values()], list(expected))
    by_weight = torch.vmap(lambda weight: model(batch[0], edges, weight))(weights)
    assert_close(by_weight[1], model(batch[0], edges, weights[1]))
    assert_close(model(batch[0], edges, weights[..., None]), by_weight)
    with pytest.raises(ValueError, match="cannot map over graphs"):
        torch.vmap(lambda edges: model(batch[0], edges, weights[0]))(edges[None])


def test_the_aggregates_hessian(mode, x):
    edges, weight = edges_of(poster()), torch.randn(2, 3, 3, dtype=torch.float64)

    def loss(x):
        return aggregate(x, edges, weight, mode).sin().sum()

    assert_close(torch.func.hessian(loss)(x), torch.autograd.functional.hessian(loss, x))
    assert_close(aggregate(x.expand(2, 9, 3), edges, weight, mode)[1], aggregate(x, edges, weight, mode))


def test_dropout_under_vmap_follows_its_randomness():
    dropout = SGN(3, 8, 1, dropout=0.5).dropout
    first, second = torch.vmap(dropout, randomness="different")(torch.ones(2, 5000))
    assert not first.equal(second)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_long_rows_can_be_summed_in_pieces(dtype):
    matrix = torch.randn(6, 9) * (torch.arange(9) < torch.tensor([0, 9, 3, 0, 4, 0])[:, None])
    csr, dense = matrix.to_sparse_csr(), torch.randn(9, 2, requires_grad=True)
    rows = Rows(csr.crow_indices().to(dtype), csr.col_indices().to(dtype), csr.values()).split(3)
    assert rows.pieces[0].tolist() == [0, 3, 6, 9, 12, 15, 16]
    outputs = Sparse(rows, None).times(dense), matrix @ dense
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(out.sin().sum(), dense) for out in outputs))
