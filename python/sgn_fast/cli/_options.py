"""The options that subcommands share, and what they turn into."""

from __future__ import annotations

import re
import warnings
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from typing import Any

from .. import files
from .._checks import SEARCH_MODES
from .._graph import Graph
from ..files._request import FORMATS, Request
from ..store import is_store

DEFAULT_DELTA = 2
GRAPH_HELP = "a graph's file, compressed or not; or a folder or quoted glob of its parts"
_PAIR_FLAGS = ("--columns", "--pairs-columns")
_READING = "num_nodes header format columns delimiter encoding bipartite directed multigraph"


def column(text: str) -> int | str:
    """A column's position from 0, or else its name."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else text


class AddColumns(Action):
    """Takes two names or two positions."""

    def __init__(self, option_strings: list[str], dest: str, help: str) -> None:
        super().__init__(option_strings, dest, nargs=2, metavar=("A", "B"), help=help)

    def __call__(
        self, parser: ArgumentParser, options: Namespace, values: Any, flag: str | None = None
    ) -> None:
        pair = list(map(column, values))
        setattr(options, self.dest, tuple(pair if type(pair[0]) is type(pair[1]) else values))


def split_column_pairs(arguments: Sequence[str]) -> list[str]:
    """Rewrites `--columns A,B` as `--columns A B`. An option of one or two values would swallow GRAPH."""
    result: list[str] = []
    for argument in arguments:
        flag, equals, pair = argument.partition("=")
        if equals and flag in _PAIR_FLAGS:
            result += [flag, *pair.split(",")]
        else:
            result += argument.split(",") if result and result[-1] in _PAIR_FLAGS else [argument]
    return result


def add_graph(parser: ArgumentParser, help: str = GRAPH_HELP, nargs: Any = None) -> None:
    """Adds the graph's file, and how to read it."""
    parser.add_argument("graph", metavar="GRAPH", help=help, nargs=nargs)
    add = parser.add_argument_group("reading the graph").add_argument
    add(
        "--format", choices=FORMATS, metavar="NAME", help=f"{', '.join(FORMATS)} (default: as the file shows)"
    )
    add("--columns", action=AddColumns, help="the two ends, by name or by position from 0; also as A,B")
    add("--delimiter", type=_delimiter, metavar="TEXT", help="what stands between cells, such as :: or tab")
    add(
        "--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8, or UTF-16 with a byte-order mark)"
    )
    add("--num-nodes", type=int, metavar="N", help="take ids as the vertex numbers 0 to N-1, not as names")
    for flag, meaning in [
        ("--header", "the first row holds column names; needed only where it could be an edge"),
        ("--bipartite", "the two columns name different things, even where their ids are equal"),
        ("--directed", "direction counts in colours and hashes"),
        ("--multigraph", "repeated edges count in colours and hashes"),
    ]:
        add(flag, action=BooleanOptionalAction, help=f"whether {meaning}")


def _delimiter(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def add_search(parser: ArgumentParser, modes: Sequence[str] = SEARCH_MODES) -> None:
    """Adds --delta, --max-degree, and --mode if there are any to choose from."""
    parser.add_argument(
        "-d",
        "--delta",
        type=int,
        default=DEFAULT_DELTA,
        help=f"how many edges away to search, 1 to 255 (default: {DEFAULT_DELTA})",
    )
    if modes:
        parser.add_argument("-m", "--mode", choices=modes, default="bfs", help="the search (default: bfs)")
    parser.add_argument(
        "--max-degree",
        type=int,
        metavar="K",
        help="let no path pass through a vertex of more than K neighbours",
    )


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


def search_options(options: Namespace) -> dict[str, Any]:
    """The keywords for what `add_search` and `add_limits` added."""
    return {"delta": options.delta, "mode": options.mode, "max_degree": options.max_degree, **limits(options)}


def read(options: Namespace, path: str | None = None) -> Graph:
    """The graph that `add_graph` added."""
    return read_with_choices(options, path)[0]


def read_with_choices(
    options: Namespace, path: str | None = None, edge_column: int | str | None = None
) -> tuple[Graph, Request]:
    """The graph and how it was read. An empty file is most likely a failed export, so it is an error."""
    path = options.graph if path is None else path
    if is_store(path):
        raise ValueError(f"{path} is a store; this command needs the graph's file")
    choices = {name: getattr(options, name) for name in _READING.split()}
    graph, request = files.read_with_choices(path, edge_column=edge_column, **choices, **limits(options))
    if not graph.num_nodes:
        raise ValueError(f"{path}: the file holds no edges")
    for message in request.warnings:
        warnings.warn(message, stacklevel=1)
    return graph, request
