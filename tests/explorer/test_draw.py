"""What `draw` and the command put in a page, and what they refuse."""

import base64
import gzip
import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from literal_colours import classes, literal_colours, one_wl
from literal_search import literal_cuts, literal_eta
from sample_graphs import MODES, cycles, graphs, path_edges, run_python, star_edges

import sgn_fast
from sgn_fast import draw
from sgn_fast.cli import main
from sgn_fast.explorer import _colourings


def data_of(page):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', getattr(page, "html", page))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def members(drawn, number):
    return {v for v in range(len(drawn["names"])) if int(drawn["sets"][number], 16) >> v & 1}


def stored_search(drawn, mode, delta, root):
    return drawn["tables"][drawn["searches"][mode][str(delta)]][str(root)]


@settings(max_examples=20)
@given(graphs(10))
def test_the_page_agrees_with_the_definitions(graph):
    data = data_of(draw(graph))
    (drawn,) = data["graphs"]
    assert np.isfinite(drawn["positions"]).all()
    assert len(set(map(tuple, drawn["positions"]))) == len(graph)
    for delta in (1, 2, 5):
        vertices, edges = literal_cuts(graph, delta, graph)
        assert drawn["cuts"][str(delta)] == {"vertices": vertices, "edges": list(map(list, edges))}
        for mode in MODES:
            for root in graph:
                search = stored_search(drawn, mode, delta, root)
                pairs = zip(search["ball"], search["distance"], search["eta"], strict=True)
                expected = literal_eta(graph, root, delta, mode)
                assert {u: (distance, members(drawn, eta)) for u, distance, eta in pairs} == expected
                if mode == "dfs":
                    blocks = [members(drawn, block) for block in search["blocks"]] + search["bridges"]
                    true_blocks = nx.biconnected_components(nx.ego_graph(graph, root, delta))
                    assert sorted(map(sorted, blocks)) == sorted(map(sorted, true_blocks))
            rounds = data["colourings"][mode][str(delta)]["rounds"]
            shown = [classes(round["colours"][0]) for round in rounds]
            assert shown == [classes(literal_colours(graph, delta, mode, k)) for k in range(len(rounds))]
            assert shown[-1] == classes(literal_colours(graph, delta, mode))


@pytest.mark.parametrize(
    ("case", "bfs", "dfs"),
    [
        ("k33-prism", "nyy", "ynn"),
        ("rook-shrikhande", "nnn", "ynn"),
        ("triangles-hexagon", "nyy", "yyy"),
        ("pentagons-decagon", "nny", "nyy"),
        ("hubs", "nnn", "nyy"),
    ],
)
def test_verdicts_on_the_cases(case, bfs, dfs):
    data = data_of(draw(case))
    for mode, expected in [("bfs", bfs), ("dfs", dfs)]:
        for delta, letter in zip("123", expected, strict=True):
            assert data["verdicts"][mode][delta] == (letter == "y")
            assert data["colourings"][mode][delta]["rounds"][-1]["differ"] == (letter == "y")


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([None, 2, 3]))
def test_verdicts_are_those_of_graph_hash(seed, directed, max_degree):
    pair = [nx.random_regular_graph(3, 8, seed + side) for side in range(2)]
    if directed:
        pair = [nx.DiGraph(list(graph.edges)) for graph in pair]
    for mode, by_delta in data_of(draw(pair[0], other=pair[1], max_degree=max_degree))["verdicts"].items():
        for delta, verdict in by_delta.items():
            options = {"max_degree": max_degree, "directed": directed and mode != "dfs"}
            first, second = sgn_fast.graph_hash(pair, int(delta), mode, **options)
            assert verdict == (first != second)


def test_labels_start_the_colours_and_count_in_the_verdict():
    first, second = nx.path_graph(3), nx.path_graph(3)
    nx.set_node_attributes(first, dict(enumerate("CON")), "atom")
    nx.set_node_attributes(second, dict(enumerate("OCN")), "atom")
    assert not data_of(draw(first, other=second))["verdicts"]["bfs"]["1"]
    data = data_of(draw(first, other=second, node_attr="atom"))
    assert data["verdicts"]["bfs"]["1"]
    assert data["colourings"]["bfs"]["1"]["rounds"][0]["colours"] == [[0, 1, 2], [1, 0, 2]]
    assert data_of(draw(first, other=second, node_attr=list("CONOCN"))) == data


def test_labels_of_two_graphs_align_by_name():
    first, second = nx.path_graph("abc"), nx.path_graph("def")
    atoms = pd.Series(list("OCCOCC"), index=list("bacedf"))
    table = atoms.rename_axis("id").reset_index(name="atom")
    for labels in [atoms, [atoms, atoms], table, pa.table(table), pd.Series(list("COCCOC"))]:
        data = data_of(draw(first, 1, other=second, node_attr=labels))
        assert [drawn["labels"] for drawn in data["graphs"]] == [list("COC")] * 2
        assert data["verdicts"]["bfs"]["1"] is False


def test_labels_are_shown_in_any_form():
    graph = nx.Graph([("a", "b", {"bond": 1}), ("b", "c", {"bond": 2.5})])
    atoms = {"c": "N", "a": [6, 0], "b": 1 / 3}
    (drawn,) = data_of(draw(graph, node_attr=atoms, edge_attr="bond"))["graphs"]
    assert (drawn["labels"], drawn["edgeLabels"]) == (["6 0", "0.333333", "N"], ["1", "2.5"])
    both_ways = [[0, 1, 1, 2], [1, 0, 2, 1]]
    (drawn,) = data_of(draw(both_ways, node_attr=np.eye(3, dtype=int), edge_attr=list("ssdd")))["graphs"]
    assert (drawn["labels"][1], drawn["edgeLabels"]) == ("0 1 0", ["s", "d"])
    (drawn,) = data_of(draw(path_edges(999), 1, root=500, node_attr=range(999), edge_attr=range(998)))[
        "graphs"
    ]
    assert (drawn["labels"], drawn["edgeLabels"]) == (["499", "500", "501"], ["499", "500"])


@pytest.mark.parametrize(
    ("first", "second", "options", "by_dfs"),
    [
        (path_edges(3), path_edges(3), {"edge_attr": [[1, 1], [1, 2]]}, False),
        (path_edges(3), path_edges(3), {"edge_attr": np.array([1, 1, 1, 2])}, False),
        (nx.DiGraph([(0, 1), (1, 2)]), nx.DiGraph([(0, 1), (2, 1)]), {}, False),
        ([[0, 0], [1, 0]], [[0], [1]], {}, True),
    ],
)
def test_verdicts_see_what_hashes_see(first, second, options, by_dfs):
    data = data_of(draw(first, other=second, **options))
    assert data["verdicts"]["bfs"]["1"] is data["verdicts"]["edge"]["1"] is True
    assert (data["verdicts"]["dfs"]["1"], data["hasEdgeLabels"]) == (by_dfs, not by_dfs)


def test_direction_loops_and_parallel_edges_are_shown():
    graph = nx.MultiDiGraph([(0, 1), (0, 1), (2, 1), (2, 3), (3, 2), (3, 3)])
    data = data_of(draw(graph))
    (drawn,) = data["graphs"]
    assert (drawn["heads"], drawn["edgeLabels"]) == ([1, 1, None], ["×2", "", ""])
    assert (drawn["labels"], drawn["cuts"], data["modes"]) == (["", "", "", "↻"], {}, ["bfs"])
    with pytest.raises(ValueError, match="multigraph=False"):
        draw(graph, mode="dfs")
    one_way = scipy.sparse.coo_array(([1], ([0], [1])), (2, 2))
    assert data_of(draw(one_way))["graphs"][0]["heads"] == [None]


def test_given_positions_keep_their_shape():
    def drawn(pos, **options):
        return np.array(data_of(draw(graph, pos=pos, **options))["graphs"][-1]["positions"])

    graph, corners = nx.cycle_graph("abcd"), np.array([[0, 0], [4, 0], [4, 2], [0, 2]])
    nx.set_node_attributes(graph, dict(zip("abcd", corners, strict=True)), "place")
    for pos in [
        corners * 1e-9,
        "place",
        dict(zip("dcba", corners[::-1], strict=True)),
        np.pad(corners, [(0, 0), (0, 1)]),
    ]:
        assert drawn(pos).tolist() == [[-1, 0.5], [1, 0.5], [1, -0.5], [-1, -0.5]]
    assert drawn([-corners, corners], other=graph).tolist() == drawn(corners).tolist()
    assert np.abs(drawn(np.pad(corners, [(0, 0), (1, 0)]))).tolist() == [[1, 0.5]] * 4


@pytest.mark.parametrize("size", [12, 400])
def test_the_cap_holds_for_searches_cuts_and_colours(size):
    graph = nx.wheel_graph(size)
    graph.add_edge(5, size)
    data = data_of(draw(graph, 3, root=3, max_degree=3))
    (drawn,) = data["graphs"]
    ids = list(map(int, drawn["names"]))
    assert [ids[v] for v in drawn["hubs"]] == [0, 5]
    for mode in MODES:
        expected = sgn_fast.precompute(graph, 3, mode, max_degree=3)
        search = stored_search(drawn, mode, 3, drawn["root"])
        found = {
            ids[u]: sorted(ids[w] for w in members(drawn, eta))
            for u, eta in zip(search["ball"], search["eta"], strict=True)
        }
        assert found == {u: expected.eta(3, u).tolist() for u in expected.ball(3).tolist()}
        rounds = data["colourings"][mode]["3"]["rounds"]
        colours = sgn_fast.colour(graph, 3, mode, rounds=len(rounds) - 1, max_degree=3)
        assert classes(rounds[-1]["colours"][0]) == classes(colours[ids].tolist())
    assert [ids[v] for v in drawn["cuts"]["3"]["vertices"]] == expected.cut_vertices().tolist() == [5]


def test_a_verdict_too_dear_is_left_open(monkeypatch):
    monkeypatch.setattr(_colourings, "ROUNDS_SECONDS", 0)
    monkeypatch.setattr(_colourings, "EDGE_SECONDS", 0)
    data = data_of(draw(path_edges(60), other=path_edges(60)))
    assert {verdict for by_delta in data["verdicts"].values() for verdict in by_delta.values()} == {None}
    assert not data["colourings"]["bfs"]["2"]["isStable"]
    assert data_of(draw(path_edges(60), other=star_edges(59)))["verdicts"]["edge"]["5"]


def test_names_come_from_a_table_and_through_a_store(tmp_path):
    table = pa.table({"source": ["bo", "ada"], "target": ["cy", "bo"]})
    for source in [table, sgn_fast.write(table, tmp_path).graph]:
        (drawn,) = data_of(draw(source, root="cy"))["graphs"]
        assert (drawn["names"], drawn["root"]) == (["ada", "bo", "cy"], 2)


def test_the_root_goes_by_name():
    def root_of(names, root):
        return data_of(draw(nx.path_graph(names), root=root))["graphs"][0]["root"]

    assert root_of([7, 0, 1], 1) == root_of([7, 0, 1], "1") == root_of("abc", "c") == root_of("abc", 2) == 2
    assert root_of([1, "1", (0, 1)], "1") == 1
    assert root_of([(0, 0), (0, 1)], (0, 1)) == root_of([(0, 0), (0, 1)], np.int64(1)) == 1
    with pytest.raises(ValueError, match="no vertex has that name"):
        root_of([7, 0, 1], 2)


def test_a_ball_has_the_colours_and_cuts_of_the_whole_graph():
    graph = cycles(400)
    graph.add_edges_from([(103, 105), (100, 400)])
    data = data_of(draw(graph, 3, root=100))
    (drawn,) = data["graphs"]
    ball = [*range(97, 104), 400]
    assert drawn["names"] == list(map(str, ball))
    assert (data["deltas"], ball[drawn["root"]]) == ([1, 2, 3], 100)
    # Within the ball alone, 97 and 103 would be alike, and no cut vertices.
    assert [ball[v] for v in drawn["cuts"]["3"]["vertices"]] == ball[:-1]
    plain = data["colourings"]["bfs"]["1"]
    assert (len(plain["rounds"]), plain["isStable"]) == (4, False)
    expected = one_wl(graph, rounds=3)
    assert classes(plain["rounds"][3]["colours"][0]) == classes([expected[v] for v in ball])


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (path_edges(301), {}, "301 vertices.*Pass a root"),
        (nx.complete_graph(100), {}, "4,950 edges.*Pass a root"),
        (path_edges(1000), {"root": 500, "delta": 200}, "401 vertices.*delta=149"),
        (star_edges(1000), {"root": 0}, "fewer neighbours"),
        (nx.complete_graph(100), {"root": 0}, "too many edges.*fewer neighbours"),
        (path_edges(3), {"other": path_edges(301)}, "graph_hash"),
        (path_edges(3), {"root": 3}, "root is 3.*0 to 2"),
        ([], {"root": 0}, "no vertices"),
        (path_edges(3), {"delta": 0}, "delta is 0"),
        (path_edges(3), {"mode": "edge"}, "colours only"),
        (path_edges(3), {"titles": ["a", "b"]}, "one for each graph"),
        (path_edges(3), {"max_degree": -1}, "max_degree is -1"),
        (path_edges(3), {"pos": [[0, 0]]}, "pos has 1 points"),
        (path_edges(3), {"pos": [[0, np.nan]] * 3}, "finite"),
        (path_edges(3), {"pos": [1, 2, 3]}, "two or three"),
        (path_edges(3), {"edge_attr": [1]}, "2 listed edges"),
        ("edges.csv", {}, "poster.*read_graph"),
        ("k33-prism", {"other": path_edges(3)}, "two graphs already"),
    ],
)
def test_refusals_say_what_to_pass(graph, options, message):
    with pytest.raises(ValueError, match=message):
        draw(graph, **options)


def test_pages_are_small_and_repeatable():
    assert len(draw("poster").html) < 40_000
    assert len(draw(nx.path_graph(["a" * 10**6, "b"])).html) < 40_000
    assert len(draw(nx.gnm_random_graph(300, 3000, seed=0), 255).html) < 2_500_000
    assert draw(nx.petersen_graph()).html == draw(nx.petersen_graph()).html


def test_drawing_needs_numpy_alone():
    code = """
        import sys
        sgn_fast.draw([[0, 1, 2], [1, 2, 3]])
        print({"scipy", "networkx", "torch", "IPython"} & set(sys.modules))
    """
    assert run_python(code) == "set()\n"


def test_the_command(tmp_path, monkeypatch, capsys):
    def refusal(command):
        assert main(command.split()) == 1
        return capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.html"
    (tmp_path / "a.csv").write_text("10,20\n20,30\n")
    (tmp_path / "b.csv").write_text("10,20\n20,30\n30,10\n")
    assert "no vertex has that name" in refusal("draw a.csv --root 2 --out page.html")
    assert "--case alone" in refusal("draw a.csv --case poster --out page.html")
    assert "--case alone" in refusal("draw --out page.html")
    assert "is the input" in refusal("draw a.csv --out a.csv --overwrite")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]

    assert main(["draw", "--case", "poster", "--out", "page.html"]) == 0
    assert page.read_text("utf-8") == draw("poster").html
    command = "draw a.csv b.csv -d 7 -m dfs --root 30 --out page.html"
    assert "--overwrite" in refusal(command)
    assert main([*command.split(), "--overwrite"]) == 0
    first, second = map(sgn_fast.read_graph, ["a.csv", "b.csv"])
    assert page.read_text("utf-8") == draw(first, 7, "dfs", 30, other=second, titles=["a.csv", "b.csv"]).html
