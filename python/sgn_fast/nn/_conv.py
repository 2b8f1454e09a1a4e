"""One SGN layer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import Parameter
from torch_geometric.nn.dense import Linear
from torch_geometric.nn.inits import glorot, reset

from .._checks import check_delta, check_mode
from ._attached import AnySearch
from ._carried import Pairs
from ._structure import Pin, structure_for
from ._terms import Form, Terms, for_raw_sums, sum_of_products

MIN_HIDDEN_CHANNELS = 64


class SGNConv(torch.nn.Module):
    """The search-guided layer of Li, Kim and Wang (2023), to be used where `GCNConv` would be.

        h   = x·P                     (left out if x already has `hidden_channels`)
        out = MLP((1 + ε)·h ‖ g)

    With `scaled=False`, g is the paper's sum, `aggregate`; dfs with δ > 1 adds the δ = 1 aggregate under a
    weight of its own. Those sums are too large to train on most graphs, so by default the sum is split into
    one term for each product V of weights, and direction and size enter separately:

        g = Σ ½·LayerNorm(weighted mean of h(w)/√degree(w))·V + Σ (¼·l, ½·sin 4l)·U,   l = log(1 + count)

    Args:
        in_channels: width of x, or -1 to take it from the first input.
        out_channels: width of the output.
        delta: radius of the search, from 1 to 255.
        mode: "bfs" for SGN-BF or "dfs" for SGN-DF.
        cached: keep the first graph's structure for good, and raise if given another graph.
        hidden_channels: width of h and g; by default `out_channels`, but at least 64.
        mlp: maps 2 × `hidden_channels` to `out_channels`; by default Linear, ReLU, Linear.
        eps: ε, or its starting value with `train_eps`.
        scaled: False gives the paper's equations as they stand.
        carry: keep a vector for each pair and hand it from layer to layer. The layer then takes the previous
            layer's vectors as `pairs=` and returns `(out, pairs)`.
        bias: whether the default MLP has biases.

    Shapes:
        x (vertices, in_channels) and edge_index (2, E) give (vertices, out_channels).
    """

    eps: Tensor

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        delta: int = 2,
        mode: str = "bfs",
        cached: bool = False,
        *,
        hidden_channels: int | None = None,
        mlp: Callable[[Tensor], Tensor] | None = None,
        eps: float = 0.0,
        train_eps: bool = False,
        scaled: bool = True,
        carry: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if isinstance(in_channels, tuple | list):
            raise ValueError("SGN layers take no bipartite graphs: in_channels must be one number")
        delta, mode = check_delta(delta), check_mode(mode)
        width = max(out_channels, MIN_HIDDEN_CHANNELS) if hidden_channels is None else hidden_channels
        if scaled and width < 2:
            raise ValueError(f"a scaled layer needs at least 2 hidden channels to normalise, not {width}")
        self.in_channels, self.out_channels, self.hidden_channels = in_channels, out_channels, width
        self.delta, self.mode, self.cached, self.initial_eps = delta, mode, cached, eps
        self.form = Form(delta, mode, scaled, nearby=mode == "dfs" and delta > 1, carry=carry)

        self.project = None if in_channels == width else Linear(in_channels, width, False, "glorot")
        self.weight = Parameter(torch.empty(delta + self.form.nearby, width, width))
        num_counts = Pairs.num_counts(self.form) if carry else self.form.num_counts
        self.count_weight = Parameter(torch.empty(2 * num_counts, width)) if scaled else None
        self.mlp = mlp
        if mlp is None:
            self.hidden = torch.nn.Linear(2 * width, width, bias)
            self.output = torch.nn.Linear(width, out_channels, bias)
        if train_eps:
            self.eps = Parameter(torch.empty(1))
        else:
            self.register_buffer("eps", torch.empty(1))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draws new weights, and forgets the cached graph."""
        for child in self.children():
            reset(child)
        glorot(self.weight)
        if self.count_weight is not None:
            torch.nn.init.uniform_(self.count_weight, -0.5, 0.5)
        torch.nn.init.constant_(self.eps, self.initial_eps)
        self._pin = Pin()

    def _structure(self, x: Tensor, edge_index: Tensor, search: AnySearch | None = None) -> Terms | Pairs:
        """What `forward` needs of the graph. `SGN` hands it to all its layers."""
        found: Terms | Pairs = structure_for(
            x, edge_index, self.form, search, self._pin if self.cached else None
        )
        return found

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        search: AnySearch | Terms | Pairs | None = None,
        pairs: Tensor | None = None,
        *,
        edge_weight: None = None,
        edge_attr: None = None,
    ) -> Any:
        """`search` is what `AddSearch` attached, or a `precompute` result over all roots."""
        # `search` stands where GCNConv takes its weights, since PyG's Sequential goes by position.
        refuse_edge_values(search if isinstance(search, Tensor) else edge_weight, edge_attr)
        structure = search if isinstance(search, Terms | Pairs) else self._structure(x, edge_index, search)
        if self.in_channels < 0:
            self._learn_in_channels(x.size(1))
        h = x if self.project is None else self.project(x)
        if pairs is not None and not self.form.carry:
            raise ValueError("pairs= needs a layer made with carry=True")
        if self.count_weight is None:
            h = for_raw_sums(h)
            with torch.autocast(h.device.type, enabled=False):
                if isinstance(structure, Terms):
                    return self._update(h, structure.raw(h, self.weight))
                total, pairs = structure.step(h, pairs, self.weight, None)
                return self._update(h, total), pairs

        if isinstance(structure, Pairs):
            total, pairs = structure.step(h, pairs, self.weight, self.count_weight)
            return self._update(h, total), pairs
        features = structure.features(h, self.weight, self.count_weight)
        if self.mlp is not None:
            return self._update(h, sum_of_products(features))
        # g is linear in the features, so the first Linear goes into the small weights, not over all vertices.
        own, rest = self.hidden.weight.t().chunk(2)
        merged = [(h, (1 + self.eps) * own), *((values, weight @ rest) for values, weight in features)]
        return self.output(sum_of_products(merged, self.hidden.bias).relu_())

    def _update(self, h: Tensor, total: Tensor) -> Tensor:
        joined = torch.cat([(1 + self.eps) * h, total], dim=1)
        return self.output(self.hidden(joined).relu()) if self.mlp is None else self.mlp(joined)

    def _learn_in_channels(self, in_channels: int) -> None:
        # A lazy layer must end up like one built with this width, or their checkpoints would not mix.
        self.in_channels = in_channels
        if in_channels == self.hidden_channels:
            self.project = None

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        state, prefix = args[:2]
        if self.in_channels < 0 and prefix + "weight" in state and prefix + "project.weight" not in state:
            self._learn_in_channels(self.hidden_channels)
        super()._load_from_state_dict(*args, **kwargs)

    def __repr__(self) -> str:
        options = {
            "cached=True": self.cached,
            "scaled=False": not self.form.scaled,
            "carry=True": self.form.carry,
        }
        shown = "".join(f", {text}" for text, chosen in options.items() if chosen)
        shown += "" if self.mlp is None else f", mlp={self.mlp}"
        return (
            f"SGNConv({self.in_channels}, {self.out_channels}, delta={self.delta}, mode={self.mode!r}{shown})"
        )


def refuse_edge_values(edge_weight: object, edge_attr: object) -> None:
    for name, value in [("edge_weight", edge_weight), ("edge_attr", edge_attr)]:
        if value is not None:
            raise ValueError(f"SGN layers use the structure alone and would ignore {name}: leave it out")
