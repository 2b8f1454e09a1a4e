"""Every input form gives the same bytes, and bad input a message that names the cause."""

from collections import namedtuple

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from sample_graphs import MODES, as_bytes, edges_of, poster_graph, random_edges

import sgn_fast

EDGES = edges_of(poster_graph())
EXPECTED = as_bytes(sgn_fast.precompute(EDGES))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    **{
        name: EDGES.astype(name)
        for name in ["i1", "u1", "i2", "u2", "i4", "u4", "u8", ">i8", "longlong", "O"]
    },
    "list": EDGES.tolist(),
    "tuple of arrays": tuple(EDGES),
    "transposed pairs": np.ascontiguousarray(EDGES.T).T,
    "every other column": np.repeat(EDGES, 2, axis=1)[:, ::2],
    "reversed": EDGES[::-1, ::-1],
    "read-only": read_only(EDGES),
    "unaligned": unaligned(EDGES),
    "both directions": np.hstack([EDGES, EDGES[::-1]]),
    "sorted": np.unique(np.hstack([EDGES, EDGES[::-1]]), axis=1),
    "loops and repeats": np.hstack([EDGES, [[2, 8], [2, 8]], EDGES[:, :3]]),
    "networkx": poster_graph(),
    "networkx with names": nx.relabel_nodes(poster_graph(), dict(enumerate("zyxwvutsr"))),
    "networkx multidigraph": nx.MultiDiGraph(poster_graph()),
    "scipy array": nx.to_scipy_sparse_array(poster_graph()),
    "scipy matrix": scipy.sparse.coo_matrix((np.r_[np.ones(12), 0], np.hstack([EDGES, [[0], [8]]])), (9, 9)),
    "named tuple": namedtuple("Edges", "edge_index num_nodes")(EDGES, 9),
    "canonical graph": sgn_fast.precompute(EDGES).graph,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert as_bytes(sgn_fast.precompute(FORMS[form])) == EXPECTED


def test_tensors_and_pyg():
    torch = pytest.importorskip("torch")
    pyg = pytest.importorskip("torch_geometric")
    tensor = torch.tensor(EDGES)
    for form in (tensor, tensor.int(), tensor.t().contiguous().t(), pyg.EdgeIndex(tensor.contiguous())):
        assert as_bytes(sgn_fast.precompute(form)) == EXPECTED
    data = pyg.data.Data(edge_index=tensor, num_nodes=11)
    assert sgn_fast.precompute(data).ball(10).tolist() == [10]
    assert sgn_fast.precompute(pyg.data.Batch.from_data_list([data, data])).num_nodes == 22
    assert sgn_fast.precompute(pyg.data.Data(x=torch.ones(3, 1))).num_pairs == 3
    assert sgn_fast.precompute(data, roots=torch.arange(11) > 8).roots.tolist() == [9, 10]
    with pytest.raises(TypeError, match="sparse tensor"):
        sgn_fast.precompute(torch.eye(2).to_sparse())
    with pytest.raises(TypeError, match="heterogeneous"):
        sgn_fast.precompute(pyg.data.HeteroData())


@pytest.mark.parametrize("mode", MODES)
def test_threads_and_edge_order_change_no_byte(mode):
    edges = np.hstack([random_edges(60_000, 150_000), random_edges(300, 9000) + 30_000])
    both = np.hstack([edges, edges[::-1]])
    in_order = np.unique(both[:, both[0] != both[1]], axis=1)
    expected = as_bytes(sgn_fast.precompute(edges, 2, mode, threads=1))
    for threads, form in [(2, edges), (3, both), (7, in_order), (1, in_order), (16, edges[::-1, ::-1])]:
        assert as_bytes(sgn_fast.precompute(form, 2, mode, threads=threads)) == expected


def test_sorted_one_way_edges_are_mirrored():
    ring = np.stack([np.arange(5), (np.arange(5) + 1) % 5])
    assert sgn_fast.precompute(ring, 1).ball(0).tolist() == [0, 1, 4]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("empty", [[], [[], []], np.empty((2, 0)), np.empty((2, 0), int), nx.Graph()])
def test_graphs_without_vertices(empty, mode):
    search = sgn_fast.precompute(empty, 2, mode)
    assert (search.num_nodes, search.num_pairs, search.root_ptr.tolist()) == (0, 0, [0])
    assert [part.tolist() for part in search.eta_csr()] == [[0], []]
    assert list(sgn_fast.iter_chunks(empty, 2, mode)) == []
    assert sgn_fast.estimate(empty, 2, mode).num_pairs == 0


def test_isolated_vertices_are_their_own_balls():
    search = sgn_fast.precompute([[1], [2]], 3, "dfs", num_nodes=5)
    assert search.vertex.tolist() == [0, 1, 2, 2, 1, 3, 4]


def test_roots():
    assert sgn_fast.precompute(EDGES, roots=[5, 1, 5]).roots.tolist() == [5, 1, 5]
    assert sgn_fast.precompute(EDGES, roots=np.arange(9) % 4 == 0).roots.tolist() == [0, 4, 8]
    assert sgn_fast.precompute(EDGES, roots=range(2)).roots.tolist() == [0, 1]
    assert sgn_fast.precompute(EDGES, roots=[]).num_pairs == 0


@pytest.mark.parametrize("call", [sgn_fast.precompute, sgn_fast.estimate, sgn_fast.iter_chunks])
@pytest.mark.parametrize(
    ("edges", "options", "error", "message"),
    [
        ([[0, -3], [1, 2]], {}, ValueError, "edge 1 has vertex id -3"),
        ([[0], [1.5]], {}, TypeError, "1.5"),
        (np.array([[0], [1.5]]), {}, ValueError, "1.5"),
        (np.array([[0], [1.0]]), {}, TypeError, "float64"),
        (np.array([[True], [False]]), {}, TypeError, "bool"),
        ([["a"], ["b"]], {}, TypeError, "'a'"),
        ([[0], [2**31 - 1]], {}, ValueError, "2147483647"),
        ([[0], [2**32 + 1]], {}, ValueError, "4294967297"),
        (np.array([[0], [2**64 - 1]], np.uint64), {}, ValueError, "18446744073709551615"),
        ([[0], [2**70]], {}, ValueError, str(2**70)),
        ([[-1], [2**63]], {}, ValueError, str(2**63)),
        ([[0], [5]], {"num_nodes": 5}, ValueError, "id 5.*num_nodes=5"),
        (EDGES.T, {}, ValueError, r"\(12, 2\).*transpose"),
        (EDGES[0], {}, ValueError, r"shape \(12,\)"),
        ([[0, 1], [1]], {}, ValueError, "differ in length"),
        ("edges.txt", {}, TypeError, "str"),
        (None, {}, TypeError, "NoneType"),
        (scipy.sparse.eye(2, 3), {}, ValueError, "square"),
        (poster_graph(), {"num_nodes": 4}, ValueError, "4.*9 vertices"),
        (EDGES, {"num_nodes": -1}, ValueError, "num_nodes is -1"),
        (EDGES, {"num_nodes": 2**31}, ValueError, "num_nodes is 2147483648"),
        (EDGES, {"delta": 0}, ValueError, "delta is 0.*1 to 255"),
        (EDGES, {"delta": 256}, ValueError, "delta is 256"),
        (EDGES, {"delta": 2.5}, TypeError, "delta is 2.5"),
        (EDGES, {"delta": True}, TypeError, "delta is True"),
        (EDGES, {"mode": "BFS"}, ValueError, "'BFS'"),
        (EDGES, {"mode": "edge"}, ValueError, "colours only"),
        (EDGES, {"roots": [9]}, ValueError, "roots holds 9"),
        (EDGES, {"roots": [-1]}, ValueError, "roots holds -1"),
        (EDGES, {"roots": [2**32]}, ValueError, "roots holds 4294967296"),
        (EDGES, {"roots": [0.5]}, TypeError, "0.5"),
        (EDGES, {"roots": [True]}, ValueError, "mask has 1"),
        (EDGES, {"threads": 0}, ValueError, "threads is 0"),
        (EDGES, {"max_memory": "4GB"}, TypeError, "max_memory is '4GB'"),
        (EDGES, {"progress": "yes"}, TypeError, "progress is 'yes'"),
    ],
)
def test_bad_input(call, edges, options, error, message):
    with pytest.raises(error, match=message):
        call(edges, **options)


def test_two_graphs_are_not_two_rows_of_ids():
    with pytest.raises(TypeError, match="a list of graphs"):
        sgn_fast.precompute([nx.path_graph(3), nx.cycle_graph(3)])


def test_sizes_may_be_floats():
    chunks = sgn_fast.iter_chunks([[0, 1], [1, 2]], chunk_bytes=1e6, max_memory=1e9 / 3)
    assert [chunk.num_pairs for chunk in chunks] == [9]


def test_masked_ids_are_refused():
    assert as_bytes(sgn_fast.precompute(np.ma.masked_array(EDGES))) == EXPECTED
    with pytest.raises(ValueError, match="edge_index has masked entries"):
        sgn_fast.precompute(np.ma.masked_equal(EDGES, 3))


def test_an_edge_index_brings_its_size_and_labels_may_be_sparse():
    pyg, torch = pytest.importorskip("torch_geometric"), pytest.importorskip("torch")
    edges, labels = pyg.EdgeIndex([[0], [1]], sparse_size=(4, 4)), torch.eye(4)
    assert sgn_fast.precompute(edges).num_nodes == 4
    expected = sgn_fast.graph_hash(edges, node_attr=labels)
    assert sgn_fast.graph_hash(edges, node_attr=labels.to_sparse()) == expected
