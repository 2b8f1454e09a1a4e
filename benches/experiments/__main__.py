"""Does the runs that have no record yet, or prints the tables that the docs show.

python -m benches.experiments vertices graphs --data DATA --device cuda --workers 8
python -m benches.experiments vertices --tables
"""

import argparse
import functools
import math
import multiprocessing
import sys
import time
from pathlib import Path

from .registry import NAMES, experiment_named
from .runs import RECORDS, Run, append_record, read_records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiments", nargs="+", choices=NAMES)
    parser.add_argument("--tables", action="store_true", help="print the tables, and run nothing")
    parser.add_argument("--data", type=Path, default="data", help="the data folder")
    parser.add_argument(
        "--records", type=Path, default=RECORDS, help="name an empty folder to run everything anew"
    )
    parser.add_argument("--sets", nargs="+", help="only these data sets")
    parser.add_argument("--models", nargs="+", help="only these models")
    parser.add_argument("--settings", nargs="+", help="only these settings, as the records spell them")
    parser.add_argument("--seeds", nargs="+", type=int, help="only these seeds or splits, from 0")
    parser.add_argument(
        "--share",
        nargs=2,
        type=int,
        default=(0, 1),
        metavar=("I", "N"),
        help="only every Nth run, from run I",
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1, help="processes, of one thread each")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no run after this long")
    options = parser.parse_args()
    if not options.tables:
        sys.exit(run_missing(options))
    for name in options.experiments:
        for table in experiment_named(name).tables(read_records(options.records / f"{name}.csv")):
            print(table, end="\n\n")


def missing_runs(name: str, options: argparse.Namespace) -> list[Run]:
    filters = options.sets, options.models, options.settings, options.seeds
    wanted = [
        run
        for run in experiment_named(name).runs
        if all(only is None or value in only for value, only in zip(run, filters, strict=True))
    ]
    done, (first, step) = read_records(options.records / f"{name}.csv"), options.share
    return [run for run in wanted[first::step] if run not in done]


def run_missing(options: argparse.Namespace) -> str | None:
    """Gives a message if any run failed."""
    from .worker import perform

    started, failures = time.time(), 0
    work = functools.partial(
        perform, data=options.data, device=options.device, deadline=started + 60 * options.minutes
    )
    # The imports ask for CUDA, which a forked child then cannot use.
    with multiprocessing.get_context("spawn").Pool(options.workers) as pool:
        jobs = [(name, run) for name in options.experiments for run in missing_runs(name, options)]
        for name, run, score, seconds in filter(None, pool.imap_unordered(work, jobs)):
            if score is None:
                failures += 1
            else:
                append_record(options.records / f"{name}.csv", run, score, options.device, seconds)
            outcome = "failed" if score is None else f"validation {score.validation:.4g}"
            print(f"{time.time() - started:.0f} s:", name, *run, outcome, flush=True)
    return f"{failures} runs failed." if failures else None


if __name__ == "__main__":
    main()
