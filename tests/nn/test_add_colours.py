import io
from functools import partial
from pathlib import Path

import networkx as nx
import pytest
import torch
from samples import assorted, data_of, poster
from torch_geometric.data import Batch, Data

import sgn_fast
from sgn_fast.transforms import AddColours


@pytest.mark.parametrize("mode", ["bfs", "dfs", "edge"])
def test_ids_are_the_colours_of_the_union(mode):
    graphs = [data_of(graph) for graph in assorted()]
    transform = AddColours(2, mode, rounds=2).fit(graphs)
    batch = Batch.from_data_list([transform(graph) for graph in graphs])
    ids, colours = batch.colour.tolist(), sgn_fast.colour(batch, 2, mode, rounds=2, directed=False).tolist()
    assert len(set(zip(ids, colours, strict=True))) == len(set(colours))
    assert set(ids) == set(range(1, transform.num_colours)) == set(range(1, len(set(colours)) + 1))
    assert AddColours(2, mode, rounds=2).fit(graphs[::-1])(batch).colour.tolist() == ids


def test_unseen_and_rare_colours_share_id_0():
    training = [data_of(nx.cycle_graph(6)), data_of(nx.star_graph(3))]
    transform = AddColours().fit(training)
    unseen = data_of(nx.disjoint_union_all([nx.cycle_graph(3), nx.complete_graph(5), nx.cycle_graph(9)]))
    ring = transform(training[0]).colour[0].item()
    assert transform(unseen).colour.tolist() == [0] * 8 + [ring] * 9
    assert (ring > 0, transform.num_colours) == (True, 4)
    assert (AddColours(min_count=2).fit(training)(training[1]).colour == 0).tolist() == [
        True,
        False,
        False,
        False,
    ]
    assert AddColours(min_count=99).fit(training)(unseen).colour.tolist() == [0] * 17


def test_labels_count_only_if_named():
    data = data_of(nx.cycle_graph(4))
    assert AddColours().fit(data).num_colours == 2
    assert AddColours(node_attr="x").fit(data).num_colours == 5


def test_one_hot_features():
    data = data_of(poster())
    ids, transform = AddColours().fit(data)(data).colour, AddColours(attr_name=None).fit(data)
    one_hot = torch.nn.functional.one_hot(ids, transform.num_colours).float()
    assert transform(data).x.equal(torch.cat([data.x, one_hot], dim=1))
    data.num_nodes, data.x = 9, None
    assert transform(data).x.equal(one_hot)


def test_the_fit_can_be_saved_and_shows_in_the_repr():
    data = data_of(poster())
    fitted, file = AddColours().fit(data), io.BytesIO()
    torch.save(fitted.state_dict(), file)
    state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    loaded = AddColours().load_state_dict(state)
    assert loaded(data).colour.equal(fitted(data).colour)
    assert repr(loaded) == repr(fitted) != repr(AddColours().fit(data_of(nx.path_graph(3))))
    with pytest.raises(ValueError, match="were fitted with"):
        AddColours(3).load_state_dict(state)
    with pytest.raises(ValueError, match="format 2"):
        AddColours().load_state_dict({**state, "format": 2})


def test_a_fit_of_format_1_keeps_its_ids():
    settings = {"delta": 2, "mode": "bfs", "rounds": 1, "node_attr": None, "edge_attr": None}
    hashes = torch.tensor([2213124732146520175, 2214548432217233818])
    transform = AddColours().load_state_dict({"format": 1, "settings": settings, "hashes": hashes})
    assert transform(data_of(nx.path_graph(3))).colour.tolist() == [2, 1, 2]


def test_it_must_be_fitted():
    with pytest.raises(RuntimeError, match="call fit"):
        AddColours()(data_of(poster()))
    with pytest.raises(ValueError, match="at least one graph"):
        AddColours().fit([])


def test_what_0_1_fitted_keeps_its_ids_on_a_graph_with_a_loop():
    stored = torch.load(Path(__file__).with_name("released-transforms.pt"), weights_only=False)
    edges = torch.tensor([[0, 1, 2, 2, 3, 1], [1, 2, 0, 3, 3, 4]])
    data = Data(torch.tensor([1, 2, 1, 1, 1]), edges, torch.tensor([1, 1, 2, 1, 5, 1]))
    new = partial(AddColours, node_attr="x", edge_attr="edge_attr")
    loaded = new().load_state_dict(stored["state"])
    for transform in (stored["transform"], loaded, new().load_state_dict(loaded.state_dict())):
        assert transform(data).colour.equal(stored["ids"])
        assert transform(data).edge_index.equal(edges)
        assert repr(transform) == stored["repr"]
    refitted = new().load_state_dict(loaded.fit(data).state_dict())
    assert refitted(data).colour.all()
    assert repr(refitted) != stored["repr"]


def test_direction_and_caps_count_only_if_asked_for():
    data = Data(edge_index=torch.tensor([[0, 1, 2, 3], [1, 2, 3, 4]]), num_nodes=5)
    assert AddColours().fit(data).num_colours == 4
    assert AddColours(directed=True).fit(data).num_colours == 6
    capped = AddColours(max_degree=1).fit(data)
    assert capped.num_colours == 3
    with pytest.raises(ValueError, match=r"fitted with.*'max_degree': 1"):
        AddColours().load_state_dict(capped.state_dict())
