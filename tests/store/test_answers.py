"""A loaded store answers like the result in memory."""

import json
import pickle

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_graphs import MODES, as_bytes, graphs, path_edges, random_edges, run_python
from store_tools import contents, flip_byte

import sgn_fast

EDGES = random_edges(300, 450)


@settings(max_examples=30)
@given(graphs(), st.integers(1, 3), st.sampled_from(MODES), st.sampled_from([1, 500, 10**6]), st.data())
def test_a_store_answers_like_the_result(tmp_path_factory, graph, delta, mode, shard_bytes, data):
    folder = tmp_path_factory.mktemp("stores")
    roots = data.draw(st.none() | st.lists(st.integers(0, len(graph) - 1), max_size=6))
    options = {"roots": roots, "node_attr": data.draw(st.sampled_from([None, np.arange(len(graph)) % 3]))}
    options["max_degree"] = data.draw(st.sampled_from([None, 2]))
    search = sgn_fast.precompute(graph, delta, mode, **options)
    store = sgn_fast.write(graph, folder / "written", delta, mode, shard_bytes=shard_bytes, **options)
    assert all(np.array_equal(part.colours, search.colours) for part in [store, *store.chunks()])
    for name in ["delta", "mode", "max_degree", "num_nodes", "num_pairs", "nbytes", "graph"]:
        assert getattr(store, name) == getattr(search, name)
    for v in search.roots:
        assert store.ball(v).tolist() == search.ball(v).tolist()
        assert all(store.eta(v, u).tolist() == search.eta(v, u).tolist() for u in search.ball(v))
    if mode == "dfs":
        np.testing.assert_array_equal(store.cut_vertices(), search.cut_vertices(), strict=True)
        np.testing.assert_array_equal(store.cut_edges(), search.cut_edges(), strict=True)
    else:
        with pytest.raises(ValueError, match="dfs"):
            store.cut_edges()
    assert as_bytes(store) == as_bytes(search)
    assert all(map(np.array_equal, store.eta_csr(), search.eta_csr()))
    search.save(folder / "saved", shard_bytes=shard_bytes)
    store.save(folder / "copied", shard_bytes=shard_bytes)
    assert contents(folder / "saved") == contents(folder / "copied") == contents(folder / "written")


@pytest.mark.parametrize("mode", MODES)
def test_bytes_do_not_depend_on_threads_memory_or_edge_order(tmp_path, mode):
    edges = random_edges(6000, 30000)
    options = {"delta": 2, "mode": mode, "shard_bytes": 5 << 20}
    sgn_fast.write(edges, tmp_path / "a", threads=3, **options)
    sgn_fast.write(edges[::-1, ::-1], tmp_path / "b", threads=1, max_memory=6 << 20, **options)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_shards_are_near_the_size_asked_for(tmp_path):
    store = sgn_fast.write(random_edges(20000, 60000), tmp_path, shard_bytes=10**6)
    assert all(0.6e6 < chunk.nbytes < 1.4e6 for chunk in store.chunks())


def test_chunks_are_mapped_results(tmp_path):
    store = sgn_fast.write(EDGES, tmp_path, shard_bytes=9000)
    chunks = list(store.chunks())
    assert len(chunks) == store.num_shards > 3
    for chunk in chunks:
        assert isinstance(chunk.vertex, np.memmap)
        expected = as_bytes(sgn_fast.precompute(EDGES, roots=chunk.roots))
        assert as_bytes(chunk) == as_bytes(pickle.loads(pickle.dumps(chunk))) == expected
    chunks[0].vertex[:] = 0
    store.verify()
    assert as_bytes(pickle.loads(pickle.dumps(store))) == as_bytes(sgn_fast.precompute(EDGES))


def test_queries_touch_only_their_shard(tmp_path):
    last = sgn_fast.write(path_edges(100), tmp_path, shard_bytes=1000).num_shards - 1
    for damaged in [tmp_path / f"shard-{last:06}/vertex.npy", tmp_path / "input/neighbours.npy"]:
        flip_byte(damaged)
    store = sgn_fast.load(tmp_path)
    assert (store.ball(0).tolist(), store.eta(0, 2).tolist()) == ([0, 1, 2], [1])
    assert next(store.chunks()).ball(1).tolist() == [0, 1, 2, 3]
    for use in [
        lambda: store.ball(99),
        lambda: list(store.chunks()),
        lambda: store.vertex,
        lambda: store.graph,
    ]:
        with pytest.raises(sgn_fast.StoreError, match="checksum"):
            use()
    with pytest.raises(KeyError):
        store.ball(100)


def test_whole_arrays_obey_max_memory(tmp_path):
    pairs = sgn_fast.write(EDGES, tmp_path, 4).num_pairs
    store = sgn_fast.load(tmp_path, max_memory=7 * pairs)
    assert len(store.vertex) == pairs
    for too_much in [lambda: store.link, store.eta_csr, store.to_arrow]:
        with pytest.raises(MemoryError, match=r"chunks\(\)"):
            too_much()
    assert [chunk.num_pairs for chunk in store.chunks()] == [pairs]
    chunks = list(store.chunks(copy=True))
    assert store.num_shards == 1 < len(chunks)
    assert max(chunk.nbytes for chunk in chunks) <= 3.5 * pairs + 16
    assert all(as_bytes(part) == as_bytes(sgn_fast.precompute(EDGES, 4, roots=part.roots)) for part in chunks)
    assert np.concatenate([chunk.roots for chunk in chunks]).tolist() == store.roots.tolist()


@pytest.mark.parametrize("names", [[-4, 7, 90], [5, 2**64, 10**30], ["007", "7", "Zoë"]])
def test_names_come_back(tmp_path, names):
    (tmp_path / "edges").write_text("from,to\n{0},{1}\n{1},{2}\n".format(*names), encoding="utf-8")
    graph = sgn_fast.read_graph(tmp_path / "edges")
    store = sgn_fast.write(graph, tmp_path / "a")
    np.testing.assert_array_equal(store.names, graph.names, strict=True)
    sgn_fast.precompute(graph).save(tmp_path / "b")
    assert next(sgn_fast.iter_chunks(graph)).names.tolist() == names
    with pytest.raises(TypeError, match="a name's place in"):
        store.ball("7")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert sgn_fast.write(graph.edge_index, tmp_path / "c").names is None
    with pytest.raises(ValueError, match="3 vertices"):
        sgn_fast.write(graph, tmp_path / "d", names=names[1:])


@pytest.mark.parametrize("mode", MODES)
def test_the_layers_take_a_store(tmp_path, mode):
    torch = pytest.importorskip("torch")
    from sgn_fast.nn import aggregate

    store = sgn_fast.write(EDGES, tmp_path, 2, mode, num_nodes=300, shard_bytes=9000)
    torch.manual_seed(0)
    arguments = torch.randn(300, 3), torch.from_numpy(EDGES), torch.randn(2, 3, 3), mode
    torch.testing.assert_close(aggregate(*arguments, search=store), aggregate(*arguments))


def test_a_graph_without_vertices(tmp_path):
    store = sgn_fast.write([], tmp_path)
    assert (store.num_pairs, store.root_ptr.tolist(), list(store.chunks())) == (0, [0], [])


def test_numpy_alone_reads_it(tmp_path):
    sgn_fast.write(EDGES, tmp_path, shard_bytes=9000)
    vertices = []
    for index, shard in enumerate(json.loads((tmp_path / "manifest.json").read_text())["shards"]):
        vertices.append(np.load(tmp_path / f"shard-{index:06}/vertex.npy"))
        assert xxhash.xxh3_64_hexdigest(vertices[-1]) == shard["vertex"]["checksum"]
    assert np.array_equal(np.concatenate(vertices), sgn_fast.precompute(EDGES).vertex)


def test_import_stays_light():
    heavy = {"pyarrow", "xxhash", "distributed", "tqdm", "filelock"}
    code = f"import sys, sgn_fast.cli; print({heavy} & set(sys.modules))"
    assert run_python(code) == "set()\n"


def test_parts_of_a_store_keep_its_labels_and_names(tmp_path):
    edges, labels = [[0, 1], [1, 2]], [1, 0, 0]
    store = sgn_fast.write(edges, tmp_path / "all", node_attr=labels, names=["a", "b", "c"], shard_bytes=1e2)
    assert next(store.between(1, 2)).colours.tolist() == sgn_fast.colour(edges, node_attr=labels).tolist()
    next(store.chunks()).save(tmp_path / "part")
    assert sgn_fast.load(tmp_path / "part").names.tolist() == ["a", "b", "c"]
    with pytest.raises(ValueError, match="start is -1"):
        next(store.between(-1, 2))


@pytest.mark.parametrize("names", [{0: "a", 1: "b"}, {"a", "b"}, "ab"])
def test_names_must_be_listed_in_order(tmp_path, names):
    with pytest.raises(TypeError, match="in the order of the vertices"):
        sgn_fast.write([[0], [1]], tmp_path, names=names)


@pytest.mark.parametrize("names", [["b", "a", "\udce9"], [30, 10, 20]])
def test_names_from_networkx(tmp_path, names):
    graph = nx.path_graph(names)
    assert sgn_fast.write(graph, tmp_path / "a", names=graph.nodes).names.tolist() == names
    store = sgn_fast.write(graph, tmp_path / "b")
    assert isinstance(store.graph, sgn_fast.Graph)
    assert store.names.tolist() == store.graph.names.tolist() == names
    assert store.graph.index_of(names[1]) == 1


def test_a_table_in_and_a_table_out(tmp_path):
    table = pa.table({"source": ["bo", "ada"], "target": ["cy", "bo"]})
    store = sgn_fast.write(table, tmp_path, 1, roots=[2, 0], shard_bytes=1)
    expected = {
        "root": ["cy", "cy", "ada", "ada"],
        "vertex": ["cy", "bo", "ada", "bo"],
        "distance": [0, 1, 0, 1],
    }
    assert store.to_arrow().to_pydict() == expected
    assert pa.concat_tables(chunk.to_arrow() for chunk in store.chunks()).to_pydict() == expected


@pytest.mark.parametrize("names", [[(0, 0), (0, 1)], [1, "1"], [0.5, 1.5]])
def test_names_of_other_types_are_not_stored(tmp_path, names):
    with pytest.raises(TypeError, match="all integers or all strings"):
        sgn_fast.write([[0], [1]], tmp_path, names=names)
    with pytest.warns(UserWarning, match="the store has none"):
        assert sgn_fast.write(nx.path_graph(names), tmp_path).names is None


def test_dfs_refuses_parallel_edges(tmp_path):
    with pytest.raises(ValueError, match="multigraph=False"):
        sgn_fast.write(nx.MultiGraph([(0, 1), (0, 1)]), tmp_path, mode="dfs")


def test_only_a_cap_takes_format_2(tmp_path):
    for cap, version in [(None, 1), (0, 2), (3, 2)]:
        store = sgn_fast.write(EDGES, tmp_path, max_degree=cap, overwrite=True)
        content = json.loads((tmp_path / "manifest.json").read_text())
        assert (content["version"], content["settings"].get("max_degree")) == (version, cap)
        copies = [pickle.loads(pickle.dumps(part)) for part in [store, *store.chunks()]]
        assert [copy.max_degree for copy in copies] == [cap, cap]


def test_shuffled_roots_are_sorted_once(tmp_path, monkeypatch):
    roots = np.random.default_rng(0).permutation(300)
    store = sgn_fast.write(EDGES, tmp_path, num_nodes=300, roots=roots, shard_bytes=9000)
    sorted_sizes, argsort = [], np.argsort
    monkeypatch.setattr(
        np, "argsort", lambda a, **options: sorted_sizes.append(len(a)) or argsort(a, **options)
    )
    assert all(v in store.ball(v) and not len(store.eta(v, v)) for v in range(300))
    assert sorted_sizes == [300]
