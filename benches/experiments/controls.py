"""The controls: other layers in SGN's frame."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.nn import JumpingKnowledge, Linear
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.nn.resolver import normalization_resolver
from torch_geometric.utils import degree

from sgn_fast.nn._dropout import Dropout
from sgn_fast.nn._sparse import Rows, Sparse, group


class Frame(torch.nn.Module):
    """`SGN`, with `layer(width, width)` in the place of each `SGNConv`, and no input dropout."""

    def __init__(
        self,
        layer: Callable[[int, int], torch.nn.Module],
        features: int,
        width: int,
        layers: int,
        classes: int | None,
        *,
        dropout: float,
        norm: str | None,
        jk: str | None = None,
    ) -> None:
        super().__init__()
        self.dropout, self.encoder = Dropout(dropout), Linear(features, width)
        self.convs = torch.nn.ModuleList(layer(width, width) for _ in range(layers))
        self.norms = torch.nn.ModuleList(
            normalization_resolver(norm, width) or torch.nn.Identity() for _ in range(layers)
        )
        self.jk = jk and JumpingKnowledge(jk)
        self.lin = Linear(layers * width if jk == "cat" else width, classes or width)

    def forward(self, x: Tensor, edges: "Tensor | Means") -> Tensor:
        h, layers = self.dropout(self.encoder(x).relu()), []
        for conv, norm in zip(self.convs, self.norms, strict=True):
            h = h + self.dropout(norm(conv(h, edges)).relu())
            layers.append(h)
        return self.lin(self.jk(layers) if self.jk else h)


class Means(NamedTuple):
    """A graph's means over neighbours, as sparse matrices.

    PyG's layers make a vector for each edge or, given a sparse matrix, cannot be replayed on a GPU.
    """

    symmetric: Sparse
    plain: Sparse

    @classmethod
    def of(cls, edge_index: Tensor, num_nodes: int, device: str) -> "Means":
        def matrix(entries: Tensor, values: Tensor) -> Sparse:
            ptr, order = group(entries[0], num_nodes)
            rows = Rows(ptr, entries[1, order], values[order])
            return Sparse(rows, rows.transposed(num_nodes)).to(torch.device(device))

        shares = 1 / degree(edge_index[0], num_nodes)[edge_index[0]]
        return cls(matrix(*gcn_norm(edge_index, num_nodes=num_nodes)), matrix(edge_index, shares))


class GCNLayer(torch.nn.Module):
    """PyG's `GCNConv`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin, self.bias = (
            Linear(inputs, outputs, False, "glorot"),
            torch.nn.Parameter(torch.zeros(outputs)),
        )

    def forward(self, h: Tensor, means: Means) -> Tensor:
        return means.symmetric.times(self.lin(h)) + self.bias


class SAGELayer(torch.nn.Module):
    """PyG's `SAGEConv`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin_l, self.lin_r = Linear(inputs, outputs), Linear(inputs, outputs, False)

    def forward(self, h: Tensor, means: Means) -> Tensor:
        return self.lin_l(means.plain.times(h)) + self.lin_r(h)


class DenseLayer(Linear):
    """Ignores the graph."""

    def forward(self, h: Tensor, _: Means) -> Tensor:
        return super().forward(h)


class PlainGCN(torch.nn.Module):
    """PyG's `GCN`: the layers alone, with no frame."""

    def __init__(self, features: int, width: int, layers: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.dropout, widths = Dropout(dropout), [features, *[width] * (layers - 1), classes]
        self.convs = torch.nn.ModuleList(map(GCNLayer, widths, widths[1:]))

    def forward(self, x: Tensor, means: Means) -> Tensor:
        for conv in self.convs[:-1]:
            x = self.dropout(conv(x, means).relu())
        return self.convs[-1](x, means)
