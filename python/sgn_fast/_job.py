"""The options of anything that runs long: threads, memory limit and progress."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from . import _native
from ._checks import byte_count, whole_number

MAX_THREADS = 1024
_QUIET_SECONDS = 1.0
# stderr can be missing, closed or any object with `write`, and the job matters more than its bar.
_STREAM_ERRORS = (AttributeError, OSError, ValueError)

Progress: TypeAlias = bool | Callable[[str, int, int], object] | None


class ProgressBar:
    """Passes `(stage, done, total)` to the user's callback, or to a bar that appears after a second."""

    def __init__(self, progress: Progress) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError(f"progress is {progress!r}, but must be None, a bool or a function")
        self._progress = progress
        self._started = time.monotonic()
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if callable(self._progress):
            self._progress(stage, done, total)
            return
        try:
            self._draw(stage, done, total)
        except _STREAM_ERRORS:
            self._progress, self._bar = False, None

    def _draw(self, stage: str, done: int, total: int) -> None:
        if self._bar is None and self._is_wanted():
            from tqdm.auto import tqdm

            self._bar = tqdm(desc=stage, total=total, initial=done, unit="", unit_scale=True, leave=False)
        elif self._bar is not None and not self._bar.disable:
            if (stage, total) != (self._bar.desc, self._bar.total) or done < self._bar.n:
                self._bar.desc, self._bar.total = stage, total
                self._bar.reset()
            self._bar.update(done - self._bar.n)

    def _is_wanted(self) -> bool:
        if self._progress is not None:
            return bool(self._progress)
        is_late = time.monotonic() - self._started >= _QUIET_SECONDS
        return is_late and ("ipykernel" in sys.modules or sys.stderr.isatty())

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            with suppress(*_STREAM_ERRORS):
                self._bar.close()


def new_job(
    threads: int | None = None,
    max_memory: int | None = None,
    report: Callable[[str, int, int], object] | None = None,
    ways_out: str = "Raise max_memory, or lower delta or threads.",
) -> _native.Job:
    """A job for native calls. `ways_out` ends the message of a `MemoryError`."""
    if threads is not None:
        threads = whole_number("threads", threads, 1, MAX_THREADS)
    if max_memory is not None:
        max_memory = byte_count("max_memory", max_memory)
    return _native.Job(threads, max_memory, report, ways_out)
