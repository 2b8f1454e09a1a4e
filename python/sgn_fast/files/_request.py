"""What the caller asks of a reader, and the errors that point at a file and a line."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._ends import Columns
    from .._native import Job

FORMATS = "edgelist parquet arrow mtx npy npz adjlist metis dimacs sif pajek gml graphml gexf".split()  # noqa: SIM905


@dataclass
class Request:
    """The options of `read_graph`.

    Attributes:
        edge_column: A further column to read, by name or position, into `edge_labels`.
        chosen: What the reader chose, for `sgn-fast info`.
        warnings: What `read_graph` is to warn of.
    """

    job: Job
    report: Callable[[str, int, int], None]
    num_nodes: int | None = None
    header: bool | None = None
    format: str | None = None
    columns: Columns | None = None
    delimiter: str | None = None
    encoding: str | None = None
    bipartite: bool | None = None
    edge_column: str | int | None = None
    edge_labels: Any = None
    chosen: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class LineError(ValueError):
    """A fault at one line of a text file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line


class FileError(ValueError):
    """A fault whose message starts with the file's name."""

    def __init__(self, message: str, asks_for_header: bool = False) -> None:
        super().__init__(message)
        self.asks_for_header = asks_for_header


class HeaderQuestion(ValueError):
    """The first row could be either a header or an edge."""


def header_question(line: int, text: str, because: str = "") -> HeaderQuestion:
    """The error for a first row that could be either a header or an edge."""
    from .._ends import shown

    return HeaderQuestion(
        f"line {line}: {shown(text)} could be a header or an edge{because}; say which with header=True or "
        "header=False (--header, --no-header), and start any title rows with '# '"
    )
