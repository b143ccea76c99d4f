import numpy as np
import pytest
import torch
from helpers import random

from cscl import aha
from cscl.aha.experiments import (
    completion,
)


def generator():
    return torch.Generator().manual_seed(0)


def test_the_pseudo_inverse_rule_in_instalments_equals_numpys():
    bits = (random(12, 40) > 0).float()
    completer = aha.HopfieldCompleter(40, 20, aha.CompleterConfig(dynamics="tanh"))
    for part in (bits[:5], bits[5:], bits[:2]):  # the last are repeats
        completer.store(part)
    x = 2 * bits.double().numpy() - 1
    assert completer.weights.numpy() == pytest.approx(
        np.linalg.pinv(x) @ x * (1 - np.eye(40)), abs=1e-5
    )


def test_hebbian_capacity_is_near_the_published_load():
    under, over = completion.capacity("hebbian", (0.1, 0.22), flipped=0, units=500, networks=2)
    assert under.mean > 95 and over.mean < 20


def test_settling_lowers_the_energy_and_ends_on_the_memory():
    bits = (random(10, 300) > 0).float()
    result = completion.watch(
        completion.hopfield(bits, "pseudo-inverse"), bits[0], completion.flip(bits[0], 0.3)
    )
    assert (result.wrong[0], result.wrong[-1]) == (90, 0) and (result.energy.diff() < 1e-3).all()


@pytest.mark.parametrize("started", [False, True])
def test_settling_follows_the_papers_equation(started):
    config = aha.CompleterConfig("hebbian", "tanh", steps=6, cue_weight=0.4, gain=1.3, updates=5)
    bits, cue, start = (random(3, 12) > 0).double(), random(2, 12, seed=1), random(2, 12).sigmoid()
    completer = aha.HopfieldCompleter(12, 6, config)
    for part in bits.float().split(2):
        completer.store(part)
    x, order = 2 * bits.numpy() - 1, generator()
    weights, states = x.T @ x / 12 * (1 - np.eye(12)), [(2 * start.numpy() - 1) * started]
    for _ in range(6):
        chosen = np.isin(range(12), torch.randperm(12, generator=order)[:5])
        updated = np.tanh(1.3 * (states[-1] @ weights + 0.4 * cue.numpy()))
        states.append(np.where(chosen, updated, states[-1]))
    inputs = cue.float(), start.float() if started else None
    got = torch.stack(list(completer.settle(*inputs)))
    assert 2 * got.numpy() - 1 == pytest.approx(np.array(states), abs=1e-5)
    assert torch.equal(completer(*inputs), got[-1])
    energy = -0.5 * np.einsum("tbi,ij,tbj->tb", states, weights, states)
    assert completer.energy(got).numpy() == pytest.approx(energy, abs=1e-5)


def test_the_cue_excites_as_many_units_as_a_code_has():
    completer = aha.HopfieldCompleter(5, 2, aha.PAPER.hippocampus.completer)
    cue = completer.cue(torch.tensor([[0.1, 0.9, 0.3, 0.7, 0.0]]))
    assert cue[0].tolist() == pytest.approx([-0.4, 1.2, 0, 0.8, -0.6])
