"""Local vertex colouring, fast: a bounded search from every vertex, in Rust, handed to NumPy."""

from ._native import VERSION as __version__
from ._result import Search
from ._search import Estimate, estimate, iter_chunks, precompute
from .files import NamedGraph, read_graph
from .store import Store, StoreError, load, write

__all__ = [
    "Estimate",
    "NamedGraph",
    "Search",
    "Store",
    "StoreError",
    "__version__",
    "estimate",
    "iter_chunks",
    "load",
    "precompute",
    "read_graph",
    "write",
]
