"""Searches on disk: writing them, on one machine or a cluster, and reading them in pieces."""

import sys

from .._result import Search
from . import _arrays, _manifest, _reading
from ._arrays import StoreError
from ._cuts import join_edges, join_vertices
from ._reading import Store, is_store, load
from ._writing import SHARD_BYTES, save, write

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

Search._save = save

# A Store pickled by the first release names these modules without their underscores.
for _module in (_arrays, _manifest, _reading):
    sys.modules[_module.__name__.replace("._", ".")] = _module
