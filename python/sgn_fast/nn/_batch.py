"""What `SearchLoader` attaches to a batch."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from ._fold import LayerTerms, describe
from ._terms import Form, Terms


def _keeping_class(method: Any) -> Any:
    return lambda self, *args, **kwargs: method(self, *args, **kwargs).as_subclass(DrawnEdges)


class DrawnEdges(Tensor):
    """A batch's `edge_index`, which a layer must not search. Only moves and copies keep the class."""

    __torch_function__: Any = torch._C._disabled_torch_function_impl

    to, cpu, cuda = map(_keeping_class, (Tensor.to, Tensor.cpu, Tensor.cuda))
    clone, detach, pin_memory = map(_keeping_class, (Tensor.clone, Tensor.detach, Tensor.pin_memory))

    def __deepcopy__(self, memo: Any) -> Any:
        return self.clone()


torch.serialization.add_safe_globals([DrawnEdges])


@dataclass(frozen=True, eq=False, repr=False)
class BatchStructure(LayerTerms):
    """The terms of each layer, first to last. A layer's outputs are the first of its inputs."""

    num_inputs: tuple[int, ...]
    """For each layer."""
    num_edges: int
    one_fanout: bool
    """If so, an earlier layer's terms include a later one's."""

    def __len__(self) -> int:
        return len(self.layers)

    def __getitem__(self, index: int) -> BatchStructure:
        """One layer's part."""
        return replace(self, layers=(self.layers[index],), num_inputs=(self.num_inputs[index],))

    def for_model(
        self, x: Tensor, edge_index: Tensor, form: Form, num_layers: int | None
    ) -> list[tuple[Terms, int]]:
        """The terms and input rows of a model's layers, or of the one bare layer that x has the rows for."""
        own = self.layers[0].form
        if own.spec != form.spec:
            raise ValueError(
                f"this batch was made with {describe(own.spec)}, but this layer has {describe(form.spec)}: "
                "give SearchLoader the model's settings"
            )
        if own != form:
            raise ValueError(
                "these batches suit scaled layers without carry. An unscaled layer needs num_neighbors of -1 "
                "and search=fold(..., scaled=False) in the loader, and a carried one whole graphs"
                if own.scaled or form.carry
                else "these batches are from a structure with scaled=False, but this layer is scaled"
            )
        if num_layers not in (None, len(self)):
            raise ValueError(f"num_neighbors has {len(self)} entries, but the model has {num_layers} layers")
        if num_layers is None and self.num_inputs.count(len(x)) > 1 and not self.one_fanout:
            raise ValueError(
                "several layers of this batch read that many rows: pass the i-th batch.search[i]"
            )
        first = self.num_inputs.index(len(x)) if num_layers is None and len(x) in self.num_inputs else 0
        if (len(x), edge_index.size(-1)) != (self.num_inputs[first], self.num_edges):
            raise ValueError(
                f"the search is stale: its layers read {list(self.num_inputs)} vertices over "
                f"{self.num_edges} edges, but x has {len(x)} rows and edge_index {edge_index.size(-1)} edges"
            )
        moved = self.to(x.device, x.dtype)
        return list(zip(moved.layers, self.num_inputs, strict=True))[first : first + (num_layers or 1)]

    def __repr__(self) -> str:
        rows = [*self.num_inputs, len(self.layers[-1].counts)]
        return f"BatchStructure({' → '.join(map(str, rows))} vertices)"
