"""Local vertex colouring, fast: a bounded search from every vertex, in Rust, handed to NumPy."""

from ._native import VERSION as __version__
from ._result import Search
from ._search import Estimate, estimate, iter_chunks, precompute

__all__ = [
    "Estimate",
    "Search",
    "__version__",
    "estimate",
    "iter_chunks",
    "precompute",
]
