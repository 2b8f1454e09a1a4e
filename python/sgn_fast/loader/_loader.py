"""`SearchLoader`: PyG's loader conventions, over batches that Rust draws from a folded graph."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.loader.utils import index_select

from .._checks import as_array, as_roots, whole_number
from .._job import Progress, ProgressBar
from .._result import Search
from ..nn._batch import DrawnEdges
from ..nn._build import layer_job
from ..nn._fold import Structure, settle_spec
from ..nn._records import spec_of
from ..nn._sources import graph_of, is_matrix
from ._sampler import Sampler


class SearchLoader(torch.utils.data.DataLoader[Any]):
    """Batches of seed vertices with all that an `SGN` needs for them, in the place of `NeighborLoader`.

        out = model(batch.x, batch.edge_index, search=batch.search)[: batch.batch_size]

    Counts and degrees are the whole graph's, so a model trained on batches means the same on the whole graph.
    One pass over all balls, when the loader is made, keeps a pool of draws for each vertex and term. Each
    batch draws from the pools anew, following torch's seed.

    Args:
        data: A PyG `Data`, whose attributes may be memory-mapped arrays, or any other form of graph.
        num_neighbors: For each layer, starting with the seeds' own, the most vertices in a term. -1 is exact.
        delta, mode, max_degree: Those of the model. By default 2, "bfs" and no cap, or those of `search`.
        input_nodes: The seeds, as ids or a mask. By default all vertices.
        search: What `fold` gave, to take the place of that pass. Its `fanout` is the size of the pools.
            Or a `precompute` result or `Store`, which the pass then reads.
        neighbour_term: Whether a dfs batch draws each vertex's neighbours too, which layers with `edge_dim`
            or `neighbour_term` need. By default if `data` has edge attributes. A bfs batch always has them.
        transform: Is applied to each batch.
        threads, max_memory, progress: For the pass, as in `fold`.
        **kwargs: Those of torch's `DataLoader`, such as `batch_size`, `shuffle`, `num_workers` and `sampler`.

    A batch is a `Data` with the attributes of its vertices, seeds first; `n_id`, `input_id` and `batch_size`
    as in PyG; the drawn edges, with their attributes and `e_id` if `data` has any; and `search`.
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: Sequence[int],
        delta: int | None = None,
        mode: str | None = None,
        *,
        max_degree: int | None = None,
        input_nodes: Any = None,
        search: Structure | Search | None = None,
        neighbour_term: bool | None = None,
        transform: Callable[[Data], Any] | None = None,
        threads: int | None = None,
        max_memory: int | None = None,
        progress: Progress = None,
        **kwargs: Any,
    ) -> None:
        fanouts = _check_fanouts(num_neighbors)
        if not isinstance(search, Structure | Search | None):
            raise TypeError(
                f"search= must come from fold, precompute or load, not be a {type(search).__name__}"
            )
        spec = settle_spec(delta, mode, max_degree, None if search is None else spec_of(search))
        with ProgressBar(progress) as bar:
            graph = graph_of(data, None, layer_job(bar, threads, max_memory))
        collate = _Collator(
            data if isinstance(data, Data) else Data(), graph.num_nodes, input_nodes, transform
        )
        # Libraries that remake a loader from its attributes hand these back.
        for own in ("dataset", "collate_fn"):
            kwargs.pop(own, None)
        super().__init__(range(len(collate.seeds)), collate_fn=collate, **kwargs)  # type: ignore[arg-type]
        self.data, self.num_neighbors, self.input_nodes = data, list(num_neighbors), input_nodes

        collate.generator = self.generator
        double = getattr(collate.data.x, "dtype", None) in (torch.float64, np.float64)
        collate.sampler = Sampler(
            graph,
            spec,
            fanouts,
            search,
            neighbours=bool(collate.edge_keys) if neighbour_term is None else neighbour_term,
            edge_ids=bool(collate.edge_keys),
            seed=collate.draw_seed(),
            dtype=torch.float64 if double else torch.float32,
            threads=threads,
            max_memory=max_memory,
            progress=progress,
        )

    def __call__(self, index: Sequence[int] | Tensor) -> Any:
        """The batch of the seeds at these places in `input_nodes`."""
        return self.collate_fn(index)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"SearchLoader(num_neighbors={self.num_neighbors})"


def _check_fanouts(num_neighbors: Sequence[int]) -> list[int | None]:
    if not isinstance(num_neighbors, list | tuple | np.ndarray | Tensor) or len(num_neighbors) == 0:
        raise TypeError(
            f"num_neighbors is {num_neighbors!r}, but must be a list with an entry for each layer"
        )
    sizes = [whole_number("an entry of num_neighbors", size, -1, 2**24) for size in num_neighbors]
    if 0 in sizes:
        raise ValueError("num_neighbors holds 0, but a term needs at least 1 vertex, or -1 for all")
    return [None if size < 0 else size for size in sizes]


class _Collator:
    """Makes a batch from places among the seeds. It is all that a spawned worker is sent."""

    sampler: Sampler
    generator: torch.Generator | None

    def __init__(self, data: Data, num_nodes: int, input_nodes: Any, transform: Any) -> None:
        self.data, self.transform = copy.copy(data), transform
        self.data.num_nodes = num_nodes
        self.data.search = self.data.adj_t = None
        keys = [key for key in self.data.keys() if key != "edge_index"]  # noqa: SIM118  (Data is no dict)
        self.node_keys = [key for key in keys if self.data.is_node_attr(key)]
        self.edge_keys = [key for key in keys if key not in self.node_keys and self.data.is_edge_attr(key)]
        self.data.edge_index = None
        for key in [*self.node_keys, *self.edge_keys]:
            if is_matrix(self.data[key]):
                self.data[key] = self.data[key].to_sparse_coo()

        seeds = as_roots(input_nodes, num_nodes, "input_nodes")
        self.seeds = np.arange(num_nodes, dtype=np.int32) if seeds is None else seeds
        given = as_array("input_nodes", input_nodes)
        if given.dtype == np.uint8 and given.shape == (num_nodes,):
            raise TypeError("input_nodes is uint8, which could be a mask or ids: make it bool or int64")
        self.masked = given.dtype == np.bool_

    def draw_seed(self) -> int:
        # A worker's default generator has a seed of its own, which the loader's generator gave it.
        generator = self.generator if torch.utils.data.get_worker_info() is None else None
        device = "cpu" if generator is None else generator.device
        return int(torch.randint(2**63 - 1, (), generator=generator, device=device))

    def __call__(self, index: Any) -> Any:
        places = np.atleast_1d(as_array("index", index)).astype(np.int64)
        seeds = self.seeds[places]
        n_id, edge_index, e_id, search = self.sampler.sample(seeds, self.draw_seed())
        batch = copy.copy(self.data)
        for keys, ids, name in ((self.node_keys, n_id, "n_id"), (self.edge_keys, e_id, "e_id")):
            if ids is None:
                continue
            for key in keys:
                batch[key] = self._select(key, ids)
            if name not in batch:
                batch[name] = ids
        batch.edge_index, batch.search, batch.num_nodes = (
            edge_index.as_subclass(DrawnEdges),
            search,
            len(n_id),
        )
        batch.input_id = n_id[: len(seeds)].clone() if self.masked else torch.from_numpy(places)
        batch.batch_size = len(seeds)
        return batch if self.transform is None else self.transform(batch)

    def _select(self, key: str, ids: Tensor) -> Any:
        value = self.data[key]
        if isinstance(value, list | tuple):
            return [value[place] for place in ids.tolist()]
        if isinstance(value, np.ndarray) and value.dtype.kind not in "biufc":
            return value[ids.numpy()]
        dim = self.data.__cat_dim__(key, value)
        return index_select(value, ids.to(value.device) if isinstance(value, Tensor) else ids, dim)

    def __getstate__(self) -> dict[str, Any]:
        data = copy.copy(self.data)
        for key, value in self.data.items():
            data[key] = _MappedAgain(value) if _is_whole_mapping(value) else value
        return vars(self) | {"data": data, "generator": None}


def _is_whole_mapping(value: object) -> bool:
    """Whether `value` is just what a file holds. A slice of a mapped array keeps the whole one's offset."""
    return (
        isinstance(value, np.memmap) and value.mode != "c" and not isinstance(value.base, np.ndarray | None)
    )


class _MappedAgain:
    """Unpickles as a new mapping of an array's file. NumPy itself would pickle the contents."""

    def __init__(self, array: np.memmap[Any, Any]) -> None:
        order = "C" if array.flags.c_contiguous else "F"
        self.arguments = array.filename, array.dtype, "r", array.offset, array.shape, order

    def __reduce__(self) -> tuple[Any, ...]:
        return np.memmap, self.arguments
