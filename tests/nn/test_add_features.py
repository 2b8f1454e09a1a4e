"""`AddFeatures` and `AddDistances`: their values, and that they batch and save as plain tensors."""

import networkx as nx
import numpy as np
import pytest
import torch
from literal_features import cycle_tables, vertex_row
from torch_geometric.data import Batch, Data, InMemoryDataset
from torch_geometric.utils import from_networkx

from sgn_fast.transforms import AddDistances, AddFeatures, to_dense_distances

GRAPHS = [
    nx.petersen_graph(),
    nx.empty_graph(1),
    nx.lollipop_graph(4, 4),
    nx.empty_graph(0),
    nx.path_graph(2),
]
TRANSFORMS = [AddFeatures(), AddFeatures(attr_name=None, edge_attr_name=None), AddDistances(3)]


def as_data(graph):
    edge_index = from_networkx(graph).edge_index
    return Data(torch.arange(len(graph)), edge_index, torch.ones(edge_index.shape[1], 2, dtype=torch.float64))


def assert_same(data, other):
    assert sorted(data.keys()) == sorted(other.keys())
    for name, value in data.items():
        assert torch.equal(value, other[name]), name


def test_features_are_logarithms_of_the_counts():
    graph, data = GRAPHS[2], as_data(GRAPHS[2])
    transform = AddFeatures(3, 5)
    vertex, edge = cycle_tables(graph, data.edge_index.numpy(), 5)
    counts = np.hstack([[vertex_row(graph, v, 3) for v in graph], vertex])
    assert counts.shape[1] == len(transform.columns)
    torch.testing.assert_close(transform(data).node_features, torch.tensor(counts).log1p().float())
    assert AddFeatures(None, 5, log=False)(data).edge_features.tolist() == edge.tolist()
    assert "edge_features" not in AddFeatures(2, None)(data)
    assert "node_features" not in data


def test_appending_keeps_fractions_and_a_floating_type():
    data = as_data(GRAPHS[2])
    named, appended = TRANSFORMS[0](data), TRANSFORMS[1](data)
    assert torch.equal(appended.x, torch.column_stack([data.x.float(), named.node_features]))
    assert appended.edge_attr.dtype == torch.float64
    assert torch.equal(appended.edge_attr[:, 2:].float(), named.edge_features)
    bare = Data(edge_index=data.edge_index, num_nodes=8)
    assert torch.equal(TRANSFORMS[1](bare).x, named.node_features)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=repr)
def test_a_whole_batch_equals_its_graphs_and_comes_apart(transform):
    graphs = list(map(as_data, GRAPHS))
    batch, singles = Batch.from_data_list(graphs), list(map(transform, graphs))
    together = transform(batch)
    assert_same(together, Batch.from_data_list(singles))
    for pair in [*zip(together.to_data_list(), singles, strict=True), (batch[0], graphs[0])]:
        assert_same(*pair)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=repr)
def test_a_data_set_saves_them(transform, tmp_path):
    singles = [transform(as_data(graph)) for graph in GRAPHS]
    InMemoryDataset.save(singles, tmp_path / "set.pt")
    loaded = InMemoryDataset()
    loaded.load(tmp_path / "set.pt")
    for pair in zip(loaded, singles, strict=True):
        assert_same(*pair)


@pytest.mark.parametrize("size", [None, 5, 12])
def test_dense_distances_equal_networkx(size):
    batch = AddDistances(2)(Batch.from_data_list(list(map(as_data, GRAPHS))))
    expected = torch.full((len(GRAPHS), 12, 12), 3)
    for table, graph in zip(expected, GRAPHS, strict=True):
        for u, row in nx.all_pairs_shortest_path_length(graph, 2):
            table[u, list(row)] = torch.tensor(list(row.values()))
    assert torch.equal(
        to_dense_distances(batch, 3, max_num_nodes=size), expected[:, : size or 10, : size or 10]
    )
    assert torch.equal(to_dense_distances(batch[0], 3), expected[:1, :10, :10])


def test_the_cap_on_hubs_is_heeded():
    star = as_data(nx.star_graph(5))
    assert AddDistances(2, prefix="near", max_degree=4)(star).near_distance.max() == 1
    assert AddFeatures(2, None, max_degree=4)(star).node_features[:, 1].max() == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: AddFeatures(None, None),
        lambda: AddFeatures(attr_name="cycle_index"),
        lambda: AddFeatures(attr_name="same", edge_attr_name="same"),
        lambda: AddDistances(prefix="edge"),
        lambda: to_dense_distances(as_data(GRAPHS[0])),
    ],
)
def test_bad_settings(make):
    with pytest.raises(
        ValueError, match=r"nothing to add|as ids|same attribute|replace edge_index|AddDistances"
    ):
        make()
