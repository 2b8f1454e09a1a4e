"""The forms of graph that only torch's side knows."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .. import _native
from .._graph import Graph, as_graph
from .._result import Search
from ._snapshot import plain_tensor


def graph_of(source: Any, num_nodes: int | None, job: _native.Job) -> Graph:
    """`as_graph`, which here also takes a sparse `adj_t`, a `Data` that has only that, and a search."""
    if isinstance(source, Search):
        source = source.graph
    elif is_matrix(matrix := _edges_of(source)):
        num_nodes = len(matrix) if num_nodes is None else num_nodes
        source = host_edges(matrix, num_nodes)
    return as_graph(source, num_nodes, job)


def lists_its_edges(source: Any) -> bool:
    """Whether the edges have an order, which `edge_attr` could follow."""
    return not (isinstance(source, Search) or is_matrix(_edges_of(source)) or hasattr(source, "tocoo"))


def is_matrix(value: object) -> bool:
    return isinstance(value, Tensor) and value.layout != torch.strided


def _edges_of(source: Any) -> Any:
    return source.adj_t if hasattr(source, "adj_t") and source.edge_index is None else source


def host_edges(edge_index: Tensor, num_nodes: int) -> Tensor:
    """The edges as listed, from an `edge_index` or from a sparse `adj_t`, as `ToSparseTensor` makes it."""
    edges = plain_tensor(edge_index).cpu()
    if edges.layout == torch.strided:
        return edges
    if edges.shape != (num_nodes, num_nodes):
        raise ValueError(f"the adjacency matrix is {tuple(edges.shape)}, but x has {num_nodes} vertices")
    entries: Tensor = edges.to_sparse_coo().coalesce()
    if (entries.values() != 1).any():
        raise ValueError("SGN layers use the structure alone and would ignore the adjacency matrix's weights")
    return entries.indices().flip(0)
