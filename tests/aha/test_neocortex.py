import pytest
import torch
from helpers import random
from torch.nn.functional import normalize
from torch.testing import assert_close

from cscl import aha


def generator():
    return torch.Generator().manual_seed(0)


def neocortex_of(kind, weights, **settings):
    neocortex = kind(weights.shape[1], aha.NeocortexConfig(kind.cosine, scale=3.0, **settings))
    neocortex.weights.data, neocortex.bias.data = weights.float(), torch.zeros(len(weights))
    return neocortex


@pytest.mark.parametrize("rehearsal", [0, 5])
@pytest.mark.parametrize("kind", [aha.Neocortex, aha.CosineNeocortex])
def test_learning_follows_the_equations(kind, rehearsal):
    """Two classes are known and a third is new. The reference is in float64."""
    old, x, y = random(2, 9), normalize(random(8, 9, seed=1)), random(8, 3, seed=2).softmax(1)
    cosine, batches, dice = kind is aha.CosineNeocortex, torch.arange(8).view(4, 2), generator()
    new = normalize(y[:, 2:].T @ x) if cosine else x.new_zeros(1, 9)
    weights, bias = torch.cat([old, new]).requires_grad_(), x.new_zeros(3, requires_grad=True)

    def logits(x):
        return 3 * x @ normalize(weights).T if cosine else 3 * x @ weights.T + bias

    optimiser = (torch.optim.SGD if cosine else torch.optim.Adam)([weights, bias], 0.1)
    for batch in batches:
        labels = torch.randint(2, (rehearsal,), generator=dice)
        noise = torch.randn(rehearsal, 9, generator=dice) / 3
        shown = torch.cat([x[batch], normalize(normalize(old)[labels] + 0.6 * noise)])
        targets = torch.cat([y[batch], torch.eye(3)[labels]])
        optimiser.zero_grad()
        (-targets * logits(shown).log_softmax(1)).sum(1).mean().backward()
        optimiser.step()

    neocortex = neocortex_of(kind, old, rehearsal=rehearsal)
    with torch.no_grad():
        steps = list(neocortex.learn(x.float(), y.float(), batches, 0.1, generator()))
    assert len(steps) == 5 and neocortex.classes == 3
    assert_close(neocortex(x.float()).double(), logits(x), atol=1e-4, rtol=0)


def test_rehearsal_protects_classes_that_are_not_replayed():
    known = normalize(random(6, 32) + 1).float()
    right = {}
    for rehearsal in (0, 64):
        neocortex = neocortex_of(aha.Neocortex, known[:5], rehearsal=rehearsal)
        neocortex.fit(known[5:], torch.tensor([5]), 6, generator())
        right[rehearsal] = int((neocortex(known).argmax(1) == torch.arange(6)).sum())
    assert right == {0: 1, 64: 6}


def test_the_linear_neocortex_adds_its_bias():
    neocortex = neocortex_of(aha.Neocortex, torch.tensor([[2.0]]))
    neocortex.bias.data += 1
    assert neocortex(torch.tensor([[5.0]])).item() == 3 * 5 * 2 + 1


def test_regrouping_averages_merged_classes_and_drops_the_rest():
    neocortex = neocortex_of(aha.Neocortex, torch.tensor([[1.0], [3], [5], [9]]))
    neocortex.bias.data = torch.tensor([2.0, 4, 6, 10])
    neocortex.regroup(torch.tensor([0, -1, 1, 0]))
    assert neocortex.weights.tolist() == [[5], [5]] and neocortex.bias.tolist() == [6, 6]


def test_a_class_refuses_the_other_ones_config():
    with pytest.raises(ValueError, match="cosine must be one of False"):
        aha.Neocortex(2, aha.COSINE.neocortex)
    with pytest.raises(ValueError, match="cosine must be one of True"):
        aha.ContinualLearner(config=aha.GRADUAL, neocortex=aha.CosineNeocortex)
