"""The paper's aggregate as a function."""

from __future__ import annotations

import torch
from torch import Tensor

from .._checks import check_delta, check_max_degree, check_mode
from ._prepare import Wanted, prepare
from ._structure import AnySearch
from ._terms import Form, Terms, for_raw_sums


def aggregate(
    x: Tensor,
    edge_index: Tensor,
    weight: Tensor,
    mode: str = "bfs",
    *,
    search: AnySearch | None = None,
    max_degree: int | None = None,
) -> Tensor:
    """The unscaled stand-alone aggregate: for each vertex u, Σ z(u←v) over the roots v within δ of it.

        z(u←v) = (x(u) + Σ_{w ∈ η_v(u)} y(w←v)) · weight[d(v, u) − 1]

    In bfs y is z itself, with z(v←v) = x(v). In dfs y(w←v) = x(w).

    Args:
        x: (vertices, F) features, or (batch, vertices, F).
        edge_index: (2, E) edges, each of which counts in both directions.
        weight: (δ, F, F), one matrix for each distance.
        mode: "bfs" or "dfs".
        search: from `fold` or `AddSearch`, or a `precompute` result over all roots.
        max_degree: no path passes through a vertex with more neighbours than this.

    Returns:
        The shape of `x`, in the type of `x`, or in float32 or wider under autocast.

    Raises:
        OverflowError: if a path count is too large for the type of `x`.
    """
    if weight.dim() != 3:
        raise ValueError(f"weight must have shape (delta, F, F), not {tuple(weight.shape)}")
    form = Form(
        check_delta(weight.size(0)),
        check_mode(mode),
        scaled=False,
        nearby=False,
        max_degree=check_max_degree(max_degree),
    )
    terms = prepare(x, edge_index, search, Wanted(form, weight.size(1)))[0].structure
    assert isinstance(terms, Terms)
    if weight.shape[1:] != (x.size(-1), x.size(-1)):
        raise ValueError(
            f"weight must have shape (delta, {x.size(-1)}, {x.size(-1)}), not {tuple(weight.shape)}"
        )
    x = for_raw_sums(x)
    with torch.autocast(x.device.type, enabled=False):
        return terms.raw(x, weight)
