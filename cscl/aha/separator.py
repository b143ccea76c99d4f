"""The pattern separator (dentate gyrus): a fixed random layer in which few units may fire."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from cscl.aha.config import SeparatorConfig


class Separator(nn.Module):
    """The separator never learns. Its only state is which units have fired recently."""

    weights: Tensor  # (F, units)
    refractory: Tensor  # (units,)

    def __init__(self, inputs: int, config: SeparatorConfig, generator: torch.Generator) -> None:
        super().__init__()
        self.config, shape = config, (inputs, config.units)
        if config.signed:
            weights = torch.randn(shape, generator=generator)
        else:  # uniform, with a quarter knocked out, and summing to 1 for each unit
            weights = torch.rand(shape, generator=generator)
            weights *= torch.rand(shape, generator=generator) > 0.25
            weights /= weights.sum(0)
        self.register_buffer("weights", weights)
        self.register_buffer("refractory", torch.zeros(config.units))

    def forward(self, features: Tensor) -> Tensor:
        """Binary codes (B, units) for features (B, F), which arrive one after another."""
        config, drive = self.config, features @ self.weights
        if not config.inhibition:
            return winners(drive, config.active)
        codes, rates = torch.zeros_like(drive), softplus(drive) if config.signed else drive
        for code, row in zip(codes, rates, strict=True):
            readiness = (1 - config.inhibition * self.refractory).clamp(min=0)
            code.copy_(winners(row * readiness, config.active))
            self.refractory.mul_(config.persistence).add_(code)
        return codes


def winners(drive: Tensor, count: int) -> Tensor:
    """k-winners-take-all: 1 for the `count` largest values in the last dimension, 0 elsewhere."""
    return torch.zeros_like(drive).scatter_(-1, drive.topk(count).indices, 1.0)


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """The share of one binary code's active units that are also active in another."""
    return (first * second).sum(-1) / first.sum(-1)
