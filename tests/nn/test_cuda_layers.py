"""Edge features, split rows and torch.func on a GPU."""

import networkx as nx
import pytest
import torch
from samples import data_of, union
from torch.testing import assert_close

from sgn_fast.nn import SGN

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def output_and_gradients(model, data):
    out = model(data.x, data.edge_index, data.edge_attr)
    return [each.cpu() for each in (out, *torch.autograd.grad(out.square().sum(), list(model.parameters())))]


def with_bonds(graph):
    data = data_of(graph)
    data.x, data.edge_attr = data.x.double(), torch.randn(data.num_edges, 2).double()
    return data


@pytest.mark.parametrize("graph", [union(), nx.wheel_graph(700), nx.empty_graph(3)], ids=str)
def test_edge_features_agree_with_the_host_and_later_steps_never_wait(mode, graph):
    data, model = with_bonds(graph), SGN(3, 8, 2, mode=mode, edge_dim=2, neighbour_term=True).double()
    expected = output_and_gradients(model, data)
    assert_close(output_and_gradients(model.cuda(), data.cuda()), expected, rtol=1e-6, atol=1e-6)
    torch.cuda.set_sync_debug_mode("error")
    try:
        model(data.x, data.edge_index, data.edge_attr).sum().backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_a_hubs_row_is_split(mode):
    data, model = with_bonds(nx.wheel_graph(700)).cuda(), SGN(3, 8, 1, mode=mode, edge_dim=2)
    structure, neighbours = model.convs[0]._prepare(data.x, data.edge_index, None, data.edge_attr)[0]
    for factor in (*structure.factors, neighbours.summing):
        for rows in factor:
            assert (rows.ptr if rows.pieces is None else rows.pieces[0]).diff().max() <= 256


def test_forward_mode_and_batches(mode):
    data, model = with_bonds(union()).cuda(), SGN(3, 8, 2, mode=mode, edge_dim=2).double().cuda()

    def network(x):
        return model(x, data.edge_index, data.edge_attr)

    assert_close(torch.func.jacfwd(network)(data.x), torch.func.jacrev(network)(data.x))
    assert_close(network(data.x.expand(2, -1, -1))[1], network(data.x))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_edge_features_under_autocast(dtype):
    data, model = with_bonds(nx.wheel_graph(400)).cuda(), SGN(3, 16, 2, edge_dim=2).cuda()
    inputs = data.x.float(), data.edge_index, data.edge_attr.float()
    with torch.autocast("cuda", dtype):
        mixed = model(*inputs)
    mixed.float().mean().backward()
    exact = model(*inputs)
    assert_close(mixed.float(), exact, rtol=0, atol=0.03 * exact.abs().max().item())
