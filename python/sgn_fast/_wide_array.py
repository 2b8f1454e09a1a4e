"""Sparse arrays with far more columns than entries. Importing this loads SciPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    from scipy import sparse
except ImportError as error:
    raise ImportError('colour_counts needs SciPy: pip install ".[scipy]" in a clone of sgn_fast') from error


class WideArray(sparse.csr_array):  # type: ignore[misc]
    """A CSR array for which `a @ b.T` works, where SciPy would set aside memory for every column."""

    def __matmul__(self, other: Any) -> Any:
        if not (sparse.issparse(other) and other.ndim == self.ndim == 2 and other.shape[0] == self.shape[1]):
            return super().__matmul__(other)
        right = other.T.tocsr()
        used, places = np.unique(np.concatenate([self.indices, right.indices]), return_inverse=True)
        split = len(self.indices)
        left = _csr(self.data, places[:split], self.indptr, len(used))
        return left @ _csr(right.data, places[split:], right.indptr, len(used)).T


def count_array(columns: NDArray[np.int64], row_ptr: NDArray[np.int64], width: int) -> Any:
    """How often each column occurs in `columns[row_ptr[i]:row_ptr[i + 1]]`, for each row i."""
    counts = _csr(np.ones(len(columns), np.int64), columns, row_ptr, width)
    counts.sum_duplicates()
    return counts if counts.indices.dtype == np.int32 else WideArray(counts)


def _csr(values: NDArray[Any], columns: NDArray[Any], row_ptr: NDArray[Any], width: int) -> Any:
    # scikit-learn's SVMs take only 32-bit indices.
    dtype = np.int32 if max(width, len(columns)) < 2**31 else np.int64
    indices = columns.astype(dtype, copy=False), row_ptr.astype(dtype, copy=False)
    return sparse.csr_array((values, *indices), shape=(len(row_ptr) - 1, width))
