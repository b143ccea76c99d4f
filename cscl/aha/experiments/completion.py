"""The completer on its own: a recall watched step by step, and how much it can hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from cscl.aha.completer import HopfieldCompleter
from cscl.aha.config import CompleterConfig, Rule
from cscl.estimates import Estimate


@dataclass(frozen=True)
class Settling:
    target: Tensor  # (units,)
    states: Tensor  # (1 + steps, units), starting from the cue
    energy: Tensor  # (1 + steps,)
    target_energy: float

    @property
    def wrong(self) -> Tensor:
        """How many units differ from the target at each step: (1 + steps,)."""
        return (self.states.round() != self.target).sum(1)


def as_patterns(ink: Tensor) -> Tensor:
    """Characters (B, 1, S, S) at half size, with one binary unit for each pixel."""
    return (avg_pool2d(ink, 2) > 0.35).float().flatten(1)


def hopfield(patterns: Tensor, rule: Rule, steps: int = 40) -> HopfieldCompleter:
    """A classic network holding `patterns` (P, units). A fifth of its units update at each step."""
    units = patterns.shape[1]
    config = CompleterConfig(rule, "tanh", steps, cue_weight=0, gain=1e4, updates=units // 5)
    network = HopfieldCompleter(units, units // 2, config)
    network.store(patterns)
    return network


def flip(patterns: Tensor, share: float, seed: int = 0) -> Tensor:
    """Reverse exactly that share of each pattern's units."""
    order = torch.rand(patterns.shape, generator=torch.Generator().manual_seed(seed)).argsort(-1)
    return torch.where(order < round(share * patterns.shape[-1]), 1 - patterns, patterns)


def erase(patterns: Tensor, share: float) -> Tensor:
    """Blank that share of each picture, from the bottom up."""
    return patterns * (torch.arange(patterns.shape[-1]) < (1 - share) * patterns.shape[-1])


def watch(network: HopfieldCompleter, target: Tensor, cue: Tensor) -> Settling:
    states = torch.cat(list(network.settle(cue[None], start=cue[None])))
    return Settling(target, states, network.energy(states), float(network.energy(target)))


def capacity(
    rule: Rule, loads: Sequence[float], flipped: float, units: int = 200, networks: int = 5
) -> list[Estimate]:
    """The percentage of random patterns recalled with under 5% of their units wrong.

    A load is the number of patterns stored, over the number of units.
    """
    scores = torch.empty(len(loads), networks)
    for seed in range(networks):
        generator = torch.Generator().manual_seed(seed)
        patterns = torch.randint(2, (units, units), generator=generator).float()
        for index, load in enumerate(loads):
            stored = patterns[: round(load * units)]
            cues = flip(stored[:20], flipped, seed)
            recalled = hopfield(stored, rule)(cues, start=cues).round()
            wrong = (recalled != stored[:20]).float().mean(1)
            scores[index, seed] = 100 * (wrong < 0.05).float().mean()
    return [Estimate.of(row) for row in scores]
