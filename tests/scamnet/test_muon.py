from dataclasses import replace

import pytest
import torch
from helpers import BRIEF, QUICK, random, same_tensors
from torch.testing import assert_close

from cscl.scamnet import Trainer, muon
from cscl.scamnet.pretraining import Pretrainer


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
def test_evening_applies_the_quintic_to_each_singular_value(shape):
    matrix = random(*shape)
    left, values, right = torch.linalg.svd(matrix / matrix.norm(), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    assert_close(muon.evened(matrix), left * values @ right, atol=1e-5, rtol=0)


@pytest.mark.parametrize("shape", [(8, 18), (8, 2, 3, 3)])
def test_steps_agree_with_torchs_own(shape):
    start = [random(*shape).float(), random(5).float()]
    ours = [weight.clone().requires_grad_() for weight in start]
    matrix, bias = (w.clone().requires_grad_() for w in (start[0].flatten(1), start[1]))
    how = {"momentum": 0.9, "ns_steps": 3, "adjust_lr_fn": "match_rms_adamw"}
    optimisers = [
        muon.Muon(ours, 0.1, weight_decay=0.1),
        torch.optim.Muon([matrix], 0.1, 0.1, **how),
    ]
    optimisers.append(torch.optim.AdamW([bias], 0.1, weight_decay=0.1))
    for step in range(4):
        for weight in (*ours, matrix, bias):
            weight.grad = (weight.detach() * (step + 2)).sin()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours[0] - start[0]).abs().max() > 0.1
    assert_close(ours[0].flatten(1), matrix, atol=0.01, rtol=0)  # torch's is in bfloat16
    assert_close(ours[1], bias)


def test_a_run_resumes_exactly(backbone, glyphs):
    first, second = (Trainer(backbone, glyphs, replace(QUICK, optimiser="muon")) for _ in range(2))
    list(first.run(2))
    second.restore({name: tensor.clone() for name, tensor in first.state().items()})
    list(first.run(2)), list(second.run(2))
    assert same_tensors(first.state(), second.state())


def test_both_recipes_can_ask_for_it(backbone, glyphs):
    trainer = Trainer(backbone, glyphs, replace(QUICK, optimiser="muon"))
    for learner in (trainer, Pretrainer(backbone, glyphs, replace(BRIEF, muon=True))):
        list(learner.run(1))
        assert any(name.endswith(".momentum") for name in learner.state())
