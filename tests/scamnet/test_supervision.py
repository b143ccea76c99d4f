from dataclasses import replace

import pytest
import torch
from helpers import QUICK

from cscl.data import Episodes, Task
from cscl.errors import CsclError
from cscl.scamnet import DualNet, DualNetConfig, Trainer
from cscl.scamnet.supervision import SupervisedDualNet


def test_every_image_is_named_among_all_the_classes(backbone, glyphs):
    episode = Episodes(glyphs.catalogue, Task(3, 2, 2), 1)[0]
    plain, net = (kind(backbone, 12, DualNetConfig()) for kind in (DualNet, SupervisedDualNet))
    images = glyphs[episode.indices]
    without, with_vectors = (x(*episode.unpack(images), episode).loss for x in (plain, net))
    tokens, vectors = backbone(images).cls_token.double(), net.class_vectors.double()
    chances = (10 * torch.cosine_similarity(tokens[:, None], vectors, dim=2)).softmax(1)
    right = chances[range(12), glyphs.catalogue.labels[episode.indices]]
    assert (with_vectors - without).item() == pytest.approx(-3 * right.log().mean().item(), 1e-4)


def test_the_recipe_trains_the_vectors(backbone, glyphs):
    trainer = Trainer(backbone, glyphs, replace(QUICK, class_vectors=True, flips=True))
    before = trainer.net.class_vectors.detach().clone()
    list(trainer.run(2))
    assert not torch.cosine_similarity(before, trainer.net.class_vectors, dim=2).min() > 0.99999
    with pytest.raises(CsclError, match="subclass"):
        replace(QUICK, class_vectors=True, net=type("Mine", (DualNet,), {}))


def test_without_the_class_token_the_patch_head_learns_alone(backbone, glyphs):
    episode = Episodes(glyphs.catalogue, Task(3, 1, 2), 1)[0]
    net = SupervisedDualNet(backbone, 12, DualNetConfig(neocortex=False, class_token=False))
    activity = net(*episode.unpack(glyphs[episode.indices]), episode)
    assert activity.loss == activity.cross_entropy
