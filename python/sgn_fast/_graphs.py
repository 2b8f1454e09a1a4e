"""Pickles from 0.1 name `graph_from_csr` in this module."""

import numpy as np
from numpy.typing import NDArray

from ._graph import Graph, native_from_csr


def graph_from_csr(ptr: NDArray[np.int64], neighbours: NDArray[np.int32]) -> Graph:
    return Graph._from_native(native_from_csr(ptr, neighbours))
