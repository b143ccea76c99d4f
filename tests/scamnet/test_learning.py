"""The trainer's steps, against Algorithm 1 and both optimisers written out in float64."""

import math
from dataclasses import replace

import pytest
import torch
from helpers import dense_logits, random
from torch import nn
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from cscl.data import Episodes, Task, from_tensors
from cscl.scamnet import DualNetConfig, Recipe, Trainer, own_backbone

FEATURES = random(24, 3, 5)  # a class token and two patches each
CATALOGUE = from_tensors(FEATURES, torch.arange(4).repeat_interleave(6))
START, TEMPERATURE = random(4, 5, seed=1), 4**-0.5
RECIPE = Recipe(
    Task(3, 2, 2),
    DualNetConfig(decay=0.8),
    epochs=2,
    episodes=5,
    learning_rate=0.5,
    weight_decay=0.05,
    warmup=0.3,
    cosine_span=0.7,
)


def by_the_paper(recipe):
    """The final Hippocampus, Neocortex and lambda, for a backbone that is one matrix."""
    fast, slow, log_lambda = START.clone(), START.clone(), torch.tensor(math.log(0.2)).double()
    weights, memory = [fast.requires_grad_(), log_lambda.requires_grad_()], {}
    first, second = [0, 0], [0, 0]
    for step, episode in enumerate(Episodes(CATALOGUE, recipe.task, 10)):
        y = episode.targets
        s_h, q_h, s_n, q_n = (
            FEATURES[rows] @ w.T for w in (fast, slow) for rows in (episode.support, episode.query)
        )
        y_h = dense_logits(s_h[:, :, 1:], q_h[:, 1:], TEMPERATURE)
        y_n = dense_logits(s_n[:, :, 1:], q_n[:, 1:], TEMPERATURE)
        consistency = ((y_h.softmax(1) - y_n.softmax(1)) ** 2).mean()
        for label, token in zip(episode.classes.tolist(), s_n[:, :, 0].mean(1), strict=True):
            memory[label] = (memory[label] + token) / 2 if label in memory else token
        stored = torch.stack([memory[label] for label in episode.classes.tolist()])
        y_c = torch.cosine_similarity(q_h[:, :1], stored[None], dim=2) / TEMPERATURE
        loss = cross_entropy(y_h, y) + consistency + log_lambda.exp() * cross_entropy(y_c, y)
        joint = cross_entropy(y_h + log_lambda.exp() * y_c, y)
        gradients = [
            torch.autograd.grad(objective, weight, retain_graph=True)[0]
            for objective, weight in zip((loss, joint), weights, strict=True)
        ]
        if recipe.clip:
            gradients[0] *= min(1, recipe.clip / gradients[0].norm())

        rate = recipe.learning_rate * min(1, (step + 1) / 3)
        rate *= (1 + math.cos(math.pi * step / 7)) / 2 if recipe.cosine_span else 1
        with torch.no_grad():
            for i, (w, g, decay) in enumerate(zip(weights, gradients, (0.05, 0), strict=True)):
                if recipe.optimiser == "sgd":
                    first[i] = 0.9 * first[i] + g + decay * w
                    w -= rate * (g + decay * w + 0.9 * first[i])
                else:
                    first[i], second[i] = 0.9 * first[i] + 0.1 * g, 0.95 * second[i] + 0.05 * g**2
                    m, v = first[i] / (1 - 0.9 ** (step + 1)), second[i] / (1 - 0.95 ** (step + 1))
                    w -= rate * (m / (v.sqrt() + 1e-8) + decay * w)
            slow = 0.8 * slow + 0.2 * fast
    return fast, slow, log_lambda.exp()


@pytest.mark.parametrize(
    "changes",
    [{}, {"clip": 0.05}, {"cosine_span": None}, {"optimiser": "adamw", "learning_rate": 0.1}],
)
def test_ten_steps_are_algorithm_1(changes):
    recipe, layer = replace(RECIPE, **changes), nn.Linear(5, 4, bias=False)
    layer.weight.data = START.float()
    trainer = Trainer(own_backbone(layer, (3, 5)), CATALOGUE, recipe)
    list(trainer.run(10))
    net = trainer.net
    ours = net.hippocampus.vit.weight, net.neocortex.vit.weight, net.lambda_
    assert_close(ours, by_the_paper(recipe), atol=2e-5, rtol=0, check_dtype=False)


def test_sgd_has_momentum_before_its_first_step(backbone, glyphs):
    """On a card, float16 may skip that step, and fused SGD would then keep uninitialised memory."""
    state = Trainer(backbone, glyphs, Recipe(Task(3, 1, 1))).state()
    buffers = [value for name, value in state.items() if name.endswith("momentum_buffer")]
    assert len(buffers) == len(list(backbone.parameters())) + 1 and not any(map(torch.any, buffers))
