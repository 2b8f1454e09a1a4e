"""The folded aggregate: a sparse product that gives each vertex one sum for each product of weights.

The order of terms and counts is that of the Rust `fold` module. Checkpoints depend on it.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ._sparse import Sparse


class Form(NamedTuple):
    """Which structure a layer needs."""

    delta: int
    mode: str
    scaled: bool
    nearby: bool
    """Whether the δ = 1 aggregate comes as a term of its own, under the last weight matrix."""
    carry: bool = False

    @property
    def num_counts(self) -> int:
        """How many counts a vertex has in the scaled form."""
        if self.mode == "dfs":
            return 4 * (self.delta + self.nearby)
        return self.delta + 1 + self.delta * (self.delta - 1) // 2

    def of_nearby(self) -> Form:
        return Form(1, "dfs", self.scaled, nearby=False)


class Terms(NamedTuple):
    """One graph's coefficients. Terms that lie deeper than any search went are left out."""

    form: Form
    depth: int
    factors: tuple[Sparse, ...]
    counts: Tensor
    """(vertices, 2 × counts), from `encode`. Without columns unless scaled."""

    def sums(self, h: Tensor) -> Tensor:
        """(vertices × terms, channels), in the coefficients' type: half precision would overflow."""
        h = h.to(self.counts.dtype)
        for factor in self.factors:
            h = factor.times(h)
        return h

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
        weights = self.weights(weight.to(sums.dtype))
        return (sums.view(len(h), len(weights)) @ weights).to(h.dtype)

    def features(self, h: Tensor, weight: Tensor, count_weight: Tensor) -> list[tuple[Tensor, Tensor]]:
        """The scaled aggregate, as (values, weight) pairs whose products add up to it."""
        weights = self.weights(weight)
        directions = normalise(self.sums(h)).view(len(h), len(weights))
        count_weight = count_weight[: self.counts.size(1)]
        return [(directions.to(h.dtype), weights), (self.counts.to(h.dtype), count_weight)]


def normalise(values: Tensor) -> Tensor:
    """A sum's direction: each row with mean 0 and deviation ½."""
    width = values.size(1)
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
        total.addmm_(values.to(total.dtype), weight.to(total.dtype))
    return total


def for_raw_sums(h: Tensor) -> Tensor:
    """Under autocast, h in a type that holds unscaled sums."""
    return (
        h.to(torch.promote_types(h.dtype, torch.float32)) if torch.is_autocast_enabled(h.device.type) else h
    )
