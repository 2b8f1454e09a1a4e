"""The experiments. Each is a module of this package that defines `EXPERIMENT`, with records of its name."""

import importlib

from .runs import Experiment

NAMES = [
    "vertices",
    "graphs",
    "swap",
    "cuts",
    "batches",
    "links",
    "vertex_trees",
    "kernel",
    "molecules",
    "molecule_trials",
]


def experiment_named(name: str) -> Experiment:
    return importlib.import_module(f".{name}", __package__).EXPERIMENT
