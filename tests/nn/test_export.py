"""With a folded structure as an input, a model can leave Python. Without one, it says that it cannot."""

import io

import networkx as nx
import pytest
import torch
from samples import data_of, poster, union
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves

from sgn_fast.nn import SGN, fold


def inputs_for(model, graph):
    data = data_of(graph)
    options = {"search": fold(data, model.delta, model.mode)}
    if model.supports_edge_attr:
        options["edge_attr"] = torch.randn(data.num_edges, 2)
    return (data.x, data.edge_index.contiguous()), options


@pytest.fixture(params=["bfs", "dfs"])
def model(request):
    options = {"edge_dim": 2, "neighbour_term": True} if request.param == "dfs" else {}
    return SGN(3, 8, 1, 2, 3, request.param, norm="batch_norm", **options).eval()


def test_an_exported_model_takes_other_graphs(model):
    arguments, options = inputs_for(model, union())
    shapes = torch.export.ShapesCollection()
    for tensor in tree_leaves((arguments, options)):
        if tensor.dim():
            shapes[tensor] = {1 if tensor is arguments[1] else 0: torch.export.Dim.AUTO}
    file = io.BytesIO()
    torch.export.save(torch.export.export(model, arguments, options, dynamic_shapes=shapes), file)
    exported = torch.export.load(io.BytesIO(file.getvalue())).module()
    for graph in (poster(), nx.barabasi_albert_graph(80, 3, seed=0), nx.path_graph(2), nx.empty_graph(1)):
        arguments, options = inputs_for(model, graph)
        expected = model(*arguments, edge_attr=options.get("edge_attr"))
        assert_close(exported(*arguments, **options), expected, rtol=1e-5, atol=1e-5)


def test_one_full_graph_serves_graphs_of_other_sizes():
    model = SGN(3, 8, 1, 2, edge_dim=2)
    torch.compiler.reset()
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=True)
    for graph, stance in [(union(), "default"), (nx.gnm_random_graph(70, 101, seed=0), "fail_on_recompile")]:
        arguments, options = inputs_for(model, graph)
        with torch.compiler.set_stance(stance):
            outputs = [run(*arguments, **options) for run in (compiled, model)]
        assert_close(*outputs)
        assert_close(*(torch.autograd.grad(out.sum(), list(model.parameters())) for out in outputs))


@pytest.mark.parametrize("record", [torch.export.export, torch.jit.trace])
def test_recording_without_a_structure_raises(record):
    data, model = data_of(poster()), SGN(3, 8, 1, cached=True)
    model(data.x, data.edge_index)
    with pytest.raises(RuntimeError, match=r"Make sgn_fast\.nn\.fold"):
        record(model, (data.x, data.edge_index))
