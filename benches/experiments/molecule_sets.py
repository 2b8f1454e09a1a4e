"""Molecules, held as one large graph from which a batch is cut in a few operations."""

import functools
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import AddRandomWalkPE

from sgn_fast.transforms import AddFeatures

FILES = {
    "ZINC": "graph/ZINC12k.npz",
    "molhiv": "graph/ogbg-molhiv.npz",
    "molbace": "graph/ogbg-molbace.npz",
    "molesol": "graph/ogbg-molesol.npz",
    "CSL": "expressivity/CSL.npz",
}
WALK_LENGTH = 20


class Molecules:
    def __init__(self, folder: Path, name: str, features: str, max_length: int) -> None:
        """`features` is "cycles", "walks" or nothing."""
        self.arrays = arrays = dict(np.load(folder / FILES[name]))
        self.node_ptr, self.y = torch.tensor(arrays["node_ptr"]), torch.tensor(arrays["y"])
        edge_index = torch.tensor(arrays["edge_index"]).long()

        def columns(kind: str, count: int) -> Tensor:
            found = arrays.get(f"{kind}_attr", arrays.get(f"{kind}_label", np.zeros(count)))
            return torch.tensor(found).long().view(count, -1)

        # CSL lists a loop at each vertex.
        kept = edge_index[0] != edge_index[1]
        x, bonds = columns("node", int(self.node_ptr[-1])), columns("edge", len(kept))
        self.whole = whole = Data(x, edge_index[:, kept], bonds[kept])
        molecule_of_edge = torch.searchsorted(self.node_ptr, whole.edge_index[0].contiguous(), right=True) - 1
        self.edge_ptr = torch.searchsorted(molecule_of_edge, torch.arange(len(self.node_ptr)))
        if features == "cycles":
            self.whole = AddFeatures(None, max_length)(whole)
        elif features == "walks":
            few_at_a_time = torch.arange(len(self.y)).split(500)
            encode = AddRandomWalkPE(WALK_LENGTH)
            walks = torch.cat([encode(self.batch(ids)).random_walk_pe for ids in few_at_a_time])
            whole.node_features = (walks - walks.mean(0)) / walks.std(0).clamp(min=0.01)

    def split(self, seed: int) -> list[Tensor]:
        """The published training, validation and test molecules. CSL has five folds, one for each seed."""
        parts = [torch.tensor(self.arrays[part]) for part in ("train", "val", "test")]
        return [part[seed] if part.dim() == 2 else part for part in parts]

    def batch(self, ids: Tensor) -> Data:
        atoms, molecule, shift = _ranges(self.node_ptr, ids)
        bonds, molecule_of_bond, _ = _ranges(self.edge_ptr, ids)
        edge_index = self.whole.edge_index[:, bonds] - shift[molecule_of_bond]
        rows = {"x": atoms, "node_features": atoms, "edge_attr": bonds, "edge_features": bonds}
        tables = {name: self.whole[name][chosen] for name, chosen in rows.items() if name in self.whole}
        return Data(edge_index=edge_index, y=self.y[ids], batch=molecule, num_graphs=len(ids), **tables)


def _ranges(ptr: Tensor, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The rows of these ranges, each row's place in `ids`, and how far each range has moved."""
    sizes = ptr[ids + 1] - ptr[ids]
    place, shift = torch.repeat_interleave(sizes), ptr[ids] - (sizes.cumsum(0) - sizes)
    return torch.arange(len(place)) + shift[place], place, shift


load = functools.lru_cache(maxsize=2)(Molecules)
