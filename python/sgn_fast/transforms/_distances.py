"""The transform that attaches pairs and their distances, and their dense form."""

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from .._checks import check_delta, check_max_degree
from .._job import new_job
from .._search import precompute
from ._attributes import attach, check_attr_name, device_of, vertex_ptr


class AddDistances(BaseTransform):  # type: ignore[misc]
    """Attaches each pair of vertices within `delta`, for a graph transformer. It also takes a whole `Batch`.

    `data.pair_index` is (2, P) and `data.pair_distance` is (P,), both int64. Pairs go by their first
    vertex, then by distance, and include each vertex with itself. `to_dense_distances` gives the padded form.
    Apply it before `VirtualNode`, which puts all vertices within distance 2.

    Args:
        delta: the greatest distance, from 1 to 255.
        prefix: replaces "pair" in the two names.
        max_degree: as in `precompute`.
    """

    def __init__(self, delta: int = 2, *, prefix: str = "pair", max_degree: int | None = None) -> None:
        self.delta, self.max_degree = check_delta(delta), check_max_degree(max_degree)
        self.prefix = check_attr_name("prefix", prefix)
        if prefix == "edge":
            raise ValueError('prefix is "edge", but the pairs would replace edge_index')

    def forward(self, data: Data) -> Data:
        search = precompute(data, self.delta, max_degree=self.max_degree, threads=torch.get_num_threads())
        new_job(ways_out="Lower delta, or set max_degree.").ensure_memory(28 * search.num_pairs)
        index = np.empty((2, search.num_pairs), np.int64)
        index[0], index[1] = search.roots.repeat(np.diff(search.root_ptr)), search.vertex
        distance = search.distance.astype(np.int64)
        device, ptr = device_of(data), vertex_ptr(data)
        pair_ptr, shifts = (None, None) if ptr is None else (torch.from_numpy(search.root_ptr)[ptr], ptr[:-1])
        attach(data, f"{self.prefix}_index", torch.from_numpy(index).to(device), pair_ptr, shifts)
        attach(data, f"{self.prefix}_distance", torch.from_numpy(distance).to(device), pair_ptr)
        return data

    def __repr__(self) -> str:
        # PyG compares this with the one that a processed data set was made with.
        return f"AddDistances(delta={self.delta}, prefix={self.prefix!r}, max_degree={self.max_degree})"


def to_dense_distances(
    data: Data, fill_value: int = -1, *, max_num_nodes: int | None = None, prefix: str = "pair"
) -> Tensor:
    """What `AddDistances` attached, as a (graphs, N, N) tensor in the layout of PyG's `to_dense_batch`.

    Args:
        data: a graph or a `Batch`.
        fill_value: stands for pairs beyond `delta`, and for padding. Pass `delta + 1` for an embedding table.
        max_num_nodes: N. By default the largest graph's size. Vertices past it are left out.
        prefix: as given to `AddDistances`.
    """
    if f"{prefix}_distance" not in data:
        raise ValueError(f"the graph has no {prefix}_distance: apply AddDistances first")
    index, distance = data[f"{prefix}_index"], data[f"{prefix}_distance"]
    ptr = data.ptr if "ptr" in data else index.new_tensor([0, data.num_nodes])
    size = int(ptr.diff().max()) if max_num_nodes is None else max_num_nodes
    graph = torch.bucketize(index[0].contiguous(), ptr[1:], right=True)
    index = index - ptr[graph]
    if max_num_nodes is not None:
        kept = (index < size).all(0)
        graph, index, distance = graph[kept], index[:, kept], distance[kept]
    dense: Tensor = distance.new_full((len(ptr) - 1, size, size), fill_value)
    dense[graph, index[0], index[1]] = distance
    return dense
