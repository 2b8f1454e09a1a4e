"""The folded aggregate: a sparse product that gives each vertex one sum for each product of weights.

The order of terms and counts is that of the Rust `fold` module. Checkpoints depend on it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn import functional
from torch.utils import _pytree as pytree

from .._checks import Spec
from ._arcs import Arcs
from ._modes import leaving_python, recording, under_func_transform
from ._sparse import FRESH_PAGES_BYTES, Rows, Sparse, block_rows, moved


class Form(NamedTuple):
    """Which structure a layer needs. Pickled models hold one, so new fields go last and have defaults."""

    delta: int
    mode: str
    scaled: bool
    nearby: bool
    """Whether the δ = 1 aggregate comes as a term of its own, under the last weight matrix."""
    carry: bool = False
    max_degree: int | None = None

    @property
    def spec(self) -> Spec:
        return Spec(self.delta, self.mode, self.max_degree)

    @property
    def num_terms(self) -> int:
        """How many terms a vertex has in the scaled form."""
        return self.delta + self.nearby if self.mode == "dfs" else 1 + self.delta * (self.delta - 1) // 2

    @property
    def num_rows(self) -> int:
        """How many terms a vertex has in this form."""
        return self.num_terms if self.scaled or self.mode == "dfs" else self.delta * (self.delta + 1) // 2

    @property
    def num_counts(self) -> int:
        """How many counts a vertex has in the scaled form."""
        return 4 * self.num_terms if self.mode == "dfs" else self.delta + self.num_terms

    def of_nearby(self) -> Form:
        return Form(1, "dfs", self.scaled, nearby=False, max_degree=self.max_degree)


@dataclass(frozen=True, eq=False)
class Terms:
    """One layer's coefficients. Terms that lie deeper than any search went are left out.

    There may be fewer output rows than input rows. The outputs are then those of the first inputs.
    """

    form: Form
    depth: int
    factors: tuple[Sparse, ...]
    """Applied first to last, they give row `u * terms + t` for output row u's term t."""
    counts: Tensor
    """(output rows, 2 × counts), from `encode`. Without columns unless scaled."""
    arcs: Arcs | None = None
    """A mini-batch's arcs. A whole graph's come from its `edge_index`."""

    @property
    def num_sums(self) -> int:
        return self.factors[-1].rows.ptr.size(0) - 1

    def tensors(self) -> list[Tensor]:
        leaves = pytree.tree_leaves([self.factors, self.counts, self.arcs])
        return [leaf for leaf in leaves if leaf is not None]

    def map(self, change: Callable[[Tensor], Tensor]) -> Terms:
        factors, counts, arcs = pytree.tree_map_only(Tensor, change, (self.factors, self.counts, self.arcs))
        return replace(self, factors=factors, counts=counts, arcs=arcs)

    def cast(self, dtype: torch.dtype) -> Terms:
        if dtype == self.counts.dtype:
            return self
        return self.map(lambda each: each.to(dtype) if each.is_floating_point() else each)

    def to(self, device: torch.device) -> Terms:
        if device == self.counts.device:
            return self
        factors = tuple(factor.to(device) for factor in self.factors)
        arcs = None if self.arcs is None else self.arcs.to(device)
        return replace(self, factors=factors, counts=moved(self.counts, device), arcs=arcs)

    def sums(self, h: Tensor) -> Tensor:
        """(…, rows × terms, channels), in the coefficients' type: half precision would overflow."""
        h = h.to(self.counts.dtype)
        for factor in self.factors:
            # Export takes every size to be 2 or more. With a spare row, that demands nothing of the graph.
            h = factor.times(h, spare_row=leaving_python())
        return h

    def _side_by_side(self, sums: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """A vertex's terms side by side, beside their weights."""
        num_rows, width = self.counts.size(0), weights.size(0)
        if leaving_python():
            sums = sums.index_select(
                -2, torch.arange(num_rows * (width // sums.size(-1)), device=sums.device)
            )
        return sums.reshape(*sums.shape[:-2], num_rows, width), weights

    def weights(self, weight: Tensor) -> Tensor:
        """(terms × channels, channels): the product of weights that each term is to be multiplied by."""
        if self.form.mode == "dfs":
            chosen = weight[: self.depth]
            return (torch.cat([weight[-1:], chosen]) if self.form.nearby else chosen).flatten(0, 1)
        ending_here, *deeper = weight[: self.depth].unbind()
        products = [ending_here]
        for last in deeper:
            longer = ending_here @ last
            ending_here = torch.cat([longer, last])
            products.append(longer if self.form.scaled else ending_here)
        return torch.cat(products)

    def raw(self, h: Tensor, weight: Tensor) -> Tensor:
        """The unscaled aggregate. Call it with autocast off."""
        sums = self.sums(h)
        return torch.matmul(*self._side_by_side(sums, self.weights(weight.to(sums.dtype)))).to(h.dtype)

    def features(self, h: Tensor, weight: Tensor, count_weight: Tensor) -> list[tuple[Tensor, Tensor]]:
        """The scaled aggregate, as (values, weight) pairs whose products add up to it."""
        directions = normalise(self.sums(h)).to(h.dtype)
        return [self._side_by_side(directions, self.weights(weight)), self._counted(h, count_weight)]

    def narrow_features(self, h: Tensor, weight: Tensor, count_weight: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Like `features`, with no LayerNorm, and with a matrix of `weight` for each term."""
        weights = weight[: Form(self.depth, *self.form[1:]).num_terms].flatten(0, 1)
        return [self._side_by_side(self.sums(h).to(h.dtype), weights), self._counted(h, count_weight)]

    def _counted(self, h: Tensor, count_weight: Tensor) -> tuple[Tensor, Tensor]:
        return self.counts.to(h.dtype), count_weight[: self.counts.size(1)]


@dataclass(frozen=True, eq=False)
class SummedTerms(Terms):
    """The terms of some rows, whose sums were taken beforehand from the whole graph."""

    summed: Tensor | None = None

    def sums(self, h: Tensor) -> Tensor:
        assert self.summed is not None
        return self.summed


def in_blocks(terms: Terms, h: Tensor) -> list[tuple[Tensor, Terms]] | None:
    """Each block of output rows with its terms, or None unless the sums are large and on the host.

    Dense work on a block stays in the cache, and its temporaries use the same memory as the last one's.
    """
    if recording() or not (terms.factors and h.is_cpu and h.dim() == 2):
        return None
    if terms.num_sums * h.size(1) * h.itemsize < FRESH_PAGES_BYTES:
        return None
    rows, size = len(terms.counts), block_rows()
    sums = terms.sums(h).split(size * (terms.num_sums // rows))
    blocks = zip(first_rows(h, rows).split(size), terms.counts.split(size), sums, strict=True)
    return [
        (own, SummedTerms(terms.form, terms.depth, (), counts, None, each)) for own, counts, each in blocks
    ]


def _flatten(terms: Terms) -> tuple[list[Tensor], list[Any]]:
    """Tensors alone, and as many for one graph as for another, so that an exported model takes any graph.

    That leaves out transposes and split rows, which only save time.
    """
    arcs = [] if terms.arcs is None else list(terms.arcs)
    matrices = [tensor for factor in terms.factors for tensor in factor.rows[:3]]
    tensors = [terms.counts, *matrices, *(tensor for tensor in arcs if tensor is not None)]
    return tensors, [list(terms.form), terms.depth, len(terms.factors), [part is not None for part in arcs]]


def _unflatten(tensors: Any, context: list[Any]) -> Terms:
    form, depth, num_factors, arc_fields = context
    rest = iter(tensors)
    counts = next(rest)
    factors = tuple(Sparse(Rows(next(rest), next(rest), next(rest)), None) for _ in range(num_factors))
    arcs = Arcs._make(next(rest) if present else None for present in arc_fields) if arc_fields else None
    return Terms(Form(*form), depth, factors, counts, arcs)


def _flatten_with_keys(terms: Terms) -> tuple[list[tuple[Any, Tensor]], list[Any]]:
    tensors, context = _flatten(terms)
    return [(pytree.SequenceKey(index), tensor) for index, tensor in enumerate(tensors)], context


pytree.register_pytree_node(
    Terms,
    _flatten,
    _unflatten,
    serialized_type_name="sgn_fast.nn.Terms",
    flatten_with_keys_fn=_flatten_with_keys,
)


def normalise(values: Tensor) -> Tensor:
    """A sum's direction: each row with mean 0 and deviation ½."""
    if under_func_transform() or (not recording() and forward_ad.unpack_dual(values).tangent is not None):
        # The forward-mode rule of torch's layer_norm has wrong derivatives of its own.
        centred = values - values.mean(-1, keepdim=True)
        return 0.5 * centred * (centred.square().mean(-1, keepdim=True) + 1e-6).rsqrt()
    width = values.size(-1)
    # The CPU kernel is twice as fast with a bias as without.
    bias = values.new_zeros(width) if values.is_cpu else None
    return functional.layer_norm(values, (width,), values.new_full((width,), 0.5), bias, eps=1e-6)


def encode(log_counts: Tensor) -> Tensor:
    """Two features for each l = log(1 + count). l/4 orders counts, and sin(4l)/2 sets close ones apart."""
    return torch.stack([log_counts / 4, (4 * log_counts).sin_() / 2], dim=2).flatten(1)


def sum_of_products(pairs: list[tuple[Tensor, Tensor]], bias: Tensor | None = None) -> Tensor:
    (values, weight), *others = pairs
    total = functional.linear(values, weight.t(), bias)
    for values, weight in others:
        # Autocast passes over in-place operations.
        values, weight = values.to(total.dtype), weight.to(total.dtype)
        in_place = total.dim() == values.dim() == 2 and not under_func_transform()
        total = total.addmm_(values, weight) if in_place else total + values @ weight
    return total


def for_raw_sums(h: Tensor) -> Tensor:
    """Under autocast, h in a type that holds unscaled sums."""
    return (
        h.to(torch.promote_types(h.dtype, torch.float32)) if torch.is_autocast_enabled(h.device.type) else h
    )


def first_rows(h: Tensor, count: int) -> Tensor:
    # The backward pass of a slice copies, even if the slice is of everything.
    return h if h.size(-2) == count else h[..., :count, :]
