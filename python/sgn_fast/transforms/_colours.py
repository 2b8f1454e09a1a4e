"""The transform that gives each vertex the id of its colour."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterable, Mapping
from itertools import compress, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from .._checks import check_colour_mode, check_delta, check_kind, check_max_degree, whole_number
from .._colours import vertex_hash
from .._sources import pyg_attribute
from ._attributes import attach, device_of, vertex_ptr

_COLOURS_FORMAT = 1
_GRAPHS_AT_ONCE = 1024


class AddColours(BaseTransform):  # type: ignore[misc]
    """Gives each vertex the id of its colour, as a feature for any GNN. Call `fit` first.

    An id means the same in every graph. Ids run from 1 to `num_colours - 1`; colours that `fit` did not keep
    share id 0.

    Args:
        delta: radius of the search, from 1 to 255.
        mode: "bfs", "dfs" or "edge".
        rounds: rounds of refinement. More give finer colours, of which fewer recur in other graphs.
        node_attr, edge_attr: names of the attributes that hold labels, such as "x". By default only the
            structure counts.
        directed, multigraph: whether each listed edge is one arc, and whether repeats are parallel edges.
            A multigraph that lists each edge both ways needs `directed=True` too. Loops always count.
        max_degree: paths do not pass through vertices with more neighbours than this.
        min_count: keep the colours of at least this many training vertices. Above 1, id 0 occurs in training
            too, so that a model learns what to do with it.
        attr_name: where the ids go, as int64. With None they are appended to `data.x`, one-hot.
    """

    # What 0.1 fitted ignores loops, and its pickles lack this attribute.
    _counts_loops = False

    def __init__(
        self,
        delta: int = 2,
        mode: str = "bfs",
        *,
        rounds: int = 1,
        node_attr: str | None = None,
        edge_attr: str | None = None,
        directed: bool = False,
        multigraph: bool = False,
        max_degree: int | None = None,
        min_count: int = 1,
        attr_name: str | None = "colour",
    ) -> None:
        self.settings: dict[str, Any] = {
            "delta": check_delta(delta),
            "mode": check_colour_mode(mode),
            "rounds": whole_number("rounds", rounds, 0, 2**31 - 1),
            "node_attr": node_attr,
            "edge_attr": edge_attr,
        }
        # Left out at their defaults, so that the states and reprs of earlier releases still match.
        check_kind(directed, multigraph)
        self.settings |= {
            name: True for name, is_set in [("directed", directed), ("multigraph", multigraph)] if is_set
        }
        if max_degree is not None:
            self.settings["max_degree"] = check_max_degree(max_degree)
        self.min_count = whole_number("min_count", min_count, 1, 2**63 - 1)
        self.attr_name = attr_name
        self._hashes: Tensor | None = None

    def fit(self, graphs: Iterable[Data] | Data) -> AddColours:
        """Numbers the colours of the training graphs, whatever their order, and returns the transform."""
        found, rest = [], iter([graphs] if isinstance(graphs, Data) else graphs)
        while some := list(islice(rest, _GRAPHS_AT_ONCE)):
            found.append(torch.from_numpy(np.concatenate(self._hash(some))))
        if not found:
            raise ValueError("fit needs at least one graph")
        hashes, counts = torch.cat(found).unique(return_counts=True)
        self._hashes, self._counts_loops = hashes[counts >= self.min_count], True
        return self

    @property
    def num_colours(self) -> int:
        """The number of ids, 0 included: the size of an embedding table."""
        return len(self._fitted()) + 1

    def forward(self, data: Data) -> Data:
        known, hashes = self._fitted(), torch.from_numpy(self._hash(self._as_fitted(data)))
        place = torch.searchsorted(known, hashes)
        ids = torch.where(torch.searchsorted(known, hashes, right=True) > place, place + 1, 0)
        ids = ids.to(device_of(data))
        if self.attr_name is not None:
            attach(data, self.attr_name, ids, vertex_ptr(data))
            return data
        one_hot = torch.zeros(len(ids), self.num_colours, device=ids.device).scatter_(1, ids[:, None], 1)
        data.x = one_hot if data.x is None else torch.column_stack([data.x, one_hot.to(data.x.dtype)])
        return data

    def state_dict(self) -> dict[str, Any]:
        """The fitted ids, to be saved beside a model with `torch.save`."""
        settings = self.settings | ({"loops": True} if self._counts_loops else {})
        return {"format": _COLOURS_FORMAT, "settings": settings, "hashes": self._fitted().clone()}

    def load_state_dict(self, state: Mapping[str, Any]) -> AddColours:
        if state["format"] != _COLOURS_FORMAT:
            raise ValueError(
                f"these colours have format {state['format']}, from a later sgn_fast: upgrade it"
            )
        settings = dict(state["settings"])
        counts_loops = settings.pop("loops", False)
        if settings != self.settings:
            raise ValueError(f"these colours were fitted with {settings}, not {self.settings}")
        self._hashes, self._counts_loops = state["hashes"].cpu().clone(), counts_loops
        return self

    def _hash(self, graphs: Data | list[Data]) -> Any:
        settings = {"directed": False, **self.settings}
        return vertex_hash(graphs, **settings, threads=torch.get_num_threads())

    def _as_fitted(self, data: Data) -> Data:
        if self._counts_loops or data.edge_index is None:
            return data
        kept = data.edge_index[0] != data.edge_index[1]
        if kept.all():
            return data
        loopless = copy.copy(data)
        loopless.num_nodes, loopless.edge_index = data.num_nodes, data.edge_index[:, kept]
        if (key := self.settings["edge_attr"]) is not None and key in data:
            labels = pyg_attribute(data, key)
            loopless[key] = (
                labels[kept] if isinstance(labels, Tensor) else list(compress(labels, kept.tolist()))
            )
        return loopless

    def _fitted(self) -> Tensor:
        if self._hashes is None:
            raise RuntimeError("AddColours has no colours yet: call fit(training_graphs) first")
        return self._hashes

    def __repr__(self) -> str:
        # PyG compares this with the one that a processed data set was made with, so it names the fit too.
        shown = {**self.settings, "attr_name": self.attr_name, "fitted": None}
        if self._hashes is not None:
            shown["fitted"] = hashlib.sha256(np.asarray(self._hashes, "<i8").tobytes()).hexdigest()[:12]
        return f"AddColours({', '.join(f'{name}={value!r}' for name, value in shown.items())})"
