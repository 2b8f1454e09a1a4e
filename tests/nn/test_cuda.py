import contextlib

import networkx as nx
import pytest
import torch
from samples import assorted, data_of, union, with_hubs
from torch.testing import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch

import sgn_fast
from sgn_fast.loader import SearchLoader
from sgn_fast.nn import SGN, SGNConv, Structure, aggregate, fold
from sgn_fast.transforms import AddSearch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@contextlib.contextmanager
def on_waiting(action):
    torch.cuda.set_sync_debug_mode(action)
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def output_and_gradients(model, data, **extras):
    out = model(data.x, data.edge_index, **extras)
    return [
        tensor.cpu() for tensor in (out, *torch.autograd.grad(out.square().sum(), list(model.parameters())))
    ]


@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("scaled", [False, True])
def test_the_device_agrees_with_the_host(mode, carry, scaled):
    graphs = [*assorted(), nx.barabasi_albert_graph(100, 2, seed=0)]
    batch = Batch.from_data_list([AddSearch(3, mode)(data_of(graph)) for graph in graphs])
    batch.x = batch.x.double()
    model = SGN(3, 8, 2, 4, 3, mode, carry, scaled=scaled).double()
    expected, precomputed = output_and_gradients(model, batch), sgn_fast.precompute(batch, 3, mode)
    model.cuda()
    for choose in (lambda moved: None, lambda moved: moved.search, lambda moved: precomputed):
        moved = batch.clone().cuda()
        assert_close(output_and_gradients(model, moved, search=choose(moved)), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("size", [0, 3])
def test_graphs_without_edges(mode, size):
    data, model = data_of(nx.empty_graph(size)), SGN(3, 8, 2, mode=mode)
    expected = output_and_gradients(model, data)
    assert_close(output_and_gradients(model.cuda(), data.cuda()), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("source", ["nothing", "cached", "attached", "precomputed"])
def test_the_host_waits_once_for_each_tensor(mode, carry, source):
    data = AddSearch(2, mode)(data_of(union())).cuda()
    search = {"attached": data.search, "precomputed": sgn_fast.precompute(data, 2, mode)}.get(source)
    model = SGN(3, 8, 2, 4, mode=mode, carry=carry, cached=source == "cached").cuda()
    with (
        pytest.warns(UserWarning, match="called a synchronizing") as caught,
        on_waiting("warn"),
        torch.no_grad(),
    ):
        model(data.x, data.edge_index, search=search)
    assert sum("called a synchronizing" in str(warning.message) for warning in caught) == 1
    with on_waiting("error"):
        for _ in range(2):
            model(data.x, data.edge_index, search=search).sum().backward()


def test_a_step_can_be_replayed_as_a_cuda_graph(mode):
    data, model = data_of(union()).cuda(), SGN(3, 8, 2, 4, mode=mode).cuda()

    def gradients():
        return torch.autograd.grad(model(data.x, data.edge_index).square().sum(), list(model.parameters()))

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        gradients()
    with torch.cuda.graph(graph, stream=stream):
        replayed = gradients()
    data.x.normal_()
    graph.replay()
    assert_close(replayed, gradients(), rtol=1e-4, atol=1e-4)


def test_edges_changed_in_place_are_noticed():
    data, conv = AddSearch()(data_of(union())).cuda(), SGNConv(3, 3).cuda()
    conv(data.x, data.edge_index, search=data.search)
    data.edge_index[1, 0] = 8
    with pytest.raises(ValueError, match="stale"):
        conv(data.x, data.edge_index, search=data.search)


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_write_that_torch_does_not_count_is_caught_without_waiting(wrapped):
    data, conv = data_of(union()).cuda(), SGNConv(3, 3).cuda()
    edges = EdgeIndex(data.edge_index) if wrapped else data.edge_index
    before = conv(data.x, edges)
    data.edge_index.data[1, 0] = 8
    with on_waiting("error"):
        conv(data.x, edges)
    torch.cuda.synchronize()
    with pytest.raises(RuntimeError, match="used the old graph"):
        conv(data.x, edges)
    assert_close(conv(data.x, edges), conv(data.x, data.edge_index.clone()))
    assert not conv(data.x, edges).allclose(before)


def test_a_write_to_the_tensor_inside_an_edge_index_is_seen_at_once():
    data, conv = data_of(union()).cuda(), SGNConv(3, 3).cuda()
    edges = EdgeIndex(data.edge_index)
    conv(data.x, edges)
    data.edge_index[1, 0] = 8
    assert_close(conv(data.x, edges), conv(data.x, data.edge_index.clone()))


def test_a_sparse_matrix_is_read_once(folds):
    data, conv = data_of(union()).cuda(), SGNConv(3, 3).cuda()
    size = (data.num_nodes,) * 2
    matrix = torch.sparse_coo_tensor(
        data.edge_index, torch.ones_like(data.edge_index[0]), size
    ).to_sparse_csr()
    first = conv(data.x, matrix)
    with on_waiting("error"):
        second = conv(data.x, matrix)
    assert first.equal(second)
    assert len(folds) == 1


@pytest.mark.parametrize("options", [{}, {"edge_dim": 1, "neighbour_term": True}], ids=str)
def test_structures_batches_and_inference(tmp_path, mode, options):
    data, model = (
        data_of(nx.compose(with_hubs(), nx.star_graph(400))),
        SGN(3, 8, 2, mode=mode, **options).double(),
    )
    data.x, data.edge_attr = data.x.double(), torch.rand(data.num_edges, 1).double() if options else None
    expected, there = model(data.x, data.edge_index, edge_attr=data.edge_attr), data.clone().cuda()
    model.cuda()
    fold(there, 2, mode, dtype=torch.float64).cuda().save(tmp_path / "structure")
    saved = Structure.load(tmp_path / "structure")
    for search in (saved, saved.to("cuda")):
        assert_close(
            model(there.x, there.edge_index, edge_attr=there.edge_attr, search=search).cpu(), expected
        )
    for each in (data, there):
        out = model.inference(each.x, each.edge_index, edge_attr=each.edge_attr)
        assert_close(out, expected.to(each.x.device))
        for batch in SearchLoader(each, [-1, -1], mode=mode, batch_size=300, pin_memory=each is data):
            batch = batch.to("cuda", non_blocking=True)
            out = model(batch.x, batch.edge_index, edge_attr=batch.edge_attr, search=batch.search)
            assert_close(out, expected.cuda()[batch.n_id[: batch.batch_size]])
            out.sum().backward()


def test_what_the_device_cannot_hold_is_refused():
    star = data_of(nx.star_graph(50_000)).cuda()
    with pytest.raises(MemoryError, match="GB free"):
        SGN(3, 256, 2, carry=True).cuda()(star.x, star.edge_index)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("carry", [False, True])
def test_autocast_on_a_hub(mode, dtype, carry):
    data, model = data_of(nx.wheel_graph(400)).cuda(), SGN(3, 16, 2, 4, mode=mode, carry=carry).cuda()
    weight = torch.full((2, 3, 3), 300.0, device="cuda")
    with torch.autocast("cuda", dtype):
        mixed, raw = model(data.x, data.edge_index), aggregate(data.x, data.edge_index, weight, mode)
    mixed.float().mean().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert_close(mixed.float(), model(data.x, data.edge_index), rtol=0.05, atol=0.05)
    assert_close(raw, aggregate(data.x, data.edge_index, weight, mode))


def test_compiled_models_agree():
    data, model = data_of(union()).cuda(), SGN(3, 8, 1, 4, mode="dfs").cuda()
    assert_close(
        output_and_gradients(torch.compile(model), data),
        output_and_gradients(model, data),
        rtol=1e-3,
        atol=1e-3,
    )
