"""One SGN layer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import Parameter
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.dense import Linear
from torch_geometric.nn.inits import glorot, reset

from .._checks import check_delta, check_max_degree, check_mode, whole_number
from ._carried import Pairs
from ._prepare import Prepared, Wanted, prepare
from ._sparse import Sparse
from ._structure import Pin
from ._terms import Form, Terms, first_rows, for_raw_sums, in_blocks, sum_of_products

MIN_HIDDEN_CHANNELS = 64
DEFAULT_TERM_CHANNELS = 8
MAX_CHANNELS = 2**31 - 1


class SGNConv(MessagePassing):  # type: ignore[misc]
    """The search-guided layer of Li, Kim and Wang (2023), to be used for `GCNConv` or `GINEConv`.

        h   = x·P                     (left out if x already has `hidden_channels`)
        out = MLP((1 + ε)·h ‖ g)

    With `scaled=False`, g is the paper's sum, `aggregate`; dfs with δ > 1 adds the δ = 1 aggregate under a
    weight of its own. Those sums are too large to train on most graphs, so by default the sum is split into
    one term for each product V of weights, and direction and size enter separately:

        g = Σ ½·LayerNorm(weighted mean of h(w)/√degree(w))·V + Σ (¼·l, ½·sin 4l)·U,   l = log(1 + count)

    The narrow form, which `term_channels` asks for, takes each mean of h(w)·R/√degree(w) instead, in a few
    channels. It has no LayerNorm, and each V is a weight of its own. With `edge_dim`, the first half of the
    MLP's input gains `GINEConv`'s Σ ReLU(h(w) + Linear(e(w→u))) over u's neighbours w.

    Args:
        in_channels: width of x, or -1 to take it from the first input.
        out_channels: width of the output.
        delta: radius of the search, from 1 to 255.
        mode: "bfs" for SGN-BF or "dfs" for SGN-DF.
        cached: keep the first graph's structure for good, and raise if given another graph.
        edge_dim: width of `edge_attr`, or -1 to take it from the first input. With 1, weights will do.
        term_channels: width of each term in the narrow form, or None for the full form. "auto" is 8 for a
            scaled, stand-alone layer with `edge_dim`, and None for any other.
        neighbour_term: add to g the plain mean of the neighbours, under a weight of its own, as in GraphSAGE.
        max_degree: no path of a search passes through a vertex with more neighbours than this.
        hidden_channels: width of h and g; by default `out_channels`, but at least 64.
        mlp: maps 2 × `hidden_channels` to `out_channels`; by default Linear, ReLU, Linear.
        eps: ε, or its starting value with `train_eps`.
        scaled: False gives the paper's equations as they stand.
        carry: keep a vector for each pair and hand it from layer to layer. The layer then takes the previous
            layer's vectors as `pairs=` and returns `(out, pairs)`.
        bias: whether the default MLP has biases.

    Shapes:
        x (…, vertices, in_channels), edge_index (2, E) and edge_attr (E, edge_dim) give
        (…, vertices, out_channels).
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
        edge_dim: int | None = None,
        term_channels: int | Literal["auto"] | None = "auto",
        neighbour_term: bool = False,
        max_degree: int | None = None,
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
        if callable(in_channels):
            raise TypeError("SGNConv takes its widths first, as GCNConv does, and a network as mlp=")
        delta, mode = check_delta(delta), check_mode(mode)
        width = max(out_channels, MIN_HIDDEN_CHANNELS) if hidden_channels is None else hidden_channels
        if scaled and width < 2:
            raise ValueError(f"a scaled layer needs at least 2 hidden channels to normalise, not {width}")
        if edge_dim is not None and edge_dim != -1:
            edge_dim = whole_number("edge_dim", edge_dim, 1, MAX_CHANNELS)
        can_narrow = scaled and not carry
        if term_channels == "auto":
            term_channels = min(DEFAULT_TERM_CHANNELS, width) if edge_dim and can_narrow else None
        elif term_channels is not None:
            term_channels = whole_number("term_channels", term_channels, 1, MAX_CHANNELS)
            if not can_narrow:
                raise ValueError("term_channels needs a layer with scaled=True and carry=False")
        self.in_channels, self.out_channels, self.hidden_channels = in_channels, out_channels, width
        self.delta, self.mode, self.cached, self.initial_eps = delta, mode, cached, eps
        self.edge_dim, self.term_channels = edge_dim, term_channels
        nearby = mode == "dfs" and delta > 1
        self.form = Form(delta, mode, scaled, nearby, carry, check_max_degree(max_degree))

        self.project = None if in_channels == width else Linear(in_channels, width, False, "glorot")
        self.narrow = None if term_channels is None else Linear(width, term_channels, False, "glorot")
        self.edge_encoder = None if edge_dim is None else Linear(edge_dim, width)
        shape = (delta + nearby, width) if term_channels is None else (self.form.num_terms, term_channels)
        self.weight = Parameter(torch.empty(*shape, width))
        num_counts = Pairs.num_counts(self.form) if carry else self.form.num_counts
        self.count_weight = Parameter(torch.empty(2 * num_counts, width)) if scaled else None
        self.neighbour_weight = Parameter(torch.empty(width, width)) if neighbour_term else None
        self.mlp = mlp
        if mlp is None:
            # In the narrow form nothing ties g's weights together, so they stand for their half of this one.
            self.hidden = torch.nn.Linear(2 * width if term_channels is None else width, width, bias)
            self.output = torch.nn.Linear(width, out_channels, bias)
        if train_eps:
            self.eps = Parameter(torch.empty(1))
        else:
            self.register_buffer("eps", torch.empty(1))
        self.further_hops = _further_hops(self.form)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draws new weights, and forgets the cached graph."""
        for child in self.children():
            reset(child)
        glorot(self.weight)
        if self.count_weight is not None:
            bound = 0.5 if self.narrow is None else 0.2
            torch.nn.init.uniform_(self.count_weight, -bound, bound)
        glorot(self.neighbour_weight)
        torch.nn.init.constant_(self.eps, self.initial_eps)
        self._pin = Pin()

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        edge_attr: Any = None,
        pairs: Any = None,
        *,
        search: Any = None,
        edge_weight: Tensor | None = None,
    ) -> Any:
        """`search` is from `fold`, `SearchLoader` or `AddSearch`, or a `precompute` result over all roots.

        PyG's `Sequential` goes by position, so `search` may also stand after `edge_index` or `edge_attr`.
        """
        if search is None and not (edge_attr is None or isinstance(edge_attr, Tensor)):
            search, edge_attr = edge_attr, None
        elif search is None and not (pairs is None or isinstance(pairs, Tensor)):
            search, pairs = pairs, None
        if pairs is not None and not self.form.carry:
            raise ValueError("pairs= needs a layer made with carry=True")
        edge_attr = self._edge_features(edge_weight, edge_attr)
        graph = search if isinstance(search, Prepared) else self._prepare(x, edge_index, search, edge_attr)[0]
        if self.in_channels < 0:
            self._learn_in_channels(x.size(-1))
        h = x if self.project is None else self.project(x)
        if self.form.scaled:
            out, pairs = self._convolve(h, graph, edge_attr, pairs)
        else:
            h = for_raw_sums(h)
            with torch.autocast(h.device.type, enabled=False):
                out, pairs = self._convolve(h, graph, edge_attr, pairs)
        return (out, pairs) if self.form.carry else out

    def _edge_features(self, edge_weight: Tensor | None, edge_attr: Tensor | None) -> Tensor | None:
        """Whichever of the two was given, as (…, E, edge_dim)."""
        if edge_weight is not None and edge_attr is not None:
            raise ValueError(
                "pass edge_weight or edge_attr, not both: the weights can be a column of edge_attr"
            )
        values = edge_attr if edge_weight is None else edge_weight
        if self.edge_encoder is None:
            if values is not None:
                raise ValueError(
                    "this layer would ignore edge_attr and edge_weight: make it with edge_dim=, which is 1 "
                    "for weights, or leave them out"
                )
            return None
        if values is None:
            raise ValueError(f"this layer has edge_dim={self.edge_dim}, and so needs edge_attr")
        if not isinstance(values, Tensor) or not values.is_floating_point():
            found = values.dtype if isinstance(values, Tensor) else type(values).__name__
            raise TypeError(
                f"edge_attr must be a floating-point tensor, not {found}. Embed categories such as bond "
                "types first, or make them one-hot"
            )
        columns = values[:, None] if values.dim() == 1 else values
        width = self.edge_encoder.in_channels
        if columns.dim() < 2 or (width > 0 and columns.size(-1) != width):
            raise ValueError(
                f"edge_attr has shape {tuple(values.shape)}, but this layer has edge_dim={width}"
            )
        return columns

    def _prepare(
        self,
        x: Tensor,
        edge_index: Tensor,
        search: Any,
        edge_attr: Tensor | None = None,
        num_layers: int | None = None,
    ) -> list[Prepared]:
        """What each of so many layers like this one needs of the graph."""
        pin, mean = self._pin if self.cached else None, self.neighbour_weight is not None
        channels, normalised = (
            self.term_channels or self.hidden_channels,
            self.form.scaled and self.narrow is None,
        )
        wanted = Wanted(self.form, channels, num_layers, pin, edge_attr is not None, mean, normalised)
        found = prepare(x, edge_index, search, wanted)
        if edge_attr is not None:
            if edge_index.layout != torch.strided:
                raise ValueError("edge_attr needs an edge_index of shape (2, E), whose order it follows")
            if edge_attr.size(-2) != edge_index.size(-1):
                raise ValueError(
                    f"edge_attr has {edge_attr.size(-2)} rows, but edge_index lists {edge_index.size(-1)}"
                )
        return found

    def _convolve(
        self, h: Tensor, graph: Prepared, edge_attr: Tensor | None, pairs: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        structure = graph.structure
        # A user's own MLP may need all rows at once.
        plain = self.mlp is None and self.narrow is None and graph.neighbours is None
        if plain and isinstance(structure, Terms) and (blocks := in_blocks(structure, h)):
            return torch.cat(
                [self._convolve(own, Prepared(terms), None, None)[0] for own, terms in blocks]
            ), None
        own = first_rows(h, structure.counts.size(0))
        features: list[tuple[Tensor, Tensor]] = []
        if self.neighbour_weight is not None:
            features.append((self._mean(h, graph), self.neighbour_weight))
        if isinstance(structure, Pairs):
            total, pairs = self._carry(structure, h, pairs)
        elif self.count_weight is None:
            total = structure.raw(h, self.weight)
        else:
            if self.narrow is None:
                features = structure.features(h, self.weight, self.count_weight) + features
            else:
                features = (
                    structure.narrow_features(self.narrow(h), self.weight, self.count_weight) + features
                )
            if self.mlp is None:
                return self.output(self._merged_hidden(own, h, graph, edge_attr, features).relu_()), None
            total, features = sum_of_products(features), []
        total = total + sum_of_products(features) if features else total
        joined = torch.cat(torch.broadcast_tensors(self._own_term(own, h, graph, edge_attr), total), dim=-1)
        return self.output(self.hidden(joined).relu()) if self.mlp is None else self.mlp(joined), pairs

    def _merged_hidden(
        self,
        own: Tensor,
        h: Tensor,
        graph: Prepared,
        edge_attr: Tensor | None,
        features: list[tuple[Tensor, Tensor]],
    ) -> Tensor:
        """The default MLP's first Linear. g is linear in the features, so g itself is never formed."""
        weight = self.hidden.weight.t()
        if self.narrow is None:
            weight, rest = weight.chunk(2)
            features = [(values, each @ rest) for values, each in features]
        if edge_attr is None:
            first = own, (1 + self.eps) * weight
        else:
            first = self._own_term(own, h, graph, edge_attr), weight
        return sum_of_products([first, *features], self.hidden.bias)

    def _own_term(self, own: Tensor, h: Tensor, graph: Prepared, edge_attr: Tensor | None) -> Tensor:
        """(1 + ε)·h, and the edge term if there are edge features."""
        if edge_attr is None or self.edge_encoder is None or graph.neighbours is None:
            return (1 + self.eps) * own
        arcs, gathering, summing, _ = graph.neighbours
        assert gathering is not None
        assert summing is not None
        # Half precision would overflow at a hub.
        sources = gathering.times(h.to(graph.structure.counts.dtype))
        messages = (sources + self.edge_encoder(arcs.of_edges(edge_attr, -2).to(h.dtype))).relu_()
        if (mask := self._mask()) is not None:
            messages = messages * arcs.of_edges(mask, 0)[:, None]
        return torch.addcmul(summing.times(messages).to(h.dtype), own, (1 + self.eps).to(h.dtype))

    def _mean(self, h: Tensor, graph: Prepared) -> Tensor:
        assert graph.neighbours is not None
        counts, (arcs, *_, matrix) = graph.structure.counts, graph.neighbours
        if (mask := self._mask()) is not None:
            matrix = Sparse(arcs.mean(len(counts), counts.dtype, mask), None)
        assert matrix is not None
        return matrix.times(h.to(counts.dtype)).to(h.dtype)

    def _mask(self) -> Tensor | None:
        """The factor for each listed edge that PyG's `Explainer` has set."""
        mask: Tensor | None = self._edge_mask if self.explain else None
        return mask.sigmoid() if mask is not None and self._apply_sigmoid else mask

    def _carry(self, structure: Pairs, h: Tensor, pairs: Tensor | None) -> tuple[Tensor, Tensor]:
        def step(h: Tensor, pairs: Tensor | None) -> tuple[Tensor, Tensor]:
            return structure.step(h, pairs, self.weight, self.count_weight)

        mapped: Callable[..., tuple[Tensor, Tensor]] = step
        for _ in range(h.dim() - 2):
            mapped = torch.vmap(mapped, (0, None if pairs is None else 0))
        return mapped(h, pairs)

    def _learn_in_channels(self, in_channels: int) -> None:
        # A lazy layer must end up like one built with this width, or their checkpoints would not mix.
        self.in_channels = in_channels
        if in_channels == self.hidden_channels and self.project is not None:
            self.project = _NoProjection(self.project.weight)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        state, prefix = args[:2]
        if self.in_channels < 0 and prefix + "weight" in state and prefix + "project.weight" not in state:
            self._learn_in_channels(self.hidden_channels)
        super()._load_from_state_dict(*args, **kwargs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "inspector" in state:
            super().__setstate__(state)
            return
        # The first release's layer was a plain Module, with none of these parts.
        MessagePassing.__init__(self)
        added = self._modules
        self.__dict__ |= state | dict.fromkeys(_ADDED_PARTS)
        self._modules.update(added, further_hops=_further_hops(self.form))

    def _options(self) -> str:
        """Those that differ from the defaults, each after a comma."""
        options = {
            "cached=True": self.cached,
            f"edge_dim={self.edge_dim}": self.edge_dim is not None,
            f"term_channels={self.term_channels}": self.term_channels is not None,
            "neighbour_term=True": self.neighbour_weight is not None,
            f"max_degree={self.form.max_degree}": self.form.max_degree is not None,
            "scaled=False": not self.form.scaled,
            "carry=True": self.form.carry,
        }
        return "".join(f", {text}" for text, chosen in options.items() if chosen)

    def __repr__(self) -> str:
        shown = self._options() + ("" if self.mlp is None else f", mlp={self.mlp}")
        return (
            f"SGNConv({self.in_channels}, {self.out_channels}, delta={self.delta}, mode={self.mode!r}{shown})"
        )


_ADDED_PARTS = ("edge_dim", "term_channels", "narrow", "edge_encoder", "neighbour_weight")


class _Hop(MessagePassing):  # type: ignore[misc]
    """Never called. PyG's `get_num_hops` and explainers count a model's reach in modules of this class."""

    def __init__(self) -> None:
        super().__init__(aggr=None)
        self.explain = False


def _further_hops(form: Form) -> torch.nn.ModuleList:
    reach = form.delta * (2 if form.mode == "dfs" else 1)
    return torch.nn.ModuleList(_Hop() for _ in range(reach - 1))


class _NoProjection(torch.nn.Module):
    """Stands for a lazy P that proved needless.

    An optimiser may hold its parameter already, and goes by position. So that stays, empty and unsaved.
    """

    def __init__(self, weight: Any) -> None:
        super().__init__()
        weight.materialize((0,))
        self.weight = weight

    def forward(self, x: Tensor) -> Tensor:
        # DistributedDataParallel waits for a gradient for every parameter.
        return x + self.weight.sum() if torch.is_grad_enabled() else x

    def _save_to_state_dict(self, *args: Any, **kwargs: Any) -> None:
        pass

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        # Only the base class reports a saved P that has no place here.
        torch.nn.Module()._load_from_state_dict(*args, **kwargs)
