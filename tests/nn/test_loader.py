"""`SearchLoader`: exact batches, unbiased draws, PyG's conventions, workers and `DistributedDataParallel`."""

import copy
import pickle
import sys

import numpy as np
import pytest
import torch
from samples import data_of, with_hubs
from torch.nn.parallel import DistributedDataParallel
from torch.testing import assert_close
from torch.utils.data import DistributedSampler
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.transforms import ToSparseTensor

import sgn_fast
from sgn_fast.loader import SearchLoader
from sgn_fast.nn import SGN, SGNConv, Structure, fold


def output(model, batch):
    return model(batch.x, batch.edge_index, edge_attr=batch.edge_attr, search=batch.search)[
        : batch.batch_size
    ]


@pytest.mark.parametrize("sizes", [[-1, -1], [500, 500], [-1, 500]], ids=str)
@pytest.mark.parametrize(
    "options",
    [{"delta": 1}, {"jk": "cat"}, {"delta": 3, "max_degree": 5}, {"edge_dim": 2, "neighbour_term": True}],
    ids=str,
)
def test_unsampled_batches_give_the_whole_graphs_outputs_and_gradients(mode, sizes, options):
    data, model = data_of(with_hubs(100)), SGN(3, 8, 2, 2, mode=mode, **options).double()
    data.x, edges = data.x.double(), data.edge_index
    data.edge_index = torch.cat([edges, edges[:, :9], edges[:, 5:20].flip(0), edges[:1, :2].repeat(2, 1)], 1)
    if "edge_dim" in options:
        data.edge_attr = torch.randn(data.num_edges, 2).double()
    whole = model(data.x, data.edge_index, edge_attr=data.edge_attr)
    settings = {"max_degree": options.get("max_degree"), "batch_size": 30, "shuffle": True}
    for batch in SearchLoader(data, sizes, model.delta, mode, **settings):
        outs = output(model, batch), whole[batch.n_id[: batch.batch_size]]
        assert_close(*outs)
        assert_close(
            *(torch.autograd.grad(out.sum(), model.encoder.weight, retain_graph=True) for out in outs)
        )


def test_bare_and_unscaled_layers(mode):
    data, convs = data_of(with_hubs(100)), [SGNConv(3, 3, 1, mode, scaled=False) for _ in range(2)]
    search = fold(data, 1, mode, scaled=False)
    (batch,) = SearchLoader(data, [-1, -1], input_nodes=[99, 98, 99], search=search, batch_size=3)
    h, whole, rows = batch.x, data.x, []
    for conv in convs:
        h, whole = conv(h, batch.edge_index, search=batch.search), conv(whole, data.edge_index)
        rows.append(len(h))
    assert len(batch.x) > rows[0] > rows[1] == 3
    assert_close(h, whole[[99, 98, 99]])


def test_a_store_and_sparse_matrices_feed_it(tmp_path, mode, folds):
    data, model = data_of(with_hubs()), SGN(3, 8, 1, delta=3, mode=mode)
    store = sgn_fast.write(data, tmp_path / "store", 3, mode)
    sparse = ToSparseTensor(layout=torch.sparse_csr)(Data(data.x.to_sparse_csr(), data.edge_index))
    (batch,) = SearchLoader(sparse, [100], search=store, batch_size=100)
    assert folds[0] is not None
    assert "adj_t" not in batch
    assert_close(output(model, batch), model.inference(data.x, store))


def test_draws_are_bounded_and_unbiased(mode):
    data = data_of(with_hubs())
    count, exact = data.num_nodes, fold(data, 2, mode).layers[0]
    loader = SearchLoader(data, [4], 2, mode, batch_size=count, neighbour_term=True)
    layers = [next(iter(loader)).search.layers[0] for _ in range(300)]
    drawn = torch.stack([terms.sums(torch.eye(count)) for terms in layers])
    assert (drawn != 0).sum(2).max() == 4
    assert_close(drawn.mean(0), exact.sums(torch.eye(count)), rtol=0, atol=0.04)
    assert layers[0].counts.equal(exact.counts)
    heard = torch.zeros(count, count)
    for terms in layers:
        heard.index_put_((terms.arcs.target, terms.arcs.source), terms.arcs.weight / 300, accumulate=True)
    adjacency = torch.zeros(count, count).index_put_(tuple(data.edge_index), torch.tensor(1.0))
    assert_close(heard, adjacency + adjacency.t(), rtol=0.5, atol=0)


def test_batches_follow_pygs_conventions(mode):
    data = data_of(with_hubs(300))
    data.y, data.names, data.title = (
        torch.arange(data.num_nodes),
        list(map(str, range(data.num_nodes))),
        "hubs",
    )
    data.edge_weight = torch.rand(data.num_edges)
    mask = data.y % 3 == 0
    for seeds, input_id in [(mask, data.y[mask]), (data.y[mask], torch.arange(mask.sum()))]:
        batches = list(SearchLoader(data, [2, 3], mode=mode, input_nodes=seeds, batch_size=8))
        assert torch.cat([batch.input_id for batch in batches]).equal(input_id)
        assert torch.cat([batch.n_id[: batch.batch_size] for batch in batches]).equal(data.y[mask])
    batch = batches[0]
    assert batch.validate()
    assert batch.y.equal(batch.n_id)
    assert len(batch.n_id.unique()) == len(batch.x) < data.num_nodes
    assert (batch.names, batch.title) == (list(map(str, batch.n_id.tolist())), "hubs")
    assert_close(batch.n_id[batch.edge_index].sort(0).values, data.edge_index[:, batch.e_id].sort(0).values)
    assert batch.edge_weight.equal(data.edge_weight[batch.e_id])
    assert batch.to("meta").search.device.type == "meta"


def test_draws_follow_torchs_seed(mode):
    data = data_of(with_hubs(300))

    def epochs(seed):
        torch.manual_seed(seed)
        loader = SearchLoader(data, [2, 2], mode=mode, input_nodes=[0, 1], batch_size=2)
        return [batch.n_id.tolist() for _ in range(2) for batch in loader]

    first, second = epochs(0)
    assert first != second
    assert [first, second] == epochs(0) != epochs(1)


def test_mistakes_are_named():
    data = data_of(with_hubs())
    batch = next(iter(SearchLoader(data, [2, 2], mode="dfs")))
    for options, message in [
        ({"num_layers": 3}, "2 entries, but the model has 3 layers"),
        ({"delta": 3}, "made with delta=2"),
        ({"scaled": False}, "suit scaled layers"),
        ({"carry": True}, "suit scaled layers"),
        ({"neighbour_term": True}, "neighbour_term=True"),
    ]:
        with pytest.raises(ValueError, match=message):
            output(SGN(3, 8, **{"num_layers": 2, "mode": "dfs"} | options), batch)
    with pytest.raises(ValueError, match="stale"):
        SGN(3, 8, 2, mode="dfs")(data.x, data.edge_index, search=batch.search)
    for each in (batch, batch.clone().to("cpu"), pickle.loads(pickle.dumps(batch)), copy.deepcopy(batch)):
        with pytest.raises(ValueError, match=r"pass search=batch\.search"):
            SGN(3, 8, 2, mode="dfs")(each.x, each.edge_index)
    (whole,) = SearchLoader(data, [2, -1], batch_size=data.num_nodes)
    with pytest.raises(ValueError, match="several layers"):
        SGNConv(3, 3)(whole.x, whole.edge_index, search=whole.search)
    assert type(GCNConv(3, 3)(batch.x, batch.edge_index)) is torch.Tensor
    with pytest.raises(TypeError, match="a mask or ids"):
        SearchLoader(data, [2], input_nodes=torch.ones(data.num_nodes, dtype=torch.uint8))
    for sizes, options, message in [
        ([0], {}, "holds 0"),
        ([-2], {}, "num_neighbors is -2"),
        ([2], {"input_nodes": [99]}, "holds 99"),
        ([5], {"search": fold(data, fanout=4)}, "fanout=4"),
        ([-1], {"search": fold(data, fanout=4)}, "fanout=4"),
        ([2], {"search": sgn_fast.precompute(data.edge_index[:, 1:])}, "stale"),
        ([2], {"search": fold(data), "delta": 3}, "made with delta=2"),
        ([2], {"search": fold(data.edge_index[:, 1:], fanout=4)}, "stale"),
    ]:
        with pytest.raises(ValueError, match=message):
            SearchLoader(data, sizes, **options)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_with_a_saved_structure_and_mapped_features(tmp_path, start):
    data = data_of(with_hubs(2000), channels=32)
    np.save(tmp_path / "x.npy", data.x.numpy())
    fold(data, fanout=16).save(tmp_path / "structure")
    mapped = Data(np.load(tmp_path / "x.npy", mmap_mode="r"), data.edge_index)
    settings = {"search": Structure.load(tmp_path / "structure"), "input_nodes": [0] * 4, "timeout": 400}
    loader = SearchLoader(
        mapped, [3, 3], num_workers=1 + (start == "fork"), multiprocessing_context=start, **settings
    )
    assert len(pickle.dumps(loader.collate_fn)) < data.x.nbytes / 4
    batches = list(loader)
    assert len({tuple(batch.n_id.tolist()) for batch in batches}) == 4
    for batch in batches:
        assert batch.x.equal(data.x[batch.n_id])
        assert output(SGN(32, 8, 2), batch).shape == (1, 8)


def train_one_rank(rank, folder, data, model):
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", (folder / "meeting").as_uri(), rank=rank, world_size=2)
    model = DistributedDataParallel(copy.deepcopy(model))
    sampler = DistributedSampler(range(data.num_nodes), shuffle=False)
    for batch in SearchLoader(data, [-1, -1], sampler=sampler, batch_size=13):
        output(model, batch).sum().backward()
    torch.save(model.module.encoder.weight.grad, folder / f"{rank}.pt")
    torch.distributed.destroy_process_group()


@pytest.mark.skipif(sys.platform == "win32", reason="the loopback interface has no fixed name")
def test_two_processes_share_an_epoch(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    data, model = data_of(with_hubs()), SGN(3, 8, 2, 2)
    torch.multiprocessing.spawn(train_one_rank, (tmp_path, data, model), nprocs=2)
    model(data.x, data.edge_index).sum().backward()
    for rank in range(2):
        assert_close(2 * torch.load(tmp_path / f"{rank}.pt"), model.encoder.weight.grad, rtol=1e-4, atol=1e-4)
