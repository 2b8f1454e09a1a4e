"""Searches on disk: writing them, on one machine or a cluster, and reading them in pieces."""

from .arrays import StoreError
from .reading import Store, load
from .writing import save, write

__all__ = ["Store", "StoreError", "load", "save", "write"]
