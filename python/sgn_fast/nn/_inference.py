"""Exact outputs for every vertex, a layer at a time and a chunk of vertices at a time.

Rust streams the aggregate's rows, which multiply a table of all vertices' states and of the sums that rows
share. So memory grows with the vertices, and never with the pairs.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from .. import _native
from .._checks import byte_count
from .._graph import Graph, refuse_parallel_edges
from .._job import Progress, ProgressBar
from ._arcs import Arcs, arcs_of
from ._build import (
    FoldSettings,
    Request,
    as_rows,
    check_coefficients,
    counts_of,
    layer_job,
    summing_type,
)
from ._by_depth import SHALLOW
from ._memory import Load, ensure_room, estimated_pairs
from ._norms import is_row_wise
from ._prepare import with_arcs
from ._sources import graph_of, is_matrix, lists_its_edges
from ._sparse import Rows
from ._structure import shared_rows
from ._terms import SummedTerms

if TYPE_CHECKING:
    from ._model import SGN

_WAYS_OUT = "Inference holds a few vectors a vertex. Raise max_memory, or lower threads, delta or the width."
# Rust hands over at most this much at once, and a whole aggregate of up to eight times as much is kept for
# the next layer.
_CHUNK_BYTES = 1 << 27
# Dense work goes in slices that stay in a CPU's cache, or that keep an accelerator busy.
_HOST_SLICE_BYTES, _DEVICE_SLICE_BYTES = 1 << 23, 1 << 28


@torch.no_grad()
def infer(
    model: SGN,
    x: Tensor,
    graph: Any,
    edge_attr: Tensor | None,
    batch: Tensor | None,
    threads: int | None,
    max_memory: int | None,
    progress: Progress,
) -> Tensor:
    """`SGN.inference`, for a model in evaluation mode."""
    if not isinstance(x, Tensor) or x.ndim != 2:
        found = f"of shape {tuple(x.shape)}" if hasattr(x, "shape") else f"a {type(x).__name__}"
        raise ValueError(f"x must be a tensor or array of shape (vertices, channels), not {found}")
    if edge_attr is not None and not lists_its_edges(graph):
        raise ValueError("edge_attr needs an edge_index of shape (2, E), whose order it follows")
    max_memory = None if max_memory is None else byte_count("max_memory", max_memory)
    with ProgressBar(progress) as bar:
        progress_of = _LayerProgress(bar, len(x), model.num_layers)
        job = layer_job(progress_of, threads, max_memory, _WAYS_OUT)
        graph = graph_of(graph, len(x), job)
        if model.mode == "dfs":
            refuse_parallel_edges(graph)
        if edge_attr is not None and len(edge_attr) != graph.listing.edge_index.shape[1]:
            listed = graph.listing.edge_index.shape[1]
            raise ValueError(f"edge_attr has {len(edge_attr)} rows, but edge_index lists {listed}")
        if model.carry or len(x) == 0:
            return _all_at_once(model, x, graph, edge_attr, batch, job)
        inference = _Inference(model, x, graph, edge_attr, job, max_memory)
        del graph
        return inference.run(batch, progress_of)


def _all_at_once(
    model: SGN, x: Tensor, graph: Graph, edge_attr: Tensor | None, batch: Tensor | None, job: _native.Job
) -> Tensor:
    """A carried layer needs the vectors of all the last one's pairs, so chunks would save nothing."""
    weight = model._first.weight
    load, request = (
        Load(model.hidden_channels, 1),
        Request(model._first.form, weight.device, weight.dtype, False),
    )
    if weight.is_cpu:
        job.ensure_memory(load.for_pairs(estimated_pairs(graph.native, load, request, job), request))
    edges = torch.from_numpy(graph.edge_index)
    edge_attr, batch = (None if each is None else each.to(weight.device) for each in (edge_attr, batch))
    out: Tensor = model(x.to(weight.device, weight.dtype), edges, edge_attr=edge_attr, batch=batch)
    return out.to(x.device)


def borrowed(values: Any) -> Any:
    """An array as a tensor that is only to be read. All else stays as it is."""
    if not isinstance(values, np.ndarray):
        return values
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        return torch.from_numpy(values)


@dataclass
class _LayerProgress:
    """Reports the vertices that the current layer has searched."""

    bar: ProgressBar
    num_nodes: int
    num_layers: int
    layer: int = 0
    done: int = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        # Each chunk of a folding counts the roots that are left.
        self.reach(done + self.num_nodes - total if stage == "folding" else 0)

    def reach(self, done: int) -> None:
        self.done = max(self.done, done)
        self.bar(f"layer {self.layer + 1} of {self.num_layers}", self.done, self.num_nodes)


class _Inference:
    """The states and the sparse sums are where x is. All else is on the model's device."""

    def __init__(
        self,
        model: SGN,
        x: Tensor,
        graph: Graph,
        edge_attr: Tensor | None,
        job: _native.Job,
        max_memory: int | None,
    ) -> None:
        conv, count = model._first, len(x)
        self.model, self.x, self.edge_attr, self.job = model, x, edge_attr, job
        self.graph = shared_rows(graph)
        self.device, self.dtype, self.form = conv.weight.device, conv.weight.dtype, conv.form
        self.home = x.device
        self.depth = conv.delta
        if conv.delta > SHALLOW:
            self.depth = int(_native.depth_bounds(graph.native, self.form.spec, job).max())
        self.terms = self.form._replace(delta=self.depth).num_rows
        self.shared_sums = count * (self.terms if conv.mode == "dfs" else self.depth > 1)
        self.channels = conv.term_channels or model.hidden_channels
        self.pooled = not is_row_wise(model.norms[0])
        self.states_in_table = conv.term_channels is None and self.dtype == summing_type(self.dtype)

        has_arcs = edge_attr is not None or conv.neighbour_weight is not None
        listed = graph.listing.edge_index if has_arcs else np.empty((2, 0), np.int64)
        self._reserve(listed.shape[1], max_memory)
        self.arcs: tuple[Tensor, Arcs] | None = None
        if has_arcs:
            edges = torch.tensor(listed, dtype=torch.int64)
            self.arcs = arcs_of(edges, count, summing_type(self.dtype)).by_target(count)
        self.kept: list[tuple[int, tuple[Any, Any]]] | None = None

    def _reserve(self, listed_edges: int, max_memory: int | None) -> None:
        """Refuses what cannot fit, and shares out the rest of `max_memory`."""
        model, count, size = self.model, len(self.x), summing_type(self.dtype).itemsize
        states = model.num_layers if model.jk is not None else int(model.num_layers > 1)
        states += (not self.states_in_table) + 4 * self.pooled
        table = (count + self.shared_sums) * self.channels
        fixed = size * (table + count * (states * model.hidden_channels + model.out_channels))
        # Each listing may give two arcs, which are sorted.
        held = 160 * listed_edges
        if self.home.type != "cpu":
            ensure_room(fixed, self.home, "all vertices' states", "With x on the host, they are kept there.")
        held += fixed if self.home.type == "cpu" or max_memory is not None else 0
        self.job.count_as_used(held)
        self.chunk_bytes = _CHUNK_BYTES
        self.slice_bytes = _HOST_SLICE_BYTES if self.device.type == "cpu" else _DEVICE_SLICE_BYTES
        if max_memory is not None:
            # Rust holds the graph, dfs's counts for each arc and row, and each thread's scratch.
            arcs, rows = 2 * self.graph.num_edges, count * self.terms
            native = arcs * 4 + count * (24 + 10 * self.job.threads)
            native += arcs * self.terms * 4 + rows * 80 if self.form.mode == "dfs" else 0
            share = max((max_memory - held - native) // 16, 1 << 14)
            self.chunk_bytes, self.slice_bytes = min(self.chunk_bytes, share), min(self.slice_bytes, share)
            self.job.count_as_used(2 * self.slice_bytes)

    def run(self, batch: Tensor | None, progress: _LayerProgress) -> Tensor:
        model, count, width = self.model, len(self.x), self.model.hidden_channels
        table = self._empty(count + self.shared_sums, self.channels, summing_type(self.dtype))
        h = table[:count] if self.states_in_table else self._empty(count, width)
        x = self.x.to_sparse_coo() if is_matrix(self.x) else self.x
        for rows in self._slices(0, count, x.shape[1] + 3 * width):
            h[rows] = model._encode(_rows_of(x, rows).to(self.device, self.dtype))
        states: list[Tensor] = []
        out = self._empty(count, model.out_channels)
        for index, conv in enumerate(model.convs):
            progress.layer, progress.done = index, 0
            if not self.states_in_table:
                for rows in self._slices(0, count, 2 * width):
                    own = h[rows].to(self.device)
                    table[rows] = conv.get_submodule("narrow")(own) if conv.term_channels else own
            table[count:] = 0
            if index == model.num_layers - 1 and model.jk is None and not self.pooled:
                self._layer(index, h, table, out, progress, decoded=True)
                return out
            following = self._empty(count, width)
            self._layer(index, h, table, following, progress, decoded=False)
            if self.pooled:
                graphs = None if batch is None else batch.to(self.device)
                following.copy_(model._add_step(index, h.to(self.device), following.to(self.device), graphs))
            h.copy_(following)
            states += [] if model.jk is None else [following]
            del following
        states = states or [h]
        for rows in self._slices(0, count, 4 * len(states) * width):
            out[rows] = model._decode([state[rows].to(self.device) for state in states])
        return out

    def _layer(
        self, index: int, h: Tensor, table: Tensor, target: Tensor, progress: _LayerProgress, decoded: bool
    ) -> None:
        """Fills `target` with the next states, or only with their steps if the norm needs all rows."""
        count, done = len(h), 0

        def add_sums(first: int, factors: list[Any]) -> None:
            *inner, last = map(as_rows, factors)
            values = table[:count]
            for factor in inner:
                values = factor.to(self.home).times(values)
            for rows in self._slices(0, len(last.ptr) - 1, self.channels):
                start = count + first + rows.start
                table[start : start + rows.stop - rows.start] += self._product(
                    last, rows.start, rows.stop, values
                )

        def take_rows(arrays: Any, log_counts: Any) -> None:
            nonlocal done
            matrix, terms = as_rows(arrays), self.terms
            size = (len(matrix.ptr) - 1) // terms
            log_counts = log_counts.reshape(size, len(log_counts) // size)
            for rows in self._slices(done, done + size, 2 * terms * self.channels + 6 * h.size(1), self.arcs):
                start, stop = rows.start - done, rows.stop - done
                sums = self._product(matrix, start * terms, stop * terms, table).to(self.device)
                counts = counts_of(log_counts[start:stop], stop - start, self.form, self.depth)
                own = h[rows].to(self.device)
                step = self._step(index, rows, own, h, counts.to(self.device), sums)
                state = step if self.pooled else self.model._add_step(index, own, step)
                target[rows] = self.model._decode([state]) if decoded else state
                progress.reach(rows.stop)
            done += size

        self._stream((add_sums, take_rows), keep=index + 1 < self.model.num_layers)

    def _step(self, index: int, rows: slice, own: Tensor, h: Tensor, counts: Tensor, sums: Tensor) -> Tensor:
        """The layer's output for `rows`. Each arc that leads to them gets an input row of its own."""
        conv, inputs, arcs, edge_attr = self.model.convs[index], own, None, None
        if self.arcs is not None:
            ptr, whole = self.arcs
            part = slice(int(ptr[rows.start]), int(ptr[rows.stop]))
            source, target, edge, weight = (field[part] for field in whole)  # type: ignore[index]
            inputs = torch.cat([own, h[source].to(self.device)])
            arcs = Arcs(torch.arange(len(own), len(inputs)), target - rows.start, None, weight).to(
                self.device
            )
            edge_attr = None if self.edge_attr is None else self.edge_attr[edge].to(self.device)
        terms = SummedTerms(self.form, self.depth, (), counts, arcs, sums)
        prepared = with_arcs(
            terms, len(inputs), None, edge_attr is not None, conv.neighbour_weight is not None
        )
        step: Tensor = conv(inputs, None, edge_attr, search=prepared)
        return step

    def _stream(self, takers: tuple[Callable[..., None], Callable[..., None]], keep: bool) -> None:
        """Shows `takers` the chunks of sums and of rows: those that an earlier layer kept, or new ones."""
        if self.kept is not None:
            for kind, chunk in self.kept:
                takers[kind](*chunk)
            return
        kept, room = [], 8 * self.chunk_bytes if keep else -1

        def taker(kind: int) -> Callable[..., None]:
            def take(*chunk: Any) -> None:
                nonlocal room
                room -= sum(getattr(leaf, "nbytes", 0) for leaf in torch.utils._pytree.tree_leaves(chunk))
                kept.append((kind, chunk))
                if room < 0:
                    kept.clear()
                takers[kind](*chunk)

            return take

        settings = FoldSettings.of(self.form._replace(delta=self.depth), self.dtype)
        largest = _native.fold_in_chunks(
            self.graph.native, settings, self.chunk_bytes, (taker(0), taker(1)), self.job
        )
        check_coefficients(largest, self.form, self.dtype)
        self.kept = kept or None

    def _product(self, matrix: Rows, start: int, stop: int, values: Tensor) -> Tensor:
        return matrix.between(start, stop).to(self.home).times(values)

    def _slices(
        self, start: int, stop: int, channels: int, arcs: tuple[Tensor, Arcs] | None = None
    ) -> Iterator[slice]:
        """Runs of rows, each of which takes so many `channels`, and as many for each of its `arcs`."""
        most = max(1, self.slice_bytes // (channels * summing_type(self.dtype).itemsize))
        while start < stop:
            end = min(stop, start + most)
            if arcs is not None:
                ptr = arcs[0]
                end = min(end, max(start + 1, int(torch.searchsorted(ptr, ptr[start] + most))))
            yield slice(start, end)
            start = end

    def _empty(self, rows: int, channels: int, dtype: torch.dtype | None = None) -> Tensor:
        return torch.empty(rows, channels, dtype=dtype or self.dtype, device=self.home)


def _rows_of(x: Tensor, rows: slice) -> Tensor:
    return x.narrow_copy(0, rows.start, rows.stop - rows.start) if x.is_sparse else x[rows]
