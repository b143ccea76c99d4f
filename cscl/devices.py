"""Where tensors live, and in what precision the networks run there."""

import re
import warnings
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from cscl.errors import CsclError, warn_once


def default_device() -> torch.device:
    """CUDA, then MPS, then the CPU. A card that this build of torch cannot drive is passed over."""
    device = torch.accelerator.current_accelerator(check_available=True)
    if device and (reason := _lacks_kernels(device)):
        warn_once(f"Using the CPU, because {reason}")
        device = None
    return device or torch.device("cpu")


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or else the default one."""
    if name is None:
        return default_device()
    try:
        if not (reason := _lacks_kernels(torch.device(name))):
            return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        reason = str(error).splitlines()[0]
    raise CsclError(f"The device {name!r} cannot be used here: {reason}")


def _lacks_kernels(device: torch.device) -> str | None:
    """torch calls any NVIDIA card available, even one on which its first sum would fail."""
    if device.type != "cuda" or torch.version.hip or not (builds := torch.cuda.get_arch_list()):
        return None
    with warnings.catch_warnings(action="ignore"):  # torch's own say the same, at length
        major, minor = torch.cuda.get_device_capability(device)
    for kind, number in re.findall(r"(sm|compute)_(\d+)", " ".join(builds)):
        # Machine code (sm) runs within its generation. The driver compiles the rest for any later.
        if int(number) <= 10 * major + minor and (kind == "compute" or int(number) // 10 == major):
            return None
    return (
        f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(device)} "
        f"(compute capability {major}.{minor}). To use that card, install a build of torch that "
        "has them: see https://pytorch.org/get-started/locally/"
    )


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
