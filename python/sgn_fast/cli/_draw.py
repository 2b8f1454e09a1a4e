"""Write an interactive page of a graph's searches and colours.

The page needs no network or server. Two graphs stand side by side, under a verdict on whether they are
separated. Past 300 vertices or 3,000 edges, pass --root to draw that vertex's ball.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..explorer import CASES, draw
from ._options import GRAPH_HELP, add_graph, add_limits, add_search, limits, read
from ._output import open_output


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, f"{GRAPH_HELP}; give two to compare them", nargs="*")
    parser.add_argument(
        "--case", choices=CASES, metavar="NAME", help=f"in place of GRAPH: {', '.join(CASES)}"
    )
    parser.add_argument("--root", metavar="NAME", help="the vertex to search from, as the file names it")
    add_search(parser)
    # A case brings its own.
    parser.set_defaults(delta=None, mode=None)
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--out", "--output", dest="output", metavar="FILE", required=True, help="the page; - for stdout"
    )
    group.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    add_limits(parser)


def run(options: Namespace) -> None:
    if len(options.graph) not in ((0,) if options.case else (1, 2)):
        raise ValueError("give one graph, two graphs to compare, or --case alone")
    with open_output(options) as file:
        first, *others = [read(options, path) for path in options.graph] or [options.case]
        titles = [Path(path).name for path in options.graph]
        figure = draw(
            first,
            options.delta,
            options.mode,
            options.root,
            max_degree=options.max_degree,
            other=others[0] if others else None,
            titles=(titles if len(set(titles)) == len(titles) else options.graph) or None,
            **limits(options),
        )
        file.write(figure.html.encode(errors="surrogateescape"))
