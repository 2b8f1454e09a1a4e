"""Runs the experiments that have no record yet, and prints the tables of docs/results.md.

python -m benches.experiments vertices graphs --data DATA --device cuda --workers 8
python -m benches.experiments --tables
"""

import argparse
import functools
import multiprocessing
import time
from pathlib import Path

from .runs import RECORDS, SPLITS, TASKS, Run, append_record, read_records, runs_of
from .tables import tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", help=f"any of {', '.join(TASKS)}")
    parser.add_argument(
        "--data", type=Path, default="data", help="holds node/*.npz and graph/*, or PyG's downloads"
    )
    parser.add_argument(
        "--records", type=Path, default=RECORDS, help="name an empty folder to run everything anew"
    )
    parser.add_argument("--sets", nargs="+", help="only these data sets")
    parser.add_argument("--models", nargs="+", help="only these models")
    parser.add_argument("--settings", nargs="+", type=int, help="only these places in the grid, from 0")
    parser.add_argument("--splits", type=int, default=SPLITS, help="only this many splits")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1, help="processes, of one thread each")
    parser.add_argument("--minutes", type=float, help="stop after this long; the next call carries on")
    parser.add_argument("--tables", action="store_true", help="print the tables")
    options = parser.parse_args()
    if unknown := set(options.tasks) - set(TASKS):
        parser.error(f"there is no task {unknown.pop()!r}")
    if options.tasks:
        run_missing(options)
    if options.tables or not options.tasks:
        print("\n\n".join(tables(options.records)))


def run_missing(options: argparse.Namespace) -> None:
    from .worker import perform

    started = time.monotonic()
    done = {run for task in options.tasks for run in read_records(options.records, task)}

    def place(run: Run) -> int:
        return TASKS[run.task].grid.index(run.settings)

    def wanted(run: Run) -> bool:
        filters = [(run.set, options.sets), (run.model, options.models), (place(run), options.settings)]
        return run.seed < options.splits and all(only is None or value in only for value, only in filters)

    missing = [run for task in options.tasks for run in runs_of(task) if run not in done and wanted(run)]
    # A time limit then leaves a smaller grid or fewer splits, rather than missing sets or models.
    missing.sort(key=lambda run: (place(run), run.seed))
    # The imports ask for CUDA, which a forked child then cannot use.
    with multiprocessing.get_context("spawn").Pool(options.workers) as pool:
        results = pool.imap_unordered(
            functools.partial(perform, data=options.data, device=options.device), missing
        )
        for count in range(len(missing)):
            try:
                run, score = results.next(
                    options.minutes and max(0, started + 60 * options.minutes - time.monotonic())
                )
            except multiprocessing.TimeoutError:
                print(f"Out of time, with {len(missing) - count} runs to go.")
                return
            append_record(options.records, run, score, options.device)
            print(
                f"{time.monotonic() - started:.0f} s:", *run, f"validation {score.validation:.1f}", flush=True
            )


if __name__ == "__main__":
    main()
