"""`SGN.inference` gives what `forward` does, within its memory; and what cannot fit is refused at once."""

import networkx as nx
import numpy as np
import pytest
import torch
from samples import data_of, edges_of, with_hubs
from torch.testing import assert_close

import sgn_fast
from sgn_fast.nn import SGN, _inference, fold

OPTIONS = [
    {},
    {"delta": 1},
    {"delta": 3, "max_degree": 6, "norm": "batch", "jk": "cat"},
    {"delta": 6, "norm": "layer", "act_first": True},
    {"scaled": False, "jk": "max", "norm": "graph"},
    {"edge_dim": 2, "neighbour_term": True},
    {"edge_dim": 2, "term_channels": None},
    {"carry": True},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("small_chunks", [False, True])
def test_inference_equals_forward(mode, options, small_chunks, monkeypatch):
    if small_chunks:
        monkeypatch.setattr(_inference, "_CHUNK_BYTES", 500)
        monkeypatch.setattr(_inference, "_HOST_SLICE_BYTES", 20_000)
    data, model = data_of(with_hubs(200)), SGN(3, 8, 3, 2, mode=mode, dropout=0.5, **options).double()
    x, edges = data.x.double(), torch.cat([data.edge_index, data.edge_index[:, :9]], 1)
    edge_attr = torch.randn(edges.size(1), 2).double() if "edge_dim" in options else None
    model(x, edges, edge_attr=edge_attr)
    out = model.inference(x, edges, edge_attr=edge_attr)
    assert model.training
    assert not out.requires_grad
    assert_close(out, model.eval()(x, edges, edge_attr=edge_attr))


def test_other_forms_of_input(tmp_path, mode):
    data, model = data_of(with_hubs()), SGN(-1, 8, 2, mode=mode).eval()
    np.save(tmp_path / "x.npy", data.x.double().numpy())
    out = model.inference(np.load(tmp_path / "x.npy", mmap_mode="r"), sgn_fast.Graph(data))
    assert_close(out, model(data.x, data.edge_index))
    adjacency = (
        torch.zeros(len(out), len(out)).index_put_(tuple(data.edge_index), torch.tensor(1.0)).to_sparse()
    )
    assert_close(model.inference(data.x.to_sparse(), adjacency), out)
    weighted, weights = SGN(3, 8, 1, mode=mode, edge_dim=1), torch.rand(data.num_edges)
    assert_close(
        weighted.inference(data.x, data, weights.numpy()), weighted(data.x, data.edge_index, weights)
    )
    with pytest.raises(ValueError, match="whose order it follows"):
        weighted.inference(data.x, adjacency, weights)
    assert model.inference(data.x[:0], data.edge_index[:, :0]).shape == (0, 8)
    assert_close(model.inference(data.x, data.edge_index[:, :0]), model(data.x, data.edge_index[:, :0]))


def test_memory_and_progress(mode):
    edges, x, model = edges_of(nx.wheel_graph(1200)), torch.randn(1200, 3), SGN(3, 8, 2, delta=3, mode=mode)
    reports = []
    out = model.inference(x, edges, max_memory=6e6, progress=lambda *report: reports.append(report))
    assert_close(out, model(x, edges), rtol=1e-4, atol=1e-4)
    assert reports == sorted(reports)
    assert reports[-1] == ("layer 2 of 2", 1200, 1200)
    with pytest.raises(MemoryError, match="a few vectors a vertex"):
        model.inference(x, edges, max_memory=1e5)

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.inference(x, edges, progress=stop)
    assert model.training


def assert_names_the_ways_out(call):
    with pytest.raises(MemoryError) as refusal:
        call()
    assert all(way in str(refusal.value) for way in ("fanout=", "max_degree=", "SearchLoader"))


def test_what_cannot_fit_is_refused_before_it_is_made():
    star, x = edges_of(nx.star_graph(49_999)), torch.ones(50_000, 1)
    assert_names_the_ways_out(lambda: SGN(1, 256, 2, carry=True)(x, star))
    assert_names_the_ways_out(lambda: fold(star, 3, max_memory=1e9))
    assert_names_the_ways_out(lambda: fold(edges_of(nx.wheel_graph(50_000)), 2, "dfs", max_memory=1e9))
    many = torch.ones(1, 1, 1).expand(10**9, 50, 1)
    assert_names_the_ways_out(lambda: SGN(1, 64, 2)(many, edges_of(nx.path_graph(50))))
