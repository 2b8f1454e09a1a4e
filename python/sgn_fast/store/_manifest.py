"""The manifest: what a store holds, and under which names. No path is ever taken from it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

from .. import _native
from .._checks import check_delta, check_max_degree, check_mode, whole_number
from .._result import ARRAY_NAMES
from ._arrays import ArrayInfo, StoreError, check_plain, new_hash

FORMAT = "sgn-fast store"
VERSIONS = (1, 2)
MANIFEST = "manifest.json"
INPUT = "input"
INPUT_ARRAYS = ("graph_ptr", "neighbours", "labels", "names", "name_ptr", "name_text", "roots")
SHARD = re.compile(r"shard-[0-9]{6,}")

Arrays: TypeAlias = dict[str, ArrayInfo]
"""The arrays of one folder of a store."""

_MOST_BYTES = 1 << 30
_NAME_ARRAYS = {None: set(), "int64": {"names"}} | {
    kind: {"name_ptr", "name_text"} for kind in ("integer", "text")
}


class UnknownFormatError(StoreError):
    """A manifest is another program's, or a later release's."""


def shard_name(index: int) -> str:
    """The folder of a shard."""
    return f"shard-{index:06}"


@dataclass(frozen=True)
class Settings:
    """With the input arrays, all that decides a store's bytes. `names` is the kind of its vertex names."""

    delta: int
    mode: str
    num_nodes: int
    shard_bytes: int
    names: str | None
    max_degree: int | None = None

    @property
    def version(self) -> int:
        """A release that knows no cap must refuse a capped store, and can read any other."""
        return 1 if self.max_degree is None else 2


@dataclass
class Manifest:
    """Shard i holds the roots from place `boundaries[i]` up to `boundaries[i + 1]`."""

    settings: Settings
    inputs: Arrays
    boundaries: list[int]
    shards: dict[int, Arrays] = field(default_factory=dict)
    complete: bool = False

    @property
    def num_shards(self) -> int:
        """How many there are once the store is complete."""
        return len(self.boundaries) - 1

    def missing(self) -> list[tuple[int, int, int]]:
        """Each shard yet to be written, with the places where its roots start and stop."""
        places = enumerate(pairwise(self.boundaries))
        return [(index, start, stop) for index, (start, stop) in places if index not in self.shards]

    def files(self, store: Path) -> list[Path]:
        """Where every array is once the store is complete."""
        folders = {INPUT: [*self.inputs]} | {shard_name(i): [*ARRAY_NAMES] for i in range(self.num_shards)}
        return [file for folder, names in folders.items() for file in files_in(store / folder, names)]

    def to_bytes(self) -> bytes:
        """The content of the file."""
        settings = asdict(self.settings)
        if self.settings.version == 1:
            del settings["max_degree"]
        content = {
            "format": FORMAT,
            "version": self.settings.version,
            "complete": self.complete,
            "settings": settings,
            "input": arrays_to_json(self.inputs),
            "boundaries": self.boundaries,
            "shards": [arrays_to_json(self.shards.get(index, {})) for index in range(self.num_shards)],
        }
        return json.dumps({**content, "checksum": checksum_of(content)}, indent=1).encode() + b"\n"

    def add_shard(self, index: int, content: Any) -> None:
        """Records a shard from its JSON, once sure that it has the arrays of its place."""
        index = whole_number("shard", index, 0, self.num_shards - 1)
        arrays = _arrays_from_json(content)
        roots = self.boundaries[index + 1] - self.boundaries[index]
        pairs, targets = arrays["vertex"].shape[0], arrays["target"].shape[0]
        lengths = roots, roots + 1, pairs, pairs, pairs, roots + 1, targets
        _check_shapes(arrays, {name: (length,) for name, length in zip(ARRAY_NAMES, lengths, strict=True)})
        self.shards[index] = {name: arrays[name] for name in ARRAY_NAMES}


def files_in(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / f"{name}.npy" for name in names]


def arrays_to_json(arrays: Arrays) -> dict[str, Any]:
    """A folder's entry in the manifest."""
    return {name: {"shape": info.shape, "checksum": info.checksum} for name, info in arrays.items()}


def checksum_of(content: Any) -> str:
    """The checksum of some JSON, whatever its spacing."""
    return str(new_hash(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest())


def read_manifest(store: Path) -> Manifest:
    """The manifest of a store, finished or not. Raises `StoreError` unless it is sound."""
    path = store / MANIFEST
    try:
        if check_plain(path).st_size > _MOST_BYTES:
            raise ValueError("it is far too large")
        if not (text := path.read_bytes()):
            raise ValueError("it is empty")
        content = json.loads(text)
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise UnknownFormatError(f"{path} is not the manifest of an sgn-fast store")
        if content["version"] not in VERSIONS:
            raise UnknownFormatError(
                f"{path} has format version {content['version']!r}, and this release reads up to "
                f"{VERSIONS[-1]}; upgrade sgn-fast"
            )
        if content.pop("checksum") != checksum_of(content):
            raise ValueError("it does not match its checksum")
        return _from_json(content)
    except StoreError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise StoreError(f"the store is damaged: {path} cannot be used, as {reason}") from None


def _from_json(content: dict[str, Any]) -> Manifest:
    given = content["settings"]
    settings = Settings(
        check_delta(given["delta"]),
        check_mode(given["mode"]),
        whole_number("num_nodes", given["num_nodes"], 0, _native.MAX_NODES),
        whole_number("shard_bytes", given["shard_bytes"], 1, 2**63),
        given["names"],
        check_max_degree(given.get("max_degree")),
    )
    if content["version"] != settings.version:
        raise ValueError("its version does not fit its settings")
    inputs, nodes = _arrays_from_json(content["input"]), settings.num_nodes
    shapes = {"graph_ptr": (nodes + 1,), "labels": (nodes, 2), "names": (nodes,), "name_ptr": (nodes + 1,)}
    names = {"graph_ptr", "neighbours"} | _NAME_ARRAYS[settings.names] | (inputs.keys() & {"labels", "roots"})
    _check_shapes(inputs, {name: shapes.get(name, inputs[name].shape[:1]) for name in names})

    boundaries = [whole_number("a boundary", place, 0, 2**63) for place in content["boundaries"]]
    num_roots = inputs["roots"].shape[0] if "roots" in inputs else nodes
    if boundaries[0] != 0 or boundaries[-1] != num_roots or any(a >= b for a, b in pairwise(boundaries)):
        raise ValueError("its boundaries do not rise from 0 to the number of roots")
    manifest = Manifest(settings, inputs, boundaries, complete=content["complete"] is True)
    for index, shard in enumerate(content["shards"]):
        if shard:
            manifest.add_shard(index, shard)
    if manifest.complete and len(manifest.shards) != manifest.num_shards:
        raise ValueError("it does not list every shard")
    return manifest


def _arrays_from_json(content: Any) -> Arrays:
    arrays = {}
    for name, entry in content.items():
        first, *rest = (whole_number("a length", length, 0, 2**60) for length in entry["shape"])
        arrays[name] = ArrayInfo(name, (first, *rest), str(entry["checksum"]))
    return arrays


def _check_shapes(arrays: Arrays, expected: dict[str, tuple[int, ...]]) -> None:
    if {name: info.shape for name, info in arrays.items()} != expected:
        raise ValueError("its arrays or their shapes do not fit together")
