"""A store's folder while it is written: one writer at a time, and every step safe to be killed in.

Shards are drafted under the work folder, and only the holder of the lock renames them into place and
notes them in the journal. A later run trusts a shard only if it matches the checksums noted for it.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .._job import ProgressBar
from .arrays import ArrayFile, ArrayWriter, StoreError
from .lock import LOCK, locked
from .manifest import (
    INPUT,
    MANIFEST,
    SHARD,
    Arrays,
    Manifest,
    Settings,
    arrays_to_json,
    read_manifest,
    shard_name,
)
from .shards import Draft

WORK = ".sgn-fast-work"


@contextmanager
def claim(path: Path) -> Iterator[Folder]:
    """The folder at `path`, made if need be, for this writer alone."""
    is_new = not path.exists()
    if not is_new and not path.is_dir():
        raise FileExistsError(f"{path} is a file, and a store is a folder; choose another path")
    path.mkdir(parents=True, exist_ok=True)
    folder = Folder(path)
    try:
        with locked(path):
            yield folder
    finally:
        shutil.rmtree(folder.drafts, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                path.rmdir()


class Folder:
    """The steps of writing a store, in the order they are taken."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # New for each run, so that the tasks of an earlier one, still alive on a cluster, write nothing here.
        self.drafts = path / WORK / os.urandom(8).hex()
        self._journal = path / WORK / "journal"
        self._inputs_are_sound = False

    def earlier_run(self, settings: Settings, inputs: Arrays, overwrite: bool) -> Manifest | None:
        """The manifest that this same job left here, if any. Refuses to replace anything else unasked."""
        entries = {entry.name for entry in self.path.iterdir()} - {LOCK, WORK, ".DS_Store"}
        if not entries:
            return None
        ask = "choose another path, or replace it with overwrite=True (--overwrite)"
        try:
            manifest = read_manifest(self.path)
        except StoreError as error:
            if not (self.path / INPUT / "graph_ptr.npy").exists() or not all(map(_is_ours, entries)):
                raise FileExistsError(
                    f"{self.path} holds other files; choose a new or empty folder"
                ) from None
            if overwrite:
                return None
            raise FileExistsError(f"{error}; {ask}") from None
        if (manifest.settings, manifest.inputs) == (settings, inputs):
            return manifest
        if overwrite:
            return None
        theirs = [
            f"{name}={value!r}"
            for name, value in vars(manifest.settings).items()
            if value != vars(settings)[name]
        ]
        difference = ", ".join(theirs) or "other edges, labels, names or roots"
        if not manifest.complete:
            ask = f"it is unfinished, so resume it by repeating that call, {ask}"
        raise FileExistsError(f"{self.path} holds another store, with {difference}; {ask}")

    def recover(self, manifest: Manifest, bar: ProgressBar) -> None:
        """Leaves in `manifest` the shards that an earlier run finished and that are still sound."""
        if not manifest.complete and self._journal.is_file():
            for line in self._journal.read_bytes().splitlines():
                # The last line may be torn.
                with suppress(ValueError, TypeError, LookupError, AttributeError):
                    manifest.add_shard(*json.loads(line))
        self._inputs_are_sound = self._is_sound(INPUT, manifest.inputs)
        noted = list(manifest.shards.items())
        for done, (index, arrays) in enumerate(noted):
            bar("checking", done, len(noted))
            if not self._is_sound(shard_name(index), arrays):
                del manifest.shards[index]
        manifest.complete &= self._inputs_are_sound and len(manifest.shards) == manifest.num_shards

    def room(self, shards: Mapping[int, Arrays], inputs: Arrays) -> int:
        """How many bytes all the shards together may take here, given those that are kept."""
        stale = (file for entry in self._stale(shards) for file in entry.rglob("*"))
        free = shutil.disk_usage(self.path).free + sum(file.lstat().st_size for file in stale)
        kept = sum(info.nbytes for arrays in shards.values() for info in arrays.values())
        return free + kept - (0 if self._inputs_are_sound else sum(info.nbytes for info in inputs.values()))

    def begin(self, manifest: Manifest, inputs: dict[str, NDArray[Any]]) -> None:
        """Marks the store as unfinished, clears what cannot be kept, and writes the input folder."""
        if (self.path / WORK).is_symlink():
            _remove(self.path / WORK)
        # On a full disk, the new manifest needs the room that old drafts take.
        for entry in (self.path / WORK).glob("*"):
            if entry != self._journal:
                with suppress(OSError):
                    _remove(entry)
        self.drafts.mkdir(parents=True)
        if not manifest.shards:
            # The journal of a job that is being replaced must never stand beside this job's manifest.
            _remove(self._journal)
        self._publish(manifest)
        _remove(self._journal)
        for entry in self._stale(manifest.shards):
            if entry.name != WORK:
                _remove(entry)
        if not self._inputs_are_sound:
            (self.path / INPUT).mkdir()
            for name, array in inputs.items():
                writer = ArrayWriter(self.path / INPUT, name)
                writer.append(array)
                writer.finish()

    def commit(self, manifest: Manifest, draft: Draft) -> None:
        """Makes a drafted shard part of the store."""
        draft.folder.rename(self.path / shard_name(draft.shard))
        manifest.shards[draft.shard] = draft.arrays
        with self._journal.open("ab") as journal:
            journal.write(json.dumps([draft.shard, arrays_to_json(draft.arrays)]).encode() + b"\n")

    def finish(self, manifest: Manifest) -> None:
        """Marks the store as complete, and clears up."""
        if not manifest.complete:
            manifest.complete = True
            self._publish(manifest)
        shutil.rmtree(self.path / WORK, ignore_errors=True)

    def _publish(self, manifest: Manifest) -> None:
        with (self.drafts / MANIFEST).open("wb") as file:
            file.write(manifest.to_bytes())
            if manifest.num_shards > 1:
                # A shard lost to a power cut is noticed and written again; a lost manifest loses them all.
                file.flush()
                os.fsync(file.fileno())
        (self.drafts / MANIFEST).replace(self.path / MANIFEST)

    def _stale(self, shards: Mapping[int, Arrays]) -> list[Path]:
        keep = {MANIFEST, *map(shard_name, shards), *[INPUT] * self._inputs_are_sound}
        return [entry for entry in self.path.iterdir() if _is_ours(entry.name) and entry.name not in keep]

    def _is_sound(self, name: str, arrays: Arrays) -> bool:
        try:
            for info in arrays.values():
                ArrayFile(self.path / name, info).verify()
        except StoreError:
            return False
        return True


def _is_ours(name: str) -> bool:
    return name in (MANIFEST, INPUT, WORK) or bool(SHARD.fullmatch(name))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
