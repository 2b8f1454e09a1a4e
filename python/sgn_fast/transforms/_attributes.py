"""Adds tensors to a `Data`, or to a `Batch` so that it can still be taken apart."""

import torch
from torch import Tensor
from torch_geometric.data import Data


def check_attr_name(argument: str, name: str) -> str:
    if not isinstance(name, str) or not name:
        raise TypeError(f"{argument} is {name!r}, but must be the name of an attribute")
    if "index" in name or "batch" in name or name == "face":
        raise ValueError(f"{argument} is {name!r}, but PyG would batch an attribute of that name as ids")
    return name


def device_of(data: Data) -> torch.device:
    return next((value.device for value in data.values() if isinstance(value, Tensor)), torch.device("cpu"))


def vertex_ptr(data: Data) -> Tensor | None:
    """Where each graph's vertices start, if `data` is a `Batch` that can be taken apart."""
    return data.ptr.cpu() if hasattr(data, "_slice_dict") and "ptr" in data else None


def attach(data: Data, name: str, values: Tensor, ptr: Tensor | None, shifts: Tensor | None = None) -> None:
    """In a `Batch`, `ptr` is where each graph's part starts, and `shifts` what was added to its ids."""
    data[name] = values
    if ptr is not None:
        # New dicts, since a transform's shallow copy shares them with the caller's batch.
        data._slice_dict = {**data._slice_dict, name: ptr}
        data._inc_dict = {**data._inc_dict, name: shifts}
