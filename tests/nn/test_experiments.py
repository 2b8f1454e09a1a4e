"""The experiments' runner: it resumes, it never chooses on test data, and the docs show its records."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import GCN, GCNConv, SAGEConv

from sgn_fast.nn import SGN, SGNConv

ROOT = Path(__file__).parents[2]
# A triangle with a tail, and a vertex alone.
EDGES = torch.tensor([[0, 1, 2, 2, 1, 2, 0, 3], [1, 2, 0, 3, 0, 1, 2, 2]])


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_the_docs_show_the_records():
    from benches.experiments.registry import NAMES, experiment_named
    from benches.experiments.runs import RECORDS, read_records

    for name in NAMES:
        experiment = experiment_named(name)
        if records := read_records(RECORDS / f"{name}.csv"):
            page = (ROOT / "docs" / experiment.page).read_text(encoding="utf-8")
            for table in experiment.tables(records):
                assert table + "\n" in page, name


def test_settings_are_chosen_on_validation_from_equal_budgets():
    from benches.experiments.runs import Run, Score
    from benches.experiments.tables import tested, tuned

    records = {
        Run("set", model, settings, seed): Score(1, validation, 0, test)
        for settings, validation, test, models in [
            ("a", 70, 99, "AB"),
            ("b", 80, 50, "AB"),
            ("c", 90, 98, "A"),
        ]
        for model in models
        for seed in (0, 1)
    }
    budget, scores = tuned(records, "set", "AB")
    assert (budget, tested(scores["A"]), tested(scores["B"])) == ("2 × 2", [50, 50], [50, 50])


def test_the_mode_is_chosen_on_each_splits_validation_data():
    from benches.experiments.runs import Run, Score
    from benches.experiments.tables import comparison

    scores = {"SGN-BF": [(80, 50), (60, 90)], "SGN-DF": [(70, 90), (70, 60)], "GCN": [(0, 52), (0, 62)]}
    records = {
        Run("set", model, "a", seed): Score(1, validation, 0, test)
        for model, splits in scores.items()
        for seed, (validation, test) in enumerate(splits)
    }
    row = comparison(records, {"set": "Set"}, ["GCN"]).splitlines()[-1].split(" | ")
    assert (row[2], row[-1]) == ("55.0 ± 7.1", "-2.0 ± 0.0 (miss) |")


@pytest.mark.parametrize(("norm", "jk", "classes"), [(None, None, 3), ("batch_norm", "cat", None)])
def test_the_controls_frame_is_sgns(norm, jk, classes):
    from benches.experiments.controls import Frame

    options, x, outputs = {"dropout": 0.5, "norm": norm, "jk": jk}, torch.randn(5, 4), []
    ours = SGN(4, 64, 2, classes, input_dropout=0, **options)
    frame = Frame(SGNConv, 4, 64, 2, classes, **options)
    frame.load_state_dict(ours.state_dict())
    for model in (ours, frame):
        torch.manual_seed(0)
        outputs.append(model(x, EDGES))
    assert_close(*outputs)


def test_the_controls_are_pygs():
    from benches.experiments.controls import GCNLayer, Means, PlainGCN, SAGELayer

    x, means = torch.randn(5, 4, requires_grad=True), Means.of(EDGES, 5, "cpu")
    for ours, theirs in [
        (GCNLayer(4, 3), GCNConv(4, 3)),
        (SAGELayer(4, 3), SAGEConv(4, 3)),
        (PlainGCN(4, 8, 3, 2, 0), GCN(4, 8, 3, 2)),
    ]:
        ours.load_state_dict(theirs.state_dict())
        outputs = ours(x, means), theirs(x, EDGES)
        assert_close(*outputs)
        assert_close(*(torch.autograd.grad(out.square().sum(), x) for out in outputs))


def test_auc_is_the_share_of_pairs_in_the_right_order():
    from benches.experiments.training import roc_auc

    logits = torch.tensor([[0.0, 1], [5, 7], [1, 3], [0, 3], [9, 9]])
    # Of the margins 2 and 3 against 1, 2 and 0, one pair ties and five are right.
    assert roc_auc((logits, torch.tensor([0, 1, 0, 1, 0]))).item() == pytest.approx(100 * 5.5 / 6)


def test_a_second_call_runs_what_is_missing_on_the_published_split(tmp_path):
    from benches.experiments.vertices import WORD_GRID

    (tmp_path / "node").mkdir()
    vertices = np.arange(24)
    part = (vertices // 8 + np.arange(10)[:, None]) % 3
    np.savez(
        tmp_path / "node" / "actor.npz",
        edge_index=[vertices, vertices % 2],
        # Split 1 tests on vertices 8 to 15, whose labels alone are the wrong way round.
        y=(vertices + (vertices // 8 == 1)) % 2,
        x_data=np.ones(24),
        x_indices=vertices % 2,
        x_indptr=np.arange(25),
        x_shape=[24, 2],
        **{f"{name}_masks": part == index for index, name in enumerate(["train", "val", "test"])},
    )
    (tmp_path / "vertices.csv").write_text(
        "set,model,settings,seed,epoch,validation,validation_loss,test,notes,device,seconds\n"
        f"actor,SGN-BF,{WORD_GRID[0]},0,1,2,3,4,,cpu,1\n"
    )
    options = ["--data", tmp_path, "--records", tmp_path]
    options += ["--sets", "actor", "--models", "SGN-BF", "--settings", WORD_GRID[0], "--seeds", "0", "1"]
    subprocess.run([sys.executable, "-m", "benches.experiments", "vertices", *options], cwd=ROOT, check=True)
    _, kept, new = (line.split(",") for line in (tmp_path / "vertices.csv").read_text().splitlines())
    assert (kept[3:6], new[3], new[5], new[7]) == (["0", "1", "2"], "1", "100", "0")
