"""The small graphs on which the method's claims turn, each with a drawing that shows its symmetry."""

import cmath
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Sketch:
    """A graph with a point for each vertex. It is taken wherever an `edge_index` is."""

    name: str
    edges: Sequence[tuple[int, int]]
    points: Sequence[complex]

    @property
    def edge_index(self) -> NDArray[np.int64]:
        return np.array(self.edges, dtype=np.int64).T

    @property
    def num_nodes(self) -> int:
        return len(self.points)


class Case(NamedTuple):
    """One graph or two, and the setting that makes their point."""

    graphs: tuple[Sketch, ...]
    delta: int
    mode: str
    about: str


def _cycle(vertices: Iterable[int]) -> list[tuple[int, int]]:
    order = list(vertices)
    return list(itertools.pairwise(order + order[:1]))


def _ring(count: int, radius: float = 1, centre: complex = 0) -> list[complex]:
    return [centre + radius * -1j * cmath.exp(1j * math.tau * step / count) for step in range(count)]


def _one_cycle(length: int) -> Sketch:
    return Sketch(f"One {length}-cycle", _cycle(range(length)), _ring(length))


def _two_cycles(length: int) -> Sketch:
    edges = _cycle(range(length)) + _cycle(range(length, 2 * length))
    return Sketch(f"Two {length}-cycles", edges, _ring(length, 1, -1.4) + _ring(length, 1, 1.4))


def _with_hub(rim: Sketch, points: Sequence[complex]) -> Sketch:
    """The hub is vertex 0, and is joined to every second vertex of the rim."""
    edges = [(a + 1, b + 1) for a, b in rim.edges] + [(0, v + 1) for v in range(0, rim.num_nodes, 2)]
    return Sketch(f"{rim.name} and a hub", edges, [0, *points])


def _torus(name: str, steps: list[tuple[int, int]], inner: list[int], outer: list[int]) -> Sketch:
    """Each cell of a 4×4 torus is joined to those a step away. Cell 0 is drawn amid two rings of the rest."""
    points = dict(zip([0, *inner, *outer], [0, *_ring(6, 0.52), *_ring(9, -1)], strict=True))
    cells = itertools.product(range(4), range(4), steps)
    edges = [(4 * x + y, 4 * ((x + a) % 4) + (y + b) % 4) for x, y, (a, b) in cells]
    return Sketch(name, edges, [points[cell] for cell in range(16)])


_POSTER = Sketch(
    "The poster's example",
    [*itertools.combinations(range(4), 2), (3, 4), (4, 5), (5, 6), *_cycle([6, 7, 8])],
    [0, 0.9 - 1.1j, 0.9 + 1.1j, 1.8, 2.7, 3.6, 4.5, 5.4 - 0.9j, 5.4 + 0.9j],
)
_K33 = Sketch(
    "K3,3",
    list(itertools.product(range(3), range(3, 6))),
    [complex(x, y) for y in (0, 1.6) for x in range(3)],
)
_PRISM = Sketch(
    "Prism",
    [*_cycle(range(3)), *_cycle(range(3, 6)), (0, 3), (1, 4), (2, 5)],
    _ring(3) + _ring(3, 0.42),
)
_ROOK = _torus(
    "4×4 rook's graph",
    [(0, 1), (0, 2), (1, 0), (2, 0)],
    [1, 2, 3, 4, 8, 12],
    [7, 6, 11, 10, 13, 9, 14, 5, 15],
)
_SHRIKHANDE = _torus(
    "Shrikhande", [(0, 1), (1, 0), (1, 1)], [1, 5, 4, 3, 15, 12], [7, 14, 11, 8, 13, 2, 6, 10, 9]
)

CASES = {
    "poster": Case(
        (_POSTER,), 5, "dfs", "Two blocks joined by three bridges. Point at 6, which hears both kinds."
    ),
    "k33-prism": Case((_K33, _PRISM), 2, "bfs", "Both are 3-regular, but only the prism has triangles."),
    "rook-shrikhande": Case(
        (_ROOK, _SHRIKHANDE),
        1,
        "dfs",
        "Even 3-WL confuses these. The root's neighbours form two triangles, or one 6-cycle.",
    ),
    "triangles-hexagon": Case(
        (_two_cycles(3), _one_cycle(6)),
        1,
        "dfs",
        "A triangle fits in a ball of radius 1; a hexagon does not.",
    ),
    "pentagons-decagon": Case(
        (_two_cycles(5), _one_cycle(10)), 3, "bfs", "DFC tells these apart from δ = 2 on, and BFC from δ = 3."
    ),
    "hubs": Case(
        (
            _with_hub(_one_cycle(20), _ring(20)),
            _with_hub(_two_cycles(10), _ring(20, 1, 0.3 - 0.05j)[:10] + _ring(20, 1, -0.3 + 0.05j)[10:]),
        ),
        2,
        "bfs",
        "The hubs have different ego shortest-path graphs, yet the same BFC-2 colour.",
    ),
}


def find_case(name: str) -> Case:
    if name not in CASES:
        raise ValueError(
            f"there is no case {name!r}: choose from {', '.join(CASES)}, or pass read_graph(path)"
        )
    return CASES[name]
