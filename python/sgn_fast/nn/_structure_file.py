"""A saved structure: one `torch.save` file of tensors and plain values, as large-graphs.md specifies it."""

from __future__ import annotations

import os
import pickle
import uuid
import zipfile
from pathlib import Path
from typing import Any

import torch

from ._sparse import Rows, Sparse
from ._terms import Form, Terms

_FORMAT_KEY, _FORMAT = "sgn_fast_structure", 1


def write_structure(path: str | os.PathLike[str], terms: Terms, settings: dict[str, Any]) -> None:
    def arrays(rows: Rows | None) -> list[torch.Tensor] | None:
        return None if rows is None else [rows.ptr.cpu(), rows.column.cpu(), rows.value.cpu()]

    contents = {
        _FORMAT_KEY: _FORMAT,
        "form": terms.form._asdict(),
        "depth": terms.depth,
        "factors": [[arrays(factor.rows), arrays(factor.transposed)] for factor in terms.factors],
        "counts": terms.counts.cpu(),
        "settings": settings,
    }
    # Writing in place would pull the pages from under whoever has the old file mapped.
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with draft.open("xb") as file:
            torch.save(contents, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read_structure(path: str | os.PathLike[str], verify: bool) -> tuple[Terms, dict[str, Any]]:
    name = os.fspath(path)
    not_one = f"{name} is not a whole file from Structure.save"
    try:
        with zipfile.ZipFile(name) as archive:
            if verify and archive.testzip() is not None:
                raise ValueError(f"{name} is damaged: a checksum does not match. Fold and save it again")
        contents = torch.load(name, map_location="cpu", mmap=True, weights_only=True)
    except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError) as error:
        raise ValueError(not_one) from error
    if not (isinstance(contents, dict) and _FORMAT_KEY in contents):
        raise ValueError(not_one)
    if contents[_FORMAT_KEY] != _FORMAT:
        raise ValueError(f"{name} has format {contents[_FORMAT_KEY]}, from a later sgn_fast: upgrade it")
    factors = tuple(
        Sparse(Rows(*rows), transposed and Rows(*transposed)) for rows, transposed in contents["factors"]
    )
    return Terms(Form(**contents["form"]), contents["depth"], factors, contents["counts"]), contents[
        "settings"
    ]
