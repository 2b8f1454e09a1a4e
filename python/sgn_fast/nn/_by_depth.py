"""Terms for a batch whose graphs differ much in depth.

A bfs vertex has about depth²/2 terms. Folded as one, a single deep graph would give that many to all.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .. import _native
from ._sparse import moved
from ._terms import Form, Terms, sum_of_products

# Up to this δ, as in Rust, a graph gets all terms whether or not they can occur.
SHALLOW = 4
# With fewer rows, a second set of products would cost more than it saves.
_FEW_ROWS = 1 << 14


def depth_classes(
    graph: _native.Graph, form: Form, job: _native.Job
) -> list[tuple[Tensor, _native.Graph]] | None:
    """The vertices and subgraph of each class of components, or None if one folding will do for all."""
    if form.delta <= SHALLOW or graph.num_nodes * form.num_rows < _FEW_ROWS:
        return None
    depths = _native.depth_bounds(graph, form.spec, job)
    # Depths within a factor of two share a class.
    classes = np.frexp(np.maximum(depths, 2) - 1)[1]
    members = [np.flatnonzero(classes == each) for each in np.unique(classes)]
    rows = [form._replace(delta=int(depths[vertices].max())).num_rows for vertices in members]
    if 2 * np.dot(rows, [len(vertices) for vertices in members]) > rows[-1] * graph.num_nodes:
        return None
    degree, neighbours, number = np.diff(graph.ptr), graph.neighbours, np.empty(graph.num_nodes, np.int32)
    found = []
    for vertices in members:
        number[vertices] = np.arange(len(vertices))
        arcs = np.repeat(classes == classes[vertices[0]], degree)
        ptr = np.append(0, degree[vertices].cumsum())
        found.append((torch.from_numpy(vertices), _native.Graph.from_csr(ptr, number[neighbours[arcs]], job)))
    return found


@dataclass(frozen=True, eq=False)
class TermsByDepth(Terms):
    """The `Terms` of each class of components. It has no factors or counts of its own."""

    parts: tuple[tuple[Tensor, Terms], ...] = ()

    @classmethod
    def of(cls, form: Form, parts: list[tuple[Tensor, Terms]]) -> TermsByDepth:
        deepest = parts[-1][1]
        counts = deepest.counts.new_empty(sum(len(vertices) for vertices, _ in parts), 0)
        on_device = tuple((moved(vertices, counts.device), terms) for vertices, terms in parts)
        return cls(form, deepest.depth, (), counts, parts=on_device)

    @property
    def num_sums(self) -> int:
        return sum(terms.num_sums for _, terms in self.parts)

    def raw(self, h: Tensor, weight: Tensor) -> Tensor:
        return self._joined(h, lambda terms, own: terms.raw(own, weight))

    def features(self, h: Tensor, weight: Tensor, count_weight: Tensor) -> list[tuple[Tensor, Tensor]]:
        return self._as_feature(Terms.features, h, weight, count_weight)

    def narrow_features(self, h: Tensor, weight: Tensor, count_weight: Tensor) -> list[tuple[Tensor, Tensor]]:
        return self._as_feature(Terms.narrow_features, h, weight, count_weight)

    def _as_feature(
        self, features: Callable[..., list[tuple[Tensor, Tensor]]], h: Tensor, *weights: Tensor
    ) -> list[tuple[Tensor, Tensor]]:
        total = self._joined(h, lambda terms, own: sum_of_products(features(terms, own, *weights)))
        return [(total, torch.eye(total.size(-1), dtype=weights[0].dtype, device=total.device))]

    def _joined(self, h: Tensor, aggregate: Callable[[Terms, Tensor], Tensor]) -> Tensor:
        totals = torch.cat([aggregate(terms, h.index_select(-2, own)) for own, terms in self.parts], -2)
        return torch.zeros_like(totals).index_add(-2, torch.cat([own for own, _ in self.parts]), totals)
