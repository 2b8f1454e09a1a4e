"""Local vertex colouring, fast: a bounded search from every vertex, in Rust, handed to NumPy."""

from ._colours import colour, graph_hash, vertex_hash
from ._counts import colour_counts
from ._cycles import cycle_counts
from ._feature_results import CycleCounts, Features
from ._features import pair_features, vertex_features
from ._graph import Graph
from ._isomorphism import isomorphism_classes
from ._native import VERSION as __version__
from ._result import Search
from ._search import Estimate, estimate, iter_chunks, precompute
from .explorer import Figure, draw
from .files import read_graph
from .store import Store, StoreError, load, write

NamedGraph = Graph

__all__ = [
    "CycleCounts",
    "Estimate",
    "Features",
    "Figure",
    "Graph",
    "NamedGraph",
    "Search",
    "Store",
    "StoreError",
    "__version__",
    "colour",
    "colour_counts",
    "cycle_counts",
    "draw",
    "estimate",
    "graph_hash",
    "isomorphism_classes",
    "iter_chunks",
    "load",
    "pair_features",
    "precompute",
    "read_graph",
    "vertex_features",
    "vertex_hash",
    "write",
]
