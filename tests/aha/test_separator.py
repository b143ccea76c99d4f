import numpy as np
import pytest
import torch
from helpers import random

from cscl import aha
from cscl.aha.experiments import (
    separation,
)


def generator():
    return torch.Generator().manual_seed(0)


def test_the_papers_separator_follows_the_authors_rule():
    separator = aha.Separator(50, aha.PAPER.hippocampus.separator, generator())
    features = random(20, 50).abs().float()
    weights = separator.weights.double().numpy()
    inhibition, wanted = np.zeros(225), np.zeros((20, 225))
    for row, x in zip(wanted, features.numpy(), strict=True):
        row[np.argsort(-np.abs(x @ weights) * (1 - inhibition))[:10]] = 1
        inhibition = 0.95 * inhibition + row
    assert (separator(features).numpy() == wanted).all() and wanted.sum(0).max() == 1
    assert weights.sum(0) == pytest.approx(1) and (weights == 0).mean() == pytest.approx(
        0.25, abs=0.02
    )


def test_a_full_default_hippocampus_shares_no_unit_even_for_one_input():
    config = aha.DEFAULT.hippocampus
    codes = aha.Separator(16, config.separator, generator())(
        random(1, 16).float().expand(config.capacity, -1)
    )
    assert config.capacity >= 200 and codes.sum(0).max() == 1


@pytest.mark.parametrize(
    ("activity", "wanted"),
    [
        (0.25, [0.33, 0.46, 0.62, 0.76]),
        (0.0242, [0.06, 0.16, 0.36, 0.58]),
        (0.0039, [0.02, 0.08, 0.25, 0.48]),
    ],
)
def test_separation_matches_the_gaussian_theory(activity, wanted):
    """Inputs that are 6.25% active, and overlap by 25% to 90%."""
    cosines = (torch.tensor([0.25, 0.5, 0.75, 0.9]) - 0.0625) / (1 - 0.0625)
    assert separation.expected_overlap(cosines, activity).tolist() == pytest.approx(
        wanted, abs=0.011
    )
    inputs = separation.random_pairs(cosines.repeat_interleave(100), 64)
    measured = separation.code_pairs(separation.separator_with(64, 5000, activity), *inputs).overlap
    assert measured.view(4, 100).mean(1).tolist() == pytest.approx(wanted, abs=0.04)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("inhibition", [0.3, 1.0])
def test_inhibition_decays_so_that_units_fire_again(signed, inhibition):
    """Sixty items need each of twenty units nine times over."""
    config = aha.SeparatorConfig(20, 3, inhibition, persistence=0.5, signed=signed)
    separator, features = aha.Separator(8, config, generator()), random(60, 8).abs()
    drives, tired, wanted = (features @ separator.weights.double()).numpy(), 0, np.zeros((60, 20))
    for row, drive in zip(wanted, np.logaddexp(0, drives) if signed else drives, strict=True):
        row[np.argsort(-drive * np.maximum(0, 1 - inhibition * tired))[:3]] = 1
        tired = 0.5 * tired + row
    codes = torch.cat([separator(part) for part in features.float().split(25)])
    assert (codes.numpy() == wanted).all() and separator.refractory.numpy() == pytest.approx(tired)


def test_without_inhibition_a_code_depends_on_its_input_alone():
    separator = aha.Separator(8, aha.SeparatorConfig(200, 4, inhibition=0), generator())
    codes = separator(random(1, 8).float().expand(3, -1))
    assert (codes == codes[0]).all() and codes.sum() == 12 and not separator.refractory.any()
    assert separator.weights.mean().item() == pytest.approx(0, abs=0.1)


def test_overlap_is_a_share_of_the_first_code():
    assert aha.overlap(torch.tensor([1.0, 1, 1, 1, 0]), torch.tensor([0.0, 0, 0, 1, 1])) == 0.25
