"""Hash whole graphs, or each vertex of one, comparably between runs.

Prints a hash and a file name for each graph. Graphs with different hashes are not isomorphic; equal hashes
do not prove that they are. With --vertices, prints CSV with the columns vertex and hash.
"""

from argparse import ArgumentParser, Namespace

from .._checks import COLOUR_MODES
from .._colours import graph_hash, vertex_hash
from .options import add_graph, add_limits, add_search, limits, read
from .output import add_output, cells, open_output, values, write_table


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, nargs="+")
    add_search(parser, COLOUR_MODES)
    parser.add_argument("--vertices", action="store_true", help="hash each vertex; needs --rounds")
    parser.add_argument("--rounds", type=int, metavar="K", help="stop after K rounds (default: when stable)")
    add_output(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    if options.vertices and options.rounds is None:
        raise ValueError("--vertices needs --rounds, since only hashes of equally many rounds are comparable")
    if options.vertices and len(options.graph) > 1:
        raise ValueError("--vertices takes one graph at a time")
    search = options.delta, options.mode
    keywords = {"rounds": options.rounds, **limits(options)}
    with open_output(options) as file:
        for path in options.graph:
            graph = read(options, path)
            if options.vertices:
                hashes = vertex_hash(graph, *search, **keywords)
                # In decimal, a spreadsheet would round them.
                texts = (f"0x{number % 2**64:016x}" for number in values(hashes))
                write_table(file, ["vertex", "hash"], zip(cells(options, graph.names), texts, strict=True))
            else:
                print(f"{graph_hash(graph, *search, **keywords)}  {path}", file=file)
