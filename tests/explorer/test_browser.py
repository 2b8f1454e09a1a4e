"""The page in Chromium, under a real pointer."""

import os
import shutil
import subprocess
from importlib.resources import files

import networkx as nx
import pytest
from sample_graphs import path_edges, star_edges

from sgn_fast import draw
from sgn_fast.explorer import _colourings
from sgn_fast.explorer._page import SCRIPTS

try:
    from playwright import sync_api
except ImportError:
    sync_api = None

# Written by a script that ran, which none may.
TRAP = "window.trapped=1"
HOSTILE = [
    f"</script><script>{TRAP}</script>",
    f'"><img src=x onerror={TRAP}>',
    f"'></iframe><svg onload={TRAP}>",
    "<!--<script>",
    "$data ${script} `x` &amp; \\",
    "__proto__",
    "two  spaces\u2028🙂",
    "\u202eright to left",
    "",
]


def require(found, what):
    """In CI a skip would leave the page untested without anybody noticing."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


@pytest.fixture(scope="module")
def browser():
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with require(sync_api, "playwright").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, timeout=300_000)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a figure, saved or as a notebook embeds it. It may raise no error and fetch nothing."""
    page = browser.new_page(viewport={"width": 900, "height": 900}, offline=True)
    page.set_default_timeout(300_000)
    path, trouble = tmp_path / "page.html", []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def show(*figures, notebook=False, width=900):
        page.set_viewport_size({"width": width, "height": 900})
        if notebook:
            cells = "".join(figure._repr_html_() for figure in figures)
            path.write_text(f'<meta charset="utf-8">{cells}', "utf-8")
        else:
            figures[0].save(path)
        page.goto(path.as_uri())
        frames = page.main_frame.child_frames or [page.main_frame]
        for frame in frames:
            frame.wait_for_selector("#ours h2 small:not(:empty)")
        return frames if notebook else frames[0]

    yield show
    page.close()
    assert trouble == []


def vertex(frame, number, panel="search", side=0):
    return frame.locator(f"#{panel} svg").nth(side).locator(f'[data-vertex="{number}"]')


def press(frame, name):
    frame.locator("nav").get_by_role("button", name=name, exact=True).click()


def drawn(frame, selector):
    """The vertices or edges that match."""
    found = frame.locator(selector).evaluate_all("all => all.map(e => e.dataset.vertex ?? e.dataset.edge)")
    return " ".join(found)


def texts(frame, selector):
    return frame.locator(selector).all_text_contents()


def eta(frame, number, **where):
    vertex(frame, number, **where).hover()
    return frame.text_content("#eta")


@pytest.mark.parametrize("name", SCRIPTS)
def test_scripts_parse(name):
    # playwright brings a Node.js of its own.
    bundled = sync_api and shutil.which("node", path=str(files("playwright") / "driver"))
    command = [require(shutil.which("node") or bundled, "Node.js"), "--check", "--input-type=module"]
    subprocess.run(command, input=(files("sgn_fast.explorer") / name).read_bytes(), check=True)


def test_pointing_and_clicking_through_the_poster(show):
    page = show(draw("poster"))
    assert eta(page, 6).startswith("η(6) = {5, 6, 7, 8} · distance 4 from 0")
    assert drawn(page, "#search .vertex.heard") == "5 6 7 8"
    assert drawn(page, "#search .edge.bridge") == drawn(page, "#ours .edge.cut") == "3-4 4-5 5-6"
    assert drawn(page, "#search .edge.block") == "0-1 0-2 0-3 1-2 1-3 2-3 6-7 6-8 7-8"
    assert texts(page, "#search .tag") == ["b1", "b2"]
    assert drawn(page, "#ours .vertex.cut") == "3 4 5 6"

    vertex(page, 7).click()
    assert page.input_value("select") == drawn(page, ".vertex.root") == "7"
    assert eta(page, 7).startswith("η(7) = {}")
    assert eta(page, 3, panel="ours").startswith("η(3) = {0, 1, 2, 3, 4}")

    press(page, "bfs")
    press(page, "2")
    assert texts(page, "[aria-pressed=true]") == ["bfs", "2"]
    assert drawn(page, "#search .edge.path") == "5-6 6-7 7-8"
    assert texts(page, "#search .name") == ["", "", "", "", "", "d2", "d1", "d0", "d1"]
    assert eta(page, 5).startswith("η(5) = {6}")
    assert eta(page, 4) == "4 is more than δ = 2 from the root 7"

    page.select_option("select", "1")
    assert drawn(page, "#search .vertex.outside") == "5 6 7 8"
    vertex(page, 4).press("Enter")
    assert drawn(page, ".vertex.root") == "4"


def test_rounds_and_local_cuts(show):
    page = show(draw(nx.path_graph(7), 3))
    assert "".join(texts(page, "#wl .mark")) == "".join(texts(page, "#ours .mark")) == "αβγεγβα"
    page.click("#round", position={"x": 2, "y": 8})
    assert "".join(texts(page, "#wl .mark")) == "".join(texts(page, "#ours .mark")) == "ααααααα"
    page.press("#round", "ArrowRight")
    assert "".join(texts(page, "#wl .mark")) == "αβββββα"
    assert "".join(texts(page, "#ours .mark")) == "αβγεγβα"
    assert texts(page, "#ours h2 *") == ["BFC-3", "round 1, stable · 4 classes"]

    page = show(draw(nx.cycle_graph(5), 1))
    assert drawn(page, "#ours .vertex.cut") == "0 1 2 3 4"
    press(page, "2")
    assert drawn(page, "#ours svg .cut") == ""


def test_the_verdict_follows_the_controls(show):
    page = show(draw("k33-prism"))
    assert page.inner_text("#verdict") == "Separated by BFC-2. 1-WL cannot tell them apart."
    assert "".join(texts(page, "#ours .mark")) == "ααααααββββββ"
    assert eta(page, 4, side=1).startswith("η(4) = {1, 3}")
    vertex(page, 5, side=1).click()
    assert drawn(page, ".vertex.root") == "0 5"
    press(page, "dfs")
    assert page.inner_text("#verdict").startswith(
        "Not separated by DFC-2. Nor by 1-WL, but by BFC-2 and DFC-1"
    )
    press(page, "1")
    assert page.inner_text("#verdict").startswith("Separated by DFC-1.")
    assert texts(page, "#tests tr:nth-child(3) td") == ["yes", "no", "no", "no", "no"]

    page = show(draw(nx.complete_graph(4), 2, "dfs", other=nx.cycle_graph(4)))
    assert page.inner_text("#verdict") == "Not separated by DFC-2. 1-WL does separate them."
    page = show(draw(path_edges(4), 9, other=[[2, 0, 3], [0, 3, 1]]))
    assert "does not prove them isomorphic" in page.inner_text("#verdict")
    assert texts(page, "#tests tr:nth-child(4) td") == ["no"] * 5 + ["–"]


def test_a_verdict_too_dear_says_so(show, monkeypatch):
    monkeypatch.setattr(_colourings, "EDGE_SECONDS", 0)
    page = show(draw(path_edges(60), other=path_edges(60)))
    assert page.inner_text("#verdict").endswith("A test marked ? would take too long here: use graph_hash.")
    assert texts(page, "#tests tr:nth-child(4) td") == ["?"] * 5
    monkeypatch.setattr(_colourings, "ROUNDS_SECONDS", 0)
    page = show(draw(path_edges(60), other=path_edges(60)))
    assert page.inner_text("#verdict") == "Too long to compute here: BFC-2. Compare them with graph_hash."
    assert "round 3, stopped here" in page.inner_text("#ours h2")


def test_labels_hubs_and_direction(show):
    page = show(
        draw(star_edges(3), node_attr=["N", "C", "C", HOSTILE[3]], edge_attr=[1, 2, HOSTILE[3]], max_degree=2)
    )
    for panel in ("search", "wl", "ours"):
        assert texts(page, f"#{panel} svg .label") == ["N", "C", "C", HOSTILE[3]]
        assert texts(page, f"#{panel} .edge-label") == ["1", "2", HOSTILE[3]]
        assert drawn(page, f"#{panel} .vertex.hub") == "0"
    vertex(page, 1).click()
    assert eta(page, 0) == "η(0) = {1} · distance 1 from 1 · label N"
    assert eta(page, 2) == "2 is more than δ = 2 from the root 1, by paths that pass through no hub · label C"
    press(page, "dfs")
    assert "blind to edge labels" in page.inner_text("#ours h2")

    page = show(draw(nx.MultiDiGraph([(0, 1), (0, 1)]), other=nx.path_graph(2)))
    assert texts(page, "#modes button") == ["bfs"]
    assert page.locator("#wl .arrows").first.get_attribute("d").count("M") == 1


def test_names_stay_text_in_a_notebook_with_two_figures(show):
    figure = draw(nx.cycle_graph(HOSTILE), 5, "dfs", titles=HOSTILE[:1])
    first, second = show(figure, draw("poster"), notebook=True, width=720)
    assert texts(first, "option") == HOSTILE
    assert first.text_content("h1") == HOSTILE[0]
    assert eta(first, 1).startswith(f"η({HOSTILE[1]}) = {{{', '.join(HOSTILE)}}}")
    assert first.locator("img, iframe, script").count() == 2
    assert [frame.evaluate("window.trapped") for frame in first.page.frames] == [None] * 3
    press(second, "bfs")
    assert texts(first, "[aria-pressed=true]") == ["dfs", "5"]
    for frame in (first, second):
        assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")


@pytest.mark.parametrize("width", [380, 720])
def test_nothing_spills_sideways(show, width):
    graph = nx.complete_graph(["w" * 500, "b", "c"])
    page = show(draw(graph, 2, "dfs", other=graph, titles=["t" * 500] * 2), width=width)
    eta(page, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_large_graph_shows_one_ball(show):
    page = show(draw(star_edges(50_000), 1, "dfs", root=777))
    assert page.inner_text("#about").startswith("50,001 vertices, 50,000 edges: one ball")
    assert eta(page, 0).startswith("η(0) = {777}")
    vertex(page, 0).click()
    assert drawn(page, ".vertex.root") == "1"
    assert texts(page, "#wl .mark") == ["α", "β"]
    assert "Too large to colour" in page.inner_text("#ours h2")


def test_zoom_enlarges_around_the_last_click(show):
    page = show(draw(nx.grid_2d_graph(15, 20)))
    vertex(page, 21).click()
    before = vertex(page, 21).bounding_box()
    page.press("#zoom", "End")
    assert vertex(page, 21).bounding_box()["width"] > before["width"]
    assert eta(page, 42).startswith("η((2, 2)) = {(1, 2), (2, 1)}")


def test_graphs_without_vertices_or_edges(show):
    page = show(draw([]))
    press(page, "dfs")
    assert texts(page, ".notice") == ["This graph has no vertices"] * 3
    page = show(draw([], num_nodes=1, other=[]))
    assert eta(page, 0).startswith("η(0) = {}")
    assert page.inner_text("#verdict") == "Separated by BFC-2. 1-WL separates them too."
    page = show(draw([], num_nodes=5))
    vertex(page, 3).click()
    assert drawn(page, "#search .vertex.outside") == "0 1 2 4"
