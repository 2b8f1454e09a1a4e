import csv
import io
import json
import os
import subprocess
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet
from store_tools import contents, flip_byte

import sgn_fast
from sgn_fast.cli import COMMANDS, main

# Two triangles, joined by the bridge cy–di.
FRIENDS = "source,target\nann,bob\nbob,cy\ncy,ann\ncy,di\ndi,ed\ned,flo\nflo,di\n"
CUTS = "kind,vertex,other\nvertex,cy,\nvertex,di,\nedge,cy,di\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command beside friends.csv. Gives its stdout, or the one line that it failed with."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "friends.csv").write_text(FRIENDS)

    def run(command, status=0, notice=""):
        try:
            assert main(command.split()) == status
        except SystemExit as exit:
            assert exit.code == status  # noqa: PT017
        out, error = capsys.readouterr()
        assert (out == "" and error.count("\n") == 1) if status else bool(error) == bool(notice)
        assert notice in error
        return error if status else out

    return run


def rows(text):
    return list(csv.reader(io.StringIO(text)))[1:]


def test_precompute_info_and_verify(run, tmp_path):
    written = run("precompute friends.csv store -d 1 -m dfs --shard-size 200 --threads 1 --max-memory 1G")
    assert written == run("info store")
    facts = json.loads(run("info store --json"))
    assert [facts[key] for key in ("mode", "delta", "vertices", "edges", "pairs")] == ["dfs", 1, 6, 7, 20]
    sgn_fast.write(sgn_fast.read_graph("friends.csv"), "same", 1, "dfs", shard_bytes=200)
    assert contents("store") == contents("same")
    assert run("verify store").startswith("ok: 20 pairs")
    flip_byte(tmp_path / "store/shard-000001/link.npy")
    assert "link.npy does not match" in run("verify store", 1)
    assert "--overwrite" in run("precompute friends.csv store", 1)
    run("precompute friends.csv store --overwrite")
    run("verify store")


def test_estimate_and_info_of_a_file(run):
    search = sgn_fast.precompute(sgn_fast.read_graph("friends.csv"))
    facts = json.loads(run("estimate friends.csv --json"))
    assert (facts["pairs"], facts["bytes"]) == (search.num_pairs, search.nbytes)
    facts = json.loads(run("info friends.csv --no-header --json"))
    assert (facts["vertices"], facts["edges"], facts["last_name"]) == (8, 8, "target")


def test_cuts_of_a_file_and_of_a_store(run):
    run("precompute friends.csv store -m dfs -d 3 --shard-size 1")
    assert run("cuts friends.csv") == run("cuts store") == CUTS
    assert "searched with 3" in run("cuts store -d 2", 1)


def test_colours_go_under_the_names(run):
    colours = dict(rows(run("colour friends.csv")))
    assert list(colours) == ["ann", "bob", "cy", "di", "ed", "flo"]
    assert colours["ann"] == colours["flo"] != colours["cy"] == colours["di"]
    assert set(dict(rows(run("colour friends.csv --mode edge --rounds 0"))).values()) == {"0"}


def test_hashes(run, tmp_path):
    graph = sgn_fast.read_graph("friends.csv")
    (tmp_path / "renamed.csv").write_text(FRIENDS.replace("ann", "zed"))
    expected = sgn_fast.graph_hash(graph, 3, "dfs")
    output = run("hash friends.csv renamed.csv -d 3 -m dfs")
    assert output == f"{expected}  friends.csv\n{expected}  renamed.csv\n"
    hashes = [int(text, 16) for _, text in rows(run("hash friends.csv --vertices --rounds 2"))]
    assert hashes == sgn_fast.vertex_hash(graph, rounds=2).view("u8").tolist()
    assert "--rounds" in run("hash friends.csv --vertices", 1)


def test_output_files_are_replaced_only_on_request(run, tmp_path):
    assert run("cuts friends.csv -o cuts.csv") == ""
    assert "--overwrite" in run("cuts friends.csv -o cuts.csv", 1)
    assert "is the input" in run("cuts friends.csv -o friends.csv --overwrite", 1)
    run("cuts friends.csv -o cuts.csv --overwrite -d 0", 1)
    assert contents(tmp_path).keys() == {"friends.csv", "cuts.csv"}
    assert (tmp_path / "cuts.csv").read_text() == CUTS


def test_names_stay_text_in_a_spreadsheet(run, tmp_path):
    changed = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'x", "007", "1e5", "3/4", "1.50", "SEPT2", "true", "9" * 16]
    left = ["7", "-7", "NA", "2nd", 'a, "b"', "Zoë", "Mark"]
    with (tmp_path / "star.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(("hub", name) for name in changed + left)
    escaped = run("cuts star.csv --no-header", notice="12 names have a ' in front")
    exact = run("cuts star.csv --no-header --exact-names")
    for output, expected in [(escaped, ["'" + name for name in changed]), (exact, changed)]:
        assert {cell for row in rows(output) for cell in row[1:]} == {*expected, *left, "hub", ""}
    run("colour star.csv --no-header -o star.parquet")
    assert set(parquet.read_table("star.parquet")["vertex"].to_pylist()) == {*changed, *left, "hub"}


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("", 2, "required"),
        ("estimate friends.csv --mode edge", 2, "invalid choice"),
        ("estimate friends.csv --max-memory lots", 2, "no size"),
        ("estimate friends.csv --delta 256", 1, "256"),
        ("estimate friends.csv --num-nodes 9", 1, "line 2"),
        ("estimate friends.csv --max-memory 10", 1, "raise --max-memory"),
        ("estimate nothing.csv", 1, "nothing.csv: No such file"),
        (f"estimate {os.devnull}", 1, "no edges"),
        ("cuts friends.csv -o nowhere/cuts.csv", 1, "no folder"),
        ("cuts friends.csv -o cuts.csv.gz", 1, "not as .gz"),
        ("verify friends.csv", 1, "not a store"),
        ("precompute friends.csv friends.csv --overwrite", 1, "is a file"),
    ],
)
def test_errors_take_one_line(run, command, status, cause):
    assert cause in run(command, status)


def test_every_command_has_help(run):
    for module in COMMANDS:
        name = module.__name__.rpartition("._")[2]
        assert name in run("--help")
        assert run(f"{name} --help").startswith(f"usage: sgn-fast {name}")


def test_progress_goes_to_stderr(tmp_path, capsys):
    (tmp_path / "g").write_text(FRIENDS)
    assert main(["precompute", str(tmp_path / "g"), str(tmp_path / "store"), "--progress", "--json"]) == 0
    out, error = capsys.readouterr()
    assert json.loads(out)["vertices"] == 6
    assert "writing" in error


@pytest.mark.skipif(os.name == "nt", reason="needs /dev/stdin")
def test_in_a_pipe_under_an_ascii_locale():
    edges = "".join(f"Zoë {leaf}\n" for leaf in range(30000))
    command = f"'{sys.executable}' -m sgn_fast cuts /dev/stdin --no-header -d 1 | head -2"
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(command, shell=True, input=edges.encode(), capture_output=True, env=ascii_only)
    assert (done.stdout.decode(), done.stderr) == ("kind,vertex,other\nvertex,Zoë,\n", b"")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_a_replaced_output_stays_private(run, tmp_path):
    (tmp_path / "cuts.csv").touch(0o600)
    run("cuts friends.csv -o cuts.csv --overwrite")
    assert (tmp_path / "cuts.csv").stat().st_mode & 0o777 == 0o600


def test_a_thread_that_cannot_start_takes_one_line(run, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("threading.Thread.start", refuse)
    monkeypatch.setattr("sgn_fast.files._parts.BLOCK_CHARS", 30)
    assert "can't start new thread" in run("info friends.csv --threads 2", 1)


def test_info_says_what_was_chosen(run, tmp_path):
    facts = json.loads(run("info friends.csv --json --directed"))
    chosen = [facts[key] for key in ("format", "separator", "header", "columns", "directed")]
    assert chosen == ["edgelist", ",", "line 1", ["source", "target"], True]
    (tmp_path / "parts").mkdir()
    for number in range(2):
        (tmp_path / f"parts/{number}.dat").write_bytes(b"9::caf\xe9::caf\xe9\n")
    for columns in ("--columns 1 2", "--columns 1,2", "--columns=1,2"):
        output = run(f"info {columns} parts --delimiter :: --encoding cp1252 --no-header --bipartite")
        facts = {
            name: value.strip() for name, _, value in (line.partition(":") for line in output.splitlines())
        }
        assert [facts[key] for key in ("parts", "columns", "last name")] == ["2", "1, 2", "right:café"]


def test_tables_as_parquet(run):
    graph = sgn_fast.read_graph("friends.csv")

    def table(command):
        run(f"{command} -o out.parquet --overwrite")
        return parquet.read_table("out.parquet").to_pydict()

    assert table("cuts friends.csv")["other"] == [None, None, "di"]
    assert table("colour friends.csv")["colour"] == sgn_fast.colour(graph).tolist()
    assert table("hash friends.csv") == {"hash": [sgn_fast.graph_hash(graph)], "file": ["friends.csv"]}
    assert table("hash friends.csv --exact") == {"class": [0], "file": ["friends.csv"]}
    hashes = table("hash friends.csv --vertices --rounds 1")["hash"]
    assert hashes == sgn_fast.vertex_hash(graph, rounds=1).tolist()


def test_the_cap_reaches_every_search(run):
    graph = sgn_fast.read_graph("friends.csv")
    pairs = sgn_fast.precompute(graph, max_degree=2).num_pairs
    assert pairs < sgn_fast.precompute(graph).num_pairs
    assert json.loads(run("estimate friends.csv --max-degree 2 --json"))["pairs"] == pairs
    facts = json.loads(run("precompute friends.csv store -m dfs --max-degree 2 --json"))
    assert (facts["pairs"], facts["max_degree"]) == (pairs, 2)
    assert run("cuts store") == run("cuts friends.csv --max-degree 2")
    assert "searched with 2" in run("cuts store --max-degree 3", 1)
    assert run("hash friends.csv --max-degree 2").split()[0] == sgn_fast.graph_hash(graph, max_degree=2)
    for command in ("features friends.csv", "draw friends.csv -o -"):
        assert run(f"{command} --max-degree 2") != run(command)


def test_labels_come_from_a_table_and_a_column(run, tmp_path):
    (tmp_path / "g.csv").write_text("source,target,bond\n1,2,1\n2,3,2\n")
    (tmp_path / "v.csv").write_text("id,atom,mass\n3,O,16.0\n9,N,14\n1,C,12\n2,C,13\n")
    parquet.write_table(pa.table({"atom": ["O", "C", "C"], "id": [3, 2, 1]}), "v.parquet")
    graph = sgn_fast.read_graph("g.csv")
    for options, labels in [
        ("--edge-labels bond", {"edge_attr": [1, 2]}),
        ("--vertex-labels v.parquet", {"node_attr": ["C", "C", "O"]}),
        ("--vertex-labels v.csv --label-column mass", {"node_attr": [12, 13, 16]}),
    ]:
        assert run(f"hash g.csv {options}").split()[0] == sgn_fast.graph_hash(graph, **labels)
    assert len(set(dict(rows(run("colour g.csv --vertex-labels v.csv --rounds 0"))).values())) == 3
    run("precompute g.csv store --vertex-labels v.parquet")
    sgn_fast.write(graph, "same", node_attr=["C", "C", "O"])
    assert contents("store") == contents("same")
    assert "no label for 'ann'" in run("colour friends.csv --vertex-labels v.csv", 1)
    assert "is a store" in run("colour store", 1)
    (tmp_path / "gap.csv").write_text("name,mass\n1,12\n2,\n3,16\n")
    assert "gap.csv: the row of 2 has an empty cell" in run("colour g.csv --vertex-labels gap.csv", 1)
    (tmp_path / "gap.csv").write_text("mass,name\n12,1\n13,2\n16,3\n")
    assert run("hash g.csv --vertex-labels gap.csv").split()[0] == sgn_fast.graph_hash(
        graph, node_attr=[12, 13, 16]
    )
    assert "is the input" in run("colour g.csv --vertex-labels v.csv -o v.csv --overwrite", 1)


def test_exact_classes(run, tmp_path):
    # At δ = 1, two triangles hash as a hexagon does.
    for name, ends in {"a": "12 23 31 45 56 64", "b": "12 23 34 45 56 61", "c": "13 35 51 24 46 26"}.items():
        edges = "".join(f"{u},{v},{name == 'c'}\n" for u, v in ends.split())
        (tmp_path / name).write_text("from,to,kind\n" + edges)
    assert len(set(run("hash a b c -d 1").split()[::2])) == 1
    assert run("hash a b c --exact") == "0  a\n1  b\n0  c\n"
    for option in ("--directed", "--edge-labels kind"):
        assert run(f"hash a b c a --exact {option}").split()[::2] == ["0", "1", "2", "0"]


def test_features_stream_in_pieces(run, tmp_path, monkeypatch):
    monkeypatch.setattr("sgn_fast.cli._features.PIECE_BYTES", 250)
    graph, pairs = sgn_fast.read_graph("friends.csv"), [["flo", "ann", "cy"], ["ann", "di", "di"]]
    (tmp_path / "pairs").write_text("flo ann\nann di\ncy di\n")
    for options, features in [
        ("-d 3", sgn_fast.vertex_features(graph, 3)),
        ("--pairs pairs --symmetric", sgn_fast.pair_features(graph, pairs, symmetric=True)),
    ]:
        run(f"features friends.csv {options} -o f.parquet --overwrite")
        assert parquet.read_table("f.parquet").equals(features.to_arrow())
        found = rows(run(f"features friends.csv {options}"))
        assert [list(map(float, row[-len(features.columns) :])) for row in found] == features.values.tolist()
    assert [row[-2:] for row in rows(run("features friends.csv --cycles 4"))] == [["1", "0"]] * 6
    for text, cause in [("who whom\nann di\n", "--pairs-header"), ("ann di\ncy cy\n", "pair 2 has 'cy'")]:
        (tmp_path / "pairs").write_text(text)
        assert cause in run("features friends.csv --pairs pairs", 1)
    (tmp_path / "pairs").write_text("from,to\n")
    assert run("features friends.csv --pairs pairs").count("\n") == 1
    (tmp_path / "r.csv").write_text("user,item\n1,1\n2,1\n2,2\n")
    (tmp_path / "pairs").write_text("item,user\n2,1\n")
    assert rows(run("features r.csv --bipartite --pairs pairs"))[0][:2] == ["left:1", "right:2"]
    (tmp_path / "pairs").write_text("cy,cy\n")
    assert rows(run("features friends.csv --bipartite --pairs pairs"))[0][:2] == ["left:cy", "right:cy"]


def test_features_on_a_cluster(run):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=False, protocol="tcp", silence_logs=50, **settings) as cluster:
        for command in ("features friends.csv", "features friends.csv --pairs friends.csv"):
            assert run(f"{command} --scheduler {cluster.scheduler_address}") == run(command)
