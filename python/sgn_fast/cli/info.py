"""Describe a store, or say how a graph's file is read."""

import os
from argparse import ArgumentParser, Namespace

from .._graphs import as_graph
from .._job import new_job
from ..store import Store, load
from .options import GRAPH_HELP, add_graph, add_limits, read
from .output import add_json, print_facts


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser, f"a store; or {GRAPH_HELP}")
    add_json(parser)
    add_limits(parser)


def run(options: Namespace) -> None:
    if os.path.isdir(options.graph):
        print_store(options, load(options.graph))
        return
    graph = read(options)
    print_facts(
        options,
        vertices=graph.num_nodes,
        edges=as_graph(graph, None, new_job(options.threads, options.max_memory)).num_edges,
        rows=graph.edge_index.shape[1],
        first_name=str(graph.names[0]),
        last_name=str(graph.names[-1]),
    )


def print_store(options: Namespace, store: Store) -> None:
    """Prints a store's settings and sizes."""
    print_facts(
        options,
        mode=store.mode,
        delta=store.delta,
        vertices=store.num_nodes,
        edges=store.num_edges,
        roots=store.num_roots,
        pairs=store.num_pairs,
        shards=store.num_shards,
        bytes=store.nbytes,
    )
