from dataclasses import replace

import pytest
import torch
from helpers import QUICK, same_tensors

from cscl.data import Task, imageset, load_images
from cscl.errors import CsclError
from cscl.scamnet import DualNet, Trainer


def test_streamed_images_train_to_the_same_weights(backbone, folder, monkeypatch):
    states = []
    for limit in (2**30, 0):
        monkeypatch.setattr(imageset, "MOST_CACHED_BYTES", limit)
        trainer = Trainer(backbone, load_images(folder, "all", 16), QUICK)
        assert (trainer.images.pixels is None) == (limit == 0)
        list(trainer.run(4))
        states.append(trainer.state())
    assert same_tensors(*states)


def test_a_class_keeps_one_turn_throughout_an_episode(backbone, glyphs):
    same = replace(glyphs, pixels=glyphs.pixels[:1].expand_as(glyphs.pixels))
    trainer = Trainer(backbone, same, replace(QUICK, task=Task(8, 2, 3), jitter=0, clutter=0))
    episode, others, generator = trainer._plan(0)
    support, query, turned = trainer._augment(same[episode.indices], episode, others, generator)
    assert (
        torch.equal(turned.classes // 4, episode.classes)
        and len(set((turned.classes % 4).tolist())) > 1
    )
    for n, key in enumerate(turned.classes.tolist()):
        wanted = same[0].rot90(key % 4, (1, 2)) / 255
        assert (support[n] == wanted).all() and (query[episode.targets == n] == wanted).all()


def test_replacing_the_net_is_refused(backbone, glyphs):
    trainer = Trainer(backbone, glyphs, QUICK)
    with pytest.raises(CsclError, match="net=MyNet"):
        trainer.net = DualNet(backbone, 48, QUICK.dualnet)


def test_with_flips_the_network_sees_some_images_mirrored(backbone, glyphs):
    recipe = replace(QUICK, jitter=0, turns=False, clutter=0, flips=True)
    trainer, seen = Trainer(backbone, glyphs, recipe), []
    trainer.net.hippocampus.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    list(trainer.run(1))
    plain = glyphs[trainer.episodes[0].indices] / 255
    same, mirrored = (seen[0].isclose(x).flatten(1).all(1) for x in (plain, plain.flip(3)))
    assert (same ^ mirrored).all() and same.any() and mirrored.any()
