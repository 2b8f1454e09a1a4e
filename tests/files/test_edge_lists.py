import codecs
import gzip

import numpy as np
import pytest

from sgn_fast.files import _parts, read_graph

NUMBERS = [(1, 2), (2, 30), (30, 4)]
WORDS = [("ann", "bob"), ("bob", "cy"), ("cy", "di")]


@pytest.fixture(params=[1 << 20, 64], ids=["one block", "many blocks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(_parts, "BLOCK_CHARS", request.param)

    def read(content, **options):
        path = tmp_path / "edges.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_graph(path, **options)

    return read


def edges(graph):
    return [tuple(edge) for edge in graph.names[graph.edge_index].T.tolist()]


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 30\n30 4\n",
        "1 2\n2 30\n30 4",
        "1\t2\r\n2\t30\r\n30\t4\r\n",
        "1,2\r2,30\r30,4\r",
        "1;2;0,5\n2;30;1,5\n30;4;2\n",
        "1, 2\n2, 30\n30, 4\n",
        "\ufeff1,2\n2,30\n\ufeff30,4\n",
        "   1     2\n   2    30\n  30     4  \n",
        "1 2\t9\n2 30\t9\n30 4\t9\n",
        "1\t2\n2 30\n30\t\t4\n",
        "1\u00a02\n2\u00a030\n30\u00a04\n",
        "# Nodes: 99 Edges: 3\n# From\tTo\n1\t2\n2\t30\n30\t4\n",
        "% sym unweighted\n% 3 99 99\n1 2 \n2 30 \n30 4 \n",
        "1 2\n\n#5 6\n  % it's \"odd\n2 30\n \t\n30 4\n\n",
        "1 2 # first\n2 30\n30 4\n",
        "1,2 # first, really\n2,30\n30,4\n",
        "1 2 0.5\n2 30\n30 4 1 1999\n",
        "1 2 {'a': 1, 'b': 2}\n2 30 {'a': 1, 'b': 2}\n30 4 {}\n",
        '"1","2"\n"2","30"\n"30","4"\n',
        '"1" "2"\n"2"  "30"\n"30"\t"4"\n',
        '1,2,"two\nlines, ""quoted"""\n2,30,x\n30,4,y\n',
        "1,2,\n2,30,\n,,\n30,4,\n,,\n",
        ",1,2\n,2,30\n,30,4\n",
        "id,u,v\n0,1,2\n1,2,30\n2,30,4\n",
        "x1,x2\n1,2\n2,30\n30,4\n",
        "node 1 node 2\n1 2\n2 30\n30 4\n",
        "Id,Weight,TARGET,Source\n0,7,2,1\n1,7,30,2\n2,7,4,30\n",
        ",u,v\n0,1,2\n1,2,30\n2,30,4\n",
        '"from" "to"\n"1" 1 2\n"2" 2 30\n"3" 30 4\n',
        "My roads\n\nu,v\n1,2\n2,30\n30,4\n",
        "My roads,\n,\nu,v\n1,2\n2,30\n30,4\n",
        "Roads from here to there\n1 2\n2 30\n30 4\n",
        "Roads, 2024\nfrom,to\n1,2\n2,30\n30,4\n",
        "Exported:,today\nu,v\n1,2\n2,30\n30,4\n",
        "sep=;\nu;v\n1;2\n2;30\n30;4\n",
        "1.0,2.0\n2.0,30.0\n30.0,4.0\n",
        "1.000e+00 2.000e+00\n2.000e+00 3.000e+01\n3.000e+01 4.000e+00\n",
        b"# caf\xe9\n1 2\n2 30\n30 4\n",
        codecs.BOM_UTF16_LE + "1\t2\r\n2\t30\r\n30\t4\r\n".encode("utf-16-le"),
        gzip.compress(b"u,v\n1,2\n2,30\n30,4\n", mtime=0),
    ],
)
def test_untidy_files_give_the_clean_graph(read, text):
    graph = read(text)
    assert edges(graph) == NUMBERS
    assert graph.names.tolist() == [1, 2, 4, 30]
    assert graph.names.dtype == graph.edge_index.dtype == np.int64


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Source,Target\nann,bob\nbob,cy\ncy,di\n", None),
        ("FROM TO\nann bob\nbob cy\ncy di\n", None),
        ("Friends\nsource;target\n ann ; bob\nbob;cy\ncy;di\n", None),
        ("Made,today\n\nsource,target\nann,bob\nbob,cy\ncy,di\n", None),
        ("who,whom\nann,bob\nbob,cy\ncy,di\n", True),
        ("ann bob\nbob cy\ncy di\n", False),
        ("ann\tbob\nbob cy\n#a remark\ncy\tdi\n", False),
        ("ann bob {}\nbob cy {'a': 1, 'b': 2}\ncy di {'a': 1, 'b': 2}\n", False),
    ],
)
def test_words_as_ids(read, text, header):
    assert edges(read(text, header=header)) == WORDS


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("NA,007\n7,NA\n", ["007", "7", "NA"]),
        ("007,7\n10,9\n", ["007", "10", "7", "9"]),
        ("0x10,16\n-0,0\n", ["-0", "0", "0x10", "16"]),
        ("+1,1\n", ["+1", "1"]),
        ("1.1,1.10\n", ["1.1", "1.10"]),
        ("1e3,1000\n", ["1000", "1e3"]),
        ("-5,3\n0,-70\n", [-70, -5, 0, 3]),
        ("1 2 9\n1 -3\n2 1 9\n", [-3, 1, 2]),
        (f"{2**63 - 1},{-(2**63)}\n5,5\n", [-(2**63), 5, 2**63 - 1]),
        (f"{10**25},9\n{2**64},9\n", [9, 2**64, 10**25]),
        ("New York\tBoston\nParis\tRome\n", ["Boston", "New York", "Paris", "Rome"]),
        ('"Lee, A",C#\n"#tag",50%\n', ["#tag", "50%", "C#", "Lee, A"]),
        ("Zo\u00eb,a\nZoe\u0308,b\n", ["Zo\u00eb", "a", "b"]),
        ('"a  b" "a b"\n\n', ["a  b", "a b"]),
        ("from,to\n", ["from", "to"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is no number")
def test_names(read, text, names):
    assert read(text, header=False).names.tolist() == names


@pytest.mark.parametrize(
    "text",
    [
        "ann bob\nbob cy\n",
        "ann,bob\n",
        "ann 1\n2 3\n",
        "a,b\nc,d\n1,2\n",
        "u,v\n1,2\n3,NA\n",
        "a b\nfrom to\nc d\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*is no number")
def test_a_first_row_that_could_be_an_edge_is_never_guessed(read, text):
    with pytest.raises(ValueError, match=r"line 1: .*header=True.*--no-header"):
        read(text)
    rows = text.count("\n")
    assert len(edges(read(text, header=False))) == rows
    assert len(edges(read(text + "8 9\n".replace(" ", "," if "," in text else " "), header=True))) == rows


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("1 2\n3\n4 5\n", 2, "two vertex ids"),
        ("1\n2 3\n4 5\n", 1, "two vertex ids"),
        ("1\n2\n3\n", 1, "two vertex ids"),
        ("# c\n\n1,2\r\n3,\r\n", 4, "two vertex ids"),
        ("1\t2\t5\n3\t\t5\n4\t5\t5\n", 2, "two vertex ids"),
        ("1 2 0.5\n3 0.5\n4 5 0.5\n", 2, "two vertex ids"),
        ("1,2\n#N/A,3\n4,5\n", 2, "two vertex ids"),
        ("1 2\n3 # lost\n4 5\n", 2, "two vertex ids"),
        ("1 2\n" * 100 + "3\n", 101, "two vertex ids"),
        ("1 2 7\n3 4 7\n5 6 7\n7 8", 4, "ends in the middle"),
        ("1 2 7\n3 4 7\n5 6 7\n7 8 ", 4, "ends in the middle"),
        ("1 2 7 x\n3 4 7 x\n5 6 7 x\n7 8  x", 4, "ends in the middle"),
        ('1,2,5"\n3,4,"x', 2, "quoted cell"),
        ("from to w\na b 1\nc 2 \nd e 3\n", 3, "two vertex ids"),
        ('1,2\n3,"4\n5,6\n', 2, "quoted cell"),
        ('1,2,a\n3,4,"b\n5,6,"c"\n', 2, "quoted cell"),
        ("from,to\na,b\nc,d\0\n".rjust(600), 3, "control character"),
        (b"from,to\na,b\nZo\xeb,d\n", 3, "not UTF-8"),
        ("from to\nRome Paris\nNew York Boston\nOslo Rome\n", 3, "3 cells"),
        ("from,to\na,b\n#tag,b\n", 3, "comment or an edge"),
        ("from,to\n1,2\nfrom,to\n3,4\n", 3, "repeats the header"),
        ("1,2.0\n2,3.0\n", 1, "one vertex or two"),
        ("1,2\n3,1.23457E+11\n", 2, "rounded"),
    ],
)
def test_damage_is_reported_with_its_line(read, text, line, cause):
    with pytest.raises(ValueError, match=rf"edges.txt: line {line}: .*{cause}"):
        read(text)


def test_a_lone_word_among_numbers_is_a_name_and_a_warning(read):
    with pytest.warns(UserWarning, match="line 41: the id '4x'"):
        assert read("1 2\n" * 40 + "3 4x\n").names.tolist() == ["1", "2", "3", "4x"]


def test_ids_with_thousands_separators_stay_text(read):
    with pytest.warns(UserWarning, match="'1.161' are read as text"):
        assert read("0;1.161\n").names.tolist() == ["0", "1.161"]


def test_num_nodes_makes_ids_vertex_numbers(read):
    graph = read("u,v\n1,3\n", num_nodes=6)
    assert (graph.edge_index.tolist(), graph.names.tolist()) == ([[1], [3]], list(range(6)))
    assert read("1.0 3.0\n", num_nodes=6).edge_index.tolist() == [[1], [3]]
    for bad, cause in [
        ("6", "outside 0 to 5"),
        ("-1", "outside"),
        ("1.5", "'1.5'"),
        ("9" * 30, "vertex number"),
    ]:
        with pytest.raises(ValueError, match=f"line 2: .*{cause}"):
            read(f"0 1\n2 {bad}\n", num_nodes=6)
    with pytest.raises(ValueError, match="to 2147483647"):
        read("0 1\n", num_nodes=2**31)


def test_two_sides_stay_apart(read):
    graph = read("% bip unweighted\n% 3 2 2\n1 1\n1 2\n10 2\n")
    assert graph.names.tolist() == ["left:1", "left:10", "right:1", "right:2"]
    assert graph.edge_index.tolist() == [[0, 0, 1], [2, 3, 3]]
    assert read("% bipartite? no\n1 1\n1 2\n").num_nodes == 2
    with pytest.raises(ValueError, match="num_nodes"):
        read("% bip\n1 1\n", num_nodes=4)


@pytest.mark.parametrize("text", ["", "# nothing\n", "source,target\n"])
def test_a_file_without_edges(read, text):
    with pytest.warns(UserWarning, match="no edges"):
        assert read(text).edge_index.shape == (2, 0)
    assert read(text, num_nodes=3).num_nodes == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"1 2\n" * 999, mtime=0)[:-9], "cut short"),
        (b"data.tar" + bytes(600), "unpack"),
        (b"1" * (3 << 20), "characters long"),
    ],
    ids=["gzip", "archive", "one line"],
)
def test_other_content_is_refused(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_a_header_below_long_comments(read):
    assert edges(read("# a remark\n" * 50 + "u,v\n1,2\n2,30\n30,4\n")) == NUMBERS


def test_limits_and_progress(read):
    text, seen = "10 20 " + "x" * 99 + "\n", []
    with pytest.raises(MemoryError, match="max_memory"):
        read(text * 1000, max_memory=20_000)
    with pytest.raises(KeyError):
        read(text * 10_000, threads=1, progress=lambda *report: seen.append(report) or {}["stop"])
    assert [(stage, total) for stage, _, total in seen] == [("reading", len(text) * 10_000)]


def test_header_is_no_row_number(read):
    with pytest.raises(TypeError, match="True, False or None"):
        read("1 2\n", header=0)


@pytest.mark.parametrize("largest", [50, 10**15])
@pytest.mark.parametrize("last", [3, "word"])
@pytest.mark.filterwarnings("ignore:line")
def test_renumbering_across_blocks(read, largest, last):
    rows = [*np.random.default_rng(0).integers(largest, size=(300, 2)).tolist(), [1, last]]
    graph = read("".join(f"{u} {v}\n" + "\n" * 200 * (i == 9) for i, (u, v) in enumerate(rows)))
    rows = [tuple(map(type(last), row)) for row in rows]
    assert edges(graph) == rows
    assert graph.names.tolist() == sorted({name for row in rows for name in row})


@pytest.mark.parametrize(
    "text",
    [
        "source_id,source_name,target_name,target_id\n1,ann,bob,2\n",
        "source_name,target_name,source_id,target_id\nann,ann,1,2\n",
        "source,from,to\nweb,1,2\n",
        "source,to,target\n1,1999,2\n",
    ],
)
def test_the_id_columns_belong_together(read, text):
    assert edges(read(text)) == [(1, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "0,1,1\n0,0,1\n1,0,0\n",
        "0 2.5 0\n2.5 0 7\n0 7 0\n",
        ";A;B;C\nA;0;1;1\nB;1;0;0\nC;1;0;0\n",
        ",0,1,2\n0,0,1,1\n1,1,0,0\n2,1,0,0\n",
    ],
)
def test_an_adjacency_matrix_is_no_edge_list(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(ValueError, match="line 1: this looks like an adjacency matrix"):
        read_graph(tmp_path / "table.csv")


def test_a_square_table_of_edges_is_no_matrix(read):
    assert edges(read("1 2 3\n2 3 1\n3 1 2\n")) == [(1, 2), (2, 3), (3, 1)]


def test_a_header_in_a_comment_costs_no_edge(read):
    with pytest.raises(ValueError, match="line 2: '1,2' is an edge"):
        read("# source,target\n1,2\n2,3\n", header=True)


def test_numbered_columns_from_pandas(read):
    text = ",0,1\n0,5,6\n1,6,7\n"
    with pytest.raises(ValueError, match="could be a header"):
        read(text)
    assert edges(read(text, header=True)) == [(5, 6), (6, 7)]


@pytest.mark.parametrize("mark", ["NA", "nan", "NULL", "\\N", "-"])
def test_many_missing_values_among_numbers_are_a_warning(read, mark):
    with pytest.warns(UserWarning, match=r"line 3: the id .* is no number"):
        assert read(f"from,to\n1,2\n2,{mark}\n3,{mark}\n").num_nodes == 4


@pytest.mark.filterwarnings("error")
def test_nothing_is_left_open(read):
    assert edges(read("1 2\n")) == edges(read(gzip.compress(b"1 2\n"))) == [(1, 2)]
