"""Multi-crop: several distorted views of each image, made for the whole batch on its device.

Every random choice is first drawn as a table of `dice`, one row an image. A batch can then be cut
among processes, or into pieces that fit in memory, and its views stay the same.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import grid_sample, interpolate

from cscl.data import colour
from cscl.data.augment import distortions, turn
from cscl.data.images import to_unit_range
from cscl.devices import send

GLOBAL_VIEWS = 2
DICE = {"turn": 1, "crop": 5, "distort": 7, "bend": 32, "colour": 6, "blur": 2, "solarise": 1}


@dataclass(frozen=True)
class ViewConfig:
    """The defaults are iBOT's, as FewTURE runs it."""

    global_area: tuple[float, float] = (0.25, 1.0)  # the share of the image that a view covers
    local_views: int = 10
    local_side: float = 96 / 224  # as a share of a global view's side
    local_area: tuple[float, float] = (0.05, 0.25)
    photographic: bool = True  # mirror, recolour, blur and solarise
    handwriting: float = 0.0  # the strength of the slants and bends that tell writers apart
    turns: bool = False  # give all of an image's views one random quarter turn

    def local_grid(self, grid: int) -> int:
        """The patches along a local view's side, given those along a global view's."""
        return max(1, round(self.local_side * grid))


@dataclass(frozen=True)
class Views:
    """V views of B images, as floats from 0 to 1."""

    whole: Tensor  # (2, B, C, S, S), the global views
    parts: Tensor  # (V - 2, B, C, s, s), the local views
    masks: Tensor  # (2, B, G, G), for the student's global views. They stay on the CPU.


def draw_view_randomness(config: ViewConfig, count: int, generator: torch.Generator) -> Tensor:
    """The numbers from 0 to 1 that decide every view of `count` images: (count, V, n)."""
    views = GLOBAL_VIEWS + config.local_views
    return torch.rand(count, views, sum(DICE.values()), generator=generator)


def make_views(
    config: ViewConfig, images: Tensor, dice: Tensor, size: int, patch: int
) -> tuple[Tensor, Tensor]:
    """The global views, of side `size`, and the local ones, of images (B, C, H, H)."""
    images, dice = to_unit_range(images), send(dice, images.device)
    if config.turns:
        images = turn(images, (4 * dice[:, 0, 0]).long())
    small = patch * config.local_grid(size // patch)

    def group(dice: Tensor, area: tuple[float, float], side: int, first: int) -> Tensor:
        """All of one size at once: (views, B, C, side, side)."""
        if not (count := dice.shape[1]):
            return images.new_empty(0, *images.shape[:2], side, side)
        rolls = dict(zip(DICE, dice.flatten(0, 1).split(list(DICE.values()), 1), strict=True))
        views = _crop(config, images, rolls, area, side)
        if config.photographic:
            numbers = torch.arange(first, first + count, device=images.device).repeat(len(images))
            views = _develop(views, rolls, numbers, size)
        return views.unflatten(0, (-1, count)).transpose(0, 1).contiguous()

    whole = group(dice[:, :GLOBAL_VIEWS], config.global_area, size, 0)
    return whole, group(dice[:, GLOBAL_VIEWS:], config.local_area, small, GLOBAL_VIEWS)


def _crop(
    config: ViewConfig,
    images: Tensor,
    rolls: dict[str, Tensor],
    area: tuple[float, float],
    side: int,
) -> Tensor:
    """Random rectangles, from 3:4 to 4:3, stretched to squares. Coordinates run from -1 to 1."""
    share, aspect, place, mirror = rolls["crop"].split([1, 1, 2, 1], 1)
    share, aspect = area[0] + share * (area[1] - area[0]), (4 / 3) ** (2 * aspect - 1)
    extent = torch.cat([share * aspect, share / aspect], 1).sqrt().clamp(max=1)  # (B, 2): x and y
    centre = (2 * place - 1) * (1 - extent)
    if config.photographic:
        extent[:, :1] *= torch.where(mirror < 0.5, -1, 1)
    affine = distortions(config.handwriting * (2 * rolls["distort"] - 1)) * extent[..., None]
    affine[..., 2] += centre
    places = (2 * torch.arange(side, device=images.device) + 1) / side - 1  # the pixels' centres
    across, down, shift = affine[..., None, None].unbind(2)  # each (B, x or y, 1, 1)
    grid = (across * places + shift) + down * places[:, None]  # (B, x or y, side, side)
    if config.handwriting:
        knots = 0.08 * config.handwriting * (2 * rolls["bend"].view(-1, 2, 4, 4) - 1)
        grid += interpolate(knots, side, mode="bilinear", align_corners=True)
    mode = "bicubic" if config.photographic else "bilinear"
    # Each image's views are sampled together, one above another.
    strips = grid.permute(0, 2, 3, 1).reshape(len(images), -1, side, 2)
    views = grid_sample(images, strips, mode, "border", align_corners=False).clamp_(0, 1)
    return views.unflatten(2, (-1, side)).transpose(1, 2).flatten(0, 1)


def _develop(view: Tensor, rolls: dict[str, Tensor], numbers: Tensor, size: int) -> Tensor:
    """iBOT's changes of colour and focus, whose chances depend on each view's number."""
    jittered, greyed, amounts = rolls["colour"].split([1, 1, 4], 1)
    brightness, contrast, saturation, hue = ((2 * amounts - 1) * (jittered < 0.8)).T
    saturation = torch.where(greyed[:, 0] < 0.2, 0, 1 + 0.2 * saturation)
    view = colour.recolour(
        view, 1 + 0.4 * brightness, 1 + 0.4 * contrast, saturation, 0.1 * math.tau * hue
    )
    blurred, radius = rolls["blur"].T
    radius = (0.1 + 1.9 * radius) * size / 224  # iBOT's radii are for 224-pixel views
    chance = torch.where(numbers == 0, 1.0, torch.where(numbers == 1, 0.1, 0.5))
    view = colour.blur(view, radius * (blurred < chance), 2 * size / 224)
    return colour.solarise(view, (numbers == 1) & (rolls["solarise"][:, 0] < 0.2))
