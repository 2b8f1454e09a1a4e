"""Where shards begin: settled before the search, from the graph and a fixed sample of the roots.

`estimate` cannot serve here. It gives one total, where boundaries need the size near each place, and its
sample may change between releases, where the same call should make the same bytes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._result import Search

PLAN_BYTES_PER_ROOT = 32

_MOST_SAMPLES = 1024
_ROOTS_PER_SAMPLE = 64
_SAMPLES_PER_STRETCH = 16

Sizes: TypeAlias = Callable[[NDArray[np.int64]], NDArray[np.int64]]
"""Gives the bytes that the roots at some places take."""


def result_bytes(roots: Any, pairs: Any, targets: Any) -> Any:
    """The size of a result, from numbers or arrays of them."""
    a_root, a_pair, a_target = _native.RESULT_BYTES
    return a_root * roots + a_pair * pairs + a_target * targets


def root_bytes(search: Search, places: NDArray[np.int64]) -> NDArray[np.int64]:
    """The bytes that the roots at `places` take in `search`."""
    pairs, targets = (ptr[places + 1] - ptr[places] for ptr in (search.root_ptr, search.target_ptr))
    return np.asarray(result_bytes(1, pairs, targets))


def _sample(count: int, size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The edges of `size` equal ranges of places, and one place in each."""
    edges = np.arange(size + 1, dtype=np.int64) * count // size
    # Uneven steps, so that the sample cannot fall in with the rows of a grid.
    return edges, edges[:-1] + (np.arange(1, size + 1, dtype=np.int64) * 2654435761) % np.diff(edges)


def plan_shards(
    graph: _native.Graph, roots: NDArray[np.int32], sizes: Sizes, shard_bytes: int
) -> tuple[list[int], int]:
    """The places among `roots` that divide them into shards of about `shard_bytes`, and a rough total size.

    A root's size is taken to follow its degree, at the rate that the samples near it show.
    """
    count = len(roots)
    if not count:
        return [0], 0
    num_samples = min(_MOST_SAMPLES, -(-count // _ROOTS_PER_SAMPLE))
    edges, places = _sample(count, num_samples)
    weights = np.diff(graph.ptr).take(roots) + 1.0
    stretches = np.arange(0, num_samples, _SAMPLES_PER_STRETCH)
    rates = np.add.reduceat(sizes(places), stretches) / np.add.reduceat(weights[places], stretches)
    weights *= np.repeat(rates, np.diff(edges[stretches], append=count))
    ends = np.cumsum(weights, out=weights)
    total = float(ends[-1])
    num_shards = min(count, int(total // shard_bytes) + 1)
    inner = ends.searchsorted(np.arange(1, num_shards) * (total / num_shards)) + 1
    return sorted({0, *inner.tolist(), count}), int(total)
