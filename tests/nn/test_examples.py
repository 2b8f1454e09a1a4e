import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("precompute_to_model", 95),
        ("vertex_classification", 85),
        ("graph_classification", 95),
        ("large_graph", 90),
    ],
)
def test_the_example_runs_and_learns(name, least, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [name])
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert float(re.findall(r"([\d.]+)%", capsys.readouterr().out)[-1]) >= least
