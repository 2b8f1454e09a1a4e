"""Rules for single arguments and for arrays of ids."""

import numbers
import operator
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

MAX_DELTA = 255
SEARCH_MODES = ("bfs", "dfs")
COLOUR_MODES = (*SEARCH_MODES, "edge")

Mode: TypeAlias = Literal["bfs", "dfs"]


class Spec(NamedTuple):
    """Which balls to grow, and what to find in them. Native calls take these settings together."""

    delta: int
    mode: str
    max_degree: int | None = None


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if type(value) is int and least <= value <= most:
        return value
    if type(value) in (bool, np.bool_) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}, but must be an integer from {least} to {most}")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be from {least} to {most}")
    return number


def byte_count(name: str, value: Any) -> int:
    """A size, which is often written as 4e9 or worked out as a share of another."""
    if isinstance(value, float | np.floating) and np.isfinite(value):
        value = int(value)
    return whole_number(name, value, 1, sys.maxsize)


def check_delta(delta: int) -> int:
    return whole_number("delta", delta, 1, MAX_DELTA)


def check_max_degree(max_degree: int | None) -> int | None:
    return None if max_degree is None else whole_number("max_degree", max_degree, 0, 2**31 - 1)


def check_kind(directed: bool | None, multigraph: bool | None) -> None:
    for name, value in (("directed", directed), ("multigraph", multigraph)):
        if value is not None and not isinstance(value, bool | np.bool_):
            raise TypeError(f"{name} is {value!r}, but must be True, False or None")


def check_mode(mode: str) -> Mode:
    """The mode of a search that yields η."""
    if mode == "edge":
        raise ValueError(
            'mode "edge" gives colours only: it runs a whole 1-WL for each edge and defines no η. '
            'Use it with colour, vertex_hash or graph_hash, or pass "bfs" or "dfs" here'
        )
    if mode not in SEARCH_MODES:
        raise ValueError(f'mode is {mode!r}, but must be "bfs" or "dfs"')
    return "bfs" if mode == "bfs" else "dfs"


def search_spec(delta: int, mode: str, max_degree: int | None) -> Spec:
    if type(delta) is int and type(mode) is str and max_degree is None:
        return _uncapped_spec(delta, mode, check_mode)
    return Spec(check_delta(delta), check_mode(mode), check_max_degree(max_degree))


def colour_spec(delta: int, mode: str, max_degree: int | None) -> Spec:
    if type(delta) is int and type(mode) is str and max_degree is None:
        return _uncapped_spec(delta, mode, check_colour_mode)
    return Spec(check_delta(delta), check_colour_mode(mode), check_max_degree(max_degree))


@cache
def _uncapped_spec(delta: int, mode: str, check: Callable[[str], str]) -> Spec:
    """Remembered, since the checks are a tenth of a molecule's search."""
    return Spec(check_delta(delta), check(mode))


def check_colour_mode(mode: str) -> str:
    if mode not in COLOUR_MODES:
        raise ValueError(f'mode is {mode!r}, but must be "bfs", "dfs" or "edge"')
    return mode


def as_array(name: str, values: Any) -> NDArray[Any]:
    """An array, a tensor on any device or a nested list as an array, without a copy where possible."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: fill them or leave them out")
    if hasattr(values, "detach"):
        try:
            return values.numpy()  # type: ignore[no-any-return]
        except (TypeError, RuntimeError):
            values = values.detach().cpu()
        if str(values.layout) != "torch.strided":
            values = values.to_dense()
        if str(values.dtype) == "torch.bfloat16":
            values = values.float()
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array, but its rows differ in length") from error


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """An unpickled array as Rust can read it. Dask, for one, may put it at any address."""
    return np.require(array, array.dtype.newbyteorder("="), "A")


def as_integers(name: str, values: Any) -> NDArray[np.integer[Any]]:
    """Like `as_array`, for ids. The result is aligned and in native byte order, with any strides."""
    array = as_array(name, values)
    if array.dtype.kind in "iu":
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))
    # NumPy makes floats or objects of an empty list and of integers past 64 bits.
    if array.dtype.kind == "O" or isinstance(values, list | tuple):
        array = np.asarray(values, dtype=object)
    elif array.dtype.kind == "f" and (fractional := array[array != np.trunc(array)]).size:
        raise ValueError(f"{name} holds {fractional[0]}, but ids must be integers")
    elif array.size:
        raise TypeError(f"{name} has type {array.dtype}, but ids must be of an integer type")
    for value in array.flat:
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            culprit = next((v for v in array.flat if isinstance(v, float) and not v.is_integer()), value)
            hint = ". Graph takes a table of names, and its index_of numbers them" * isinstance(culprit, str)
            raise TypeError(f"{name} holds {culprit!r}, but ids must be integers{hint}")
        if abs(int(value)) >= 2**63:
            raise ValueError(f"{name} holds {value}, but ids run from 0 to {2**31 - 2}")
    return array.astype(np.int64)


def as_roots(roots: Any, num_nodes: int, name: str = "roots") -> NDArray[np.int32] | None:
    """Ids in the order given, or the vertices that a boolean mask marks."""
    if roots is None:
        return None
    if isinstance(roots, set | frozenset):
        roots = sorted(roots)
    array = as_array(name, roots)
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}, but must be a list of ids or a boolean mask")
    if array.dtype == np.bool_:
        if len(array) != num_nodes:
            raise ValueError(
                f"the {name} mask has {len(array)} entries, but the graph has {num_nodes} vertices"
            )
        return np.flatnonzero(array).astype(np.int32)
    ids = as_integers(name, array if array.dtype.kind in "iu" else roots)
    if (strays := ids[(ids < 0) | (ids >= num_nodes)]).size:
        raise ValueError(
            f"{name} holds {strays[0]}, but ids must be at least 0 and below num_nodes={num_nodes}"
        )
    return ids.astype(np.int32)
