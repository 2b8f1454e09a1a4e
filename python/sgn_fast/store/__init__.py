"""Searches on disk: writing them, on one machine or a cluster, and reading them in pieces."""

from .._result import Search
from .arrays import StoreError
from .cuts import join_edges, join_vertices
from .reading import Store, is_store, load
from .writing import SHARD_BYTES, save, write

Search._save = save

__all__ = [
    "SHARD_BYTES",
    "Store",
    "StoreError",
    "is_store",
    "join_edges",
    "join_vertices",
    "load",
    "save",
    "write",
]
