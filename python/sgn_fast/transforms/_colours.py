"""The transform that gives each vertex the id of its colour."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from .._checks import check_colour_mode, check_delta, whole_number
from .._colours import vertex_hash

_COLOURS_FORMAT = 1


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
        min_count: keep the colours of at least this many training vertices. Above 1, id 0 occurs in training
            too, so that a model learns what to do with it.
        attr_name: where the ids go, as int64. With None they are appended to `data.x`, one-hot.
    """

    def __init__(
        self,
        delta: int = 2,
        mode: str = "bfs",
        *,
        rounds: int = 1,
        node_attr: str | None = None,
        edge_attr: str | None = None,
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
        self.min_count = whole_number("min_count", min_count, 1, 2**63 - 1)
        self.attr_name = attr_name
        self._hashes: Tensor | None = None

    def fit(self, graphs: Iterable[Data] | Data) -> AddColours:
        """Numbers the colours of the training graphs, whatever their order, and returns the transform."""
        found = [self._hash(graph) for graph in ([graphs] if isinstance(graphs, Data) else graphs)]
        if not found:
            raise ValueError("fit needs at least one graph")
        hashes, counts = torch.cat(found).unique(return_counts=True)
        self._hashes = hashes[counts >= self.min_count]
        return self

    @property
    def num_colours(self) -> int:
        """The number of ids, 0 included: the size of an embedding table."""
        return len(self._fitted()) + 1

    def forward(self, data: Data) -> Data:
        known, hashes = self._fitted(), self._hash(data)
        place = torch.searchsorted(known, hashes)
        ids = torch.where(torch.searchsorted(known, hashes, right=True) > place, place + 1, 0)
        ids = ids.to(next((value.device for value in data.values() if isinstance(value, Tensor)), "cpu"))
        if self.attr_name is not None:
            data[self.attr_name] = ids
            return data
        one_hot = torch.zeros(len(ids), self.num_colours, device=ids.device).scatter_(1, ids[:, None], 1)
        data.x = one_hot if data.x is None else torch.column_stack([data.x, one_hot.to(data.x.dtype)])
        return data

    def state_dict(self) -> dict[str, Any]:
        """The fitted ids, to be saved beside a model with `torch.save`."""
        return {"format": _COLOURS_FORMAT, "settings": dict(self.settings), "hashes": self._fitted().clone()}

    def load_state_dict(self, state: Mapping[str, Any]) -> AddColours:
        if state["format"] != _COLOURS_FORMAT:
            raise ValueError(
                f"these colours have format {state['format']}, from a later sgn_fast: upgrade it"
            )
        if state["settings"] != self.settings:
            raise ValueError(f"these colours were fitted with {state['settings']}, not {self.settings}")
        self._hashes = state["hashes"].cpu().clone()
        return self

    def _hash(self, data: Data) -> Tensor:
        return torch.from_numpy(vertex_hash(data, **self.settings, threads=torch.get_num_threads()))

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
