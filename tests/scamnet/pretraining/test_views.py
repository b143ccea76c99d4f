import math

import pytest
import torch
from helpers import random
from scipy.ndimage import gaussian_filter
from torch.testing import assert_close
from torchvision.transforms.v2 import functional as reference

from cscl.data import colour
from cscl.scamnet.pretraining.views import ViewConfig, draw_view_randomness, make_views

IMAGES = random(2, 3, 12, 12).sigmoid().float()


def views(config, images, size=32, patch=4):
    dice = draw_view_randomness(config, len(images), torch.Generator().manual_seed(0))
    return make_views(config, images, dice, size, patch)


def test_the_papers_crops():
    whole, parts = views(ViewConfig(), IMAGES, 224, 16)
    assert whole.shape == (2, 2, 3, 224, 224) and parts.shape == (10, 2, 3, 96, 96)
    assert whole.min() >= 0 and whole.max() <= 1


def test_crops_cover_the_stated_areas():
    """Two channels hold x and y, so a crop's values say where it was cut."""
    ramp = ((torch.arange(200) + 0.5) / 200).expand(200, 200)
    images = torch.stack([ramp, ramp.T]).expand(300, -1, -1, -1)
    cut = views(ViewConfig(local_views=1, photographic=False), images)
    for crops, (least, most) in zip(cut, ((0.25, 1), (0.05, 0.25)), strict=True):
        side = crops.shape[-1]
        extents = (crops.amax((3, 4)) - crops.amin((3, 4))) * side / (side - 1)
        areas, aspects = extents.prod(2), extents[..., 0] / extents[..., 1]
        assert (areas.min(), areas.max()) == pytest.approx((least, most), rel=0.06)
        assert (aspects.min(), aspects.max()) == pytest.approx((3 / 4, 4 / 3), rel=0.03)


def test_chances_of_mirroring_greying_and_solarising():
    image = torch.tensor([0.9, 0.7, 0.6])[:, None, None] * torch.linspace(0.9, 1, 16).expand(16, 16)
    whole, _ = views(ViewConfig(local_views=0), image.expand(2000, -1, -1, -1), 16)
    mirrored = whole[0, ..., 0].mean((1, 2)) > whole[0, ..., -1].mean((1, 2))
    grey = (whole[0, :, 0] - whole[0, :, 2]).abs().amax((1, 2)) < 1e-5
    solarised = whole.amax((2, 3, 4)) <= 0.5
    assert mirrored.float().mean() == pytest.approx(0.5, abs=0.04)
    assert grey.float().mean() == pytest.approx(0.2, abs=0.03)
    assert solarised[1].float().mean() - solarised[0].float().mean() == pytest.approx(0.2, abs=0.04)


def test_colour_changes_match_torchvision():
    amounts = torch.tensor([[1.3, 0.7, 1.2], [0.6, 1.4, 0.0]])
    ours = colour.recolour(IMAGES, *amounts.T, torch.zeros(2))
    for image, got, (bright, contrast, saturation) in zip(
        IMAGES, ours, amounts.tolist(), strict=True
    ):
        image = reference.adjust_contrast(reference.adjust_brightness(image, bright), contrast)
        assert_close(got, reference.adjust_saturation(image, saturation), atol=1e-3, rtol=0)
    third = colour.recolour(IMAGES, *torch.ones(3, 2), torch.full((2,), math.tau / 3))
    assert_close(third, reference.adjust_hue(IMAGES, 1 / 3))
    solarised = colour.solarise(IMAGES, torch.tensor([True, False]))
    assert_close(solarised, torch.stack([reference.solarize(IMAGES[0], 0.5), IMAGES[1]]))


def test_blur_matches_scipy_image_by_image():
    blurred = colour.blur(IMAGES, torch.tensor([1.5, 0.0]), 2)
    wanted = gaussian_filter(IMAGES[0].numpy(), (0, 1.5, 1.5), mode="nearest")
    assert_close(blurred, torch.stack([torch.from_numpy(wanted), IMAGES[1]]))
