"""Random changes to a whole batch at once, on whichever device it is on."""

from typing import Literal, get_args

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from cscl.data.images import to_unit_range
from cscl.devices import send
from cscl.errors import require_choice

Damage = Literal["occlusion", "noise"]
DAMAGES = get_args(Damage)


def jitter(images: Tensor, strength: float, generator: torch.Generator) -> Tensor:
    """Turn, stretch, shear and shift each image (B, C, S, S) a little. Returns floats, 0 to 1.

    At strength 1: up to 0.2 radians, 15% of stretch or shear, and a shift of 7.5% of the side.
    """
    noise = (2 * torch.rand(len(images), 7, generator=generator) - 1) * strength
    grid = affine_grid(send(distortions(noise), images.device), list(images.shape), False)
    return grid_sample(to_unit_range(images), grid, padding_mode="border", align_corners=False)


def distortions(noise: Tensor) -> Tensor:
    """Affine maps (B, 2, 3) near the identity, from noise (B, 7) of about -1 to 1."""
    angle = 0.2 * noise[:, 0]
    cos, sin, zero = angle.cos(), angle.sin(), torch.zeros_like(angle)
    return (torch.stack([cos, -sin, zero, sin, cos, zero], 1) + 0.15 * noise[:, 1:]).view(-1, 2, 3)


def flip(images: Tensor, generator: torch.Generator) -> Tensor:
    """Mirror a random half of the images (B, C, S, S), left to right."""
    chosen = torch.rand(len(images), 1, 1, 1, generator=generator) < 0.5
    return torch.where(send(chosen, images.device), images.flip(3), images)


def turn(images: Tensor, quarters: Tensor) -> Tensor:
    """Turn each image (B, C, S, S) by its own number (B,) of quarter turns."""
    turned = torch.stack([images.rot90(count, (2, 3)) for count in range(4)], 1)
    return turned[torch.arange(len(images), device=images.device), send(quarters, images.device)]


def damage(ink: Tensor, kind: Damage, level: float, generator: torch.Generator) -> Tensor:
    """Erase a disc whose diameter is `level` of the side, or randomise `level` of the pixels.

    `ink` is (B, 1, S, S), with 0 for paper.
    """
    require_choice("kind", kind, DAMAGES)
    if kind == "noise":
        chosen, values = send(torch.rand(2, *ink.shape, generator=generator), ink.device)
        return torch.where(chosen < level, values, ink)
    x, y = level / 2 + (1 - level) * torch.rand(2, len(ink), 1, 1, 1, generator=generator)
    position = (torch.arange(ink.shape[-1]) + 0.5) / ink.shape[-1]
    outside = torch.hypot(position - x, position[:, None] - y) >= level / 2
    return ink * send(outside, ink.device)
