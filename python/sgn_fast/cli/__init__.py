"""The `sgn-fast` command.

A subcommand is a module listed in `COMMANDS`. Its docstring is its help, `add_arguments(parser)` declares
its options and `run(options)` does its work. Heavy imports belong inside `run`, so that `--help` stays quick.
"""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from . import _colour, _cuts, _draw, _estimate, _features, _hash, _info, _precompute, _verify
from ._options import split_column_pairs

COMMANDS = [_precompute, _estimate, _colour, _hash, _features, _cuts, _draw, _info, _verify]

_EXAMPLES = """examples:
  sgn-fast estimate edges.csv --delta 3
  sgn-fast precompute edges.csv edges.store --delta 3 --mode dfs
  sgn-fast colour edges.csv -o colours.csv
  sgn-fast features edges.csv --pairs candidates.csv -o features.parquet

'sgn-fast COMMAND --help' lists a command's options."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"sgn-fast: error: {message} (see '{self.prog} --help')\n")


def _parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="sgn-fast",
        description="Search around every vertex of a graph in a file.",
        epilog=_EXAMPLES,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"sgn-fast {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        name, about = module.__name__.rpartition("._")[2], module.__doc__ or ""
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _with_flags(message: str) -> str:
    """The library's advice, in the command's terms."""
    message = message.replace("Graph(source, multigraph=False)", "--no-multigraph")
    message = re.sub(r"(?<= )(max_memory|max_degree|num_nodes)=(?=\d)", r"\1 ", message)
    return re.sub(r"(?<= )(max|num)_(memory|degree|nodes)\b=?", r"--\1-\2", message)


def _say(kind: str, message: object) -> None:
    print(f"sgn-fast: {kind}:", *_with_flags(str(message)).splitlines(), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(split_column_pairs(sys.argv[1:] if arguments is None else arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return 130
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        return 1
    except MemoryError as error:
        _say("error", str(error) or "out of memory")
        return 1
    except (ValueError, ImportError) as error:
        _say("error", error)
        return 1
    except Exception as error:
        # Such as a thread that cannot start, or whatever a cluster's worker raised.
        _say("error", f"{type(error).__name__}: {error}")
        return 1
    return 0
