import importlib.util

import pytest

if importlib.util.find_spec("torch_geometric") is None:
    collect_ignore_glob = ["*.py"]


@pytest.fixture(autouse=True)
def _seeded_and_serial():
    import torch

    threads = torch.get_num_threads()
    # On graphs this small, torch's threads only wait for each other.
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(params=["bfs", "dfs"])
def mode(request):
    return request.param


@pytest.fixture
def folds(monkeypatch):
    """Grows by one with each folding: the parts of the search that it read, or None if it searched afresh."""
    from sgn_fast import _native

    calls, fold = [], _native.fold

    def recording(graph, parts, *args):
        calls.append(parts and list(parts))
        return fold(graph, parts and iter(calls[-1]), *args)

    monkeypatch.setattr(_native, "fold", recording)
    return calls
