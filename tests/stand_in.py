"""A stand-in for a GPU, for machines that have none.

Its tensors say that they are on the meta device, and hold real numbers on the CPU. Like a card, it
refuses to mix with CPU tensors or to become a NumPy array. Like Apple's, it refuses float64, and
adaptive pooling between sides that do not divide. It notes every operation that would make the
program wait for a card.
"""

from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
DEVICE = torch.device("meta")
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
READS = (aten._local_scalar_dense, aten.nonzero, aten.equal, aten._linalg_check_errors)


class Remote(torch.Tensor):
    @staticmethod
    def __new__(cls, held):
        if held.dtype == torch.float64:
            raise TypeError("float64 on the device")
        layout = held.shape, held.stride(), held.storage_offset()
        remote = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=held.dtype, device=DEVICE)
        remote.held = held
        return remote

    __torch_function__ = torch._C._disabled_torch_function_impl
    is_meta = False

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return Card().__torch_dispatch__(function, types, args, kwargs)

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        is_weight = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copy, self.requires_grad) if is_weight else copy

    def __repr__(self):
        return f"Remote({self.held})"

    def __format__(self, spec):
        return format(self.item(), spec)

    def tolist(self):
        return self.cpu().tolist()


class Card(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.waits = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs, kind = kwargs or {}, function.overloadpacket
        given = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        remote = any(isinstance(x, Remote) for x in given)
        local = [x for x in given if not isinstance(x, Remote) and x.ndim]
        there = kwargs["device"] == DEVICE if kwargs.get("device") else remote
        if not (remote or there):
            return function(*args, **kwargs)

        if kind in (aten._to_copy, aten.copy_):
            goal = there if kind is aten._to_copy else isinstance(args[0], Remote)
            queued = goal and (kwargs.get("non_blocking") or args[2:] == (True,))
            waits = isinstance(given[-1], Remote) != goal and not queued
        elif kind in INDEXING and isinstance(args[0], Remote):
            waits = local or any(x is not None and x.dtype == torch.bool for x in args[1])
        elif remote and local and not function.name().endswith("_like"):
            raise RuntimeError(f"{function} was given tensors on two devices")
        else:
            waits = kind in READS
        if kwargs.get("generator"):
            raise RuntimeError(f"{function} was given a CPU generator")
        if kind is aten._adaptive_avg_pool2d or kind is aten.adaptive_avg_pool2d:
            sides = zip(args[0].shape[-2:], args[1], strict=True)
            if any(max(pair) % min(pair) for pair in sides):
                raise RuntimeError(f"{function} was given sides that do not divide each other")
        if waits:
            self.waits.append(str(function))

        inner, options = tree_map(lambda x: x.held if isinstance(x, Remote) else x, (args, kwargs))
        result = function(*inner, **options | ({"device": "cpu"} if "device" in options else {}))
        if kind is aten.copy_:
            return args[0]
        if not there:
            return result
        result = tree_map(lambda x: Remote(x) if isinstance(x, torch.Tensor) else x, result)
        return return_and_correct_aliasing(function, args, kwargs, result) if remote else result


class KeepData(TorchFunctionMode):
    """torch would drop the numbers of a list that becomes a meta tensor."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        if function is torch.Tensor.__setitem__ and isinstance(args[0], Remote):
            args = *args[:2], args[2] if torch.is_tensor(args[2]) else args[0].new_full((), args[2])
        return function(*args, **kwargs)


@contextmanager
def stand_in():
    fused = "torch.optim.optimizer._get_fused_kernels_supported_devices"
    with mock.patch(fused, lambda: ["cpu", "meta"]), KeepData(), Card() as card:
        yield card
