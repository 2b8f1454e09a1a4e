"""Which norms read one vertex at a time."""

import torch
import torch_geometric


def is_row_wise(norm: torch.nn.Module) -> bool:
    """Whether `norm`, in evaluation mode, is known to treat each vertex by itself."""
    if isinstance(norm, torch_geometric.nn.BatchNorm):
        norm = norm.module
    if isinstance(norm, torch.nn.modules.batchnorm._BatchNorm):
        return norm.track_running_stats
    if isinstance(norm, torch_geometric.nn.LayerNorm):
        return bool(norm.mode == "node")
    return isinstance(norm, torch.nn.Identity | torch.nn.LayerNorm | torch.nn.RMSNorm)
