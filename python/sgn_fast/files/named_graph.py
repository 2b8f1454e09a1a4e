"""The name under which pickles from 0.1 look for what `read_graph` returns."""

from .._graph import Graph

NamedGraph = Graph
