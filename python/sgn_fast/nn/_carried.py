"""The carried reading, in which each pair has a vector that one layer hands to the next."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .._result import Search
from ._attached import SearchArrays
from ._terms import Form, Terms, encode, normalise, sum_of_products


class Listening(NamedTuple):
    """η over pair numbers, with dfs blocks summed once rather than written out."""

    speaker: Tensor
    listener: Tensor
    member: Tensor
    block: Tensor
    num_blocks: int
    counted_again: Tensor
    """(pairs, 1): a pair's blocks beyond its first, each of whose sums holds it once more."""

    def sums(self, z: Tensor) -> Tensor:
        heard = torch.zeros_like(z).index_add_(0, self.listener, z.index_select(0, self.speaker))
        if self.num_blocks:
            blocks = z.new_zeros(self.num_blocks, z.size(1)).index_add_(
                0, self.block, z.index_select(0, self.member)
            )
            heard = (
                heard.index_add_(0, self.member, blocks.index_select(0, self.block)) - self.counted_again * z
            )
        return heard


class Pairs(NamedTuple):
    """One graph's pairs, numbered by distance. So the roots come first, and the fields leave them out."""

    form: Form
    listening: Listening
    vertex: Tensor
    level_sizes: list[int]
    eta_size: Tensor
    """(pairs, 1)"""
    peers: Tensor
    """(pairs, 1): how many pairs have this one's vertex and distance."""
    counts: Tensor
    """(vertices, 2δ): the roots at each distance, from `encode`."""
    nearby: Terms | None

    @staticmethod
    def num_counts(form: Form) -> int:
        """|η|, the roots at each distance, and then those of the δ = 1 term."""
        return 1 + form.delta + (form.of_nearby().num_counts if form.nearby else 0)

    def step(
        self, h: Tensor, previous: Tensor | None, weight: Tensor, count_weight: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The aggregate and the pairs' new vectors; scaled if there is a `count_weight`."""
        if previous is not None and previous.shape != (len(self.vertex), h.size(1)):
            raise ValueError(
                f"pairs= has shape {tuple(previous.shape)}, but this graph and layer need "
                f"{(len(self.vertex), h.size(1))}: carried layers must share delta and hidden_channels"
            )
        wide = h.to(self.eta_size.dtype)
        own = wide.index_select(0, self.vertex)
        heard = self.listening.sums(torch.cat([wide, own if previous is None else previous]))[len(h) :]
        if count_weight is None:
            inputs = own + heard
        else:
            sizes = encode(self.eta_size.log1p()).to(h.dtype)
            inputs = normalise(own + heard / self.eta_size + sizes @ count_weight[:2])
        levels = inputs.to(h.dtype).split(self.level_sizes)
        z = torch.cat([level @ weight[index] for index, level in enumerate(levels)])
        total = torch.zeros_like(wide).index_add_(
            0, self.vertex, z.to(wide.dtype) if count_weight is None else z / self.peers
        )

        if count_weight is None:
            return total.to(h.dtype) + (0 if self.nearby is None else self.nearby.raw(h, weight[-1:])), z
        by_distance, of_nearby = count_weight[2:].tensor_split([2 * self.form.delta])
        features = [(self.counts.to(h.dtype), by_distance)]
        features += [] if self.nearby is None else self.nearby.features(h, weight[-1:], of_nearby)
        return total.to(h.dtype) + sum_of_products(features), z


def number_pairs(
    search: Search | SearchArrays, form: Form, nearby: Terms | None, device: torch.device, dtype: torch.dtype
) -> Pairs:
    num_nodes, link = len(search.root_ptr) - 1, search.link
    order = np.argsort(search.distance, kind="stable")
    number = np.empty_like(order)
    number[order] = np.arange(len(order))
    pair_counts, target_counts = np.diff(search.root_ptr), np.diff(search.target_ptr)
    targets = number[search.target + np.repeat(search.root_ptr[:-1], target_counts)]
    if form.mode == "bfs":
        speaker, listener, member, block = np.repeat(number, link), targets, targets[:0], targets[:0]
    else:
        on_bridge, on_block = (link >= 0) & (search.distance > 0), link < 0
        speaker = number[(link + np.repeat(search.root_ptr[:-1], pair_counts))[on_bridge]]
        listener, member = number[on_bridge], np.append(number[on_block], targets)
        block = np.append(
            (~link + np.repeat(search.target_ptr[:-1], pair_counts))[on_block], np.arange(len(targets))
        )

    def ids(array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(device, torch.int64, non_blocking=True)

    def reals(array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(device, dtype, non_blocking=True)

    counted_again = reals((np.bincount(member, minlength=len(order)) - 1).clip(0)[:, None])
    num_blocks = len(targets) if form.mode == "dfs" else 0
    listening = Listening(ids(speaker), ids(listener), ids(member), ids(block), num_blocks, counted_again)
    vertex, level = search.vertex[order[num_nodes:]].astype(np.int64), search.distance[order[num_nodes:]] - 1
    roots = np.bincount(vertex * form.delta + level, minlength=num_nodes * form.delta).reshape(-1, form.delta)
    eta_size = listening.sums(torch.ones_like(counted_again))[num_nodes:]
    level_sizes = np.bincount(level, minlength=1).tolist()
    peers = reals(roots[vertex, level][:, None])
    return Pairs(
        form, listening, ids(vertex), level_sizes, eta_size, peers, encode(reals(np.log1p(roots))), nearby
    )
