"""Colour the vertices by their surroundings.

Prints CSV with the columns vertex and colour. Colours are numbered from 0, and mean nothing between runs on
different graphs: use 'hash --vertices' for that. No pairs are kept, so memory follows the graph's size.
"""

from argparse import ArgumentParser, Namespace

from .._checks import COLOUR_MODES
from .._colours import colour
from .options import add_graph, add_limits, add_search, limits, read
from .output import add_output, cells, open_output, values, write_table


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    add_search(parser, COLOUR_MODES)
    parser.add_argument("--rounds", type=int, metavar="K", help="stop after K rounds (default: when stable)")
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    with open_output(options) as file:
        graph = read(options)
        colours = colour(graph, options.delta, options.mode, rounds=options.rounds, **limits(options))
        write_table(
            file, ["vertex", "colour"], zip(cells(options, graph.names), values(colours), strict=True)
        )
