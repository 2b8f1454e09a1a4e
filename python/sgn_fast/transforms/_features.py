"""The transform that attaches vertex features and cycle counts."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from .._checks import check_delta, check_max_degree
from .._cycles import MAX_WORK, check_max_length, check_max_work, cycle_counts
from .._feature_results import cycle_columns
from .._features import vertex_columns, vertex_features
from .._graph import as_graph
from .._job import new_job
from ._attributes import attach, check_attr_name, device_of, vertex_ptr


class AddFeatures(BaseTransform):  # type: ignore[misc]
    """Attaches `vertex_features` and `cycle_counts` to a graph or a whole `Batch`, as float32 tensors.

    Apply it before `VirtualNode`, which makes each ball the whole graph and each edge part of a triangle.

    Args:
        delta: radius of the vertex features, or None to leave them out.
        max_length: the longest cycle to count, or None to count none and attach nothing to the edges.
        log: whether a count c is given as log(1 + c), which keeps hubs from swamping a network.
        attr_name: where the vertices' `columns` go. With None they are appended to `data.x`.
        edge_attr_name: where the `edge_columns` go, a row for each column of `edge_index`. With None they are
            appended to `data.edge_attr`. Appending turns an integer attribute into float32.
        max_degree: as in `vertex_features`. Cycle counts take no cap.
        max_work: as in `cycle_counts`.
    """

    def __init__(
        self,
        delta: int | None = 2,
        max_length: int | None = 6,
        *,
        log: bool = True,
        attr_name: str | None = "node_features",
        edge_attr_name: str | None = "edge_features",
        max_degree: int | None = None,
        max_work: float = MAX_WORK,
    ) -> None:
        if delta is None and max_length is None:
            raise ValueError("delta and max_length are both None, which leaves nothing to add")
        self.delta = None if delta is None else check_delta(delta)
        self.max_length = None if max_length is None else check_max_length(max_length)
        self.log = bool(log)
        self.attr_name = None if attr_name is None else check_attr_name("attr_name", attr_name)
        self.edge_attr_name = (
            None if edge_attr_name is None else check_attr_name("edge_attr_name", edge_attr_name)
        )
        if (attr_name or "x") == (edge_attr_name or "edge_attr"):
            raise ValueError("attr_name and edge_attr_name name the same attribute")
        self.max_degree, self.max_work = check_max_degree(max_degree), check_max_work(max_work)

    @property
    def columns(self) -> list[str]:
        """The names of what a vertex gets."""
        return ([] if self.delta is None else vertex_columns(self.delta)) + self.edge_columns

    @property
    def edge_columns(self) -> list[str]:
        """The names of what an edge gets."""
        return [] if self.max_length is None else cycle_columns(self.max_length)

    def forward(self, data: Data) -> Data:
        threads = torch.get_num_threads()
        graph, device, ptr = as_graph(data, None, new_job(threads)), device_of(data), vertex_ptr(data)
        tables: list[NDArray[Any]] = []
        if self.delta is not None:
            tables.append(
                vertex_features(graph, self.delta, max_degree=self.max_degree, threads=threads).values
            )
        if self.max_length is not None:
            cycles = cycle_counts(graph, self.max_length, max_work=self.max_work, threads=threads)
            tables.append(cycles.vertex)
            edge_ptr = None if ptr is None else data._slice_dict.get("edge_index", torch.zeros_like(ptr))
            _put(data, self.edge_attr_name, "edge_attr", self._tensor([cycles.edge], device), edge_ptr)
        _put(data, self.attr_name, "x", self._tensor(tables, device), ptr)
        return data

    def _tensor(self, tables: list[NDArray[Any]], device: torch.device) -> Tensor:
        values = np.concatenate(tables, axis=1, dtype=np.float64)
        if self.log:
            np.log1p(values, out=values)
        elif values.max(initial=0) > np.finfo(np.float32).max:
            raise OverflowError("a count of paths is too large for float32: keep log=True, or lower delta")
        return torch.from_numpy(values.astype(np.float32)).to(device)

    def __repr__(self) -> str:
        # PyG compares this with the one that a processed data set was made with.
        shown = ("delta", "max_length", "log", "attr_name", "edge_attr_name", "max_degree")
        return f"AddFeatures({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def _put(data: Data, name: str | None, appended_to: str, values: Tensor, ptr: Tensor | None) -> None:
    if name is None and appended_to in data:
        before = data[appended_to]
        values = values.to(before.dtype) if before.is_floating_point() else values
        values = torch.column_stack([before.to_dense(), values])
    attach(data, name or appended_to, values, ptr)
