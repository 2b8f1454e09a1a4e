"""Colour the vertices by their surroundings.

Writes a table with the columns vertex and colour. Colours are numbered from 0, and mean nothing between runs
on different graphs: use 'hash --vertices' for that. No pairs are kept, so memory follows the graph's size.
"""

from argparse import ArgumentParser, Namespace

import numpy as np

from .._checks import COLOUR_MODES
from .._colours import colour
from .._graph import names_or_numbers
from ._labels import add_labels, read_labelled
from ._options import add_graph, add_limits, add_search, search_options
from ._output import add_output


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    add_search(parser, COLOUR_MODES)
    parser.add_argument("--rounds", type=int, metavar="K", help="stop after K rounds (default: when stable)")
    add_labels(parser)
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    from ._tables import Vertices, open_table

    with open_table(options) as table:
        graph, labels = read_labelled(options)
        colours = colour(graph, rounds=options.rounds, **labels, **search_options(options))
        table.names = names_or_numbers(graph)
        table.write({"vertex": Vertices(np.arange(len(colours))), "colour": colours})
