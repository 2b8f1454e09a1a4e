"""Helpers for the tests of stores and of the command."""

import json
from pathlib import Path

from sgn_fast.store._manifest import checksum_of


def contents(folder):
    """Every file's bytes, and every folder, under its relative path."""
    paths = Path(folder).rglob("*")
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def flip_byte(path, at=-1):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def rewrite_manifest(store, change):
    """Applies `change` to the manifest, and keeps its own checksum right."""
    content = json.loads((store / "manifest.json").read_text())
    del content["checksum"]
    change(content)
    (store / "manifest.json").write_text(json.dumps({**content, "checksum": checksum_of(content)}))
