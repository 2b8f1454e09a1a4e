"""The arcs along which a vertex hears its neighbours directly: the edge term and the plain neighbour term."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from ._modes import recording
from ._sparse import Rows, Sparse, group, moved


class Arcs(NamedTuple):
    """Arc k leads from input row `source[k]` to output row `target[k]`."""

    source: Tensor
    target: Tensor
    edge: Tensor | None = None
    """Each arc's row of `edge_attr`. None if arc k has row k."""
    weight: Tensor | None = None
    """How many times each arc counts. None if all count once."""

    def to(self, device: torch.device) -> Arcs:
        edge, weight = (None if part is None else moved(part, device) for part in (self.edge, self.weight))
        return Arcs(moved(self.source, device), moved(self.target, device), edge, weight)

    def by_target(self, num_rows: int) -> tuple[Tensor, Arcs]:
        """Where each row's arcs start, and the arcs in that order, with no field left None."""
        ptr, order = group(self.target, num_rows)
        edge = order if self.edge is None else self.edge[order]
        return ptr, Arcs(self.source[order], self.target[order], edge, self._weights(torch.float32)[order])

    def _weights(self, dtype: torch.dtype) -> Tensor:
        return torch.ones_like(self.target, dtype=dtype) if self.weight is None else self.weight

    def of_edges(self, values: Tensor, dim: int) -> Tensor:
        """Each arc's slice of a tensor that has one for each listed edge."""
        return values if self.edge is None else values.index_select(dim, self.edge)

    def gathering(self, num_inputs: int, dtype: torch.dtype) -> Sparse:
        """The matrix that gives each arc its source's row."""
        rows, transposed = _incidence(self.source, torch.ones_like(self.source, dtype=dtype), num_inputs)
        return Sparse(rows, transposed)

    def summing(self, num_rows: int, dtype: torch.dtype) -> Sparse:
        """The matrix that adds each arc's row to its target's."""
        transposed, rows = _incidence(self.target, self._weights(dtype).to(dtype), num_rows)
        return Sparse(rows, transposed)

    def mean(self, num_rows: int, dtype: torch.dtype, mask: Tensor | None = None) -> Rows:
        """The matrix that takes the mean of each row's neighbours. `mask` has a factor for each edge."""
        ptr, arcs = self.by_target(num_rows)
        weight = arcs._weights(dtype).to(dtype)
        degree = weight.new_zeros(num_rows).index_add(0, arcs.target, weight)
        value = weight / degree[arcs.target].where(weight > 0, 1)
        return Rows(
            ptr.long(),
            arcs.source.long(),
            value if mask is None else value * arcs.of_edges(mask, 0).to(dtype),
        )


def _incidence(end: Tensor, value: Tensor, num_vertices: int) -> tuple[Rows, Rows]:
    """The matrix with one entry for each arc, at this end of it, and its transpose."""
    end = end.long()
    ptr, order = group(end, num_vertices)
    return Rows(torch.arange(end.size(0) + 1, device=end.device), end, value), Rows(ptr, order, value[order])


def arcs_of(edge_index: Tensor, num_nodes: int, dtype: torch.dtype = torch.float32) -> Arcs:
    """The arcs of the simple, undirected graph that the search sees.

    Each listing is an arc. One without an opposite also gives the arc back, repeats share a weight of 1, and
    loops give nothing.
    """
    source, target = edge_index.long().unbind()
    forward, backward = source * num_nodes + target, target * num_nodes + source
    listed = forward.sort().values
    if not recording():
        simple = listed.diff().all() and (source != target).all()
        if simple and listed.equal(backward.sort().values):
            return Arcs(source, target)

    def times_listed(keys: Tensor) -> Tensor:
        return torch.searchsorted(listed, keys, right=True) - torch.searchsorted(listed, keys)

    share = (source != target).to(dtype) / times_listed(forward)
    weight = torch.cat([share, share * (times_listed(backward) == 0)])
    edge = torch.arange(source.size(0), device=source.device).repeat(2)
    fields = torch.cat([source, target]), torch.cat([target, source]), edge, weight
    # A recorded program's sizes must not depend on contents, so it keeps the arcs of weight 0.
    return Arcs(*(fields if recording() else (field[weight > 0] for field in fields)))
