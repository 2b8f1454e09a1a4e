"""Small files laid out as published ones are. Each is read rightly, or asks, or is refused by name."""

import bz2
import gzip
import io
import lzma
import pickle
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from sgn_fast import Graph, graph_hash, read_graph

pytestmark = pytest.mark.filterwarnings("error")

TRIANGLE, PATH = "1-2 2-3 1-3", "1-2 2-3"
PRISM = "0 1 2 3\n1 0 2 4\n2 0 1 5\n3 0 4 5\n4 1 3 5\n5 2 3 4\n"
WHEEL = "0 1 2 3 4 5\n1 2 5\n2 3\n3 4\n4 5\n"
RING = " ".join(f"{i}-{i % 40 + 1}" for i in range(1, 41))
GRAPHML = '<graphml><graph edgedefault="undirected"><edge source="é" target="b"/></graph></graphml>'
GEXF = '<gexf xmlns="http://gexf.net/1.3"><graph><edges><edge source="a" target="b"/></edges></graph></gexf>'
K4 = "4 6\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_graph(tmp_path / name, **options)

    return read


def assert_is(graph, expected):
    """`expected` lists edges as "a-b", and vertices without any as "a"."""
    names = list(map(str, graph.names))
    edges = {frozenset((names[u], names[v])) for u, v in graph.edge_index.T}
    assert edges == {frozenset(item.split("-")) for item in expected.split() if "-" in item}
    assert set(names) == set(expected.replace("-", " ").split())


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("e.csv", "time,u,v\n100,1,2\n120,2,3\n140,3,1\n", TRIANGLE),
        ("e.csv", "trip_id,from_station_id,to_station_id\n901,1,2\n902,2,3\n903,3,1\n", TRIANGLE),
        ("e.csv", "tx_id,sender,receiver\n901,1,2\n902,2,3\n", PATH),
        ("e.tsv", "#time\tsource\ttarget\n900\t1\t2\n901\t2\t3\n", PATH),
        ("e.tsv", "#Interaction ID\tInteractor A\tInteractor B\n7001\t1\t2\n7002\t2\t3\n", PATH),
        ("e.tsv", "#node1\tnode2\tscore\na\tb\t0.9\nb\tc\t0.8\n", "a-b b-c"),
        ("e.tsv", "#Drug\tGene\nDB1\tP1\nDB2\tP1\n", "DB1-P1 DB2-P1"),
        ("e.tsv", "head\trelation\ttail\n1\t90\t2\n2\t90\t3\n", PATH),
        ("e.csv", ":START_ID(Item),since,:END_ID(Item),:TYPE\n1,2019,2,NEAR\n2,2020,3,NEAR\n", PATH),
        ("e.txt", "protein1 protein2 combined_score\n9.E1 9.E2 150\n9.E2 9.E3 200\n", "9.E1-9.E2 9.E2-9.E3"),
        ("e.csv", "who,whom,times\na,b,5\nb,c,7\n", "a-b b-c"),
        ("e.csv", "user_id,item_id,stars\nu1,i1,5\nu2,i1,4\n", "u1-i1 u2-i1"),
        ("e.csv", "user_id,friend_id\n1,2\n2,3\n", PATH),
        ("e.csv", "source|target\n1|2\n2|3\n", PATH),
        ("e.csv", "Person.id|Person.id|creationDate\n1|2|2010-01-01 10:00\n2|3|2010-01-02 11:00\n", PATH),
        ("e.txt", "from to\nsp|P1 sp|P2\nsp|P2 sp|P3\n", "sp|P1-sp|P2 sp|P2-sp|P3"),
        ("e.txt", "# edges from a to b\n1 2 0.5 0.1 0.3\n2 3 0.5 0.1 0.2\n3 1 0.2 0.1 0.2\n", TRIANGLE),
        ("e.txt", "Source Node Target Node\n1 2\n2 3\n", PATH),
        ("e.csv", "0,1\n1,2\n", "0-1 1-2"),
        ("out.e", "% asym posweighted\n1 5 1 1\n2 6 2 2\n3 7 3 3\n", "1-5 2-6 3-7"),
        ("e.csv", f'from,to,note\n1,2,"{"x" * 140_000}"\n\n2,3,y\n', PATH),
        ("e.graph", "1 2\n2 3\n", PATH),
        ("e.tsv", "#ID(s) A\tID(s) B\tMethod\nu:1\tu:2\ta|b\nu:2\tu:3\tc\n", "u:1-u:2 u:2-u:3"),
        ("e.csv", '"","V1","V2"\n"1","a","b"\n"2","b","c"\n"3","c","a"\n', "a-b b-c a-c"),
        ("e.adj", "Bern\tRome\tOslo\n", "Bern-Rome Bern-Oslo"),
        ("k4.graph", "% K4\n" + K4, "1-2 1-3 1-4 2-3 2-4 3-4"),
        ("ring.graph", "3 3\n2 3\n1 3\n1 2\n", TRIANGLE),
        ("weighted.graph", "4 2 011 2\n5 5 2 9\n5 5 1 9 3 8\n% c\n5 5 2 8\n5 5\n", PATH + " 4"),
        ("lone.metis", "4 1\n\n3\n2\n", "1 2-3 4"),
        ("e.adjlist", "# networkx\na b c # remark\nb c\nc\nd\n", "a-b a-c b-c d"),
        ("e.adj", "1: 2, 3\n2: 3\n4:\n", TRIANGLE + " 4"),
        ("e.sif", "1\tbinds to\t2\t3\n2\tpp\t3\n4\n", TRIANGLE + " 4"),
        ("e.sif", "1 pp 2 3\n2 pd 3\n", TRIANGLE),
        ("e.txt", "c it's \"odd\nc\np edge 4 3\nn 1 7\ne 1 2\ne 2 3\nc more\ne 3 1\n", TRIANGLE + " 4"),
        ("e.gr", "p sp 3 2\nc arcs\na 1 2 7\na 2 3 7\n", PATH),
        ("e.gr", "p tw 3 2\n1 2\n2 3\n", PATH),
        ("e.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 2\n2 1\n3 2\n", PATH + " 4"),
        ("e.mtx", "%%MatrixMarket matrix coordinate integer general\n% 3 3 2\n2 1 2\n3 2 5\n", PATH),
        ("e.net", '*Vertices 3\n1 "x"\n2 "y"\n3 "z"\n*Edges 2\n1 2\n\n2 3\n', "x-y y-z"),
        ("e.net", '% c\n*Network n\n*Vertices 4\n*Arcslist\n1 2 3\n*Arcs :2 "r"\n2 3\n', TRIANGLE + " 4"),
        ("e.gml", "graph [\n node [ id 1 ]\n node [ id 2 ]\n edge [ source 1 target 2 ]\n]", "1-2"),
        ("e", 'graph [ node [ id "a" ] node [ id "b" ] edge [ source "a" target "b" ] ]', "a-b"),
        ("e", b'<?xml version="1.0" encoding="ISO-8859-1"?>' + GRAPHML.encode("latin-1"), "é-b"),
        (
            "e",
            GRAPHML.replace("<graph ", '<key id="k" attr.name="p" attr.type="vector_float"/><graph '),
            "é-b",
        ),
        ("e", GEXF, "a-b"),
        ("e.txt", "".join(f"{i} {i % 40 + 1} {i * 7 % 30 + 1}\n" for i in range(1, 41)), RING),
        ("e", 'Creator "x"\ngraph\n[ node [ id 5 label "a" ] node [ id 7 label "a" ] ]', "5 7"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_read_unasked(read, name, content, expected):
    assert_is(read(name, content), expected)


@pytest.mark.parametrize(
    ("content", "answer", "counts"),
    [
        (PRISM, {"format": "adjlist"}, (6, 9)),
        (WHEEL, {"format": "adjlist"}, (6, 10)),
        ("0 1 4\n1 0 2\n2 1 3\n3 2 4\n4 3 0\n", {"format": "adjlist"}, (5, 5)),
        ("a b c d\nb c\nc d\nd\n", {"format": "adjlist"}, (4, 5)),
        ("1\t2,3\n2\t1\n3\t1,4\n4\t3\n", {"format": "adjlist"}, (4, 3)),
        (K4, {"format": "metis"}, (4, 6)),
        ("1700\t1\t2\n1720\t2\t3\n1740\t3\t1\n1760\t1\t2\n", {"columns": (1, 2)}, (3, 3)),
        ("0,10,11\n1,11,12\n2,12,10\n", {"columns": (1, 2)}, (3, 3)),
        ("".join(f"{i} {i} {(i * 7 + 1) % 40} 0.5\n" for i in range(40)), {"columns": (1, 2)}, (40, 36)),
        ("when,who,whom\n100,1,2\n120,2,3\n140,3,1\n", {"columns": ("who", "whom")}, (3, 3)),
        ("review_id,user_id,shop_id\nr1,u1,s1\nr2,u1,s2\n", {"columns": (1, 2)}, (3, 2)),
        ("1700000000 7 a\n1700000020 7 b\n", {"columns": (1, 2)}, (3, 2)),
        ("".join(f"{i} {i % 5} {100 + i % 20}\n" for i in range(60)), {"columns": (1, 2)}, (25, 20)),
        ("drug,target,source\nd1,t1,db\nd2,t2,db\n", {"columns": (0, 1)}, (4, 2)),
        ("user_id,item_id,rating\n1,1,5\n1,2,3\n2,1,4\n3,2,1\n", {"bipartite": True}, (5, 4)),
        ("uid,iid\n1,1\n1,2\n", {"bipartite": True}, (3, 2)),
        ("u,i,ts\n1,1,7\n1,2,8\n", {"bipartite": True}, (3, 2)),
        ("USERID TARGETID\n1 1\n1 2\n", {"bipartite": True}, (3, 2)),
        ("#Disease ID\tDisease Name\tGene ID\nC1\tflu\t7\nC2\tgout\t7\n", {"columns": (0, 2)}, (3, 2)),
        ("# user movie\n1 1\n1 2\n", {"bipartite": True}, (3, 2)),
        ("4 3\n0 1\n1 2\n2 3\n", {"header": True}, (4, 3)),
        ("4 3\n0 1 5\n1 2 5\n2 3 6\n", {"header": True}, (4, 3)),
        ("4 4 3\n1 2\n2 3\n3 4\n", {"header": True}, (4, 3)),
        ("4\n3\n0 1\n1 2\n2 3\n", {"header": True}, (4, 3)),
        ("0,1\n10,11\n11,12\n12,10\n", {"header": True}, (3, 3)),
        ("0,1,2\n0,1,0.5\n1,2,0.5\n", {"header": True}, (3, 2)),
        ("user1,user2\nuser2,user3\n", {"header": False}, (3, 2)),
        ("1::10::5\n1::11::3\n2::10::4\n", {"delimiter": "::"}, (4, 3)),
        (b"Source;Target\r\nCaf\xe9;Cr\xeape\r\nCr\xeape;Th\xe9\r\n", {"encoding": "cp1252"}, (3, 2)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_asks(read, content, answer, counts):
    ((option, value),) = answer.items()
    with pytest.raises(ValueError, match=f"{option}={value!r}" if option == "format" else f"{option}="):
        read("e.txt", content)
    graph = read("e.txt", content, **answer)
    assert (graph.num_nodes, graph.num_edges) == counts


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("e", ",p,q,r,s\np,0,2,0,0\nq,0,0,5,0\nr,0,0,0,3\ns,4,0,0,0\n", "adjacency matrix"),
        ("e", ",c1,c2,c3,c4\nr1,1,1,0,0\nr2,0,1,1,0\nr3,0,0,1,1\n", "adjacency matrix"),
        ("e", "1,0.5,0,0.2\n0.5,1,0.7,0\n0,0.7,1,0.4\n0.2,0,0.4,1\n", "adjacency matrix"),
        ("e", "0 1 2 3 4\n1 2 3 4 5\n", "two rows"),
        ("e", "(0, 1)\n(1, 2)\n(2, 0)\n", "tuples"),
        ("e", "Lake A Lake B\nLake B Lake C\nLake C Lake A\n", "names hold spaces"),
        ("e", "aa bb\n#tag bb\nbb cc\n", "line 2: .* comment or an edge"),
        ("e", "1 a\n2 b\n#\n1 2\n", "Trivial"),
        ("e", "0 2 1 2\n1 1 0\n2 1 0\n", "column of degrees"),
        ("e.adj", "1\t2,5\t3,5\n", "bare names"),
        ("e", "digraph G {\n a -> b;\n}\n", "DOT"),
        ("e", '{"nodes": [], "links": []}', "JSON"),
        ("e", "t # 0\nv 0 1\nv 1 1\ne 0 1 1\n", "gSpan"),
        ("e", "DL n=2\ndata:\n1 2\n", "UCINET"),
        ("e.tgf", "1 a\n2 b\n#\n1 2\n", "Trivial"),
        ("e", pickle.dumps([(1, 2)]), "pickle"),
        ("e.metis", "3 2\n2\n1 3\n", "promises 2 edges"),
        ("e.metis", "4 2\n2\n3\n4\n1\n", "promises 2 edges"),
        ("e.metis", "2 1\n3\n1\n", "line 2: vertex 3 is outside"),
        ("e.sif", "a pp b\nb pp\n", "line 2: expected"),
        ("e.col", "p edge 3 3\ne 1 2\ne 2 3\n", "promises 3"),
        ("e.gml", "graph [ node [ id 1 ] ] graph [ ]", "several graphs"),
        ("e.gml", "graph [ node [ id", "igraph cannot"),
        ("e.graphml", "<graphml><graph>", "networkx cannot"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refused(read, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(name, content, header=False)


@pytest.mark.parametrize("first", ["vertex neighbours", "2"])
def test_an_adjacency_list_may_have_a_header(read, first):
    with pytest.raises(ValueError, match=r"line 2: .*header=True"):
        read("e.adjlist", f"# c\n{first}\n1 2 3\n2 3\n")
    assert_is(read("e.adjlist", f"# c\n{first}\n1 2 3\n2 3\n", header=True), TRIANGLE)


def test_weights_and_times_are_no_rivals(read):
    rng = np.random.default_rng(0)
    # Sorted, so that the first rows' sources overlap with the weights more than with the targets.
    ends = np.sort(rng.integers(20_000, size=90_000)), rng.integers(20_000, size=90_000)
    table = np.array([*ends, rng.integers(1, 300, 90_000), rng.integers(5, size=90_000), ends[0] % 5]).T
    text = "".join(" ".join(map(str, row)) + "\n" for row in table.tolist())
    graph = read("e.txt", text)
    assert np.array_equal(graph.names[graph.edge_index], ends)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "compress",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: pa.compress(data, "zstd", asbytes=True),
        lambda data: zipped({"d/": "", "d/e.adjlist": data, "readme.html": "", "__MACOSX/._e": ""}),
    ],
)
def test_compression(read, compress):
    data = compress(WHEEL.encode())
    assert read("e.adjlist.gz", data).num_edges == 10
    with pytest.raises(ValueError, match="cut short"):
        read("e.adjlist.gz", data[:-6])


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather, write_stream])
def test_tables_and_their_parts(tmp_path, write):
    write(pa.table({"t": [7, 8], "x": ["a", "b"], "y": ["b", "c"]}), str(tmp_path / "part-0"))
    write(pa.table({"y": ["d"], "x": ["c"], "t": [9]}), str(tmp_path / "part-1"))
    (tmp_path / "_SUCCESS").touch()
    with pytest.raises(ValueError, match="columns="):
        read_graph(tmp_path)
    assert_is(read_graph(tmp_path, columns=("x", "y")), "a-b b-c c-d")
    write(pa.table({"x": ["c"], "y": ["c"]}), str(tmp_path / "part-2"))
    with pytest.raises(ValueError, match="part-2: this part has the columns"):
        read_graph(tmp_path, columns=(1, 2))


def test_an_end_in_the_names_of_folders_is_not_replaced_by_another_column(tmp_path):
    table = pa.table({"source": ["a", "b"], "target": ["b", "c"], "fold": [1, 2]})
    for key in ("source", "fold"):
        parquet.write_to_dataset(table, tmp_path / key, partition_cols=[key])
    assert_is(read_graph(tmp_path / "fold"), "a-b b-c")
    with pytest.raises(ValueError, match="split by 'source'"):
        read_graph(tmp_path / "source")


def test_parts_of_an_edge_list(tmp_path):
    texts = ["", "src,dst\n1,2\n", "src,dst\n2,3\n", "3,1\n"]
    paths = [tmp_path / f"e{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    for source in (paths, tmp_path, tmp_path / "e*.csv"):
        assert_is(read_graph(source), TRIANGLE)
    for text, cause in [
        ("id,label\n1,2\n", "line 1: this part starts"),
        ("1,2\n3,#N/A\n", "line 2: expected"),
    ]:
        paths[-1].write_text(text)
        with pytest.raises(ValueError, match=rf"^[^ ]*e3.csv: {cause}"):
            read_graph(tmp_path)
    paths[-1].rename(tmp_path / "labels.csv")
    with pytest.raises(ValueError, match="not named like parts"):
        read_graph(tmp_path)


@pytest.mark.parametrize("write", [nx.write_pajek, nx.write_gml, nx.write_graphml, nx.write_gexf])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_file_that_states_its_kind_brings_it(tmp_path, write, kind):
    source = kind()
    source.add_edges_from([("Zoë", "b & c"), ("Zoë", "b & c"), ("b & c", "d"), ("d", "d")])
    source.add_node("e")
    write(source, tmp_path / "file")
    graph = pickle.loads(pickle.dumps(read_graph(tmp_path / "file")))
    assert graph.names.tolist() == list(source)
    assert (graph.directed, graph.multigraph) == (source.is_directed(), source.is_multigraph())
    assert graph_hash(graph) == graph_hash(source)


def test_direction(read):
    mixed = read("e.net", "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n")
    assert (mixed.directed, sorted(mixed.edge_index.T.tolist())) == (True, [[0, 1], [1, 2], [2, 1]])
    assert read("e.net", "*Vertices 2\n*Arcs\n1 2\n*Edges\n").directed
    assert not read("e.txt", "# Directed graph\n1 2\n").directed
    assert read("e.txt", "1 2\n", directed=True).directed
    symmetric = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"
    assert not read("e.mtx", symmetric, directed=True).directed
    assert read("e.graph", K4, multigraph=True).edge_index.shape == (2, 6)


def test_options_that_cannot_apply(read, monkeypatch):
    for options, cause in [({"columns": (0, 1)}, "cannot apply"), ({"format": "csv2"}, "must be one of")]:
        with pytest.raises(ValueError, match=cause):
            read("e.graph", K4, **options)
    with pytest.raises(ValueError, match="unknown encoding"):
        read("e.txt", "1 2\n", encoding="nonesuch")
    monkeypatch.setitem(sys.modules, "igraph", None)
    with pytest.raises(ImportError, match=r"\[formats\]"):
        read("e.gml", "graph [ ]")


def test_pickles_from_0_1_open():
    named, *numbered = pickle.loads((Path(__file__).parent / "samples/graphs_0.1.0.pickle").read_bytes())
    assert isinstance(named, Graph)
    assert_is(named, "ann-bob bob-cy")
    for graph in numbered:
        assert_is(graph, "1-2 3 4")


def test_a_zip_of_a_later_version_is_refused_clearly(tmp_path):
    data = bytearray(zipped({"edges.txt": "1 2\n"}))
    data[data.index(b"PK\x01\x02") + 6] = 211
    (tmp_path / "edges.zip").write_bytes(data)
    with pytest.raises(ValueError, match="unpack this zip archive first"):
        read_graph(tmp_path / "edges.zip")
