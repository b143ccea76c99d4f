"""How well hidden patches can be redrawn, by the shape and size of what is hidden."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from cscl.data import ImageSet
from cscl.estimates import Estimate
from cscl.scamnet.pretraining import MaskConfig, Reconstructor, draw_masks
from cscl.scamnet.pretraining.masking import Shape, pixel_masks


def handful(images: ImageSet, count: int, seed: int) -> Tensor:
    """The pixels of `count` different images, picked at random."""
    order = torch.randperm(len(images), generator=torch.Generator().manual_seed(seed))
    return images[order[:count]]


def masks_at(ratio: float, shape: Shape, count: int, side: int, seed: int = 0) -> Tensor:
    """Masks (count, side, side) that each hide `ratio` of the patches, to the nearest patch.

    Pretraining's blocks stop short when no more will fit. Here they grow to make up the number.
    """
    config = MaskConfig(shape, (ratio, ratio), chance=1)
    masks = draw_masks(config, count, side, np.random.default_rng(seed))
    while (short := masks.sum((1, 2)) < round(ratio * side**2)).any():
        surrounded = avg_pool2d(masks.float(), 3, stride=1, padding=1).masked_fill(masks, -1)
        masks.flatten(1)[short, surrounded.flatten(1).argmax(1)[short]] = True
    return masks


def relative_errors(
    net: Reconstructor, images: Tensor, shape: Shape, ratios: Sequence[float]
) -> list[Estimate]:
    """Squared error on the hidden pixels, in percent of the error of guessing the mean image."""
    images, errors = net.kept_backbone.resize_and_crop(images), []
    for ratio in ratios:
        masks = masks_at(ratio, shape, len(images), net.kept_backbone.grid)
        hidden = pixel_masks(masks, net.kept_backbone.patch_size)
        ours = (net.fill_in(images, masks) - images).square().sum((1, 2, 3))
        guess = ((images.mean(0) - images).square() * hidden).sum((1, 2, 3))
        # A ratio of means, whose interval comes from the residuals about it.
        share = ours.sum() / guess.sum()
        errors.append(Estimate.of(100 * (share + (ours - share * guess) / guess.mean())))
    return errors
