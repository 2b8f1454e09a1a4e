"""NumPy files, whose ids are 0-based vertex numbers."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._listing import Listing
from .._native import Job
from .._numbering import join_sides
from ._numbered import matrix_listing
from ._parts import Part
from ._request import Request

_KEYS = {"edge_index", "num_nodes", "format", "shape", "indptr", "indices", "row", "col", "data"}


def read_arrays(part: Part, request: Request) -> Listing:
    """The graph in a `.npy` or `.npz` file."""
    content, num_nodes = _load(part.bytes, request.job), request.num_nodes
    if isinstance(content, np.ndarray):
        return _from_edges(content, num_nodes, request)
    if {"format", "shape"} <= content.keys():
        return _from_sparse_matrix(content, request)
    if "edge_index" not in content:
        raise ValueError(
            "found no array named edge_index; unpack a zip archive of several files first, "
            "and save a spreadsheet as CSV"
        )
    if "num_nodes" in content:
        num_nodes = int(_whole(content["num_nodes"], "num_nodes").item())
    return _from_edges(content["edge_index"], num_nodes, request)


def _load(file: BinaryIO, job: Job) -> NDArray[Any] | dict[str, NDArray[Any]]:
    """The file's only array, or those of its arrays that can describe a graph."""
    try:
        job.ensure_memory(file.seek(0, os.SEEK_END))
        file.seek(0)
        content = np.load(file, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return content
        wanted = {key for key in content if key in _KEYS or len(content) == 1}
        sizes = {item.filename.removesuffix(".npy"): item.file_size for item in content.zip.infolist()}
        job.ensure_memory(sum(sizes[key] for key in wanted))
        arrays = {key: content[key] for key in wanted}
    except (ValueError, MemoryError):
        raise
    except Exception as error:
        # What NumPy and zipfile raise for damage ranges from TokenError to OSError.
        raise ValueError(f"the file is damaged or cut short ({error})") from None
    arrays = {key: array for key, array in arrays.items() if isinstance(array, np.ndarray)}
    return next(iter(arrays.values())) if len(content) == len(arrays) == 1 else arrays


def _whole(values: NDArray[Any], what: str) -> NDArray[np.int64]:
    if values.dtype.kind not in "iuf":
        raise ValueError(f"{what} must be integers, not {values.dtype}")
    wrong = (values < 0) | (values >= np.array([2**31]))
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if wrong.any():
        raise ValueError(f"{what} must be whole numbers from 0 to 2³¹−1, found {values[wrong].flat[0]}")
    return values.astype(np.int64, copy=False)


def _from_edges(edges: NDArray[Any], num_nodes: int | None, request: Request) -> Listing:
    if edges.ndim != 2 or 2 not in edges.shape:
        raise ValueError(f"expected edges of shape (2, E) or (E, 2), found {edges.shape}")
    edge_index = _whole(edges if len(edges) == 2 else edges.T, "vertex ids")
    needed = int(edge_index.max(initial=-1)) + 1
    if num_nodes is not None and needed > num_nodes:
        raise ValueError(f"vertex {needed - 1} is outside 0 to {num_nodes - 1}")
    if request.bipartite:
        left, right = (range(int(side.max(initial=-1)) + 1) for side in edge_index)
        names = join_sides(edge_index, {"left": left, "right": right}, request.job)
    else:
        names = range(needed if num_nodes is None else num_nodes)
    return Listing(edge_index, len(names), names)


def _from_sparse_matrix(content: Mapping[str, NDArray[Any]], request: Request) -> Listing:
    """Reads what `scipy.sparse.save_npz` writes."""
    form = content["format"].astype(str).item()
    if form in ("csr", "csc") and {"indptr", "indices"} <= content.keys():
        counts, minor = np.diff(_whole(content["indptr"], "indptr")), content["indices"]
        if counts.sum() != minor.size:
            raise ValueError("the sparse matrix's indptr does not match its indices")
        pair = [np.repeat(np.arange(len(counts)), counts), minor]
        entries = np.array(pair if form == "csr" else pair[::-1])
    elif form == "coo" and {"row", "col"} <= content.keys():
        entries = np.array([content["row"], content["col"]])
    else:
        raise ValueError(f"save a sparse matrix as two-dimensional csr, csc or coo, not {form}")
    entries, shape = _whole(entries, "indices"), _whole(content["shape"], "shape")
    if shape.shape != (2,) or entries.ndim != 2 or (entries >= shape[:, None]).any():
        raise ValueError(f"the sparse matrix's entries do not fit its shape, {shape.tolist()}")
    if (values := content.get("data")) is not None and values.shape == entries.shape[1:]:
        entries = entries.compress(values.astype(bool), axis=1)
    return matrix_listing(entries, (int(shape[0]), int(shape[1])), 0, request)
