import io
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from sgn_fast.files import read_graph

BANNER = "%%MatrixMarket matrix coordinate pattern general\n"
SYMMETRIC = np.array([[0, 2, 0, 0], [2, 1, 3, 0], [0, 3, 0, 0], [0, 0, 0, 0]])
MATRICES = [
    SYMMETRIC,
    np.triu(SYMMETRIC) * 0.5,
    np.triu(SYMMETRIC, 1) - np.tril(SYMMETRIC, -1),
    SYMMETRIC * 1j,
]


def undirected(edge_index):
    return {frozenset(edge) for edge in np.transpose(edge_index).tolist()}


@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
def test_what_scipy_writes(tmp_path, matrix, form):
    scipy.io.mmwrite(tmp_path / "m.mtx", form(matrix))
    graph = read_graph(tmp_path / "m.mtx")
    assert graph.names.tolist() == [1, 2, 3, 4]
    assert undirected(graph.edge_index) == undirected(matrix.nonzero())


@pytest.mark.parametrize("banner", [BANNER, BANNER[1:], "\ufeff" + BANNER.upper(), ""])
def test_a_rectangular_matrix_has_two_sides(tmp_path, banner):
    (tmp_path / "m.mtx").write_bytes(f"{banner}% note\r\n\r\n2 3 2\r\n1 1\r\n2  3\r\n".encode())
    graph = read_graph(tmp_path / "m.mtx")
    assert graph.names.tolist() == ["row:1", "row:2", "column:1", "column:2", "column:3"]
    assert graph.edge_index.tolist() == [[0, 1], [2, 4]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "ends before"),
        ("3 3\n1 2\n", "line 2: expected the numbers"),
        ("3 3 2\n1 2\n", "promises 2 entries, but the file holds 1"),
        ("3 3 2\n1 2\n0 1\n", "line 4: vertex 0 is outside 1 to 3"),
        ("3 2 1\n1 3\n", "line 3: vertex 3 is outside 1 to 2"),
        ("3 3 2\n1 2\n1 x\n", "line 4: expected a vertex number"),
        ("3000000000 3000000000 0\n", "too many"),
    ],
)
def test_damaged_matrices(tmp_path, body, cause):
    (tmp_path / "m.txt").write_text(BANNER + body)
    with pytest.raises(ValueError, match=cause):
        read_graph(tmp_path / "m.txt")


@pytest.mark.parametrize("untidy", ["", "% note\n"])
def test_a_stored_zero_is_no_edge(tmp_path, untidy):
    (tmp_path / "m.mtx").write_text(BANNER.replace("pattern", "real") + f"3 3 2\n1 2 0.0\n{untidy}2 3 -1\n")
    scipy.sparse.save_npz(tmp_path / "m.npz", scipy.sparse.coo_array(([0, 1], ([0, 1], [1, 2])), (3, 3)))
    assert read_graph(tmp_path / "m.mtx").edge_index.tolist() == [[1], [2]]
    assert read_graph(tmp_path / "m.npz").edge_index.tolist() == [[1], [2]]


def test_a_huge_count_costs_nothing_to_read(tmp_path):
    (tmp_path / "m.mtx").write_text(BANNER + "2000000000 2000000000 0\n")
    assert read_graph(tmp_path / "m.mtx", max_memory=10**6).num_nodes == 2_000_000_000
    (tmp_path / "m.mtx").write_text(BANNER + "2000000000 1 0\n")
    with pytest.raises(MemoryError):
        read_graph(tmp_path / "m.mtx", max_memory=10**9)


def test_num_nodes_must_agree_with_the_file(tmp_path):
    (tmp_path / "m.mtx").write_text(BANNER + "3 3 0\n")
    assert read_graph(tmp_path / "m.mtx", num_nodes=3).num_nodes == 3
    with pytest.raises(ValueError, match="gives 3 vertices"):
        read_graph(tmp_path / "m.mtx", num_nodes=4)


@pytest.mark.parametrize("dtype", ["u1", ">i4", "i8", "f2", "f8"])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_numpy_ids_are_vertex_numbers(tmp_path, dtype, turn):
    edge_index = np.array([[1, 2, 5], [2, 5, 1]], dtype)
    np.save(tmp_path / "e.npy", turn(edge_index))
    np.savez(tmp_path / "one.npz", turn(edge_index))
    np.savez_compressed(tmp_path / "e.npz", edge_index=turn(edge_index), num_nodes=9)
    for name, count in [("e.npy", 6), ("one.npz", 6), ("e.npz", 9)]:
        graph = read_graph(tmp_path / name)
        assert (graph.edge_index.tolist(), graph.num_nodes) == (edge_index.tolist(), count)
    assert read_graph(tmp_path / "e.npy", num_nodes=7).num_nodes == 7


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_saved_sparse_matrix(tmp_path, form):
    scipy.sparse.save_npz(tmp_path / "m.npz", scipy.sparse.coo_array(SYMMETRIC[:2]).asformat(form))
    graph = read_graph(tmp_path / "m.npz")
    assert graph.num_nodes == 6
    assert undirected(graph.edge_index) == undirected([[0, 1, 1, 1], [3, 2, 3, 4]])


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[0], [-1]]), "-1"),
        (np.array([[0], [0.5]]), "0.5"),
        (np.array([[0], [2**63]], np.uint64), str(2**63)),
        (np.zeros((3, 3), int), "shape"),
        (np.array([[0], [None]]), "[Oo]bject"),
    ],
)
def test_bad_arrays(tmp_path, array, cause):
    np.save(tmp_path / "e.npy", array)
    with pytest.raises(ValueError, match=cause):
        read_graph(tmp_path / "e.npy")


def test_a_workbook_is_told_from_an_npz(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "")
    with pytest.raises(ValueError, match="save a spreadsheet as CSV"):
        read_graph(tmp_path / "book.xlsx")


def test_a_damaged_npy_header(tmp_path):
    np.save(whole := io.BytesIO(), np.ones((2, 3), int))
    (tmp_path / "e.npy").write_bytes(whole.getvalue().replace(b"}", b" "))
    with pytest.raises(ValueError, match=r"damaged|header"):
        read_graph(tmp_path / "e.npy")


def test_a_cut_npz(tmp_path):
    np.savez(whole := io.BytesIO(), edge_index=np.ones((2, 99), int))
    (tmp_path / "e.npz").write_bytes(whole.getvalue()[:500])
    with pytest.raises(ValueError, match="cut short"):
        read_graph(tmp_path / "e.npz")
