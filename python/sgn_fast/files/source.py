"""A text file on its way in: blocks of whole lines, with progress and the memory limit kept track of."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TextIO

from .._native import Job
from .named_graph import LineError

BLOCK_CHARS = 1 << 20
LONGEST_LINE = 1 << 20

_DATA_LINE = re.compile(r"^[^\S\n]*[^#%\s]", re.MULTILINE)


class TextSource:
    """`top` is the first block, which reaches past any comments; `next_block` gives those after it."""

    def __init__(self, stream: TextIO, job: Job, report: Callable[[], None]) -> None:
        self.job = job
        self._report = report
        self.stream = stream
        blocks = [self.next_block()]
        while blocks[-1] and not _DATA_LINE.search(blocks[-1]):
            job.count_as_used(4 * len(blocks[-1]))
            blocks.append(self.next_block())
        self.top = "".join(blocks)
        if (nul := self.top.find("\0", 0, 512)) >= 0:
            line = self.top.count("\n", 0, nul) + 1
            raise LineError(line, "found a NUL byte, which text never holds; unpack an archive first")

    def from_line(self, line: int) -> str:
        """What `top` holds from this line on."""
        return "".join(self.top.split("\n", line - 1)[line - 1 :])

    def next_block(self) -> str:
        """Some whole lines; empty at the end of the file."""
        text = self.stream.read(BLOCK_CHARS)
        if len(text) == BLOCK_CHARS:
            self._report()
        text += self._line()
        # Never end inside a quoted cell that spans lines. A stray quote costs one more block.
        quotes = text.count('"') if '"' in text else 0
        pieces, room = [text], LONGEST_LINE
        while quotes % 2 and room > 0 and (line := self._line()):
            pieces.append(line)
            quotes += line.count('"')
            room -= len(line)
        return "".join(pieces)

    def _line(self) -> str:
        line = self.stream.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise ValueError(f"a line is over {LONGEST_LINE:,} characters long, so this is no edge list")
        return line
