"""A stack of SGN layers with the interface of PyG's `GIN`."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import JumpingKnowledge, Linear
from torch_geometric.nn.inits import reset
from torch_geometric.nn.resolver import activation_resolver, normalization_resolver

from .._job import Progress
from ._conv import SGNConv
from ._dropout import Dropout
from ._inference import borrowed, infer
from ._norms import is_row_wise
from ._structure import AnySearch
from ._terms import first_rows


class SGN(torch.nn.Module):
    """A search-guided network, to be used where PyG's `GIN` or `GCN` would be.

        h   = Dropout(act(Linear(Dropout(x))))
        h   = h + Dropout(act(norm(SGNConv(h))))        for each layer
        out = Linear(jk(h))                             if `out_channels` or `jk` is given

    Args:
        in_channels: width of x, or -1 to take it from the first input.
        hidden_channels: width of h.
        num_layers: how many `SGNConv` layers. They share one search.
        out_channels: width of the output; by default `hidden_channels`.
        delta: radius of the search, from 1 to 255.
        mode: "bfs" for SGN-BF or "dfs" for SGN-DF.
        carry: hand a vector for each pair from layer to layer, which suits small graphs only.
        edge_dim: width of `edge_attr`, as in `GINEConv`. With 1, `edge_weight` will do.
        max_degree: no path of a search passes through a vertex with more neighbours than this.
        dropout, act, act_first, act_kwargs, norm, norm_kwargs, jk: as in `GIN`.
        input_dropout: dropout on x, by default `dropout`. Use 0 where x is one label a vertex.
        **kwargs: passed to each `SGNConv`: `term_channels`, `neighbour_term`, `cached`, `eps`, `train_eps`,
            `scaled`, `bias`, and `mlp`, of which each layer gets a copy.
    """

    supports_edge_weight = False
    supports_edge_attr = False

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        num_layers: int,
        out_channels: int | None = None,
        delta: int = 2,
        mode: str = "bfs",
        carry: bool = False,
        *,
        edge_dim: int | None = None,
        max_degree: int | None = None,
        dropout: float = 0.0,
        input_dropout: float | None = None,
        act: str | Callable[[Tensor], Tensor] | None = "relu",
        act_first: bool = False,
        act_kwargs: dict[str, Any] | None = None,
        norm: str | Callable[..., Tensor] | None = None,
        norm_kwargs: dict[str, Any] | None = None,
        jk: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        if isinstance(in_channels, tuple | list):
            raise ValueError("SGN takes no bipartite graphs: in_channels must be one number")
        if num_layers < 1:
            raise ValueError(f"num_layers must be at least 1, not {num_layers}")
        width = hidden_channels
        self.in_channels, self.hidden_channels, self.num_layers = in_channels, width, num_layers
        self.out_channels = width if out_channels is None else out_channels
        self.delta, self.mode, self.carry, self.act_first = delta, mode, carry, act_first
        self.supports_edge_attr, self.supports_edge_weight = edge_dim is not None, edge_dim == 1
        kwargs |= {"carry": carry, "edge_dim": edge_dim, "max_degree": max_degree}

        self.input_dropout = Dropout(dropout if input_dropout is None else input_dropout)
        self.dropout = Dropout(dropout)
        self.act = activation_resolver(act, **(act_kwargs or {})) or torch.nn.Identity()
        self.encoder = Linear(in_channels, width)
        self.convs = torch.nn.ModuleList(
            SGNConv(width, width, delta, mode, hidden_channels=width, **copy.deepcopy(kwargs))
            for _ in range(num_layers)
        )
        norm_layer = normalization_resolver(norm, width, **(norm_kwargs or {})) or torch.nn.Identity()
        self.norms = torch.nn.ModuleList(copy.deepcopy(norm_layer) for _ in range(num_layers))
        self.supports_norm_batch = "batch" in inspect.signature(norm_layer.forward).parameters
        self.jk = None if jk in (None, "last") else JumpingKnowledge(jk, width, num_layers)
        joined = num_layers * width if jk == "cat" else width
        self.lin = None if out_channels is None and jk is None else Linear(joined, self.out_channels)

    @property
    def _first(self) -> SGNConv:
        """Speaks for all layers, which have the same options."""
        first = self.convs[0]
        assert isinstance(first, SGNConv)
        return first

    def reset_parameters(self) -> None:
        """Draws new weights, and forgets the cached graph."""
        for child in self.children():
            reset(child)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        edge_weight: Tensor | None = None,
        edge_attr: Tensor | None = None,
        batch: Tensor | None = None,
        batch_size: int | None = None,
        num_sampled_nodes_per_hop: list[int] | None = None,
        num_sampled_edges_per_hop: list[int] | None = None,
        search: AnySearch | None = None,
    ) -> Tensor:
        """Gives (vertices, out_channels), or (batch, vertices, out_channels) if x has such a dimension.

        `batch` and `batch_size` go to norms that need them. `search` is from `fold`, `SearchLoader` or
        `AddSearch`, or a `precompute` result over all roots. A `SearchLoader`'s batch gives rows for its
        seeds alone. The counts of sampled hops, by which `GIN` trims one hop a layer, are not used.
        """
        edge_attr = self._first._edge_features(edge_weight, edge_attr)
        if edge_attr is None and self._first.neighbour_weight is None and self._first._mask() is not None:
            raise ValueError("an edge mask needs edge_dim or neighbour_term, and this model has neither")
        prepared = self._first._prepare(x, edge_index, search, edge_attr, self.num_layers)
        h, states, pairs = self._encode(x), [], None
        for index, graph in enumerate(prepared):
            step = self.convs[index](h, edge_index, edge_attr, pairs, search=graph)
            if self.carry:
                step, pairs = step
            h = self._add_step(index, h, step, batch, batch_size)
            states.append(h)
        return self._decode(states)

    def inference(
        self,
        x: Any,
        edge_index: Any,
        edge_weight: Tensor | None = None,
        edge_attr: Tensor | None = None,
        batch: Tensor | None = None,
        *,
        threads: int | None = None,
        max_memory: int | None = None,
        progress: Progress = None,
    ) -> Tensor:
        """What `forward` gives in evaluation mode, for a graph of any size. No gradients are kept.

        It goes layer by layer and chunk by chunk, and holds a few vectors for each vertex. Those and the
        result are where x is, while the layers run on the model's device. A carried model runs in one piece.

        Args:
            x: (vertices, in_channels), as a tensor or as an array, which may be memory-mapped. It is cast
                to the model's type a chunk at a time.
            edge_index: Any form of graph.
            edge_weight, edge_attr, batch: As in `forward`. The first two may be arrays too.
            threads: For the search. By default `torch.get_num_threads()`.
            max_memory: Bytes for all that this call holds, the result included.
            progress: As in `precompute`.
        """
        edge_attr = self._first._edge_features(borrowed(edge_weight), borrowed(edge_attr))
        modes = {module: module.training for module in self.modules()}
        try:
            return infer(
                self.eval(), borrowed(x), edge_index, edge_attr, batch, threads, max_memory, progress
            )
        finally:
            for module, training in modes.items():
                module.training = training

    def _encode(self, x: Tensor) -> Tensor:
        return self.dropout(self.act(self.encoder(self.input_dropout(x))))  # type: ignore[no-any-return]

    def _add_step(
        self, index: int, h: Tensor, step: Tensor, batch: Tensor | None = None, batch_size: int | None = None
    ) -> Tensor:
        """The next h, for the rows that layer `index` gave as `step`."""
        step = self._normalise(
            self.norms[index], self.act(step) if self.act_first else step, batch, batch_size
        )
        step = self.dropout(step if self.act_first else self.act(step))
        return torch.add(first_rows(h, step.size(-2)), step)

    def _normalise(
        self, norm: torch.nn.Module, step: Tensor, batch: Tensor | None, batch_size: int | None
    ) -> Tensor:
        """Norms know no dimension of samples, and one that pools over a graph must not pool over those."""
        if step.dim() > 2 and is_row_wise(norm):
            return self._normalise(norm, step.flatten(0, -2), None, None).view_as(step)
        if step.dim() > 2:
            return torch.stack([self._normalise(norm, each, batch, batch_size) for each in step])
        graphs = (
            (None if batch is None else batch[: step.size(0)], batch_size) if self.supports_norm_batch else ()
        )
        return norm(step, *graphs)  # type: ignore[no-any-return]

    def _decode(self, states: list[Tensor]) -> Tensor:
        """The output, from each layer's h. Without `jk`, only the last is read."""
        h = states[-1]
        if self.jk is not None:
            joined = self.jk([first_rows(state, h.size(-2)).flatten(0, -2) for state in states])
            h = joined.view(*h.shape[:-1], joined.size(-1))
        return h if self.lin is None else self.lin(h)

    def __repr__(self) -> str:
        settings = f"num_layers={self.num_layers}, delta={self.delta}, mode={self.mode!r}"
        return f"SGN({self.in_channels}, {self.out_channels}, {settings}{self._first._options()})"
