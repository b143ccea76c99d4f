"""Two of DINOv2's additions to iBOT, for short runs on photographs.

Centring alone lets such a run sort its images into a handful of crude groups, and stay there.
Both of these compare the images of a batch with each other.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

ROUNDS = 3


def balanced(logits: Tensor) -> Tensor:
    """A softmax of logits (B, K) that uses every prototype about equally (Sinkhorn-Knopp)."""
    for _ in range(ROUNDS):
        logits = logits.log_softmax(0).log_softmax(1)
    return logits.exp()


def crowding(tokens: Tensor) -> Tensor:
    """Minus the mean log distance from each token (V, B, D) to its view's nearest other (KoLeo)."""
    unit = normalize(tokens, dim=-1)
    others = unit @ unit.mT - 3 * torch.eye(unit.shape[1], device=unit.device)
    return -(2 - 2 * others.amax(-1) + 1e-4).log().mean() / 2
