"""The transform that attaches a graph's search."""

import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from .._checks import search_spec
from .._search import precompute
from ..nn._records import pack


class AddSearch(BaseTransform):  # type: ignore[misc]
    """Attaches the search from every vertex as `data.search`, to be passed on as `search=`.

    It survives batching, saving and `.to(device)`. Apply it after any transform that changes the edges: a
    layer raises `ValueError` on a search of other edges, or one with another `delta`, `mode` or `max_degree`.
    """

    max_degree: int | None = None  # Pickles from 0.1 have none.

    def __init__(self, delta: int = 2, mode: str = "bfs", *, max_degree: int | None = None) -> None:
        self.delta, self.mode, self.max_degree = search_spec(delta, mode, max_degree)

    def forward(self, data: Data) -> Data:
        threads = torch.get_num_threads()
        data.search = pack(
            precompute(data, self.delta, self.mode, max_degree=self.max_degree, threads=threads)
        )
        return data

    def __repr__(self) -> str:
        # PyG compares this with the one that a processed data set was made with.
        cap = "" if self.max_degree is None else f", max_degree={self.max_degree}"
        return f"AddSearch(delta={self.delta}, mode={self.mode!r}{cap})"
