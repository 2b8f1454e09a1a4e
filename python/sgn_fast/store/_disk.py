"""What a writer needs of the file system: a lock, and files that outlast a power cut."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

LOCK = ".sgn-fast-lock"

# Syncs that wait side by side share the file system's commits.
_SYNCS_AT_ONCE = 8


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a lock on `folder` that the system drops if its holder dies, or raises `BlockingIOError`."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BlockingIOError(f"another writer is at work on {folder}; wait for it, or stop it") from None
    try:
        yield
    finally:
        # On Unix filelock leaves its file, which is safe to remove only while it is held.
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()


def sync(path: Path) -> None:
    """Waits until a file's bytes, or a folder's list of names, are on the disk."""
    try:
        # Windows flushes only what is open for writing.
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Windows cannot open a folder, and some network file systems cannot sync one.
        if not (error.errno in (errno.EACCES, errno.EINVAL, errno.ENOTSUP) and path.is_dir()):
            raise


class BackgroundSync:
    """Syncs paths on other threads, so that the disk works while the next shard is searched."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_SYNCS_AT_ONCE)
        self._started: list[Future[None]] = []

    def add(self, paths: Iterable[Path]) -> None:
        self._started += [self._pool.submit(sync, path) for path in paths]

    def wait(self) -> None:
        """Returns once all are synced, or raises the error of one."""
        while self._started:
            self._started.pop().result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def is_plain_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def is_plain_file(path: Path) -> bool:
    """Whether it is a file, and neither it nor its folder is a link."""
    return path.is_file() and not path.is_symlink() and not path.parent.is_symlink()


def move(files: Iterable[Path], folder: Path) -> None:
    """File by file, so that whatever else is in `folder` stays."""
    folder.mkdir(exist_ok=True)
    for file in files:
        file.replace(folder / file.name)
