"""What the first release saved keeps its meaning. The file holds models that it made, and their outputs."""

import copy
from pathlib import Path

import pytest
import torch
from samples import data_of, poster
from torch.testing import assert_close
from torch_geometric.utils import get_num_hops

from sgn_fast import nn

RELEASED = Path(__file__).parent / "checkpoints" / "release-1.pt"


@pytest.mark.parametrize("index", range(8))
def test_state_dicts_and_whole_models_give_the_same_outputs(index):
    saved = torch.load(RELEASED, weights_only=False)
    case = saved["cases"][index]
    rebuilt = getattr(nn, case["name"])(*case["args"], **case["options"]).eval()
    rebuilt.load_state_dict(case["state"])
    for model in (rebuilt, case["model"], copy.deepcopy(case["model"])):
        assert_close(model(saved["x"], saved["edge_index"]), case["out"], rtol=1e-5, atol=1e-5)
        assert list(model.state_dict()) == list(case["state"])
        assert (repr(model), get_num_hops(model)) == (repr(rebuilt), get_num_hops(rebuilt))


@pytest.mark.parametrize("channels", [3, 64])
@pytest.mark.parametrize("load_first", [False, True])
def test_a_lazy_layers_training_can_be_resumed(channels, load_first):
    data = data_of(poster(), channels)

    def step(conv, optimiser):
        optimiser.zero_grad()
        conv(data.x, data.edge_index).square().sum().backward()
        assert all(parameter.grad is not None for parameter in conv.parameters())
        optimiser.step()
        return conv(data.x, data.edge_index)

    first, second = nn.SGNConv(-1, 64), nn.SGNConv(-1, 64)
    optimiser = torch.optim.Adam(first.parameters())
    step(first, optimiser)
    assert list(map(id, first.parameters())) == list(map(id, optimiser.param_groups[0]["params"]))
    if load_first:
        second.load_state_dict(first.state_dict())
    resumed = torch.optim.Adam(second.parameters())
    second.load_state_dict(first.state_dict())
    resumed.load_state_dict(copy.deepcopy(optimiser.state_dict()))
    assert_close(step(second, resumed), step(first, optimiser))
