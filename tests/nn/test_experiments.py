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
    from benches.experiments.runs import RECORDS
    from benches.experiments.tables import tables

    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert all(table + "\n\n" in page for table in tables(RECORDS))


def test_settings_are_chosen_on_validation_from_equal_budgets():
    from benches.experiments.runs import TASKS, Run, Score
    from benches.experiments.tables import chosen_scores

    task, records = TASKS["graphs"], {}
    for settings, validation, test in zip(task.grid, [70, 80, 90], [99, 50, 98], strict=True):
        for model in task.models[: 1 if validation == 90 else None]:
            records |= {
                Run("graphs", "DD", model, settings, seed): Score(1, validation, 0, test) for seed in (0, 1)
            }
    assert chosen_scores("graphs", records, "DD", task.grid) == (
        "2 × 2",
        {model: [50, 50] for model in task.models},
    )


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
        "set,model,settings,seed,epoch,validation,validation_loss,test,device\n"
        "texas,SGN-BF,reach=2 drop=.5 wd=5e-5,0,1,2,3,4,cpu\n"
    )
    options = [
        "--data",
        tmp_path,
        "--records",
        tmp_path,
        *["--sets", "texas", "--models", "SGN-BF", "--settings", "0", "--splits", "2"],
    ]
    subprocess.run([sys.executable, "-m", "benches.experiments", "vertices", *options], cwd=ROOT, check=True)
    _, kept, new = (line.split(",") for line in (tmp_path / "vertices.csv").read_text().splitlines())
    assert (kept[3:6], new[3], new[5]) == (["0", "1", "2"], "1", "100")
