"""Draws the vertices, edges and terms of a batch."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import _native
from .._checks import Spec
from .._graph import Graph
from .._result import Search
from ..nn._arcs import Arcs, arcs_of
from ..nn._batch import BatchStructure
from ..nn._build import as_factors, as_rows, layer_job
from ..nn._fold import Structure, fold
from ..nn._sparse import Rows, Sparse
from ..nn._structure import shared_rows
from ..nn._terms import Form, Terms

# A pool holds from 2 to 16 times what a batch draws from it: as much as keeps all pools to this many entries.
_POOL_FACTORS, _POOL_ENTRIES = (2, 16), 1 << 25
_WAYS_OUT = "Lower batch_size or num_neighbors."


class Sampler:
    """Holds the pools for the layers that sample, and the exact structure for those that do not."""

    def __init__(
        self,
        graph: Graph,
        spec: Spec,
        fanouts: list[int | None],
        search: Structure | Search | None,
        *,
        neighbours: bool,
        edge_ids: bool,
        **folding: Any,
    ) -> None:
        self.graph, self.fanouts = shared_rows(graph), fanouts
        self.has_arcs = neighbours or spec.mode == "bfs"
        largest = max((size for size in fanouts if size is not None), default=None)
        given = search if isinstance(search, Structure) else None
        if given is not None:
            _check_given(given, graph, fanouts)
        elif isinstance(search, Search) and search.graph != graph:
            raise ValueError("the search is stale: it was made from other edges or vertices than these")
        source = search if isinstance(search, Search) else graph

        def structure(pool: int | None) -> Structure:
            if given is not None and (given.fanout is None) == (pool is None):
                return given.cpu()  # type: ignore[no-any-return]
            settings = folding if given is None else folding | {"dtype": given.dtype}
            folded = fold(
                source, *spec[:2], max_degree=spec.max_degree, fanout=pool, transposes=False, **settings
            )
            return _without_neighbours(folded) if pool and spec.mode == "bfs" else folded

        self.structures: dict[bool, Structure] = {}
        """By whether they are exact."""
        if None in fanouts:
            self.structures[True] = structure(None)
        if largest is not None:
            rows = max(1, graph.num_nodes * Form(spec.delta, spec.mode, True, spec.mode == "dfs").num_terms)
            least, most = (factor * largest for factor in _POOL_FACTORS)
            limit = folding["max_memory"]
            entries = _POOL_ENTRIES if limit is None else min(_POOL_ENTRIES, int(limit) // 64)
            self.structures[False] = structure(min(max(entries // rows, least), most))
        self.listings = _Listings(graph) if edge_ids else None
        self.scratch: NDArray[np.int32] | None = None

    def sample(
        self, seeds: NDArray[np.int32], seed: int
    ) -> tuple[Tensor, Tensor, Tensor | None, BatchStructure]:
        """The batch's `n_id`, `edge_index`, `e_id` and `search`."""
        wholes = [self.structures[size is None].layers[0] for size in self.fanouts]
        form, depth = wholes[0].form, wholes[0].depth
        sources = [
            ([tuple(array.numpy() for array in factor.rows[:3]) for factor in whole.factors], size)
            for whole, size in zip(wholes, self.fanouts, strict=True)
        ]
        # Taken while in use, so that a second thread makes its own.
        scratch, self.scratch = self.scratch, None
        if scratch is None:
            sums = max(len(whole.factors[0].rows.ptr) * (len(whole.factors) - 1) for whole in wholes)
            scratch = np.zeros(self.graph.num_nodes + sums, np.int32)
        settings = form.mode, form._replace(delta=depth).num_rows, self.has_arcs, seed
        job = layer_job(ways_out=_WAYS_OUT)
        vertices, drawn = _native.sample_batch(self.graph.native, seeds, sources, settings, scratch, job)
        self.scratch = scratch

        n_id, neighbours = torch.from_numpy(vertices).long(), [as_rows(rows) for _, rows in drawn]
        sizes = [len(rows.ptr) - 1 for rows in neighbours] + [len(n_id)]
        edge_index, arcs = self._join(neighbours, len(n_id))
        e_id = None
        if self.listings is not None:
            edge_index, e_id, arcs = self.listings.spell_out(edge_index, n_id, arcs)
        counts = wholes[0].counts.index_select(0, n_id[: sizes[-2]])
        layers = [
            Terms(form, depth, as_factors(factors), counts[:size], its_arcs if self.has_arcs else None)
            for (factors, _), size, its_arcs in zip(drawn, sizes, arcs, strict=False)
        ]
        return (
            n_id,
            edge_index,
            e_id,
            BatchStructure(
                tuple(layers[::-1]), tuple(sizes[:0:-1]), edge_index.size(1), len(set(self.fanouts)) == 1
            ),
        )

    def _join(self, neighbours: list[Rows], num_nodes: int) -> tuple[Tensor, list[Arcs]]:
        """The distinct edges of all layers, and each layer's arcs among them."""
        ends = [(rows.column.long(), torch.repeat_interleave(rows.ptr.diff()).long()) for rows in neighbours]
        if len(set(self.fanouts)) == 1:
            # Draws of one size are the same in every layer, so each one's arcs are the first of the last's.
            edge_index, places = torch.stack(ends[-1]), [torch.arange(len(source)) for source, _ in ends]
        else:
            keys = torch.cat([target * num_nodes + source for source, target in ends])
            keys, inverse = keys.unique(return_inverse=True)
            edge_index = torch.stack([keys % num_nodes, keys // num_nodes])
            places = inverse.split([len(source) for source, _ in ends])
        arcs = zip(ends, places, neighbours, strict=True)
        return edge_index, [Arcs(source, target, edge, rows.value) for (source, target), edge, rows in arcs]

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker maps a saved structure for itself."""
        saved = {exact: each.path for exact, each in self.structures.items() if each.path}
        others = {exact: each for exact, each in self.structures.items() if exact not in saved}
        return vars(self) | {"structures": others, "scratch": None, "saved": saved}

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved = state.pop("saved")
        vars(self).update(state)
        for exact, path in saved.items():
            self.structures[exact] = Structure.load(path, verify=False)
            _check_given(
                self.structures[exact], self.graph, [size for size in self.fanouts if (size is None) == exact]
            )


def _without_neighbours(pools: Structure) -> Structure:
    """Empties each vertex's first bfs term, which batches draw from the graph. At δ = 2 it is up to half."""
    (terms,) = pools.layers
    ptr, column, value = (array.numpy() for array in terms.factors[0].rows[:3])
    lengths, kept = np.diff(ptr), np.ones(len(ptr) - 1, np.bool_)
    kept[:: terms.form._replace(delta=terms.depth).num_rows] = False
    entries = np.repeat(kept, lengths)
    rows = as_rows(
        [np.append(0, (lengths * kept).cumsum()).astype(np.int32), column[entries], value[entries]]
    )
    return replace(pools, layers=(replace(terms, factors=(Sparse(rows, None),)),))


def _check_given(structure: Structure, graph: Graph, fanouts: list[int | None]) -> None:
    structure.check_graph(_native.fingerprint(graph.native))
    if structure.fanout is not None and any(size is None or size > structure.fanout for size in fanouts):
        raise ValueError(
            f"search= was folded with fanout={structure.fanout}, so num_neighbors must be from 1 to that"
        )
    if not structure.form.scaled and any(fanouts):
        raise ValueError("search= was folded with scaled=False, so each entry of num_neighbors must be -1")


class _Listings:
    """Finds the rows of `edge_attr` that an arc of the simple graph stands for."""

    def __init__(self, graph: Graph) -> None:
        self.num_nodes = graph.num_nodes
        arcs = arcs_of(
            torch.tensor(graph.listing.edge_index, dtype=torch.int64), self.num_nodes, torch.float64
        )
        self.keys, order = (arcs.target * self.num_nodes + arcs.source).sort(stable=True)
        self.edge = order if arcs.edge is None else arcs.edge[order]

    def spell_out(
        self, edge_index: Tensor, n_id: Tensor, layers: list[Arcs]
    ) -> tuple[Tensor, Tensor, list[Arcs]]:
        """Each edge once for each of its listings, their `e_id`, and the layers' arcs among them."""
        keys = n_id[edge_index[1]] * self.num_nodes + n_id[edge_index[0]]
        starts = torch.searchsorted(self.keys, keys)
        counts = torch.searchsorted(self.keys, keys, right=True) - starts
        firsts, (edges, places) = counts.cumsum(0) - counts, _ranges(starts, counts)

        def repeated(arcs: Arcs) -> Arcs:
            assert arcs.edge is not None
            assert arcs.weight is not None
            own, edge = _ranges(firsts[arcs.edge], counts[arcs.edge])
            return Arcs(arcs.source[own], arcs.target[own], edge, (arcs.weight / counts[arcs.edge])[own])

        return edge_index[:, edges], self.edge[places], [*map(repeated, layers)]


def _ranges(starts: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """For ranges end to end: which range each number is in, and the numbers."""
    owner = torch.repeat_interleave(counts)
    return owner, torch.arange(len(owner)) + (starts - counts.cumsum(0) + counts)[owner]
