"""The transform that attaches a graph's search."""

import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from .._checks import check_delta, check_mode
from .._search import precompute
from ..nn._attached import pack


class AddSearch(BaseTransform):  # type: ignore[misc]
    """Attaches the search from every vertex as `data.search`, to be passed on as `search=`.

    It survives batching, saving and `.to(device)`. Apply it after any transform that changes the edges: a
    layer raises `ValueError` on a search of other edges, or one with another `delta` or `mode`.
    """

    def __init__(self, delta: int = 2, mode: str = "bfs") -> None:
        self.delta, self.mode = check_delta(delta), check_mode(mode)

    def forward(self, data: Data) -> Data:
        data.search = pack(precompute(data, self.delta, self.mode, threads=torch.get_num_threads()))
        return data

    def __repr__(self) -> str:
        # PyG compares this with the one that a processed data set was made with.
        return f"AddSearch(delta={self.delta}, mode={self.mode!r})"
