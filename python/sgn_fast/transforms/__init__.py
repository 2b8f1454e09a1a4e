"""PyG transforms that attach a graph's search, colours, features or distances. Needs the `torch` extra."""

from .. import nn  # noqa: F401  (says which extra to install if torch is missing)

# isort: split
from ._colours import AddColours
from ._distances import AddDistances, to_dense_distances
from ._features import AddFeatures
from ._search import AddSearch

__all__ = ["AddColours", "AddDistances", "AddFeatures", "AddSearch", "to_dense_distances"]

# Pickles name a class by its module, and should name the public one.
for _name in __all__:
    globals()[_name].__module__ = __name__
