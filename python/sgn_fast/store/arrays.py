"""One `.npy` file of a store: written in pieces, checked, and mapped."""

from __future__ import annotations

import math
import os
import stat
from dataclasses import dataclass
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
_READ_BYTES = 1 << 20
# Between writes of this size, Ctrl-C is heard.
_WRITE_BYTES = 32 << 20


class StoreError(ValueError):
    """A store is unfinished, damaged, or of a later format."""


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
    def of(cls, name: str, array: NDArray[Any]) -> ArrayInfo:
        """What writing `array` would record."""
        return cls(name, array.shape, new_hash(_bytes_of(name, array)).hexdigest())

    @property
    def nbytes(self) -> int:
        """The size of the values."""
        return math.prod(self.shape) * np.dtype(DTYPES[self.name]).itemsize

    def header(self) -> bytes:
        """Spelled out here so that a store's bytes do not depend on NumPy's version."""
        text = f"{{'descr': '{DTYPES[self.name]}', 'fortran_order': False, 'shape': {self.shape}, }}"
        return (b"\x93NUMPY\x01\x00\x76\x00" + text.encode()).ljust(HEADER_BYTES - 1) + b"\n"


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
    """An array on disk, whose checksum is compared on first use and again if the file changes."""

    def __init__(self, folder: Path, info: ArrayInfo) -> None:
        self.info = info
        self.path = folder / f"{info.name}.npy"
        self._verified: tuple[int, ...] | None = None

    def check_size(self) -> None:
        """Raises `StoreError` unless the file is there, at its full size."""
        check_plain(self.path.parent, is_folder=True)
        found, expected = check_plain(self.path).st_size, HEADER_BYTES + self.info.nbytes
        if found != expected:
            raise StoreError(f"the store is damaged: {self.path} has {found:,} bytes, not {expected:,}")

    def verify(self) -> None:
        """Raises `StoreError` unless every byte is as it was written."""
        self.check_size()
        with self.path.open("rb") as file:
            self._compare(file)

    def map(self) -> NDArray[Any]:
        """The array, memory-mapped. Changes to it stay in memory."""
        self.check_size()
        dtype = DTYPES[self.info.name]
        with self.path.open("rb") as file:
            if self._verified != _identity(file):
                self._compare(file)
            if not self.info.nbytes:
                return np.empty(self.info.shape, dtype)
            return np.memmap(file, dtype, "c", HEADER_BYTES, self.info.shape)

    def _compare(self, file: Any) -> None:
        identity, header, checksum = _identity(file), file.read(HEADER_BYTES), new_hash()
        buffer = memoryview(bytearray(min(self.info.nbytes, _READ_BYTES)))
        while count := file.readinto(buffer):
            checksum.update(buffer[:count])
        if header != self.info.header() or checksum.hexdigest() != self.info.checksum:
            raise StoreError(f"the store is damaged: {self.path} does not match its checksum")
        self._verified = identity


def _identity(file: Any) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns
