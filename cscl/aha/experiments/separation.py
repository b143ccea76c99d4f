"""How far a separator pulls similar inputs apart: measured, in theory, and along a morph."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize
from torch.special import ndtr, ndtri

from cscl.aha.config import SeparatorConfig
from cscl.aha.separator import Separator, overlap
from cscl.aha.vision import Encoder, Percepts


@dataclass(frozen=True)
class Pairs:
    """Pairs of inputs, each shown one after the other to a rested separator."""

    similarity: Tensor  # (P,) the cosine between the two inputs
    first: Tensor  # (P, units) codes
    second: Tensor

    @property
    def overlap(self) -> Tensor:
        return overlap(self.first, self.second)


def separator_with(
    inputs: int, units: int, activity: float, inhibition: float = 0, seed: int = 0
) -> Separator:
    """A separator in which about the share `activity` of the units fire, and at least one."""
    config = SeparatorConfig(units, max(1, round(activity * units)), inhibition)
    return Separator(inputs, config, torch.Generator().manual_seed(seed))


def code_pairs(separator: Separator, first: Tensor, second: Tensor) -> Pairs:
    codes = []
    for pair in torch.stack([first, second], 1):
        separator.refractory.zero_()
        codes.append(separator(pair))
    return Pairs((first * second).sum(1), *torch.stack(codes, 1))


def random_pairs(
    similarities: Sequence[float] | Tensor, width: int, seed: int = 0
) -> tuple[Tensor, Tensor]:
    """Two sets of unit vectors (P, width), whose rows have exactly the given cosines."""
    cosine = torch.as_tensor(similarities)[:, None]
    first, other = torch.randn(2, len(cosine), width, generator=torch.Generator().manual_seed(seed))
    first = normalize(first)
    across = normalize(other - (other * first).sum(1, keepdim=True) * first)
    return first, cosine * first + (1 - cosine**2).sqrt() * across


def expected_overlap(similarity: Tensor, activity: float) -> Tensor:
    """Code overlap in a very large separator with Gaussian weights and no inhibition.

    A unit's two drives are standard normal, with the inputs' cosine as their correlation. The
    overlap is the chance that the second is over the threshold, given that the first is.
    """
    rho = similarity.double().clamp(-0.999999, 0.999999)[..., None]
    threshold = ndtri(torch.tensor(1 - activity, dtype=torch.float64))
    winning = ndtri(1 - activity * (torch.arange(500, dtype=torch.float64) + 0.5) / 500)
    return ndtr((rho * winning - threshold) / (1 - rho**2).sqrt()).mean(-1).float()


def morph(encoder: Encoder, first: Tensor, second: Tensor, steps: int = 21) -> Percepts:
    """Slide one character's ink (1, S, S) into another's, moving it as little as possible."""
    start, end = ((ink[0] > 0.5).nonzero().float() for ink in (first, second))
    count = max(len(start), len(end))
    start, end = (x[torch.linspace(0, len(x) - 1, count).long()] for x in (start, end))
    end = end[linear_sum_assignment(torch.cdist(start, end).square().numpy())[1]]
    specks = start.lerp(end, torch.linspace(0, 1, steps).view(-1, 1, 1))  # (steps, count, 2)
    gaps = specks[..., None] - torch.arange(first.shape[-1])
    down, across = (-gaps.square().clamp(max=40)).exp().unbind(2)
    return encoder.encode((down.mT @ across / 2.5).clamp(max=1)[:, None])


def pair_stream(pairs: int, repeats: int, generator: torch.Generator) -> Tensor:
    """A sequence of items in which 0 is always followed by 1, 2 by 3, and so on.

    The pairs come in a random order, and none follows itself.
    """
    order = torch.randint(1, pairs, (pairs * repeats,), generator=generator).cumsum(0) % pairs
    return torch.stack([2 * order, 2 * order + 1], 1).flatten()
