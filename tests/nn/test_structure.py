"""`search=`, `cached` and `AddSearch`: structure is reused where it is valid, and refused where it is not."""

import contextlib
import copy
import gc
import weakref

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.transforms as T
from samples import assorted, data_of, edges_of, poster, union, with_hubs
from torch.testing import assert_close
from torch_geometric.data import Batch, Data, InMemoryDataset
from torch_geometric.loader import DataLoader
from torch_geometric.utils import dropout_edge

import sgn_fast
from sgn_fast.nn import SGN, SGNConv, fold
from sgn_fast.transforms import AddSearch


class Graphs(InMemoryDataset):
    def __init__(self, root, **transforms):
        super().__init__(str(root), log=False, **transforms)
        self.load(self.processed_paths[0])

    @property
    def processed_file_names(self):
        return ["graphs.pt"]

    def process(self):
        graphs = [data_of(graph) for graph in assorted()]
        self.save([*map(self.pre_transform or (lambda graph: graph), graphs)], self.processed_paths[0])


def assert_search_changes_nothing(model, data):
    assert_close(model(data.x, data.edge_index, search=data.search), model(data.x, data.edge_index.clone()))


@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("where", ["transform", "pre_transform"])
def test_add_search_through_a_data_set(tmp_path, mode, carry, where):
    Graphs(tmp_path, **{where: AddSearch(3, mode)})
    torch.load(tmp_path / "processed" / "graphs.pt", weights_only=True)
    graphs = Graphs(tmp_path, **{where: AddSearch(3, mode)})
    model = SGN(3, 8, 2, delta=3, mode=mode, carry=carry)
    batches = list(DataLoader(graphs, batch_size=3, shuffle=True))
    regrouped = Batch.from_data_list(batches[0].to_data_list()[::-1])
    for data in [graphs[0], *batches, regrouped, batches[1].clone().to("cpu")]:
        assert_search_changes_nothing(model, data)


def test_add_search_in_forked_workers(mode):
    class Searched(list):
        def __getitem__(self, index):
            return AddSearch(2, mode)(super().__getitem__(index))

    graphs = Searched(data_of(nx.barabasi_albert_graph(1500, 3, seed=seed)) for seed in range(2))
    torch.set_num_threads(2)
    graphs[0]  # Starts the threads that a fork leaves behind.
    model = SGN(3, 8, 1, mode=mode)
    for batch in DataLoader(graphs, num_workers=2, timeout=400, multiprocessing_context="fork"):
        assert_search_changes_nothing(model, batch)


def test_graphs_without_features_edges_or_vertices(mode):
    edges = edges_of(nx.path_graph(3))
    bare = [Data(edge_index=edges, num_nodes=5), Data(edge_index=edges[:, :0], num_nodes=0)]
    bare += [Data(edge_index=edges[:, :0], num_nodes=2), Data(edge_index=edges, num_nodes=3)]
    batch = Batch.from_data_list([AddSearch(2, mode)(data) for data in bare])
    batch.x = torch.randn(10, 3)
    assert_search_changes_nothing(SGN(3, 8, 2, mode=mode), batch)


def test_pyg_never_takes_the_search_for_vertex_or_edge_data():
    data = data_of(poster())
    size = len(AddSearch()(data).search["records"])
    data.edge_index = data.edge_index.repeat(1, size)[:, :size]
    data = T.ToUndirected()(AddSearch()(data))
    assert_search_changes_nothing(SGN(3, 8, 1), data)


def test_a_record_of_format_1_is_read_and_written_unchanged():
    header, sizes = [1, 1, 1, 4, 12, 3], [3, 3, 4, 2, 1, 1, 1, 0]
    vertex, distance = [0, 1, 2, 1, 0, 2, 2, 0, 1, 3, 3, 2], [0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1]
    link, target = [0, -1, -1, 0, -1, -1, 0, -1, -1, 0, 0, 0], [0, 0, 0]
    records = torch.tensor(header + sizes + vertex + distance + link + target, dtype=torch.int32)
    data = AddSearch(1, "dfs")(data_of(nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])))
    assert_close(data.search, {"records": records})
    assert data.search["records"].untyped_storage().nbytes() == 4 * len(records)
    model = SGN(3, 8, 1, delta=1, mode="dfs")
    assert_search_changes_nothing(model, data)
    for damaged in (records[:-1], records[:3], records.float()):
        with pytest.raises(ValueError, match="after AddSearch attached it"):
            model(data.x, data.edge_index, search={"records": damaged})
    records[0] = 3
    with pytest.raises(ValueError, match="a later sgn_fast"):
        model(data.x, data.edge_index, search={"records": records})


def rewired(data):
    """The same shapes and degrees."""
    data.edge_index = edges_of(nx.double_edge_swap(union(), nswap=1, seed=0))
    return data


def with_a_dropped_edge(data):
    data.edge_index, _ = dropout_edge(data.edge_index, 0.1)
    return data


def with_an_isolated_vertex(data):
    data.x = torch.cat([data.x, data.x[:1]])
    return data


def with_a_virtual_vertex(data):
    return data.update(T.VirtualNode()(Data(x=data.x, edge_index=data.edge_index)))


def shuffled(data):
    return data.subgraph(torch.randperm(data.num_nodes))


def shortened(data):
    return data.subgraph(torch.arange(data.num_nodes - 1))


CHANGES = [rewired, with_a_dropped_edge, with_an_isolated_vertex, with_a_virtual_vertex, shuffled, shortened]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("carry", [False, True])
def test_stale_structure_raises(mode, carry, change):
    data = AddSearch(2, mode)(data_of(union()))
    searches = [data.search, sgn_fast.precompute(data, 2, mode)]
    model, cached = (SGN(3, 8, 1, mode=mode, carry=carry, cached=cached) for cached in (False, True))
    cached(data.x, data.edge_index, search=data.search)
    data = change(data)
    for _ in ("before the new graph is known", "after"):
        for search in searches:
            with pytest.raises(ValueError, match="search is stale"):
                model(data.x, data.edge_index, search=search)
        with pytest.raises(ValueError, match="this layer is cached"):
            cached(data.x, data.edge_index)
        model(data.x, data.edge_index)
    cached.reset_parameters()
    cached(data.x, data.edge_index)


def test_a_search_with_other_settings_raises():
    data = data_of(poster())
    x, edges, model = data.x, data.edge_index, SGN(3, 8, 1)
    for delta, mode in [(3, "bfs"), (1, "bfs"), (2, "dfs")]:
        for search in (AddSearch(delta, mode)(data).search, sgn_fast.precompute(edges, delta, mode)):
            SGN(3, 8, 1, delta=delta, mode=mode)(x, edges, search=search)
            with pytest.raises(ValueError, match=f"made with delta={delta} and mode='{mode}'"):
                model(x, edges, search=search)
    with pytest.raises(ValueError, match="all 9 vertices as roots"):
        model(x, edges, search=sgn_fast.precompute(edges, roots=[0, 1]))
    with pytest.raises(ValueError, match="all its vertices in order"):
        model(x, edges, search=sgn_fast.precompute(edges, roots=list(range(9))[::-1]))
    mixed = Batch.from_data_list([AddSearch(2)(data), AddSearch(3)(data)])
    with pytest.raises(ValueError, match="mixes graphs"):
        model(mixed.x, mixed.edge_index, search=mixed.search)


@pytest.mark.parametrize("name", ["root_ptr", "vertex", "distance", "link", "target_ptr", "target"])
def test_damaged_arrays_raise(mode, name):
    data = data_of(poster())
    search = sgn_fast.precompute(data, 2, mode)
    array = getattr(search, name).copy()
    array[-1] = 1000
    setattr(search, name, array)
    with pytest.raises(ValueError, match="inconsistent"):
        SGNConv(3, 3, mode=mode)(data.x, data.edge_index, search=search)


def test_damage_that_stays_within_each_ball_brings_nothing_down(mode):
    data, rng = data_of(with_hubs()), np.random.default_rng(0)
    search = sgn_fast.precompute(data, 4, mode)
    for name in ["target", "vertex"] * 40:
        damaged, array = copy.copy(search), getattr(search, name).copy()
        array[rng.integers(len(array), size=3)] = rng.integers(30, size=3)
        setattr(damaged, name, array)
        for fanout in (None, 3):
            with contextlib.suppress(ValueError, OverflowError):
                assert fold(damaged, fanout=fanout).num_nodes == data.num_nodes


@pytest.mark.parametrize("through", [lambda edges: edges, torch.Tensor.numpy], ids=["torch", "numpy"])
def test_edges_changed_in_place_are_noticed(through):
    data = AddSearch()(data_of(poster()))
    x, edges, conv, cached = data.x, data.edge_index, SGNConv(3, 3), SGNConv(3, 3, cached=True)
    before = conv(x, edges, search=data.search)
    cached(x, edges)
    through(edges)[1, 0] = 8
    with pytest.raises(ValueError, match="stale"):
        conv(x, edges, search=data.search)
    with pytest.raises(ValueError, match="cached"):
        cached(x, edges)
    assert_close(conv(x, edges), conv(x, edges.clone()))
    assert not conv(x, edges).allclose(before)


def test_layers_and_steps_share_one_folding(mode, folds):
    data = data_of(poster())
    model = SGN(3, 8, 3, mode=mode)
    for _ in range(2):
        model(data.x, data.edge_index)
        SGNConv(3, 3, mode=mode)(data.x, data.edge_index)
    with torch.no_grad():
        model(data.x, data.edge_index)
    assert folds == [None]


def test_a_cached_layer_folds_once_for_equal_edges(folds):
    data, conv = data_of(poster()), SGNConv(3, 3, cached=True)
    assert_close(conv(data.x, data.edge_index.clone()), conv(data.x, data.edge_index.flip(0, 1)))
    assert len(folds) == 1


def test_folding_reads_the_given_search(mode, folds):
    data = data_of(poster())
    search = sgn_fast.precompute(data, 2, mode)
    SGN(3, 8, 2, mode=mode)(data.x, data.edge_index, search=search)
    assert folds == [[search]]


def test_structure_goes_with_its_edges_and_few_graphs_are_remembered(folds):
    conv, graphs = SGNConv(3, 3), [data_of(poster()) for _ in range(9)]
    held = [
        weakref.ref(conv._prepare(graph.x, graph.edge_index, None)[0].structure.counts) for graph in graphs
    ]
    gc.collect()
    assert sum(reference() is not None for reference in held) == 4
    del graphs
    gc.collect()
    assert not any(reference() is not None for reference in held)


@pytest.mark.parametrize("carry", [False, True])
def test_training_after_inference_mode(mode, carry):
    data, model = data_of(poster()), SGN(3, 8, 2, mode=mode, carry=carry, cached=True)
    with torch.inference_mode():
        expected = model(data.x, data.edge_index.clone())
    gradients = []
    for edges in (data.edge_index, data.edge_index.clone()):
        out = model(data.x, edges)
        assert_close(out, expected)
        gradients.append(torch.autograd.grad(out.sum(), model.encoder.weight))
        model.convs[0].cached = False
    assert_close(*gradients)


@pytest.mark.parametrize("carry", [False, True])
def test_a_store_feeds_the_model(tmp_path, mode, carry):
    data = data_of(union())
    sgn_fast.precompute(data, 2, mode).save(tmp_path / "store")
    model, store = SGN(3, 8, 2, mode=mode, carry=carry), sgn_fast.load(tmp_path / "store")
    assert_close(model(data.x, data.edge_index, search=store), model(data.x, data.edge_index.clone()))
    with pytest.raises(ValueError, match="stale"):
        model(data.x, data.edge_index[:, 1:], search=store)


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc])
def test_a_sparse_matrix_is_searched_once_until_it_changes(layout, folds):
    data, conv = data_of(poster()), SGNConv(3, 3)
    matrix = torch.zeros(9, 9).index_put_(tuple(data.edge_index), torch.tensor(1.0)).to_sparse(layout=layout)
    assert_close(conv(data.x, matrix), conv(data.x, matrix))
    assert len(folds) == 1
    matrix.values().numpy()[0] = 2
    with pytest.raises(ValueError, match="weights"):
        conv(data.x, matrix)
