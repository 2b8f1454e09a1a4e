"""The result's arrays, chunks and estimates."""

import contextlib
import copy
import gc
import pickle
import warnings

import numpy as np
import pytest
from sample_graphs import MODES, as_bytes, poster_graph, random_edges, star_edges

import sgn_fast
from sgn_fast._result import ARRAY_NAMES

EDGES = random_edges(20_000, 50_000)


def test_arrays_are_rusts_own_memory_and_outlive_the_result():
    search = sgn_fast.precompute(EDGES, 3, "dfs")
    arrays, expected = [getattr(search, name) for name in ARRAY_NAMES], as_bytes(search)
    for array in arrays:
        assert not array.flags.owndata
        assert type(array.base).__module__ == "sgn_fast._native"
        assert array.dtype.kind == "i"
    del search
    gc.collect()
    sgn_fast.precompute(EDGES[:, ::2], 3, "bfs")
    assert [array.tobytes() for array in arrays] == expected


def test_torch_shares_the_arrays_without_a_warning():
    torch = pytest.importorskip("torch")
    search = sgn_fast.precompute(poster_graph())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for array in [*(getattr(search, name) for name in ARRAY_NAMES), *search.eta_csr()]:
            assert torch.from_numpy(array).data_ptr() == array.ctypes.data


def test_python_cannot_write_to_the_graph():
    graph = sgn_fast.precompute(poster_graph()).graph
    with pytest.raises(ValueError, match="WRITEABLE"):
        graph.neighbours.flags.writeable = True
    for array in (graph.neighbours, graph.ptr, graph.native.neighbours, graph.native.ptr, graph.degree):
        # In some versions of NumPy this ignores the read-only flag.
        with contextlib.suppress(ValueError):
            np.add.at(array, [3], 10**9)
    assert as_bytes(sgn_fast.precompute(graph)) == as_bytes(sgn_fast.precompute(poster_graph()))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["root_ptr", "link", "target_ptr", "target"])
@pytest.mark.parametrize("value", [-(2**31), 2**31 - 1])
def test_overwritten_arrays_give_an_error(mode, name, value):
    search = sgn_fast.precompute(poster_graph(), 2, mode)
    getattr(search, name)[1] = value
    with pytest.raises(ValueError, match="inconsistent"):
        search.eta_csr()


@pytest.mark.parametrize("mode", MODES)
def test_size(mode):
    search = sgn_fast.precompute(EDGES, 3, mode)
    predecessors = len(search.eta_csr()[1]) if mode == "bfs" else 0
    assert search.nbytes <= 14 * search.num_pairs + 24 * len(search.roots) + 4 * predecessors
    assert (search.vertex.dtype, search.distance.dtype, search.root_ptr.dtype) == ("i4", "i2", "i8")


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_pickle_copy_and_repr(protocol):
    search = sgn_fast.precompute(poster_graph(), 2, "dfs", roots=[7, 2])
    for twin in (pickle.loads(pickle.dumps(search, protocol)), copy.deepcopy(search)):
        assert as_bytes(twin) == as_bytes(search)
        assert twin.graph == search.graph
        assert twin.eta(7, 6).tolist() == [6, 7, 8]
        assert repr(twin) == "Search(mode='dfs', delta=2, num_nodes=9, roots=2, num_pairs=9, nbytes=154)"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("roots", [None, np.arange(19_000, 0, -2)])
def test_chunks_are_full_and_add_up(mode, roots):
    whole = sgn_fast.precompute(EDGES, 3, mode, roots=roots)
    chunks = list(sgn_fast.iter_chunks(EDGES, 3, mode, roots=roots, chunk_bytes=3 << 20, threads=4))
    assert len(chunks) > 3
    assert all((3 << 20) - 20_000 < chunk.nbytes <= 3 << 20 for chunk in chunks[:-1])
    for name in ("roots", "vertex", "distance", "link", "target"):
        assert np.array_equal(
            np.concatenate([getattr(chunk, name) for chunk in chunks]), getattr(whole, name)
        )
    root = chunks[2].roots[5]
    assert np.array_equal(chunks[2].ball(root), whole.ball(root))
    serial = sgn_fast.iter_chunks(EDGES, 3, mode, roots=roots, chunk_bytes=3 << 20, threads=1)
    assert list(map(as_bytes, serial)) == list(map(as_bytes, chunks))


def test_a_chunk_has_at_least_one_root():
    assert [chunk.roots.tolist() for chunk in sgn_fast.iter_chunks([[0], [2]], chunk_bytes=1)] == [
        [0],
        [1],
        [2],
    ]


def test_chunks_stream_within_a_limit_that_the_whole_exceeds():
    with pytest.raises(MemoryError):
        sgn_fast.precompute(EDGES, 3, max_memory=16 << 20, threads=2)
    chunks = sgn_fast.iter_chunks(EDGES, 3, max_memory=16 << 20, threads=2)
    assert sum(chunk.num_pairs for chunk in chunks) == sgn_fast.precompute(EDGES, 3).num_pairs


@pytest.mark.parametrize("mode", MODES)
def test_estimates(mode):
    for edges, delta, tolerance in [(poster_graph(), 2, 0), (EDGES, 3, 0.03), (star_edges(50_000), 1, 0)]:
        estimate, search = sgn_fast.estimate(edges, delta, mode), sgn_fast.precompute(edges, delta, mode)
        assert estimate.num_pairs == pytest.approx(search.num_pairs, rel=tolerance)
        assert estimate.nbytes == pytest.approx(search.nbytes, rel=tolerance)


def test_an_estimate_of_huge_balls():
    assert sgn_fast.estimate(star_edges(200_000), 2).num_pairs == pytest.approx(200_001**2, rel=0.02)
