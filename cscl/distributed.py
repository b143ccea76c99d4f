"""Several processes on one run, under `torchrun`. In a lone process, all of it does nothing."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from inspect import signature
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from cscl.devices import pick_device

T = TypeVar("T")


@contextmanager
def joined(device: str | None) -> Iterator[torch.device]:
    """Join the processes that `torchrun` started, if it did, and give this one's device."""
    where = pick_device(device)
    if "LOCAL_RANK" not in os.environ:
        yield where
        return
    if where.type == "cuda":
        where = pick_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(where)
    dist.init_process_group(dist.get_default_backend_for_device(where))
    try:
        yield where
    finally:
        dist.destroy_process_group()


def ranks() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def share(count: int) -> slice:
    """This process's part of `count` items. The parts differ in length by at most one."""
    return slice(count * rank() // ranks(), count * (rank() + 1) // ranks())


def total(tensor: Tensor) -> Tensor:
    """The sum over processes, with no gradient. Every process gets the same bits."""
    tensor = tensor.detach().clone()
    if dist.is_initialized():
        dist.all_reduce(tensor)
    return tensor


def mean(tensor: Tensor) -> Tensor:
    return total(tensor) / ranks()


def from_first(value: T) -> T:
    """The first process's `value`, in every process."""
    values = [value]
    if dist.is_initialized():
        dist.broadcast_object_list(values)
    return values[0]


def wait_for_all() -> None:
    if dist.is_initialized():
        dist.barrier()


def parallel(net: nn.Module) -> nn.Module:
    """`net`, with its gradients averaged over the processes during each backward pass."""
    if not dist.is_initialized():
        return net
    # Every process updates the buffers alike, so none need be sent. torch has renamed the option.
    if "forward_sync_buffers" in signature(DistributedDataParallel).parameters:
        return DistributedDataParallel(net, forward_sync_buffers=False)
    return DistributedDataParallel(net, broadcast_buffers=False)


def synchronised(net: nn.Module, now: bool) -> AbstractContextManager[object]:
    """Unless `now`, the gradients of this block wait to be averaged along with a later one's."""
    return net.no_sync() if isinstance(net, DistributedDataParallel) and not now else nullcontext()
