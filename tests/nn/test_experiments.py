"""The experiments' runner: it resumes, it never chooses on test data, and the docs show its records."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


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


def test_a_second_call_runs_only_what_is_missing(tmp_path):
    (tmp_path / "node").mkdir()
    vertices = np.arange(20)
    features = {
        "x_data": np.ones(20),
        "x_indices": vertices % 2,
        "x_indptr": np.arange(21),
        "x_shape": [20, 2],
    }
    np.savez(
        tmp_path / "node" / "texas.npz",
        edge_index=[vertices, vertices - vertices % 2],
        y=vertices % 2,
        **features,
    )
    (tmp_path / "vertices.csv").write_text(
        "set,model,settings,seed,epoch,validation,validation_loss,test,notes,device,seconds\n"
        "texas,SGN-BF,reach=2 drop=.5 wd=5e-5,0,1,2,3,4,,cpu,1\n"
    )
    options = [
        "--data",
        tmp_path,
        "--records",
        tmp_path,
        *[
            "--sets",
            "texas",
            "--models",
            "SGN-BF",
            "--settings",
            "reach=2 drop=.5 wd=5e-5",
            "--seeds",
            "0",
            "1",
        ],
    ]
    subprocess.run([sys.executable, "-m", "benches.experiments", "vertices", *options], cwd=ROOT, check=True)
    _, kept, new = (line.split(",") for line in (tmp_path / "vertices.csv").read_text().splitlines())
    assert (kept[3:6], new[3], new[5]) == (["0", "1", "2"], "1", "100")
