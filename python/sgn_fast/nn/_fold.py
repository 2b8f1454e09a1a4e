"""`fold`, and the structure that it returns."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from .. import _native
from .._checks import Spec, search_spec, whole_number
from .._graph import refuse_parallel_edges
from .._job import Progress, ProgressBar
from .._result import Search
from ._arcs import Arcs
from ._build import fold_terms, layer_job, summing_type
from ._records import check_all_roots, spec_of
from ._snapshot import plain_tensor
from ._sources import graph_of
from ._sparse import Rows, Sparse, moved
from ._structure_file import read_structure, write_structure
from ._terms import Form, Terms


@dataclass(frozen=True, eq=False, repr=False)
class LayerTerms:
    """Coefficients that move between devices as a tensor does, so that a PyG `Data` takes them along."""

    layers: tuple[Terms, ...]

    @property
    def device(self) -> torch.device:
        return self.layers[0].counts.device

    @property
    def dtype(self) -> torch.dtype:
        return self.layers[0].counts.dtype

    @property
    def nbytes(self) -> int:
        """The size of all its tensors."""
        return sum(tensor.nbytes for terms in self.layers for tensor in terms.tensors())

    def to(self, *args: Any, **kwargs: Any) -> Any:
        """Takes what `Tensor.to` takes. Coefficients are never narrower than float32."""
        like = self.layers[0].counts.new_empty(0).to(*args, **kwargs)
        layers = (terms.cast(summing_type(like.dtype)).to(like.device) for terms in self.layers)
        return replace(self, layers=tuple(layers))

    def pin_memory(self) -> Any:
        return replace(self, layers=tuple(terms.map(Tensor.pin_memory) for terms in self.layers))

    def cpu(self) -> Any:
        return self.to("cpu")

    def cuda(self, device: Any = None, non_blocking: bool = False) -> Any:
        return self.to("cuda" if device is None else device)


@dataclass(frozen=True, eq=False, repr=False)
class Structure(LayerTerms):
    """A graph's folded aggregate, from `fold` or `Structure.load`. Layers take it as `search=`.

    Attributes:
        fanout: The most vertices that a term holds, or None if the structure is exact.
        seed: What the draws depend on.
    """

    checksum: Tensor
    """Of the graph, as `assert_same_graph` finds it."""
    fingerprint: tuple[int, ...] | None = None
    """Of the graph. None only after a pytree operation, which keeps nothing but tensors."""
    fanout: int | None = None
    seed: int = 0
    path: str | None = None
    """The file that the tensors are mapped from."""

    @property
    def form(self) -> Form:
        return self.layers[0].form

    @property
    def delta(self) -> int:
        return self.form.delta

    @property
    def mode(self) -> str:
        return self.form.mode

    @property
    def max_degree(self) -> int | None:
        return self.form.max_degree

    @property
    def num_nodes(self) -> int:
        return len(self.layers[0].counts)

    @property
    def num_entries(self) -> int:
        """The coefficients that a layer multiplies by, which leaves out the transposes."""
        return sum(len(factor.rows.column) for factor in self.layers[0].factors)

    def to(self, *args: Any, **kwargs: Any) -> Structure:
        copy: Structure = super().to(*args, **kwargs)
        if (copy.device, copy.dtype) == (self.device, self.dtype):
            return self
        return replace(copy, checksum=moved(self.checksum, copy.device), path=None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file. An older one is replaced only once the new one is whole."""
        settings = {"fingerprint": self.fingerprint, "fanout": self.fanout, "seed": self.seed}
        write_structure(path, self.layers[0], settings | {"checksum": self.checksum.cpu()})

    @classmethod
    @torch.inference_mode(False)
    def load(cls, path: str | os.PathLike[str], *, verify: bool = True) -> Structure:
        """Maps a saved structure into memory. With `verify`, the file's checksums are read first."""
        terms, settings = read_structure(path, verify)
        return cls((terms,), **settings, path=os.path.abspath(path))

    def check_graph(self, fingerprint: tuple[list[int], int]) -> None:
        """Takes what `_native.fingerprint` gives for the graph."""
        halves, checksum = fingerprint
        if self.fingerprint != tuple(halves) and (self.fingerprint is not None or self.checksum != checksum):
            raise ValueError(
                "the search is stale: this structure was folded from other edges or vertices than these. "
                "Fold again after changing the graph, with num_nodes if its last vertices have no edges"
            )

    def assert_same_graph(self, edge_index: Tensor) -> None:
        """A weaker `check_graph` in torch's own operators, for a compiled or exported program.

        It adds up each vertex's largest hash of an edge, which order, direction and repeats cannot change.
        """
        source, target = plain_tensor(edge_index).long().unbind()
        vertex, neighbour = torch.cat([source, target]), torch.cat([target, source])
        key = (vertex * 1_000_003 + neighbour * 998_244_353) % (2**31 - 1)
        hashes = key * key % (2**31 - 1) * (vertex != neighbour)
        largest = hashes.new_zeros(self.layers[0].counts.size(0)).scatter_reduce(0, vertex, hashes, "amax")
        torch._assert_async(largest.sum() == self.checksum, "the search is stale: it is of other edges")

    def __repr__(self) -> str:
        options = {"max_degree": self.max_degree, "fanout": self.fanout}
        shown = "".join(f", {name}={value}" for name, value in options.items() if value is not None)
        shown += "" if self.form.scaled else ", scaled=False"
        return (
            f"Structure(mode={self.mode!r}, delta={self.delta}{shown}, num_nodes={self.num_nodes}, "
            f"nbytes={self.nbytes})"
        )


def _unflatten(terms: Terms, checksum: Tensor) -> Structure:
    return Structure((terms,), checksum)


# The context is the same for every graph, so that an exported model takes any.
pytree.register_pytree_node(
    Structure,
    lambda structure: ([*structure.layers, structure.checksum], None),
    lambda children, _: _unflatten(*children),
    serialized_type_name="sgn_fast.nn.Structure",
    flatten_with_keys_fn=lambda structure: (
        [(pytree.SequenceKey(0), structure.layers[0]), (pytree.SequenceKey(1), structure.checksum)],
        None,
    ),
)
torch.serialization.add_safe_globals([Structure, Terms, Form, Sparse, Rows, Arcs])


# Tensors made in inference mode could not serve a training step.
@torch.inference_mode(False)
def fold(
    graph: Any,
    delta: int | None = None,
    mode: str | None = None,
    *,
    fanout: int | None = None,
    seed: int = 0,
    max_degree: int | None = None,
    num_nodes: int | None = None,
    scaled: bool = True,
    dtype: torch.dtype = torch.float32,
    transposes: bool = True,
    all_terms: bool = False,
    threads: int | None = None,
    max_memory: int | None = None,
    progress: Progress = None,
) -> Structure:
    """Searches a graph once, and keeps all that its layers need of it.

    Args:
        graph: Any form of graph. The balls of a `precompute` result are read rather than searched, and those
            of a `Store` a shard at a time.
        delta, mode, max_degree: Those of the layers. By default 2, "bfs" and no cap, or a given search's own.
        fanout: Keep at most this many vertices for each vertex and term, drawn so that their weighted sum is
            unbiased. Counts and degrees stay exact. Building it never holds all pairs.
        seed: What the draws depend on. They never depend on `threads`.
        num_nodes: The vertex count, where `graph` does not give it.
        scaled: As in the layers.
        dtype: That of x.
        transposes: False halves the size, and slows the backward pass. `SearchLoader` does not need them.
        all_terms: Keep terms that the graph is too shallow for. A model exported with δ > 4 needs that.
        threads: By default `torch.get_num_threads()`.
        max_memory, progress: As in `precompute`.

    Raises:
        MemoryError: Early, if the structure cannot fit.
    """
    search = graph if isinstance(graph, Search) else None
    spec = settle_spec(delta, mode, max_degree, None if search is None else spec_of(search))
    form = Form(spec.delta, spec.mode, scaled, spec.mode == "dfs" and spec.delta > 1, False, spec.max_degree)
    fanout = None if fanout is None else whole_number("fanout", fanout, 1, 2**31 - 1)
    seed = whole_number("seed", seed, 0, 2**64 - 1)
    if fanout is not None and not scaled:
        raise ValueError("a fanout estimates weighted means, and so needs scaled=True")
    if not (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
        raise TypeError(f"dtype is {dtype!r}, but must be one of torch's floating-point types")
    if search is not None:
        check_all_roots(search)

    with ProgressBar(progress) as bar:

        def report(stage: str, done: int, total: int) -> None:
            # Each chunk of a fresh folding counts the roots that are left.
            chunked = stage == "folding" and search is None
            bar(stage, *((done + rows.num_nodes - total, rows.num_nodes) if chunked else (done, total)))

        job = layer_job(report, threads, max_memory)
        source = graph_of(graph, num_nodes, job)
        if spec.mode == "dfs":
            refuse_parallel_edges(source)
        rows = source.native
        # Always factored, so that every graph gives an exported model the same number of matrices.
        settings = {"transposes": transposes, "factored": True, "fanout": fanout, "seed": seed}
        terms = fold_terms(rows, search, form, dtype, job, all_terms=all_terms, **settings)
    fingerprint, checksum = _native.fingerprint(rows)
    return Structure((terms,), torch.tensor(checksum, device="cpu"), tuple(fingerprint), fanout, seed)


def settle_spec(delta: int | None, mode: str | None, max_degree: int | None, known: Spec | None) -> Spec:
    """The settings that were given, filled in from those of a search or structure, which they must match."""
    defaults = known or Spec(2, "bfs")
    spec = search_spec(
        defaults.delta if delta is None else delta,
        defaults.mode if mode is None else mode,
        defaults.max_degree if max_degree is None else max_degree,
    )
    if known is not None and spec != known:
        raise ValueError(f"the search was made with {describe(known)}, but this call has {describe(spec)}")
    return spec


def describe(spec: Spec) -> str:
    cap = "" if spec.max_degree is None else f" and max_degree={spec.max_degree}"
    return f"delta={spec.delta} and mode={spec.mode!r}{cap}"
