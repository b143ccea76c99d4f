"""`patch_logits` against the dense equation, and against the limit that its products set."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from benchmarks.baselines import dense_logits
from benchmarks.measuring import Row, compare
from cscl.scamnet import patch_logits, tiles

WAYS, QUERIES = 5, 75
SIZES = [(1, 36, 96), (1, 196, 384), (5, 196, 384)]  # shots, patches, width


def once(head: Callable[..., Tensor], support: Tensor, query: Tensor) -> None:
    logits = head(support, query, query.shape[-1] ** -0.5)
    if query.requires_grad:
        torch.autograd.grad(logits.sum(), (support, query))


@torch.no_grad()
def bare_products(support: Tensor, query: Tensor) -> None:
    """The forward pass's product, in the same tiles and by the same route. Backward adds two."""
    keys = support.flatten(0, 1)
    queries, images = tiles.ranges(keys, query)
    with tiles.arithmetic(query.device, bounded=True):
        for q in queries:
            for s in images * (3 if query.requires_grad else 1):
                tiles.product(query[q].flatten(0, 1), keys[s].flatten(0, 1).T)


def run(device: torch.device) -> Iterator[Row]:
    # Largest first: until it has freed a large block, the allocator times small ones erratically.
    for shots, patches, width in reversed(SIZES):
        for backward in (False, True):
            shapes = (WAYS, shots, patches, width), (QUERIES, patches, width)
            tokens = [torch.randn(s, device=device, requires_grad=backward) for s in shapes]
            name = f"{shots}-shot, {patches} patches of {width}" + ", with backward" * backward
            works = [partial(once, head, *tokens) for head in (patch_logits, dense_logits)]
            rounds = 101 if patches < 100 or device.type != "cpu" else 9 // min(shots, 3)
            yield compare(name, works, rounds, device, limit=partial(bare_products, *tokens))
