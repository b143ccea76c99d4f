"""The fast path of `matching.plain_evidence`. Nothing here is part of the model.

At the paper's size a 5-shot episode has 72 million cosines, and only their sums are wanted. So they
are made in tiles that fit the processor's cache. The backward pass needs each tile again: as many
as fit a budget are kept for it, and the rest are made twice.

Shapes: S support images, Q queries, M patches an image, D features a patch. A tile has s and q.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, backends
from torch.autograd.function import once_differentiable
from torch.linalg import vecdot, vector_norm

from cscl.devices import precision

FEW = 2**16  # cosines, up to which the plain equations are as quick
CPU_TILE, ACCELERATOR_TILE = 2**20, 2**25  # cosines made at once
KEPT = 2**25  # cosines kept for the backward pass: 128 MiB
SAFE_EXPONENT = 60  # exp(±60), and sums of it, stay well inside float32
LN2 = math.log(2)  # exp(x) = 2 ** (x / LN2), and powers of two are the quicker to take
WIDE_VECTORS = backends.cpu.get_cpu_capability() == "AVX512" and backends.mkldnn.is_available()
LEAST_WORK = 2**23  # multiplications, below which a convolution's set-up costs more than it saves


def needed(support: Tensor, query: Tensor) -> bool:
    """Whether the plain equations would be slow, or would run in half precision."""
    kind = query.device.type
    autocast = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    half = autocast or support.dtype != query.dtype or query.itemsize < 4
    return half or support.shape[:-1].numel() * query.shape[:-1].numel() > FEW


def tiled_evidence(
    support: Tensor, query: Tensor, temperature: float, reach: int | None = None
) -> Tensor:
    """With a `reach`, query i is support image i, whose patches within that distance are hidden."""
    # Half precision cannot hold these exponentials, whatever the backbone ran in.
    dtype = torch.float64 if torch.float64 in (support.dtype, query.dtype) else torch.float32
    keys, query = support.flatten(0, 1).to(dtype), query.to(dtype)
    keys = keys / (_length(keys) * (temperature * LN2))
    bounded = temperature * SAFE_EXPONENT >= 1 and reach is None
    room = KEPT if torch.is_grad_enabled() and (keys.requires_grad or query.requires_grad) else 0
    return LN2 * _Tiled.apply(keys, query, bounded, reach, room).unflatten(1, support.shape[:2])


class _Tiled(torch.autograd.Function):
    """log2 of the sum over query patches of 2 ** (unit query · keys (S, M, D)): (Q, S, M)."""

    @staticmethod
    def forward(
        ctx: Any, keys: Tensor, query: Tensor, bounded: bool, reach: int | None, room: int
    ) -> Tensor:
        evidence, kept = keys.new_empty(len(query), *keys.shape[:2]), []
        queries, images = ranges(keys, query)
        with arithmetic(keys.device, bounded):
            for q in queries:
                unit = query[q] / _length(query[q])
                for s in images:
                    terms, peak = _terms(keys[s], unit, q.start - s.start, bounded, reach)
                    evidence[q, s] = _total(terms).log2_() + peak
                    if (room := room - terms.numel()) >= 0:
                        kept.append(terms)
        ctx.save_for_backward(keys, query, *kept)
        ctx.bounded, ctx.reach = bounded, reach
        return evidence

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        keys, query, *kept = ctx.saved_tensors
        keys_grad, query_grad = keys.new_zeros(keys.shape), query.new_zeros(query.shape)
        queries, images = ranges(keys, query)
        with arithmetic(keys.device, ctx.bounded):
            for q in queries:
                length, grad = _length(query[q]), query_grad[q]
                unit = query[q] / length
                for s in images:
                    again = keys[s], unit, q.start - s.start, ctx.bounded, ctx.reach
                    terms = kept.pop(0) if kept else _terms(*again)[0]
                    # The derivative of the log of a sum is each term's share of the sum.
                    shares = (terms / _total(terms)[:, None]).mul_(upstream[q, None, s])
                    shares = shares.flatten(2).flatten(0, 1)  # (q * M, s * M)
                    grad += product(shares, keys[s].flatten(0, 1)).view_as(grad)
                    keys_grad[s] += product(shares.T, unit.flatten(0, 1)).view_as(keys[s])
                # A cosine ignores length, so the part of the gradient along each token goes.
                grad.addcmul_(unit, vecdot(unit, grad)[..., None], value=-1).div_(length)
        return keys_grad, query_grad, None, None, None


def _terms(
    keys: Tensor, unit: Tensor, offset: int, bounded: bool, reach: int | None
) -> tuple[Tensor, Tensor | float]:
    """One tile of Eq. 2's terms, (q, M, s, M), divided by 2 ** peak, and the peak."""
    tile = product(unit.flatten(0, 1), keys.flatten(0, 1).T).view(*unit.shape[:2], *keys.shape[:2])
    if bounded:
        return tile.exp2_(), 0
    if reach is not None:
        position = torch.arange(keys.shape[1], device=keys.device)
        near = (position[:, None] - position).abs() <= reach
        own = tile.diagonal(offset, dim1=0, dim2=2)  # (M, M, images matched to themselves)
        own.masked_fill_(near[..., None], -torch.inf)
    peak = tile.amax(1).clamp_(min=torch.finfo(tile.dtype).min)  # a fully hidden patch's is -inf
    return tile.sub_(peak[:, None]).exp2_(), peak


def _total(terms: Tensor) -> Tensor:
    return terms.sum(1).clamp_(min=torch.finfo(terms.dtype).tiny)


def _length(tokens: Tensor) -> Tensor:
    return vector_norm(tokens, dim=-1, keepdim=True).clamp(min=1e-12)  # as in `normalize`


def ranges(keys: Tensor, query: Tensor) -> tuple[list[slice], list[slice]]:
    """Ranges of queries and of support images, such that a tile is about square."""
    tile = CPU_TILE if keys.is_cpu else ACCELERATOR_TILE
    pairs = max(1, tile // (query.shape[1] * keys.shape[1]))
    s = min(len(keys), math.isqrt(pairs))
    q = pairs // s
    queries = [slice(start, start + q) for start in range(0, len(query), q)]
    return queries, [slice(start, start + s) for start in range(0, len(keys), s)]


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. A 1 × 1 convolution is the same sum, and on AMD only it reaches AVX-512."""
    pays = WIDE_VECTORS and left.numel() * right.shape[1] >= LEAST_WORK
    if not (pays and left.is_cpu and left.dtype == torch.float32):
        return left @ right
    image = left.contiguous()[None, :, None].permute(0, 3, 1, 2)  # one pixel for each row
    kernels = right.T[..., None, None]
    return torch.mkldnn_convolution(image, kernels, None, (0, 0), (1, 1), (1, 1), 1)[0, ..., 0].T


@contextmanager
def arithmetic(device: torch.device, bounded: bool) -> Iterator[None]:
    """No autocast. CUDA may round factors to 11 bits, unless a low temperature would magnify it."""
    with precision(device, torch.float32), ExitStack() as afterwards:
        if device.type == "cuda" and bounded:
            settings = backends.cuda.matmul
            afterwards.callback(setattr, settings, "fp32_precision", settings.fp32_precision)
            settings.fp32_precision = "tf32"
        yield
