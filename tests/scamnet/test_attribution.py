import json

import numpy as np
import pytest
import torch
from helpers import dense_logits
from torch import nn
from torch.testing import assert_close

from cscl.data import load_images
from cscl.scamnet import load_model, match, own_backbone, token_shares
from cscl.scamnet.experiments import clutter, heat


@pytest.mark.parametrize("method", [match, token_shares])
def test_heat_maps_add_up_to_equation_2(backbone, glyphs, method):
    support, page, _ = clutter.cluttered_page(glyphs, 1, 3)
    matches = method(backbone, support, page, 0.05)
    tokens = backbone(support).patches[:, None], backbone(page[None], resize=False).patches
    assert matches.shares.shape == (5, 3, 3)
    assert_close(matches.probabilities, dense_logits(*tokens, 0.05)[0].softmax(0))


def test_the_heat_is_that_of_a_loop_over_windows(backbone, glyphs):
    support, page = glyphs[torch.tensor([0, 20])], torch.ones(1, 16, 32)
    page[..., :16] = glyphs[torch.tensor([1])][0] / 255
    page[:, 8:, 24:] = 0
    logits, covered = [], torch.zeros(6, 2, 4)
    for index, (row, column) in enumerate(np.ndindex(2, 3)):
        box = ..., slice(8 * row, 8 * row + 8), slice(8 * column, 8 * column + 16)
        shown = torch.ones_like(page)
        shown[box], covered[index, row, column : column + 2] = page[box], 1
        seen = backbone(shown[None], resize=False).patches
        logits.append(dense_logits(backbone(support).patches[:, None], seen, 0.05)[0])
    matches = match(backbone, support, page, 0.05)
    for evidence, shares in zip(torch.stack(logits).exp().T, matches.shares, strict=True):
        surplus = sum((x - evidence.mean()) * y for x, y in zip(evidence, covered, strict=True))
        wanted = surplus.relu() * (1 - page).view(2, 8, 4, 8).sum((1, 3))
        assert_close(shares / shares.sum(), wanted / wanted.sum(), atol=1e-3, rtol=0)


def test_colour_finds_its_place_even_if_every_token_is_the_same():
    whole = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Upsample(4))
    support, query = torch.eye(3)[:2, :, None, None].expand(2, 3, 8, 8), torch.zeros(3, 8, 8)
    query[0, :2, 6:], query[1, 6:, :2] = 1, 1
    shares = match(own_backbone(whole, (3, 8, 8)), support, query).shares
    assert_close(shares[[0, 1], [0, 3], [3, 0]], torch.tensor([0.5, 0.5]))


def test_a_blank_page_or_a_single_token_has_even_heat(backbone):
    paper = torch.ones(2, 1, 16, 16)
    assert_close(match(backbone, paper, paper[0]).shares, torch.full((2, 2, 2), 1 / 8))
    vector = own_backbone(nn.Flatten(), (1, 16, 16))
    assert_close(match(vector, paper, paper[0]).shares, torch.full((2, 1, 1), 1 / 2))


def test_the_shipped_model_finds_the_character_and_needs_its_hottest_patches():
    images = load_images("glyphs", "val", classes=12)
    trials = heat.heat_trials(load_model("omniglot").backbone, images, "cluttered", 10)
    assert trials.on_object["windows"].mean() > 75 > 50 > trials.on_object["tokens"].mean()
    assert trials.logit_fall["windows"].mean() > 3 * trials.logit_fall["random"].mean()


@pytest.mark.parametrize(
    ("channels", "layout"), [(1, "cluttered"), (1, "shifted"), (3, "cluttered")]
)
def test_the_quarter_is_where_the_query_is(glyphs, monkeypatch, channels, layout):
    def only_the_query_is_black(*arguments):
        parts, corners = clutter.draw_clutter(*arguments)
        parts.fill_(255)[:, 0, :, 5:11, 5:11] = 0
        return parts, corners

    monkeypatch.setattr(heat, "draw_clutter", only_the_query_is_black)
    backbone = own_backbone(nn.AvgPool2d(2), (channels, 16, 16))
    for _, scene, _, quarter in heat.scenes(backbone, glyphs, layout, 8, 0):
        black = nn.functional.max_pool2d(1 - scene, 2)[0] > 0
        assert black.any() and quarter[black].all() and quarter.mean() <= 0.25


def test_a_ratios_interval_agrees_with_the_bootstrap():
    rng = np.random.default_rng(0)
    control = torch.from_numpy(rng.normal(1, 1, 1000))
    fall = 2 + control + torch.from_numpy(rng.normal(0, 2, 1000))
    again, ratio = rng.choice(1000, (999, 1000)), heat.ratio(fall, control)
    spread = float((fall[again].mean(1) / control[again].mean(1)).std())
    assert ratio.mean == pytest.approx(3, abs=0.3) and heat.ratio(fall, control - 1) is None
    assert ratio.ci95 == pytest.approx(1.96 * spread, rel=0.1)


def test_the_command(cscl, folder):
    command = "ablate", "heat", "--model", "tiny", "--image-size", 16, "--episodes", 2, "--dataset"
    layouts = json.loads(cscl(*command, "glyphs", "--json"))["layouts"]
    assert list(layouts) == ["alone", "cluttered", "shifted"]
    assert 0 <= layouts["shifted"]["maps"]["windows"]["on_object"]["mean"] <= 100
    assert "random_ink" in cscl(*command, "glyphs")
    assert "six test classes" in cscl(*command, folder)
