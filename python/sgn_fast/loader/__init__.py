"""Mini-batches of a graph that is too large for one step. Needs the `torch` extra."""

from .. import nn  # noqa: F401  (says which extra to install if torch is missing)
from ._loader import SearchLoader

__all__ = ["SearchLoader"]
