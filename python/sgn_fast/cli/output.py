"""Results for people and for programs: facts as lines or JSON, and tables as CSV."""

from __future__ import annotations

import csv
import json
import os
import re
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from numpy.typing import NDArray

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_LEFT_ALONE = re.compile(
    rf"[=+\-@'#＝＋－＠\s].*|true|false|[$£€(.]*\d[-+\d\s.,:/%e)$£€]*(?:[ap]m?)?|\d{{4}}-\d\d-\d\dt.*"
    rf"|\d*[-/ ]?{_MONTH}[-/ ]?\d[-\d/, ]*|\d+[-/ ]?{_MONTH}",
    re.IGNORECASE | re.DOTALL,
)
# Spreadsheets keep 15 digits.
_SAFE_INTEGER = re.compile("0|-?[1-9][0-9]{0,14}")
_ROWS_AT_ONCE = 1 << 16


def add_json(parser: ArgumentParser) -> None:
    """Adds the option that `print_facts` reads."""
    parser.add_argument("--json", action="store_true", help="print one JSON object, for programs")


def print_facts(options: Namespace, **facts: Any) -> None:
    """Prints a few named values."""
    if options.json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        text = f"{value:,}" if isinstance(value, int) else value
        if name.endswith("bytes") and value >= 1024:
            power = min((value.bit_length() - 1) // 10, 5)
            text += f" ({value / 1024**power:.1f} {' KMGTP'[power]}iB)"
        print(f"{name.replace('_', ' ') + ':':<12} {text}")


def add_output(parser: ArgumentParser) -> None:
    """Adds the options that `open_output` and `cells` read."""
    group = parser.add_argument_group("output")
    group.add_argument("-o", "--output", metavar="FILE", help="write to this file (default: stdout)")
    group.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    group.add_argument(
        "--exact-names",
        action="store_true",
        help="do not put ' before names that a spreadsheet would run or change, such as =A1 and 007",
    )


@contextmanager
def open_output(options: Namespace) -> Iterator[TextIO]:
    """Where results go: whole or not at all. Open it before the work, so that a bad path costs nothing."""
    if options.output in (None, "-"):
        yield sys.stdout
        return
    path = Path(options.output)
    is_device = path.exists() and not path.is_file()
    if path.is_file():
        inputs = options.graph if isinstance(options.graph, list) else [options.graph]
        if any(map(path.samefile, inputs)):
            raise FileExistsError(f"{path} is the input; choose another output")
        if not options.overwrite:
            raise FileExistsError(f"{path} exists; choose another output, or pass --overwrite")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for {path.name}")
    draft = path if is_device else Path(f"{path.resolve()}.{os.getpid()}.part")
    try:
        with draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
        if not is_device:
            draft.replace(path.resolve())
    finally:
        if not is_device:
            draft.unlink(missing_ok=True)


def cells(options: Namespace, names: NDArray[Any]) -> Iterator[Any]:
    """Vertex names as CSV cells that a spreadsheet leaves as they are."""
    is_safe = names.dtype.kind == "i" and -(10**15) < names.min(initial=0) <= names.max(initial=0) < 10**15
    return values(names) if is_safe or options.exact_names else map(_as_text, values(names))


def _as_text(name: Any) -> str:
    text = str(name)
    return "'" + text if _NOT_LEFT_ALONE.fullmatch(text) and not _SAFE_INTEGER.fullmatch(text) else text


def values(array: NDArray[Any]) -> Iterator[Any]:
    """An array's entries as Python objects, never all at once."""
    for start in range(0, len(array), _ROWS_AT_ONCE):
        yield from array[start : start + _ROWS_AT_ONCE].tolist()


def write_table(file: TextIO, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Writes CSV under a header."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(rows)
