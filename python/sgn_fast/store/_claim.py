"""What a writer may do about whatever is at its path: start, resume, mend, replace or refuse."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ._arrays import StoreError
from ._disk import LOCK, locked, sync
from ._folder import WORK, Folder
from ._manifest import (
    INPUT,
    MANIFEST,
    Arrays,
    Manifest,
    Settings,
    UnknownFormatError,
    read_manifest,
    shard_name,
)
from ._replacement import Replacement, Restoration, staged_manifest, swap_in

_ADVICE = "choose another path, or replace it with overwrite=True (--overwrite)"


class Request(NamedTuple):
    """The store that a call asks for. `own_names` says that its names came with the graph, unasked."""

    settings: Settings
    inputs: Arrays
    own_names: bool

    def resumes(self, found: Manifest) -> Manifest | None:
        """The manifest to go on from, if this same call left `found`."""
        settings, inputs = self.settings, self.inputs
        if self.own_names and found.settings.names is None:
            # The first release stored no names from networkx. They are added, and the shards kept.
            settings = replace(settings, names=None)
            inputs = {name: info for name, info in inputs.items() if not name.startswith("name")}
        if (found.settings, found.inputs) != (settings, inputs):
            return None
        complete = found.complete and found.inputs == self.inputs
        return replace(found, settings=self.settings, inputs=self.inputs, complete=complete)


@contextmanager
def claim(path: Path) -> Iterator[None]:
    """Holds the folder at `path`, made if need be, for this writer alone."""
    new = list(takewhile(lambda folder: not folder.exists(), [path, *path.parents]))
    if not new and not path.is_dir():
        raise FileExistsError(f"{path} is a file, and a store is a folder; choose another path")
    path.mkdir(parents=True, exist_ok=True)
    try:
        with locked(path):
            if (path / WORK).is_symlink():
                (path / WORK).unlink()
            if manifest := staged_manifest(path):
                swap_in(path, manifest)
            yield
        for folder in new or [path]:
            sync(folder.parent)
    finally:
        if new:
            with suppress(OSError):
                path.rmdir()


def choose_folder(path: Path, request: Request, overwrite: bool) -> tuple[Folder, Manifest | None]:
    """Where to write, and what this same call left there. Refuses to replace anything else unasked."""
    if not {entry.name for entry in path.iterdir()} - {LOCK, WORK, ".DS_Store"}:
        return Folder(path), None
    try:
        found = read_manifest(path)
    except StoreError as error:
        replacement = _without_manifest(path, error, overwrite)
    else:
        if earlier := request.resumes(found):
            return Folder(path), earlier
        if not overwrite:
            raise _another_store(path, found, request.settings)
        if not found.complete:
            # Nobody can be reading it, and its room may be needed.
            return Folder(path), None
        replacement = Replacement(path)
    try:
        return replacement, request.resumes(read_manifest(replacement.path))
    except StoreError:
        return replacement, None


def _without_manifest(path: Path, error: StoreError, overwrite: bool) -> Replacement:
    is_unknown = isinstance(error, UnknownFormatError)
    signs = [
        (path / MANIFEST).is_file() and not is_unknown,
        (path / INPUT / "graph_ptr.npy").is_file(),
        (path / shard_name(0) / "root_ptr.npy").is_file(),
    ]
    if sum(signs) < 2:
        raise FileExistsError(f"{path} holds other files; choose a new or empty folder") from None
    if overwrite:
        return Replacement(path)
    if is_unknown:
        raise FileExistsError(f"{error}; {_ADVICE}") from None
    refusal = f"{error}, and its arrays are not this call's; mend it by the call that wrote it, {_ADVICE}"
    return Restoration(path, FileExistsError(refusal))


def _another_store(path: Path, found: Manifest, settings: Settings) -> FileExistsError:
    theirs = asdict(found.settings).items()
    different = [f"{name}={value!r}" for name, value in theirs if value != getattr(settings, name)]
    difference = ", ".join(different) or "other edges, labels, names or roots"
    resume = "" if found.complete else "it is unfinished, so resume it by repeating that call, "
    return FileExistsError(f"{path} holds another store, with {difference}; {resume}{_ADVICE}")
