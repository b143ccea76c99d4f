"""Muon: momentum, with each weight matrix's step made about equally long in every direction.

A gradient is mostly a few strong directions. Evening them out lets the weak ones learn too, which
is worth most when a run from random weights is short. torch's and timm's versions work in bfloat16,
which many processors lack, and torch's refuses convolutions.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim import AdamW

MOMENTUM, ROUNDS = 0.9, 3
QUINTIC = (3.4445, -4.775, 2.0315)  # Keller Jordan's coefficients, as in torch.optim.Muon
ADAM_STEP = 0.2  # the usual size of AdamW's step, as a share of its rate. One rate then suits both.


def evened(matrix: Tensor) -> Tensor:
    """The same singular vectors, with the singular values moved towards 1 (Newton-Schulz)."""
    if len(matrix) > matrix.shape[1]:
        return evened(matrix.T).T
    (a, b, c), x = QUINTIC, matrix / (matrix.norm() + 1e-7)
    for _ in range(ROUNDS):
        square = x @ x.T
        x = a * x + (b * square + c * square @ square) @ x
    return x


class Muon(AdamW):
    """Matrices and kernels take Muon's step. Biases, gains and embeddings take AdamW's."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.ndim not in (2, 4) or weight.grad is None:
                    continue
                state = self.state[weight]
                state["step"] = state.get("step", torch.zeros(())) + 1  # AdamW's loader wants it
                momentum = state.setdefault("momentum", torch.zeros_like(weight))
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                step = evened(ahead.flatten(1))
                rate = group["lr"] * ADAM_STEP * max(step.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(step.reshape(weight.shape), alpha=rate)
                weight.grad = None  # so that AdamW passes over it
        return super().step(closure)
