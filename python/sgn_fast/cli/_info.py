"""Describe a store, or say how a graph's file is read."""

from argparse import ArgumentParser, Namespace

from .._graph import as_graph
from .._job import new_job
from ..store import Store, is_store, load
from ._options import GRAPH_HELP, add_graph, add_limits, read_with_choices
from ._output import add_json, print_facts


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, f"a store; or {GRAPH_HELP}")
    add_json(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    if is_store(options.graph):
        print_store(options, load(options.graph))
        return
    graph, request = read_with_choices(options)
    num_edges = as_graph(graph, None, new_job(options.threads, options.max_memory)).num_edges
    names = graph.listing.names
    print_facts(
        options,
        **request.chosen,
        directed=graph.directed,
        multigraph=graph.multigraph,
        vertices=graph.num_nodes,
        edges=num_edges,
        rows=graph.listing.edge_index.shape[1],
        first_name=str(names[0]),
        last_name=str(names[-1]),
    )


def print_store(options: Namespace, store: Store) -> None:
    """Prints a store's settings and sizes."""
    print_facts(
        options,
        mode=store.mode,
        delta=store.delta,
        max_degree=store.max_degree,
        vertices=store.num_nodes,
        edges=store.num_edges,
        roots=store.num_roots,
        pairs=store.num_pairs,
        shards=store.num_shards,
        bytes=store.nbytes,
    )
