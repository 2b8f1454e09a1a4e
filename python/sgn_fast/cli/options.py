"""The options that subcommands share, and what they turn into."""

from __future__ import annotations

import re
import warnings
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from typing import Any

from .._checks import SEARCH_MODES
from ..files import NamedGraph, read_graph

DEFAULT_DELTA = 2
GRAPH_HELP = "an edge list, Matrix Market, .npy or .npz file, gzipped or not"


def add_graph(parser: ArgumentParser, help: str = GRAPH_HELP, nargs: Any = None) -> None:
    """Adds the graph's file, and how to read it."""
    parser.add_argument("graph", metavar="GRAPH", help=help, nargs=nargs)
    group = parser.add_argument_group("reading the graph")
    group.add_argument(
        "--header",
        action=BooleanOptionalAction,
        help="whether the first row holds column names; needed only where it could be an edge",
    )
    group.add_argument(
        "--num-nodes", type=int, metavar="N", help="take ids as the vertex numbers 0 to N-1, not as names"
    )


def add_search(parser: ArgumentParser, modes: Sequence[str] = SEARCH_MODES) -> None:
    """Adds --delta, and --mode if there are any to choose from."""
    parser.add_argument(
        "-d",
        "--delta",
        type=int,
        default=DEFAULT_DELTA,
        help=f"how many edges away to search, 1 to 255 (default: {DEFAULT_DELTA})",
    )
    if modes:
        parser.add_argument("-m", "--mode", choices=modes, default="bfs", help="the search (default: bfs)")


def add_limits(parser: ArgumentParser) -> None:
    """Adds the options of anything that runs long."""
    group = parser.add_argument_group("resources")
    group.add_argument("--threads", type=int, metavar="N", help="default: all cores")
    group.add_argument(
        "--max-memory", type=size, metavar="SIZE", help="such as 4G or 500M (default: most of what is free)"
    )
    add_progress(group)


def add_progress(parser: Any) -> None:
    """Adds --progress and --no-progress."""
    parser.add_argument(
        "--progress",
        action=BooleanOptionalAction,
        help="a bar on stderr (default: on a terminal, after a second)",
    )


def size(text: str) -> int:
    """Bytes, from such text as 4G, 1.5GiB or 500MB. Units count in 1,024s."""
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?(?:e[0-9]{1,2})?) ?(?:([kmgt])i?)?b?", text.strip().lower())
    if not found:
        raise ArgumentTypeError(f"{text!r} is no size; write it like 4G or 500M")
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))


def limits(options: Namespace) -> dict[str, Any]:
    """The keywords for what `add_limits` added."""
    return {"threads": options.threads, "max_memory": options.max_memory, "progress": options.progress}


def read(options: Namespace, path: str | None = None) -> NamedGraph:
    """The graph that `add_graph` added. An empty file is most likely a failed export, so it is an error."""
    path = options.graph if path is None else path
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the file holds no edges")
        graph = read_graph(path, options.num_nodes, options.header, **limits(options))
    if not graph.num_nodes:
        raise ValueError(f"{path}: the file holds no edges")
    return graph
