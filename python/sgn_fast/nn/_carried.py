"""The carried reading, in which each pair has a vector that one layer hands to the next."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from .. import _native
from .._result import Search
from ._records import SearchArrays
from ._sparse import moved
from ._terms import Form, Terms, encode, normalise, sum_of_products


class Eta(NamedTuple):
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
    eta: Eta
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
        heard = self.eta.sums(torch.cat([wide, own if previous is None else previous]))[len(h) :]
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
    search: Search | SearchArrays,
    form: Form,
    nearby: Terms | None,
    device: torch.device,
    dtype: torch.dtype,
    job: _native.Job,
) -> Pairs:
    vertices, (num_nodes, *level_sizes), arcs, members, num_blocks = _native.number_pairs(
        search, form.delta, job
    )
    speaker, listener = torch.from_numpy(arcs).view(-1, 2).t().long().contiguous()
    member, block = torch.from_numpy(members).view(-1, 2).t().long().contiguous()
    counted_again = (member.bincount(minlength=len(vertices)) - 1).clamp_(min=0).to(dtype)[:, None]
    eta_size = Eta(speaker, listener, member, block, num_blocks, counted_again).sums(
        torch.ones_like(counted_again)
    )

    vertex = torch.from_numpy(vertices[num_nodes:]).long()
    cell = vertex * form.delta + torch.repeat_interleave(torch.tensor(level_sizes, device="cpu"))
    roots = cell.bincount(minlength=num_nodes * form.delta).to(dtype)
    counts = encode(roots.log1p().view(num_nodes, form.delta))

    def there(tensor: Tensor) -> Tensor:
        return moved(tensor, device)

    eta = Eta(there(speaker), there(listener), there(member), there(block), num_blocks, there(counted_again))
    level_sizes = level_sizes[:1] + [size for size in level_sizes[1:] if size]
    peers = there(roots[cell][:, None])
    return Pairs(
        form, eta, there(vertex), level_sizes, there(eta_size[num_nodes:]), peers, there(counts), nearby
    )
