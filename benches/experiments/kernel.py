"""An SVM on the normalised subtree kernel of `colour_counts`, over Errica et al.'s folds."""

import functools
from pathlib import Path

import numpy as np

import sgn_fast

from .runs import Experiment, Records, Run, Score, every_run
from .sets import fold_of, graph_set
from .tables import markdown, spread, tested, tuned

SETS = ["NCI1"]
DELTAS = {"1-WL (δ=1)": 1, "bfs δ=2": 2}
GRID = [f"rounds={rounds} C={cost}" for rounds in (7, 5, 3) for cost in (10, 100)]


@functools.lru_cache(len(DELTAS))
def kernel_of(folder: Path, name: str, delta: int, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """The kernel between all graphs, which reads no class, and the classes."""
    graphs = graph_set(folder, name)
    counts = sgn_fast.colour_counts(graphs, delta, rounds=rounds, node_attr="x", threads=1)
    kernel = (counts @ counts.T).toarray().astype(float)
    norms = np.sqrt(kernel.diagonal())
    return kernel / norms / norms[:, None], np.array([int(graph.y) for graph in graphs])


def score(run: Run, folder: Path, _: str) -> Score:
    from sklearn.svm import SVC

    kernel, y = kernel_of(folder, run.set, DELTAS[run.model], int(run.setting("rounds")))
    training, validation, test = fold_of(folder, run.set, run.seed)

    def accuracy(known: list[int], held: list[int]) -> float:
        machine = SVC(C=run.setting("C"), kernel="precomputed").fit(kernel[np.ix_(known, known)], y[known])
        return 100 * machine.score(kernel[np.ix_(held, known)], y[held])

    return Score(0, accuracy(training, validation), 0, accuracy(training + validation, test))


def tables(records: Records) -> list[str]:
    rows = []
    for name in SETS:
        budget, scores = tuned(records, name, list(DELTAS))
        if scores:
            rows.append([name, budget, *(spread(tested(each)) for each in scores.values())])
    return [markdown(["Set", "Folds × settings", *DELTAS], rows)]


EXPERIMENT = Experiment(list(every_run(SETS, list(DELTAS), GRID)), score, tables, "features.md")
