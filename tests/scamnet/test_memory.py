import pytest
import torch
from helpers import random, running_mean
from torch.testing import assert_close

from cscl.scamnet import LongTermMemory, effective_shots


def test_equation_7():
    memory = LongTermMemory(3, 1)
    assert memory.regulate(torch.tensor([2, 0]), torch.tensor([[8.0], [0.0]])).tolist() == [
        [8],
        [0],
    ]
    assert memory.regulate(torch.tensor([1, 2]), torch.tensor([[5.0], [4.0]])).tolist() == [
        [5],
        [6],
    ]
    assert memory.regulate(torch.tensor([0, 2]), torch.tensor([[2.0], [0.0]])).tolist() == [
        [1],
        [3],
    ]
    assert memory.visits.tolist() == [2, 1, 3]


@pytest.mark.parametrize("keep", [0.0, 0.5, 0.8])
def test_noise_shrinks_as_the_closed_form_says(keep):
    memory = LongTermMemory(200, 100, keep)
    for visit in random(40, 200, 100).float():
        stored = memory.regulate(torch.arange(200), visit)
    assert stored.var().item() == pytest.approx((1 - keep) / (1 + keep), rel=0.04)


def test_an_ordinary_mean_is_worth_its_count():
    assert effective_shots(torch.full((8,), 1 / 8)) == 8


def test_a_rule_of_your_own_is_given_the_visits():
    memory, tokens = LongTermMemory(2, 3, rule=running_mean), random(5, 2, 3).float()
    for visit in tokens:
        stored = memory.regulate(torch.arange(2), visit)
    assert_close(stored, tokens.mean(0))
