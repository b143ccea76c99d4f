"""Where tensors live, and in what precision the networks run there."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from cscl.errors import CsclError


def default_device() -> torch.device:
    """CUDA, then MPS, then the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or else the default one."""
    if name is None:
        return default_device()
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        reason = str(error).splitlines()[0]
        raise CsclError(f"The device {name!r} cannot be used here: {reason}") from error


def precision(device: torch.device, dtype: torch.dtype) -> AbstractContextManager[object]:
    """Run a block in mixed precision, or with float32 switch off any that is in force."""
    if not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    if dtype != torch.float32:
        return torch.autocast(device.type, dtype)
    in_force = torch.is_autocast_enabled(device.type)
    return torch.autocast(device.type, enabled=False) if in_force else nullcontext()


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """`tensor.to(device)`, without waiting for a card to finish the work that is queued on it."""
    if not tensor.is_cpu or device.type in ("cpu", "mps"):
        return tensor.to(device)
    pinned = tensor.contiguous().pin_memory() if device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=True)


def training_dtype(device: torch.device, elsewhere: torch.dtype) -> torch.dtype:
    """Mixed precision on CUDA: bfloat16 where the card has it, and else float16."""
    if device.type != "cuda":
        return elsewhere
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16
