"""Which of torch's tracers and transforms is running the layer."""

import torch


def under_func_transform() -> bool:
    """Whether `torch.func.grad`, `jvp`, `vmap` or their like is active."""
    return torch._C._are_functorch_transforms_active()


def _tracing() -> bool:
    return bool(torch.jit.is_tracing())  # type: ignore[attr-defined, no-untyped-call]


def leaving_python() -> bool:
    """Whether a program is being recorded that must run with torch's own operators alone."""
    # In torch 2.6, export cannot be told from compiling.
    exporting = getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)
    return bool(exporting() or _tracing())


def recording() -> bool:
    """Whether tensors' contents are out of Python's reach, or would be taken for constants."""
    return bool(torch.compiler.is_compiling() or _tracing())
