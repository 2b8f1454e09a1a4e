"""Graphs and helpers that many tests share."""

import subprocess
import sys
import textwrap

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from sgn_fast._result import ARRAY_NAMES
from sgn_fast.explorer import CASES

MODES = ["bfs", "dfs"]


def case_graphs(name):
    """The graphs of one of the explorer's cases, with their vertices in order."""
    return tuple(
        nx.compose(nx.empty_graph(graph.num_nodes), nx.Graph(graph.edges)) for graph in CASES[name].graphs
    )


def poster_graph():
    return case_graphs("poster")[0]


def edges_of(graph):
    return np.array(list(graph.edges), dtype=np.int64).reshape(-1, 2).T


def random_edges(num_nodes, num_edges, seed=0):
    return np.random.default_rng(seed).integers(num_nodes, size=(2, num_edges))


def star_edges(leaves):
    return np.stack([np.zeros(leaves, np.int64), np.arange(1, leaves + 1)])


def path_edges(num_nodes):
    return np.stack([np.arange(num_nodes - 1), np.arange(1, num_nodes)])


def as_bytes(search):
    return [getattr(search, name).tobytes() for name in ARRAY_NAMES]


@st.composite
def graphs(draw, max_nodes=14):
    num_nodes = draw(st.integers(1, max_nodes))
    num_edges = draw(st.integers(0, 3 * num_nodes))
    return nx.gnm_random_graph(num_nodes, num_edges, seed=draw(st.integers(0, 2**32)))


def run_python(code):
    """What a fresh interpreter prints. It must end cleanly."""
    code = "import numpy as np, sgn_fast\n" + textwrap.dedent(code)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def cycles(*lengths):
    return nx.disjoint_union_all(map(nx.cycle_graph, lengths))


def rook_and_shrikhande():
    return case_graphs("rook-shrikhande")


def k33_and_prism():
    return case_graphs("k33-prism")


def shuffled(graph, seed=0):
    """The same graph with vertex v renamed `order[v]`, and that order."""
    order = np.random.default_rng(seed).permutation(len(graph)).tolist()
    twin = nx.empty_graph(len(graph))
    twin.update(nx.relabel_nodes(graph, dict(zip(graph, order, strict=True))))
    return twin, order
