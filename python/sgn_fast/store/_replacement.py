"""Replacing a store, which stays readable until the new one is complete.

The new store is written, and resumed, as any other, in a folder inside the old one's work folder. Once its
manifest is complete it is the store: readers look for each file there first, and the next writer finishes
moving them if this one dies.
"""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ._arrays import ArrayFile, StoreError, found_shape
from ._disk import is_plain_folder, move, sync
from ._folder import WORK, Folder, check_unobstructed, own_files, remove_own_files
from ._inputs import Pieces
from ._manifest import INPUT, MANIFEST, Manifest, files_in, read_manifest, shard_name
from ._shards import Draft

STAGED = Path(WORK, "next")


def staged_manifest(store: Path) -> Manifest | None:
    """The manifest of a replacement that is complete, but not yet moved into place."""
    if is_plain_folder(store / WORK) and is_plain_folder(store / STAGED):
        with suppress(StoreError, FileNotFoundError):
            manifest = read_manifest(store / STAGED)
            return manifest if manifest.complete else None
    return None


def swap_in(store: Path, manifest: Manifest) -> None:
    """Moves a complete replacement into place. Can be repeated from any point."""
    files = manifest.files(store)
    remove_own_files(store, keep=files)
    for name in dict.fromkeys(file.parent.name for file in files):
        move(list((store / STAGED / name).glob("*.npy")), store / name)
        sync(store / name)
    sync(store)
    (store / STAGED / MANIFEST).replace(store / MANIFEST)
    shutil.rmtree(store / WORK, ignore_errors=True)
    sync(store)


class Replacement(Folder):
    """A new store that will take the place of the one in `store`."""

    def __init__(self, store: Path) -> None:
        super().__init__(store / STAGED)
        self.store = store

    def begin(self, manifest: Manifest, inputs: Mapping[str, Pieces]) -> None:
        check_unobstructed(self.store, manifest)
        super().begin(manifest, inputs)

    def finish(self, manifest: Manifest) -> None:
        check_unobstructed(self.store, manifest)
        super().finish(manifest)
        sync(self.store / WORK)
        sync(self.store)
        swap_in(self.store, manifest)


class Restoration(Replacement):
    """Mends a store that has lost its manifest, unless a whole array shows it to be another."""

    def __init__(self, store: Path, refusal: FileExistsError) -> None:
        super().__init__(store)
        self._refusal = refusal
        self._shapes = {file: shape for file in own_files(store) if (shape := found_shape(file))}

    def begin(self, manifest: Manifest, inputs: Mapping[str, Pieces]) -> None:
        files = [ArrayFile(self.store / INPUT, info) for info in manifest.inputs.values()]
        differs = any(file.path in self._shapes and not file.is_sound() for file in files)
        if differs or self._shapes.keys() - manifest.files(self.store):
            raise self._refusal
        super().begin(manifest, inputs)

    def commit(self, manifest: Manifest, draft: Draft) -> None:
        # From the same input, other settings give arrays of other lengths.
        files = files_in(self.store / shard_name(draft.shard), draft.arrays)
        for file, info in zip(files, draft.arrays.values(), strict=True):
            if self._shapes.get(file, info.shape) != info.shape:
                self.close()
                shutil.rmtree(self.store / WORK, ignore_errors=True)
                raise self._refusal
        super().commit(manifest, draft)
