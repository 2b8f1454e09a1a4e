"""Where the vertices go: stress majorisation, with points as complex numbers.

networkx's Kamada–Kawai layout has the same aim but no cap on its steps, and takes over ten seconds on some
graphs of 300 vertices.
"""

import numpy as np
from numpy.typing import NDArray

from .._label_hashes import label_values
from ._views import View

_ASPECT = 1.3
_STEPS = 150


def positions(view: View) -> list[list[float]]:
    """An [x, y] for each drawn vertex, the same on every call. On a page, y runs downwards."""
    points = _packed(_distances(view)) if view.source.points is None else _given(view)
    return [[round(point.real, 3), round(point.imag, 3)] for point in points.tolist()]


def _given(view: View) -> NDArray[np.complex128]:
    """The user's points, at the scale of a layout. Those in space are seen from their widest side."""
    rows = label_values("node_attr", view.source.points, view.source.graph.num_nodes, view.vertices.tolist())
    if not rows:
        return np.empty(0, np.complex128)
    try:
        points = np.array(rows, np.float64)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape[1:] not in ((2,), (3,)) or not np.isfinite(points).all():
        raise ValueError("pos must hold two or three finite numbers for each vertex")
    points -= points.mean(axis=0)
    if points[:, 2:].any():
        points = points @ np.linalg.svd(points)[2].T
    points *= np.sqrt(len(points)) / (np.ptp(points, axis=0).max() or 1)
    return np.asarray(points[:, 0] - 1j * points[:, 1])


def _distances(view: View) -> NDArray[np.float64]:
    """Not from `precompute`, whose δ stops short of the longest path that can be drawn."""
    distance = np.where(np.eye(len(view.vertices)), 0.0, np.inf)
    distance[tuple(view.edges)] = distance[tuple(view.edges[::-1])] = 1
    for via in range(len(distance)):
        np.minimum(distance, distance[via] + distance[via, :, None], out=distance)
    return distance


def _packed(distance: NDArray[np.float64]) -> NDArray[np.complex128]:
    """The components in rows, largest first."""
    reachable = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in np.isfinite(distance))
    components = sorted(map(list, reachable), key=len, reverse=True)
    shapes = [_component(distance[np.ix_(component, component)]) for component in components]
    sizes = [(shape.real.max() + 1, shape.imag.max() + 1) for shape in shapes]
    row_width = np.sqrt(_ASPECT * sum(width * height for width, height in sizes))
    points = np.zeros(len(distance), np.complex128)
    x = y = bottom = 0.0
    for component, shape, (width, height) in zip(components, shapes, sizes, strict=True):
        if x + width / 2 > row_width:
            x, y = 0.0, bottom
        points[component] = shape + complex(x, y)
        x, bottom = x + width, max(bottom, y + height)
    return points


def _component(distance: NDArray[np.float64]) -> NDArray[np.complex128]:
    """With its long axis level, its corner at the origin, and about a unit of room for each vertex."""
    size = len(distance)
    if size <= 2:
        return np.arange(size).astype(np.complex128)
    points = _classical_scaling(distance)
    weight = np.divide(1, distance**2, out=np.zeros_like(distance), where=distance > 0)
    weight /= weight.sum(axis=1, keepdims=True)
    for _ in range(_STEPS):
        apart = points[:, None] - points
        points += (apart * (weight * (distance / (np.abs(apart) + 1e-9) - 1))).sum(axis=1)
    points -= points.mean()
    points *= np.exp(-0.5j * np.angle(np.square(points).sum()))
    points *= np.sqrt(size) / np.ptp(points.real)
    return points - complex(points.real.min(), points.imag.min())


def _classical_scaling(distance: NDArray[np.float64]) -> NDArray[np.complex128]:
    """A start without folds. By power iteration: on a busy machine, the threads of `eigh` take seconds."""
    random = np.random.default_rng(0)
    squares = distance**2 - (distance**2).mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    axes = random.normal(size=(len(distance), 2))
    for _ in range(_STEPS):
        axes, gains = np.linalg.qr(np.einsum("ij,jk->ik", products, axes))
    # The noise parts twins, which would share one spot.
    x, y = (axes * np.sqrt(np.abs(gains.diagonal())) + random.normal(0, 0.1, axes.shape)).T
    return np.asarray(x + 1j * y)
