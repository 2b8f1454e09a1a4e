"""Draws what `cargo bench` measured into docs/images/scaling.png, and prints each study's growth."""

import json
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from harness import heading, row
from matplotlib.ticker import EngFormatter

ROOT = Path(__file__).parent.parent
TITLES = {
    "grid vertices": "vertices (grid, δ=3)",
    "random vertices": "vertices (random, d=6, δ=2)",
    "degree": "mean degree d (δ=2)",
    "delta": "δ (random, d=4)",
    "threads": "threads (random, d=8, δ=3)",
}
MARKERS = {"bfs": "o", "dfs": "s", "bfs colours, one round": "^"}


def measurements() -> dict[tuple[str, str], np.ndarray]:
    """For each study and function, the rows of parameters, seconds and pairs."""
    points = defaultdict(list)
    for file in ROOT.glob("target/criterion/**/new/benchmark.json"):
        about = json.loads(file.read_text())
        seconds = json.loads(file.with_name("estimates.json").read_text())["median"]["point_estimate"] / 1e9
        point = int(about["value_str"]), seconds, about["throughput"]["Elements"]
        points[about["group_id"], about["function_id"]].append(point)
    return {key: np.array(sorted(found)).T for key, found in points.items()}


def growth(study: str, parameters: np.ndarray, values: np.ndarray) -> str:
    if study == "delta":
        return f"{np.exp(np.polyfit(parameters, np.log(values), 1)[0]):.1f}^δ"
    return f"x^{np.polyfit(np.log(parameters), np.log(values), 1)[0]:.2f}"


if __name__ == "__main__":
    measured = measurements()
    figure, axes = plt.subplots(2, len(TITLES), figsize=(14, 5), sharex="col", layout="constrained")
    heading("x", "Pairs", *(f"Time, {name}" for name in MARKERS))
    for (study, title), (above, below) in zip(TITLES.items(), axes.T, strict=True):
        fits = []
        for name, marker in MARKERS.items():
            parameters, seconds, pairs = measured[study, name]
            above.plot(parameters, seconds * 1e3, marker=marker, label=name)
            below.plot(parameters, pairs / seconds / 1e6, marker=marker)
            fits.append(growth(study, parameters, seconds))
        row(title, growth(study, parameters, pairs), *fits)
        above.set(yscale="log", xscale="linear" if study in ("delta", "threads") else "log")
        below.set(xlabel=title, ylim=(0, None))
        below.set_xticks(parameters, list(map(EngFormatter(sep=""), parameters)))
        below.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes[0, 0].set(ylabel="ms")
    figure.legend(axes[0, 0].lines, MARKERS, loc="outside upper center", ncols=len(MARKERS))
    axes[1, 0].set(ylabel="million pairs a second")
    figure.savefig(ROOT / "docs/images/scaling.png", dpi=90)
