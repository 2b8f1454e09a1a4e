"""The ids of a text file: as integers where nothing is lost by that, and otherwise as tidy names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._buffers import as_arrow, as_numpy, from_texts, matches, string_buffers
from .._ends import NUMBER, shown
from .._numbering import OBJECT_BYTES, PIECE_ROWS, Names, Numbering, Piece, in_parallel
from ._cells import SPREADSHEET_ERROR
from ._request import FileError, Request

_WHOLE = (
    r"0|-?[1-9][0-9]{0,999}|"
    r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30}(?:[eE][+-]?[0-9]{1,2})?|[eE][+-][0-9]{1,2})"
)
_GROUPED = r"0|[1-9][0-9]{0,2}(?:[.,'\s\pZ][0-9]{3})*"
# From here on a spreadsheet shows, and saves, only a number's first digits.
_SPREADSHEETS_ROUND = 10**11


def plain_integers(text: Any) -> Any:
    """The ids as int64 if nothing is lost by that, else as they are. Arrow alone would take 007 and 0x7."""
    # A cast that fails takes long, so words are told by the first of them.
    if len(text) and not text[0].as_py().lstrip("-").isdecimal():
        return text
    try:
        numbers = pc.cast(text, pa.int64())
    except pa.ArrowInvalid:
        return text
    starts, chars = string_buffers(text)
    # Whatever Arrow took that is not plain starts with a zero or a sign, and few plain ids do.
    odd = np.flatnonzero(chars.take(starts[:-1]) <= ord("0"))
    at = starts[odd[starts[odd + 1] - starts[odd] > 1]]
    return numbers if ((chars[at] == ord("-")) & (chars[at + 1] > ord("0"))).all() else text


class Lines:
    """The file and the line of each row that has been read."""

    def __init__(self) -> None:
        self.blocks: list[tuple[str, Sequence[int] | NDArray[np.int64]]] = []

    def __len__(self) -> int:
        return sum(len(lines) for _, lines in self.blocks)

    def find(self, row: int) -> tuple[str, int]:
        for path, lines in self.blocks:
            if row < len(lines):
                return path, int(lines[row])
            row -= len(lines)
        raise IndexError(row)

    def error(self, row: int, problem: str) -> FileError:
        return FileError("{}: line {}: {}".format(*self.find(row), problem))


class Ids:
    """Numbers some columns of ids into the rows of `numbers`, and gives their `names`."""

    def __init__(
        self,
        numbering: Numbering,
        pieces: list[Piece],
        numbers: NDArray[np.int64],
        lines: Lines,
        request: Request,
    ) -> None:
        self.numbers, self.lines, self._request = numbers, lines, request
        self.names: Names = numbering.finish(pieces, numbers.reshape(-1))
        if self.are_text:
            self._normalise()
            self._refuse_damage()
            self._read_numbers()

    @property
    def are_text(self) -> bool:
        return isinstance(self.names, pa.Array)

    def like(self, pattern: str) -> NDArray[np.bool_]:
        """Which of the names, if they are text, match the whole pattern."""
        pieces = (self.names[start : start + PIECE_ROWS] for start in range(0, len(self.names), PIECE_ROWS))
        found = in_parallel(
            lambda names: matches(names, f"(?s)^(?:{pattern})$"), pieces, self._request.job.threads
        )
        return np.concatenate(list(found))

    def first_use(self, marked: NDArray[np.bool_]) -> tuple[int, str]:
        """The first row that holds one of the marked names, and that name."""
        used = marked[self.numbers]
        row = int(used.any(axis=0).argmax())
        return row, str(self.names[int(self.numbers[used[:, row].argmax(), row])])

    def as_vertex_numbers(self, first: int, counts: Sequence[int]) -> None:
        """Takes the ids of each row of `numbers` as numbering its count of vertices from `first`."""
        if self.are_text or self.names.dtype == object:
            if self.are_text and (words := ~self.like(NUMBER)).any():
                wrong = words
            else:
                wrong = np.array([not re.fullmatch("0|[1-9][0-9]{0,17}", str(name)) for name in self.names])
            row, name = self.first_use(wrong)
            raise self.lines.error(row, f"expected a vertex number, found {shown(name)}")
        numbers = self.names - first
        for side, count in zip(self.numbers, counts, strict=True):
            if (outside := (numbers < 0) | (numbers >= count)).any() and (used := outside[side]).any():
                row = int(used.argmax())
                raise self.lines.error(
                    row, f"vertex {self.names[side[row]]} is outside {first} to {first + count - 1}"
                )
        if len(numbers) and numbers[-1] != len(numbers) - 1:
            self._renumber(numbers)

    def _renumber(self, numbers: NDArray[Any]) -> None:
        flat = self.numbers.reshape(-1)
        for start in range(0, len(flat), PIECE_ROWS):
            flat[start : start + PIECE_ROWS] = numbers.take(flat[start : start + PIECE_ROWS])

    def _normalise(self) -> None:
        """An accent may be stored within its letter or after it; the name is the same."""
        pieces, changed = [], False
        for start in range(0, len(self.names), PIECE_ROWS):
            piece = self.names[start : start + PIECE_ROWS]
            if pc.string_is_ascii(piece).false_count:
                names = piece.to_pylist()
                if (tidy := [unicodedata.normalize("NFC", name.strip()) for name in names]) != names:
                    piece, changed = from_texts(tidy), True
            pieces.append(piece)
        if changed:
            numbering, numbers = Numbering(self._request.job), np.empty(len(self.names), np.int64)
            self.names = numbering.finish(list(map(numbering.add, pieces)), numbers)
            self._renumber(numbers)

    def _refuse_damage(self) -> None:
        undecoded = "" if self._request.encoding else "\ufffd"
        damaged = self.like(rf".*[\x00-\x1f\x7f{undecoded}].*|{SPREADSHEET_ERROR}|###+|[#%]?")
        if damaged.any():
            row, name = self.first_use(damaged)
            if undecoded and undecoded in name:
                problem = f"{shown(name)} is not UTF-8; pass encoding= (--encoding), such as 'cp1252'"
            elif name.isprintable():
                problem = f"expected two vertex ids, found {shown(name)} for one"
            else:
                problem = f"the id {shown(name)} holds a control character"
            raise self.lines.error(row, problem)

    def _read_numbers(self) -> None:
        """Takes the names as integers if all are, also where a program wrote 12 as 12.0 or 1.2e+01."""
        if not re.match(r"-?\d", self.names[-1].as_py()):
            return
        values = None
        if self.like(_WHOLE).all():
            self._request.job.ensure_memory(2 * OBJECT_BYTES * len(self.names))
            values = list(map(Decimal, self.names.to_pylist()))
        if values is None or any(value != int(value) for value in values):
            if self.like(_GROUPED).all():
                example = shown(self.names[int(as_numpy(pc.binary_length(self.names)).argmax())].as_py())
                self._request.warnings.append(
                    f"ids such as {example} are read as text; for numbers, save them without separators"
                )
            return
        spelling: dict[int, str] = {}
        for code, (name, value) in enumerate(zip(self.names.to_pylist(), values, strict=True)):
            problem = None
            largest = _SPREADSHEETS_ROUND if int(value.as_tuple().exponent) > 0 else 2**53
            if not name.lstrip("-").isdecimal() and abs(value) >= largest:
                problem = f"the id {shown(name)} has been rounded; save the ids in full, as text"
            elif (other := spelling.setdefault(int(value), name)) != name:
                problem = (
                    f"the ids {shown(other)} and {shown(name)} could be one vertex or two; "
                    "write whole numbers without a point or an exponent"
                )
            if problem:
                raise self.lines.error(self.first_use(np.arange(len(values)) == code)[0], problem)
        fits = min(spelling) >= -(2**63) and max(spelling) < 2**63
        self.names, numbers = np.unique(
            np.array(list(spelling), np.int64 if fits else object), return_inverse=True
        )
        self._renumber(numbers)


def as_labels(cells: Any) -> Any:
    """A column of text as numbers if it holds only those, so that it labels as it would from Parquet."""
    if (filled := as_numpy(pc.binary_length(cells)) > 0).any() and not filled.all():
        # An empty cell is a missing label, as a null is.
        values = as_labels(cells.filter(as_arrow(filled)))
        return values.take(pa.array(np.cumsum(filled) - 1, mask=~filled))
    if (integers := plain_integers(cells)) is not cells:
        return integers
    # Leading zeros mark codes, and long runs of digits would be rounded.
    is_float = matches(cells, f"^{NUMBER}$").all() and not matches(cells, r"^[+-]?(?:0[0-9]|[0-9]{16})").any()
    return pc.cast(cells, pa.float64()) if is_float else cells
