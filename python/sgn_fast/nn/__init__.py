"""Search-guided graph neural networks for PyTorch Geometric. Needs the `torch` extra."""

try:
    import torch_geometric  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"sgn_fast's layers and transforms need {error.name}: pip install 'sgn-fast[torch]'", name=error.name
    ) from error

from ._aggregate import aggregate
from ._conv import SGNConv
from ._fold import Structure, fold
from ._model import SGN

__all__ = ["SGN", "SGNConv", "Structure", "aggregate", "fold"]
