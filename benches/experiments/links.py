"""Link prediction by boosted trees on `pair_features`. Only a split's training links are searched."""

from pathlib import Path
from statistics import mean

import numpy as np

import sgn_fast

from .runs import Experiment, Records, Run, Score, every_run
from .tables import markdown, spread, tested, tuned
from .trees import boosted_trees

# Zhang and Chen (2018), on their own draws of the splits, as later papers quote it.
SEAL = {"USAir": 96.6, "NS": 98.9, "PB": 94.7, "Power": 87.6, "Router": 96.4}
TREES, COMMON = "Trees on pair features", "Common neighbours"
GRID = ["delta=2", "delta=3", "delta=6"]


def score(run: Run, folder: Path, _: str) -> Score:
    from sklearn.metrics import roc_auc_score

    arrays = np.load(folder / "link" / f"{run.set}.npz")
    graph = sgn_fast.Graph(arrays["train_pos"][run.seed], int(arrays["num_nodes"]))

    def described(part: str) -> tuple[np.ndarray, np.ndarray]:
        links, others = (arrays[f"{part}_{kind}"][run.seed] for kind in ("pos", "neg"))
        pairs = np.hstack([links, others])
        found = sgn_fast.pair_features(graph, pairs, int(run.setting("delta")), symmetric=True, threads=1)
        return found.values, (np.arange(len(found)) < links.shape[1]).astype(int)

    (x, y), test = described("train"), described("test")
    held = np.random.default_rng(run.seed).random(len(y)) < 0.15
    if run.model == COMMON:
        return Score(
            0, 100 * roc_auc_score(y[held], x[held, 0]), 0, 100 * roc_auc_score(test[1], test[0][:, 0])
        )
    settings = {"max_iter": 150, "learning_rate": 0.06, "max_leaf_nodes": 15, "max_features": 0.3}
    return boosted_trees((x[~held], y[~held]), (x[held], y[held]), test, by_auc=True, **settings)


def tables(records: Records) -> list[str]:
    rows = []
    for name, published in SEAL.items():
        (budget, ours), (_, control) = (tuned(records, name, [model]) for model in (TREES, COMMON))
        if ours and control:
            scores = tested(ours[TREES])
            cells = [spread(scores), spread(tested(control[COMMON])), str(published)]
            rows.append([name, budget, *cells, f"{mean(scores) - published:+.1f}"])
    return [
        markdown(["Graph", "Splits × settings", TREES, COMMON, "SEAL, published", "Lead over SEAL"], rows)
    ]


# Common neighbours have no setting.
RUNS = [*every_run(list(SEAL), [COMMON], ["delta=1"]), *every_run(list(SEAL), [TREES], GRID)]
EXPERIMENT = Experiment(RUNS, score, tables, "features.md")
