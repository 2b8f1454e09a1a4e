"""One `.npy` file of a store: written in pieces, checked, and read or mapped.

The store's own answers come from reads, and no file is kept open. A mapping shows whatever is later written
to its file, kills the process if the file is cut short, and keeps Windows and NFS from deleting it.
"""

from __future__ import annotations

import math
import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = {
    "graph_ptr": "<i8",
    "neighbours": "<i4",
    "labels": "<i8",
    "names": "<i8",
    "name_ptr": "<i8",
    "name_text": "|u1",
    "roots": "<i4",
    "root_ptr": "<i8",
    "vertex": "<i4",
    "distance": "<i2",
    "link": "<i4",
    "target_ptr": "<i8",
    "target": "<i4",
}
HEADER_BYTES = 128
_READ_BYTES = 1 << 18
# Between writes of this size, Ctrl-C is heard.
_WRITE_BYTES = 32 << 20
# A file's times move in ticks of up to 16 ms, so a change this soon after the last may not show in them.
_TICK_NANOSECONDS = 20_000_000


class StoreError(ValueError):
    """A store is unfinished, damaged, of a later format, closed, or no longer the one that was loaded."""


def new_hash(data: Any = b"") -> Any:
    """The hash behind every checksum: XXH3, 64 bits."""
    import xxhash

    return xxhash.xxh3_64(data)


@dataclass(frozen=True)
class ArrayInfo:
    """What the manifest records of an array. The checksum covers its values; the rest fixes its header."""

    name: str
    shape: tuple[int, ...]
    checksum: str

    @classmethod
    def of(cls, name: str, pieces: Iterable[NDArray[Any]]) -> ArrayInfo:
        """What writing `pieces` end to end would record."""
        checksum = new_hash()
        shape: tuple[int, ...] = (0,)
        for piece in pieces:
            checksum.update(_bytes_of(name, piece))
            shape = (shape[0] + len(piece), *piece.shape[1:])
        return cls(name, shape, checksum.hexdigest())

    @property
    def nbytes(self) -> int:
        """The size of the values."""
        return math.prod(self.shape) * np.dtype(DTYPES[self.name]).itemsize

    def header(self) -> bytes:
        """Spelled out here so that a store's bytes do not depend on NumPy's version."""
        text = f"{{'descr': '{DTYPES[self.name]}', 'fortran_order': False, 'shape': {self.shape}, }}"
        return (b"\x93NUMPY\x01\x00\x76\x00" + text.encode()).ljust(HEADER_BYTES - 1) + b"\n"


def found_shape(path: Path) -> tuple[int, ...] | None:
    """The shape of the array in a file whose header and size agree, for when no manifest gives it."""
    info = _of_length(path, (path.stat().st_size - HEADER_BYTES) // _of_length(path, 1).nbytes)
    return info.shape if _header_of(path) == info.header() else None


def is_foreign_array(path: Path) -> bool:
    """Whether a file is an array that no store has under its name, whole or cut short."""
    header = _header_of(path)
    length = re.search(rb"'shape': \((\d+)", header)
    ours = _of_length(path, int(length[1]) if length else 0).header()
    return header.startswith(np.lib.format.MAGIC_PREFIX) and not ours.startswith(header)


def _of_length(path: Path, length: int) -> ArrayInfo:
    return ArrayInfo(path.stem, (length, 2) if path.stem == "labels" else (length,), "")


def _header_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEADER_BYTES)


def _bytes_of(name: str, array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array, DTYPES[name]).reshape(-1).view(np.uint8)


class ArrayWriter:
    """Writes an array whose length is known only at the end."""

    def __init__(self, folder: Path, name: str) -> None:
        self._name = name
        self._path = folder / f"{name}.npy"
        self._hash = new_hash()
        self._shape: tuple[int, ...] = (0,)
        self._path.write_bytes(bytes(HEADER_BYTES))

    def append(self, array: NDArray[Any]) -> None:
        """Adds rows at the end."""
        data = _bytes_of(self._name, array)
        with self._path.open("ab") as file:
            for start in range(0, len(data), _WRITE_BYTES):
                part = data[start : start + _WRITE_BYTES].data
                self._hash.update(part)
                file.write(part)
        self._shape = (self._shape[0] + len(array), *array.shape[1:])

    def finish(self) -> ArrayInfo:
        """Fills in the header."""
        info = ArrayInfo(self._name, self._shape, self._hash.hexdigest())
        with self._path.open("r+b") as file:
            file.write(info.header())
        return info


def check_plain(path: Path, is_folder: bool = False) -> os.stat_result:
    """Refuses anything missing or special: a link could lead out of the store, and a pipe never ends."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(f"the store is damaged: {path} is missing") from None
    if not (stat.S_ISDIR if is_folder else stat.S_ISREG)(status.st_mode):
        raise StoreError(f"the store is damaged: {path} is no plain {'folder' if is_folder else 'file'}")
    return status


class ArrayFile:
    """An array on disk. Its checksum is compared on first use, and again whenever the file has changed.

    Args:
        staged: A folder where the file may still be waiting to be moved into `folder`.
        explain: Called before the file is called damaged, to raise an error with a better reason.
    """

    def __init__(
        self,
        folder: Path,
        info: ArrayInfo,
        staged: Path | None = None,
        explain: Callable[[], None] = lambda: None,
    ) -> None:
        self.info = info
        self._final = folder / f"{info.name}.npy"
        self.path = self._final if staged is None else staged / self._final.name
        self._explain = explain
        self._dtype = np.dtype(DTYPES[info.name])
        self._row_bytes = math.prod(info.shape[1:]) * self._dtype.itemsize
        self._verified: tuple[int, ...] | None = None

    def check_size(self) -> None:
        """Raises `StoreError` unless the file is there, at its full size."""
        if self.path != self._final and not os.path.lexists(self.path):
            self.path = self._final
        try:
            check_plain(self.path.parent, is_folder=True)
            found, expected = check_plain(self.path).st_size, HEADER_BYTES + self.info.nbytes
            if found != expected:
                how = "is truncated: it has" if found < expected else "has"
                raise StoreError(f"the store is damaged: {self.path} {how} {found:,} bytes, not {expected:,}")
        except StoreError:
            self._explain()
            raise

    def verify(self) -> None:
        """Raises `StoreError` unless every byte is as it was written."""
        for _ in self.pieces():
            pass

    def is_sound(self) -> bool:
        try:
            self.verify()
        except StoreError:
            return False
        return True

    def is_unchanged(self) -> bool:
        """Whether it is still the file that was last verified."""
        with suppress(OSError):
            return _identity(os.stat(self.path)) == self._verified
        return False

    def pieces(self) -> Iterator[NDArray[Any]]:
        """The values, flat, in one buffer that is used again. They can be trusted only after the last."""
        self.check_size()
        checksum, values = new_hash(), np.empty(min(self.info.nbytes, _READ_BYTES), np.uint8)
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            status, header = os.fstat(file.fileno()), file.read(HEADER_BYTES)
            ages = (abs(time.time_ns() - changed) for changed in (status.st_mtime_ns, status.st_ctime_ns))
            is_settled = min(ages) > _TICK_NANOSECONDS
            for done in range(0, self.info.nbytes, _READ_BYTES):
                piece = values[: self.info.nbytes - done]
                if file.readinto(piece.data) < len(piece):
                    break
                checksum.update(piece)
                yield piece.view(self._dtype)
            if header == self.info.header() and checksum.hexdigest() == self.info.checksum:
                self._verified = _identity(status) if is_settled else None
                return
        self.check_size()
        self._explain()
        raise StoreError(f"the store is damaged: {self.path} does not match its checksum")

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """The rows from `start` to `stop`."""
        length, *rest = self.info.shape
        stop = length if stop is None else stop
        if not 0 <= start <= stop <= length:
            raise StoreError(f"the store is damaged: a pointer leads outside {self.path}")
        rows = np.empty((stop - start, *rest), self._dtype)
        self.read_into(rows, start)
        return rows

    def map(self) -> NDArray[Any]:
        """The array, memory-mapped. Changes to it stay in memory."""
        if not self.is_unchanged():
            self.verify()
        if not self.info.nbytes:
            return np.empty(self.info.shape, self._dtype)
        return np.memmap(self.path, self._dtype, "c", HEADER_BYTES, self.info.shape)

    def read_into(self, rows: NDArray[Any], start: int = 0) -> None:
        """Fills a contiguous array with the rows from `start` on."""
        if self._verified is not None:
            with suppress(OSError), FileIO(self.path) as file:
                file.seek(HEADER_BYTES + start * self._row_bytes)
                is_full = file.readinto(rows.data) == rows.nbytes
                # Compared after the read, so that a change during it shows too.
                if is_full and _identity(os.fstat(file.fileno())) == self._verified:
                    return
        unfilled, skip = rows.reshape(-1), start * math.prod(self.info.shape[1:])
        for piece in self.pieces():
            wanted = piece[skip : skip + len(unfilled)]
            unfilled[: len(wanted)] = wanted
            unfilled, skip = unfilled[len(wanted) :], max(skip - len(piece), 0)


def _identity(status: os.stat_result) -> tuple[int, ...]:
    # A copy can set mtime back, but not ctime.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
