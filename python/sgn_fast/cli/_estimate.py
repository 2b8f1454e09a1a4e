"""Predict the size of a search, from a sample of its roots."""

from argparse import ArgumentParser, Namespace

from .._search import estimate
from ._options import add_graph, add_limits, add_search, read, search_options
from ._output import add_json, print_facts


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    add_search(parser)
    add_json(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    graph = read(options)
    size = estimate(graph, **search_options(options))
    print_facts(
        options,
        vertices=graph.num_nodes,
        pairs=size.num_pairs,
        bytes=size.nbytes,
        error_bytes=round(size.standard_error),
    )
