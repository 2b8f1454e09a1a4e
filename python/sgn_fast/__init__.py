"""Local vertex colouring, fast: a bounded search from every vertex, in Rust, handed to NumPy."""

from ._colours import colour, graph_hash, vertex_hash
from ._graph import Graph
from ._native import VERSION as __version__
from ._result import Search
from ._search import Estimate, estimate, iter_chunks, precompute
from .explorer import Figure, draw
from .files import read_graph
from .store import Store, StoreError, load, write

NamedGraph = Graph

__all__ = [
    "Estimate",
    "Figure",
    "Graph",
    "NamedGraph",
    "Search",
    "Store",
    "StoreError",
    "__version__",
    "colour",
    "draw",
    "estimate",
    "graph_hash",
    "iter_chunks",
    "load",
    "precompute",
    "read_graph",
    "vertex_hash",
    "write",
]
