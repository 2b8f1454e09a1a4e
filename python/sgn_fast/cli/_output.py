"""Results for people and for programs: facts as lines or JSON, and the file that output goes to."""

from __future__ import annotations

import json
import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..store import is_store

_WORDS = {"True": "yes", "False": "no", "None": "none"}


def add_json(parser: ArgumentParser) -> None:
    """Adds the option that `print_facts` reads."""
    parser.add_argument("--json", action="store_true", help="print one JSON object, for programs")


def print_facts(options: Namespace, **facts: Any) -> None:
    """Prints a few named values."""
    if options.json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        text = _WORDS.get(repr(value)) or (f"{value:,}" if isinstance(value, int) else value)
        if isinstance(value, list):
            text = ", ".join(map(str, value))
        if name == "separator":
            text = {" ": "spaces or tabs", "\t": "tab"}.get(value, repr(value))
        if name.endswith("bytes") and value >= 1024:
            power = min((value.bit_length() - 1) // 10, 5)
            text += f" ({value / 1024**power:.1f} {' KMGTP'[power]}iB)"
        print(f"{name.replace('_', ' ') + ':':<12} {text}")


def add_output(parser: ArgumentParser) -> None:
    """Adds the options that `open_output` and `open_table` read."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", metavar="FILE", help="write to this file, as Parquet if it ends in .parquet"
    )
    group.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    group.add_argument(
        "--exact-names",
        action="store_true",
        help="do not put ' before names that a spreadsheet would run or change, such as =A1 and 007",
    )


@contextmanager
def open_output(options: Namespace) -> Iterator[IO[bytes]]:
    """Where results go: whole or not at all. Open it before the work, so that a bad path costs nothing."""
    if options.output in (None, "-"):
        yield sys.stdout.buffer
        return
    path = Path(options.output)
    is_device = path.exists() and not path.is_file()
    if path.is_file():
        if any(map(path.samefile, _inputs(options))):
            raise FileExistsError(f"{path} is the input; choose another output")
        if not options.overwrite:
            raise FileExistsError(f"{path} exists; choose another output, or pass --overwrite")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for {path.name}")
    # Hidden, so that it is not taken for a part of the input.
    draft = path if is_device else path.resolve().with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
        if not is_device:
            draft.replace(path.resolve())
    finally:
        if not is_device:
            draft.unlink(missing_ok=True)


def is_parquet(options: Namespace) -> bool:
    return str(options.output).lower().endswith((".parquet", ".pq"))


def _inputs(options: Namespace) -> Iterator[str]:
    from ..files._parts import list_parts

    for name in ("graph", "pairs", "vertex_labels"):
        value = getattr(options, name, None) or []
        for path in value if isinstance(value, list) else [value]:
            yield from filter(os.path.exists, [path] if is_store(path) else list_parts(path))
