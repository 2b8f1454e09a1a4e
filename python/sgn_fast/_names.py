"""Vertex names as an array, and the way back from names to numbers."""

from collections.abc import Mapping, Set
from functools import cached_property
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._checks import as_array
from ._job import new_job


def as_names(names: Any) -> NDArray[Any]:
    """int64 if all the names are integers that fit it, and else the Python objects themselves."""
    if isinstance(names, range):
        # Made only when asked for, so that a file's stray huge id costs nothing before it is refused.
        new_job(ways_out="Look for a stray id or vertex count.").ensure_memory(8 * len(names))
        return np.arange(names.start, names.stop, names.step, dtype=np.int64)
    if hasattr(names, "to_pylist"):
        is_plain = not names.null_count and ("string" in str(names.type) or str(names.type).startswith("int"))
        names = names.to_numpy(zero_copy_only=False) if is_plain else names.to_pylist()
    elif hasattr(names, "detach"):
        names = as_array("names", names)
    elif hasattr(names, "to_list"):
        is_numeric = str(names.dtype).lower().startswith("int")
        names = names.to_numpy() if is_numeric else names.to_list()
    if isinstance(names, np.ndarray):
        if names.dtype.kind == "i":
            return names.astype(np.int64, copy=False)
        if names.dtype.kind in "mM":
            return np.fromiter(names.flat, object, names.size).reshape(names.shape)
        return as_names(names.ravel().tolist()).reshape(names.shape)
    names = names if isinstance(names, list) else list(names)
    if all(kind is int or issubclass(kind, np.integer) for kind in set(map(type, names))):
        try:
            return np.fromiter(map(int, names), np.int64, len(names))
        except OverflowError:
            pass
    return np.fromiter(names, object, len(names))


def check_names(names: Any) -> NDArray[Any]:
    """A copy of the names that a user gave."""
    # A view of a dict's keys, such as networkx's `nodes`, has the order of the vertices.
    is_dict = isinstance(names, Mapping) and not isinstance(names, Set)
    if is_dict or isinstance(names, str | set | frozenset) or not hasattr(names, "__iter__"):
        raise TypeError(f"names is a {type(names).__name__}, but must be a list in the order of the vertices")
    array = as_names(names).copy()
    if array.ndim != 1:
        raise ValueError(f"names has shape {array.shape}, but must hold one name for each vertex")
    NameIndex(array, "names").check_distinct()
    return array


class NameIndex:
    """Finds names among those of an array. `what` says in a message whose they are."""

    def __init__(self, names: NDArray[Any], what: str) -> None:
        self._names, self._what = names, what

    def find(self, wanted: NDArray[Any]) -> NDArray[np.int64]:
        """The place of each wanted name, or -1. Raises `ValueError` if the array has one name twice."""
        if not len(self._names):
            return np.full(wanted.shape, -1, np.int64)
        if self._names.dtype == wanted.dtype == np.int64:
            ordered, order = self._sorted
            if int(ordered[-1]) - int(ordered[0]) == len(ordered) - 1:
                ranks = wanted.clip(ordered[0], ordered[-1]) - ordered[0]
            else:
                ranks = ordered.searchsorted(wanted).clip(max=len(ordered) - 1)
            return np.where(ordered[ranks] == wanted, order[ranks], -1)
        places = map(self._places.get, wanted.ravel().tolist(), repeat(-1))
        return np.fromiter(places, np.int64, wanted.size).reshape(wanted.shape)

    def check_distinct(self) -> None:
        self.find(self._names[:1])

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        order = self._names.argsort()
        ordered = self._names[order]
        if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
            raise ValueError(f"{self._what} holds {repeated[0]} more than once")
        return ordered, order

    @cached_property
    def _places(self) -> dict[Any, int]:
        names = self._names.tolist()
        places = dict(zip(names, count()))
        if len(places) < len(names):
            repeated = next(name for place, name in enumerate(names) if places[name] != place)
            raise ValueError(f"{self._what} holds {repeated!r} more than once")
        return places
