"""What `draw` and the command put in a page, and what they refuse."""

import base64
import gzip
import json
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from literal_colours import classes, literal_colours, one_wl
from literal_search import literal_cuts, literal_eta
from sample_graphs import MODES, cycles, graphs, path_edges, run_python, star_edges

import sgn_fast
from sgn_fast import draw
from sgn_fast.cli import main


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


def test_labels_start_the_colours_and_count_in_the_verdict():
    first, second = nx.path_graph(3), nx.path_graph(3)
    nx.set_node_attributes(first, dict(enumerate("CON")), "atom")
    nx.set_node_attributes(second, dict(enumerate("OCN")), "atom")
    assert not data_of(draw(first, other=second))["verdicts"]["bfs"]["1"]
    data = data_of(draw(first, other=second, node_attr="atom"))
    assert data["verdicts"]["bfs"]["1"]
    assert data["colourings"]["bfs"]["1"]["rounds"][0]["colours"] == [[0, 1, 2], [1, 0, 2]]
    assert data_of(draw(first, other=second, node_attr=list("CONOCN"))) == data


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
