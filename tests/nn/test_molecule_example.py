"""The molecule example, and the experiment that is built on its model."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Batch


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from examples import molecules

    return molecules


@pytest.fixture
def run(example, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["molecules.py", *map(str, arguments)])
        example.main()
        return capsys.readouterr().out

    return run


def test_the_example_learns(run):
    assert float(re.findall(r"([\d.]+)%", run())[-1]) >= 85


def test_a_saved_model_scores_each_molecule_as_if_alone(example, tmp_path):
    molecules = [example.made_up() for _ in range(12)]
    predictor = example.fit(molecules[:8], molecules[8:], epochs=1, virtual_node=True)
    predictor.save(tmp_path / "model.pt")
    loaded = example.Predictor.load(tmp_path / "model.pt")
    assert_close(torch.cat([loaded.predict([each]) for each in molecules]), predictor.predict(molecules))


def test_from_a_table_of_smiles_to_scores(example, run, tmp_path):
    pytest.importorskip("rdkit")
    phenol = example.from_smiles("Oc1ccccc1")
    assert phenol.x[:2].tolist() == [[7, 0, 2, 5, 1, 0, 1, 0, 0], [5, 0, 3, 5, 0, 0, 1, 1, 1]]
    assert phenol.edge_attr[:2].tolist() == [[0, 0, 1], [3, 0, 1]]

    table, model = tmp_path / "table.csv", tmp_path / "model.pt"
    rows = [f"{'C' * size}{end},{int(end == 'O')}\n" for size in range(1, 5) for end in "CO"]
    table.write_text("smiles,alcohol\n" + "".join(rows * 20))
    run("--csv", table, "--target", "alcohol", "--epochs", 15, "--model", model)
    scores = [
        float(line.split()[1]) for line in run("--model", model, "--score", "CCO", "CCC", "C").splitlines()
    ]
    assert scores[0] > 0.5 > scores[1]
    assert 0 <= scores[2] <= 1
    table.write_text("smiles,y\nCC,1\nC(C,0\n")
    with pytest.raises(ValueError, match=r"line 3: RDKit finds no molecule in the SMILES 'C\(C'"):
        run("--csv", table)


def test_the_experiment_gives_controls_as_many_parameters_and_trials_no_test_score(example, tmp_path):
    from benches.experiments.molecule_sets import Molecules
    from benches.experiments.molecule_training import score
    from benches.experiments.runs import Run

    graphs = [example.made_up() for _ in range(12)]
    whole, parts = Batch.from_data_list(graphs), np.arange(12).reshape(3, 4)
    (tmp_path / "graph").mkdir()
    arrays = {"edge_index": whole.edge_index, "node_attr": whole.x, "edge_attr": whole.edge_attr}
    arrays |= {
        "node_ptr": whole.ptr,
        "y": whole.y.float(),
        "train": parts[0],
        "val": parts[1],
        "test": parts[2],
    }
    np.savez(tmp_path / "graph" / "ogbg-molesol.npz", **arrays)
    cut = Molecules(tmp_path, "molesol", "", 0).batch(torch.tensor([7, 2]))
    expected = Batch.from_data_list([graphs[7], graphs[2]])
    for name in ("x", "edge_index", "edge_attr", "batch"):
        assert cut[name].equal(expected[name])

    ours = score(Run("molesol", "SGN+cycles", "epochs=1", 0), tmp_path, "cpu", tested=False)
    theirs = score(Run("molesol", "GINE+cycles", "epochs=1", 0), tmp_path, "cpu")
    assert (math.isnan(ours.test), math.isnan(theirs.test)) == (True, False)
    sizes = [int(re.search(r"parameters=(\d+)", each.notes)[1]) for each in (ours, theirs)]
    assert sizes[0] <= sizes[1] < 1.03 * sizes[0]
