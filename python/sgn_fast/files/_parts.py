"""From what the user names to open streams: folders, globs, compression and text in blocks."""

from __future__ import annotations

import bz2
import glob
import gzip
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from .._headers import is_measure, named_ends
from ._request import FileError, HeaderQuestion, LineError, Request

BLOCK_CHARS = 1 << 20
LONGEST_LINE = 1 << 20
LONG_LINE = f"a line is over {LONGEST_LINE:,} characters long, so this is no edge list"

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_DAMAGE = EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException
_DATA_LINE = re.compile(r"^[^\S\n]*[^#%\s]", re.MULTILINE)
# What Spark, macOS and publishers leave beside the data.
_NO_DATA = re.compile(r"[._]|readme|licen[cs]e", re.IGNORECASE)


def list_parts(source: Any) -> list[str]:
    """The files that a path, a folder, a glob or a list of those names."""
    if not isinstance(source, str | bytes | os.PathLike):
        if isinstance(source, io.IOBase) or not hasattr(source, "__iter__"):
            raise TypeError(f"path is a {type(source).__name__}, but must be a path or a list of paths")
        if paths := [path for item in source for path in list_parts(os.fspath(item))]:
            return paths
        raise ValueError("the list of files is empty")
    name = os.fsdecode(source)
    if not os.path.isdir(name):
        found = [] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))
        return list_parts(found) if found else [name]
    files = sorted(
        path for path in Path(name).rglob("*") if path.is_file() and _is_data(path.relative_to(name))
    )
    # Parts differ only in a number, or in the letters that `split` appends. Others may be labels or features.
    kinds = {
        re.sub(r"[0-9a-f-]{12,}|\d+|[a-z]{1,2}$", "", path.name.split(".")[0]): path.name for path in files
    }
    suffixes = {re.sub(r"\d+|(?<=\.)a[a-z]$", "", "".join(path.suffixes)): path.name for path in files}
    if not files:
        raise ValueError(f"{name}: the folder holds no files")
    if len(kinds) > 1 or len(suffixes) > 1:
        first, second, *_ = max(kinds, suffixes, key=len).values()
        raise ValueError(
            f"{name}: {first} and {second} are not named like parts of one table; "
            "name the file of edges, or give the parts as a list or a glob"
        )
    return list(map(str, files))


def check_partitions(paths: list[str], ends: list[Any]) -> None:
    """Refuses if an end may stand only in the names of folders such as `source=a`, as Hive leaves it."""
    folders = [set(PurePath(path).parent.parts) for path in paths]
    differing = set.union(*folders) - set.intersection(*folders)
    if named_ends(list(map(str, ends))):
        return
    for key in sorted({folder.partition("=")[0] for folder in differing if "=" in folder}):
        if not is_measure(key):
            raise ValueError(
                f"the folders are split by {key!r}, a column that the files lack. If it holds an end, read "
                "them by pyarrow.dataset with partitioning='hive', and pass the table to Graph; if not, name "
                "the ends with columns= (--columns)"
            )


def _is_data(path: PurePath) -> bool:
    return not any(map(_NO_DATA.match, path.parts))


class Part:
    """One open file, decompressed. `suffix` is that of its name, or its name in a zip, less any `.gz`."""

    def __init__(self, path: str, stack: ExitStack, request: Request) -> None:
        self.path, self._request, self._stack = path, request, stack
        self.bytes = self._file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
        self.start, name = self._file.peek(512)[:512], path
        if self.start.startswith(b"PK\x03\x04"):
            with _unsupported_zip():
                archive = stack.enter_context(zipfile.ZipFile(self._file))
            names = [name for name in archive.namelist() if name[-1:] != "/" and _is_data(PurePath(name))]
            if len(names) == 1 and not names[0].endswith(".npy") and not path.endswith(".xlsx"):
                name = names[0]
                with _unsupported_zip():
                    self._continue_with(archive.open(name))
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, self.start):
                self._continue_with(decompress(self.bytes))
        self.suffix = PurePath(re.sub(r"\.(gz|bz2|xz|zstd?|zip)$", "", name.lower())).suffix

    def _continue_with(self, stream: Any) -> None:
        self.bytes = self._stack.enter_context(io.BufferedReader(stream))
        self.start = self.bytes.peek(512)[:512]

    def report(self) -> None:
        """Tells the progress bar how much has been read."""
        if self._file.seekable():
            self._request.report("reading", self._file.tell(), os.fstat(self._file.fileno()).st_size)

    @cached_property
    def _text(self) -> io.TextIOWrapper:
        encoding = self._request.encoding
        # Bytes that are not UTF-8 do no harm in a comment; in an id they are refused, with their line.
        errors = "strict" if encoding else "replace"
        try:
            text = io.TextIOWrapper(self.bytes, encoding or json.detect_encoding(self.start), errors)
        except LookupError as error:
            raise ValueError(error) from None
        return self._stack.enter_context(text)

    @cached_property
    def top(self) -> str:
        """The first block of text, which reaches past any comments."""
        blocks = [self._next_block(at_top=True)]
        while blocks[-1] and not _DATA_LINE.search(blocks[-1]):
            self._request.job.count_as_used(4 * len(blocks[-1]))
            blocks.append(self._next_block(at_top=True))
        top = "".join(blocks)
        if (nul := top.find("\0", 0, 512)) >= 0:
            raise LineError(
                top.count("\n", 0, nul) + 1,
                "found a NUL byte, which text never holds; unpack an archive first",
            )
        return top

    @cached_property
    def body(self) -> str:
        """What `top` holds after its first comments."""
        return re.sub(r"\s*(?:[#%].*\s*)*", "", self.top, count=1)

    def blocks(self, start: int = 1) -> Iterator[tuple[bytes, range]]:
        """The text from line `start` on, as UTF-8 in blocks of whole lines, with their numbers."""
        text = "".join(self.top.split("\n", start - 1)[start - 1 :]) or self._next_block()
        while text:
            if not text.endswith("\n"):
                text += self._line()
            data = text.encode()
            count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) + (text[-1] != "\n")
            yield data, range(start, start + count)
            start += count
            text = self._next_block()

    def _next_block(self, at_top: bool = False) -> str:
        text = self._text.read(BLOCK_CHARS)
        if len(text) == BLOCK_CHARS:
            self.report()
        pieces, room = [text, self._line(at_top)], LONGEST_LINE
        # Never end inside a quoted cell that spans lines. A stray quote costs one more block.
        quotes = sum(piece.count('"') for piece in pieces if '"' in piece)
        while quotes % 2 and room > 0 and (line := self._line(at_top)):
            pieces.append(line)
            quotes += line.count('"')
            room -= len(line)
        # Files joined end to end leave byte-order marks in the middle.
        return "".join(pieces).replace("\ufeff", "")

    def _line(self, at_top: bool = False) -> str:
        """The rest of a line. At the top, the format has yet to say whether a long one is worth reading."""
        pieces = [self._text.readline(LONGEST_LINE)]
        while len(pieces[-1]) == LONGEST_LINE and pieces[-1][-1] != "\n" and not at_top:
            if self._request.chosen.get("format") == "edgelist":
                raise ValueError(LONG_LINE)
            self._request.job.ensure_memory(8 * LONGEST_LINE * len(pieces))
            pieces.append(self._text.readline(LONGEST_LINE))
        return "".join(pieces)


@contextmanager
def open_part(path: str, request: Request) -> Iterator[Part]:
    """Opens a file. Faults while it is open get its name."""
    with faults_of(path), ExitStack() as stack:
        yield Part(path, stack, request)


@contextmanager
def faults_of(path: str) -> Iterator[None]:
    """Turns what decoders raise into a `ValueError`, and starts each message with the file's name."""
    try:
        yield
    except (FileError, MemoryError):
        raise
    except UnicodeError as error:
        raise FileError(
            f"{path}: the text cannot be decoded ({error}); check encoding= (--encoding)"
        ) from None
    except _DAMAGE as error:
        # The system's own errors have a number, and those of decompressors have none.
        if getattr(error, "errno", None):
            raise
        raise FileError(f"{path}: the file is damaged or cut short ({error})") from None
    except ValueError as error:
        raise FileError(f"{path}: {error}", isinstance(error, HeaderQuestion)) from None


@contextmanager
def _unsupported_zip() -> Iterator[None]:
    """zipfile raises kinds of `RuntimeError` for a password, and for a version or method that it lacks."""
    try:
        yield
    except RuntimeError as error:
        raise ValueError(f"unpack this zip archive first ({error})") from None
