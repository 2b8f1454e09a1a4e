"""A store's folder while it is written, with every step safe to be killed in.

Shards are drafted under the work folder, and only the holder of the lock moves them into place and notes them
in the journal. A later run trusts a shard only if it matches the checksums noted for it.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .._job import ProgressBar
from .._result import ARRAY_NAMES
from ._arrays import ArrayFile, ArrayWriter, StoreError, found_shape, is_foreign_array
from ._chunks import unmap_chunks
from ._disk import BackgroundSync, is_plain_file, is_plain_folder, move, sync
from ._inputs import Pieces
from ._manifest import (
    INPUT,
    INPUT_ARRAYS,
    MANIFEST,
    SHARD,
    Arrays,
    Manifest,
    arrays_to_json,
    files_in,
    read_manifest,
    shard_name,
)
from ._shards import Draft

WORK = ".sgn-fast-work"


def _own_paths(store: Path) -> list[Path]:
    """Where a writer put arrays: as the manifest says, or without one, as their names and types tell."""
    try:
        return read_manifest(store).files(store)
    except StoreError:
        shards = [folder for folder in store.glob("shard-*") if SHARD.fullmatch(folder.name)]
        paths = [path for folder in shards for path in files_in(folder, ARRAY_NAMES)]
        paths += files_in(store / INPUT, INPUT_ARRAYS)
        return [path for path in paths if not (is_plain_file(path) and is_foreign_array(path))]


def own_files(store: Path) -> set[Path]:
    return set(filter(is_plain_file, _own_paths(store)))


def remove_own_files(store: Path, keep: Iterable[Path]) -> None:
    """Removes the store's other arrays, and those of its folders that hold nothing else."""
    unmap_chunks(store)
    paths = set(_own_paths(store)).difference(keep)
    for file in filter(is_plain_file, paths):
        file.unlink()
    for folder in filter(is_plain_folder, {path.parent for path in paths}):
        with suppress(OSError):
            folder.rmdir()


def check_unobstructed(store: Path, manifest: Manifest) -> None:
    """Refuses to write where that would replace, or follow, anything that no writer put there."""
    files = manifest.files(store)
    others = {folder for folder in {file.parent for file in files} if not is_plain_folder(folder)}
    for path in sorted(others | (set(files) - own_files(store))):
        if os.path.lexists(path) and not _is_whole_shard(path.parent):
            raise FileExistsError(f"{path} is no part of the store, but is in its way; move it elsewhere")


def _is_whole_shard(folder: Path) -> bool:
    """One that the manifest does not list is left when a smaller store is copied over a larger."""
    files = files_in(folder, ARRAY_NAMES)
    return bool(SHARD.fullmatch(folder.name)) and all(is_plain_file(f) and found_shape(f) for f in files)


class Folder:
    """The steps of writing a store, in the order they are taken."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # New for each run, so that the tasks of an earlier one, still alive on a cluster, write nothing here.
        self.drafts = path / WORK / os.urandom(8).hex()
        self._journal = path / WORK / "journal"
        self._kept: set[Path] = set()
        self._syncs = BackgroundSync()

    def recover(self, manifest: Manifest, bar: ProgressBar) -> None:
        """Leaves in `manifest` the shards that an earlier run finished and that are still sound."""
        if not manifest.complete and self._journal.is_file():
            for line in self._journal.read_bytes().splitlines():
                # The last line may be torn.
                with suppress(ValueError, TypeError, LookupError, AttributeError):
                    manifest.add_shard(*json.loads(line))
        for name, info in manifest.inputs.items():
            manifest.complete &= self._keep_if_sound(INPUT, {name: info})
        noted = list(manifest.shards.items())
        for done, (index, arrays) in enumerate(noted):
            bar("checking", done, len(noted))
            if not self._keep_if_sound(shard_name(index), arrays):
                del manifest.shards[index]
                manifest.complete = False

    def room(self, inputs: Arrays) -> int:
        """How many bytes all the shards together may take here: the free ones, and those of earlier runs."""
        taken = sum(file.lstat().st_size for file in [*own_files(self.path), *(self.path / WORK).rglob("*")])
        existing = next(filter(Path.exists, [self.path, *self.path.parents]))
        return shutil.disk_usage(existing).free + taken - sum(info.nbytes for info in inputs.values())

    def begin(self, manifest: Manifest, inputs: Mapping[str, Pieces]) -> None:
        """Clears what cannot be kept, marks the store as unfinished, and writes the input folder."""
        check_unobstructed(self.path, manifest)
        # Only the old manifest says which files are ours. And on a full disk, the new one needs their room.
        remove_own_files(self.path, keep=self._kept)
        for entry in (self.path / WORK).glob("*"):
            if entry != self._journal:
                shutil.rmtree(entry, ignore_errors=True)
        self.drafts.mkdir(parents=True)
        if not manifest.shards:
            # The journal of a job that is being replaced must never stand beside this job's manifest.
            self._journal.unlink(missing_ok=True)
        self._publish(manifest)
        self._journal.unlink(missing_ok=True)
        lacking = [file.stem for file in files_in(self.path / INPUT, inputs) if file not in self._kept]
        for name in lacking:
            writer = ArrayWriter(self.drafts, name)
            for piece in inputs[name]:
                writer.append(piece)
            writer.finish()
        self._move_in(files_in(self.drafts, lacking), INPUT)

    def commit(self, manifest: Manifest, draft: Draft) -> None:
        """Makes a drafted shard part of the store."""
        self._move_in(files_in(draft.folder, draft.arrays), shard_name(draft.shard))
        draft.folder.rmdir()
        manifest.shards[draft.shard] = draft.arrays
        with self._journal.open("ab") as journal:
            journal.write(json.dumps([draft.shard, arrays_to_json(draft.arrays)]).encode() + b"\n")

    def finish(self, manifest: Manifest) -> None:
        """Marks the store as complete once all of it is on the disk, and clears up."""
        # The run that wrote what was kept may have died before it synced that.
        self._syncs.add([*self._kept, *{file.parent for file in self._kept}, self.path])
        self._syncs.wait()
        if manifest.complete:
            sync(self.path / MANIFEST)
        else:
            manifest.complete = True
            self._publish(manifest)
        shutil.rmtree(self.path / WORK, ignore_errors=True)
        sync(self.path)

    def close(self) -> None:
        """Ends the run, however far it came."""
        self._syncs.close()
        shutil.rmtree(self.drafts, ignore_errors=True)

    def _move_in(self, files: list[Path], name: str) -> None:
        folder = self.path / name
        move(files, folder)
        self._syncs.add([*(folder / file.name for file in files), folder])

    def _publish(self, manifest: Manifest) -> None:
        draft = self.drafts / MANIFEST
        draft.write_bytes(manifest.to_bytes())
        sync(draft)
        draft.replace(self.path / MANIFEST)

    def _keep_if_sound(self, name: str, arrays: Arrays) -> bool:
        files = [ArrayFile(self.path / name, info) for info in arrays.values()]
        is_sound = all(file.is_sound() for file in files)
        if is_sound:
            self._kept.update(file.path for file in files)
        return is_sound
