"""`fold`: its structure as `search=`, on disk, and under a fanout."""

import pickle
from pathlib import Path

import networkx as nx
import pytest
import torch
from samples import data_of, edges_of, poster, with_hubs
from torch.testing import assert_close

import sgn_fast
from sgn_fast.nn import SGN, SGNConv, Structure, fold

SAVED = Path(__file__).parent / "structure-format-1.pt"


def matrix_of(structure):
    """(vertices × terms, vertices)"""
    return structure.layers[0].sums(torch.eye(structure.num_nodes, dtype=structure.dtype))


def test_a_structure_is_used_as_it_is(mode, folds):
    data, model = data_of(with_hubs()), SGN(3, 8, 2, mode=mode)
    x = data.x.requires_grad_()
    outs = [model(x, data.edge_index, search=fold(data, 2, mode, transposes=each)) for each in (True, False)]
    assert len(folds) == 2
    expected = model(x, data.edge_index)
    for out in outs:
        assert_close(out, expected)
        assert_close(*(torch.autograd.grad(each.sum(), x, retain_graph=True) for each in (out, expected)))


@pytest.mark.parametrize("options", [{}, {"scaled": False}, {"carry": True}], ids=str)
def test_an_exact_structure_suits_any_layer_and_type(mode, options):
    data, model = data_of(poster()), SGN(3, 8, 2, mode=mode, **options).double()
    x, edges = data.x.double(), data.edge_index
    assert_close(model(x, edges, search=fold(data, 2, mode)), model(x, edges.clone()), rtol=1e-12, atol=1e-12)


def test_a_structure_is_checked():
    data, model = data_of(with_hubs()), SGN(3, 8, 1)
    x, edges, structure = data.x, data.edge_index, fold(data, fanout=3)
    model(x, torch.cat([edges.flip(0, 1), edges], 1), search=structure)
    for other_x, other_edges in [(x, edges[:, 1:]), (torch.cat([x, x[:1]]), edges)]:
        with pytest.raises(ValueError, match="search is stale"):
            model(other_x, other_edges, search=structure)
    with pytest.raises(ValueError, match="made with delta=2 and mode='bfs'"):
        SGN(3, 8, 1, delta=3)(x, edges, search=structure)
    for options in ({"scaled": False}, {"carry": True}):
        with pytest.raises(ValueError, match="take no fanout"):
            SGN(3, 8, 1, **options)(x, edges, search=structure)
    assert not model(x, edges).allclose(model(x, edges, search=structure))


def test_a_compiled_model_checks_it_too():
    data, conv = data_of(with_hubs()), SGNConv(3, 3)
    x, edges, structure = data.x, data.edge_index, fold(data)
    compiled = torch.compile(conv, backend="aot_eager", fullgraph=True, dynamic=True)
    relisted = torch.cat([edges.flip(0, 1), edges[:, :5], edges[:1].repeat(2, 1)], 1)
    assert_close(compiled(x, relisted, search=structure), conv(x, edges))
    with pytest.raises(RuntimeError, match="search is stale"):
        compiled(x, edges[:, :-1].clone(), search=structure)


def test_a_structure_is_an_argument_of_torch_func_and_no_part_of_a_trace():
    data, conv = data_of(with_hubs()), SGNConv(3, 3).requires_grad_(False)
    x, edges, structure = data.x, data.edge_index, fold(data)
    gradient = torch.func.grad(lambda x, edges, search: conv(x, edges, search=search).sum())
    assert_close(gradient(x, edges, structure), gradient(x, edges, None))
    with pytest.raises(ValueError, match="search is stale"):
        gradient(x, edges[:, :-1], structure)
    with pytest.raises(RuntimeError, match="cannot record"):
        torch.jit.trace(lambda x, edges: conv(x, edges, search=structure), (x, edges))


def test_bad_settings_raise():
    edges = edges_of(poster())
    with pytest.raises(ValueError, match="fanout is 0"):
        fold(edges, fanout=0)
    with pytest.raises(ValueError, match="needs scaled=True"):
        fold(edges, fanout=2, scaled=False)
    with pytest.raises(ValueError, match="made with delta=3"):
        fold(sgn_fast.precompute(edges, 3), 2)
    with pytest.raises(ValueError, match="all 9 vertices as roots"):
        fold(sgn_fast.precompute(edges, roots=[0]))


def test_all_terms_gives_every_graph_one_layout(mode):
    graphs, conv = [data_of(nx.path_graph(size)) for size in (3, 9)], SGNConv(3, 3, 6, mode)
    structures = [fold(data, 6, mode, all_terms=True) for data in graphs]
    assert len({str(torch.utils._pytree.tree_structure(each)) for each in structures}) == 1
    x, edges = graphs[0].x, graphs[0].edge_index
    assert_close(conv(x, edges, search=structures[0]), conv(x, edges))


def test_a_structure_from_inference_mode_can_train():
    data, conv = data_of(poster()), SGNConv(3, 3)
    with torch.inference_mode():
        structure = fold(data)
    conv(data.x, data.edge_index, search=structure).sum().backward()
    assert conv.count_weight.grad.any()


def test_shuffled_roots_are_named():
    with pytest.raises(ValueError, match="roots are shuffled"):
        fold(sgn_fast.precompute(poster(), roots=range(8, -1, -1)))


def test_a_structure_moves_with_its_data():
    data = data_of(poster())
    data.search = fold(data)
    assert data.search.to(torch.float64).nbytes > data.search.nbytes
    assert data.search.to(torch.float16).dtype == torch.float32
    assert {tensor.device.type for tensor in data.to("meta").search.layers[0].tensors()} == {"meta"}


@pytest.mark.parametrize("fanout", [None, 3])
def test_saving_and_loading(tmp_path, mode, fanout):
    data, model, path = data_of(with_hubs()), SGN(3, 8, 1, mode=mode, max_degree=9), tmp_path / "structure"
    structure = fold(data, 2, mode, fanout=fanout, max_degree=9)
    structure.save(path)
    loaded, expected = Structure.load(path), model(data.x, data.edge_index, search=structure)
    if Path("/proc/self/maps").exists():
        assert str(path) in Path("/proc/self/maps").read_text()
        fold(edges_of(poster())).save(path)
    for each in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert repr(each) == repr(structure)
        assert model(data.x, data.edge_index, search=each).equal(expected)
    assert [*tmp_path.iterdir()] == [path]


def test_a_file_of_format_1_opens():
    data, model = data_of(poster()), SGN(3, 8, 1)
    assert_close(model(data.x, data.edge_index, search=Structure.load(SAVED)), model(data.x, data.edge_index))


def test_damaged_and_foreign_files_raise(tmp_path):
    whole, path = SAVED.read_bytes(), tmp_path / "structure"
    counts = Structure.load(SAVED).layers[0].counts.numpy().tobytes()
    for contents, message in [
        (whole[:-99], "not a whole file"),
        (whole.replace(counts, counts[::-1]), "damaged"),
    ]:
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=message):
            Structure.load(path)
    for contents, message in [
        (SGNConv(3, 3), "not a whole file"),
        ({"sgn_fast_structure": 2}, "later sgn_fast"),
    ]:
        torch.save(contents, path)
        with pytest.raises(ValueError, match=message):
            Structure.load(path)


@pytest.mark.parametrize(("delta", "cap"), [(1, None), (2, None), (3, None), (3, 5)])
def test_a_fanout_is_bounded_unbiased_and_exact_for_short_terms(mode, delta, cap):
    graph, settings = sgn_fast.Graph(with_hubs()), {"max_degree": cap, "dtype": torch.float64}
    exact = fold(graph, delta, mode, **settings)
    whole = matrix_of(exact)
    short = (whole.abs() > 1e-12).sum(1) <= 4
    draws = [fold(graph, delta, mode, fanout=4, seed=seed, **settings) for seed in range(400)]
    matrices = torch.stack([matrix_of(draw) for draw in draws])
    assert (matrices != 0).sum(2).max() == 4
    assert draws[0].layers[0].counts.equal(exact.layers[0].counts)
    assert_close(matrices[0, short], whole[short])
    # Each entry's count is no more spread out than a Poisson count of its mean.
    scale = torch.tensor(graph.degree).clamp(min=1).rsqrt() / 4
    error = (matrices.mean(0) - whole).abs() / (whole.abs() * scale / len(draws) + 1e-18).sqrt()
    assert error.max() < 5.5
    assert error[whole > 1e-12].square().mean() < 1.1
    assert_close(matrix_of(fold(graph, delta, mode, fanout=10**9, **settings)), whole)


@pytest.mark.parametrize("fanout", [None, 5])
def test_threads_and_shards_change_nothing(tmp_path, mode, fanout, folds):
    edges = edges_of(with_hubs(1500))
    store = sgn_fast.write(edges, tmp_path / "store", 2, mode, shard_bytes=200_000)
    expected = fold(edges, 2, mode, fanout=fanout, threads=1).layers[0].tensors()
    for source in (edges, store):
        found = fold(source, 2, mode, fanout=fanout, threads=3).layers[0].tensors()
        assert all(map(torch.equal, found, expected))
    assert len(folds[-1]) == store.num_shards > 2


def test_a_fanout_never_holds_the_pairs(mode):
    """The wheel has nine million pairs."""
    edges = edges_of(nx.wheel_graph(3000))
    assert fold(edges, 3, mode, fanout=4, max_memory=25e6).nbytes < 2e6
