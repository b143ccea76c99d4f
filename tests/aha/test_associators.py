import numpy as np
import pytest
import torch
from helpers import random
from torch.testing import assert_close

from cscl import aha
from cscl.aha.associators import associator
from cscl.aha.config import NetworkConfig


def generator():
    return torch.Generator().manual_seed(0)


def leaky(x):
    return torch.where(x > 0, x, 0.2 * x)


def answer(layers, x, output):
    logits = leaky(x @ layers[0].T + layers[1]) @ layers[2].T + layers[3]
    odds = logits.exp()
    shares = {"code": odds / (1 + odds), "label": odds / odds.sum(1, keepdim=True)}
    return shares.get(output, leaky(logits))


LOSSES = {
    "code": lambda p, y: -(y * p.log() + (1 - y) * (1 - p).log()).mean(),
    "image": lambda p, y: (p - y).square().mean(),
    "label": lambda p, y: -(y * p.log()).sum(1).mean(),
}


@pytest.mark.parametrize("corrupt", [False, True])
@pytest.mark.parametrize("output", LOSSES)
def test_a_network_learns_as_its_equations_say(output, corrupt):
    """Xavier's weights, the authors' noise and dropout, and Adam with weight decay, in float64."""
    x, y, dice = 0.1 * random(6, 900), torch.eye(3).double().repeat(2, 1), generator()
    layers = []
    for shape in ((7, 900), (3, 7)):
        weights = torch.empty(shape).normal_(generator=dice).double() * np.sqrt(2 / sum(shape))
        layers += [weights.requires_grad_(), weights.new_zeros(shape[0], requires_grad=True)]
    optimiser = torch.optim.Adam(layers, 0.02, weight_decay=0.01)
    for _ in range(4):
        shown = x
        if corrupt:
            shown = torch.where(torch.rand(900, generator=dice) < 1 / 200, x + 0.05, x)
            shown = torch.where(torch.rand(6, 900, generator=dice) < 1 / 4, 0, shown * 4 / 3)
        optimiser.zero_grad()
        LOSSES[output](answer(layers, shown, output), y).backward()
        optimiser.step()

    network = associator(NetworkConfig(7, 0.01, 4, 0.02, corrupt), 900, output, generator())
    with torch.no_grad():
        network.learn(x.float(), y.float())
    got = network(x.float())
    assert_close(got.double(), answer(layers, x, output), atol=1e-4, rtol=0)
    assert not got.requires_grad and all(layer.grad is None for layer in network.layers)


def test_of_the_papers_networks_only_the_retriever_sees_corrupted_inputs():
    config = aha.PAPER.hippocampus
    assert config.retriever.corrupt
    assert not (config.image_mapper.corrupt or config.label_mapper.corrupt)
