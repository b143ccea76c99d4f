"""A separator, completer or neocortex of one's own."""

from functools import partial

import numpy as np
import pytest
import torch
from helpers import random
from sklearn.base import clone
from torch import nn

import cscl
from cscl import aha, storage
from cscl.aha.experiments import (
    consolidation,
    gain_over_stock,
    instances,
    one_shot,
    stream,
)
from cscl.data import load_images
from cscl.errors import CsclError


class Modern(aha.Completer):
    def store(self, patterns):
        self.memory = torch.cat([self.memory, patterns])

    def settle(self, cue, start=None):
        for _ in range(4):
            yield (cue := (100 * cue @ self.memory.T).softmax(1) @ self.memory)


class Confused(Modern):
    """It settles on the code that was stored before the right one."""

    def settle(self, cue, start=None):
        yield self.memory[(cue @ self.memory.T).argmax(1) - 1]


class Mirrored(aha.Separator):
    def forward(self, features):
        return super().forward(features).flip(1)


class Contrary(aha.PrototypeNeocortex):
    def forward(self, features):
        return -super().forward(features)


PARTS = {"separator": Mirrored, "completer": Modern, "neocortex": Contrary}
SMALL = aha.DEFAULT.with_hippocampus(separator=aha.SeparatorConfig(128))
X = random(4, 16).float()


def made(config=SMALL, **parts):
    return cscl.ContinualLearner(aha.Features(16), config, **parts)


def kinds(learner):
    parts = learner.hippocampus.separator, learner.hippocampus.completer, learner.neocortex
    return dict(zip(PARTS, map(type, parts), strict=True))


def test_own_parts_last_and_are_the_ones_that_answer(tmp_path):
    learner, stock = made(**PARTS), made()
    assert torch.equal(learner.study(X, range(4)), stock.study(X, range(4)).flip(1))
    learner.forget(3).save(tmp_path / "awake")
    again = cscl.ContinualLearner.load(tmp_path / "awake", aha.Features(16), **PARTS)
    assert again.hippocampus.completer.memory.shape == (3, 128)
    assert torch.equal(again.predict_proba(X), learner.predict_proba(X))
    assert (again.sleep().predict_proba(X[:3]).argmin(1) == torch.arange(3)).all()
    others = learner.without_hippocampus(), clone(again), again.blank(), learner.sleep()
    assert all(kinds(other) == PARTS for other in (again, *others))
    assert kinds(clone(stock).set_params(**PARTS)) == PARTS


def test_a_file_needs_the_parts_that_wrote_it(tmp_path, monkeypatch):
    made(completer=Modern).save(own := tmp_path / "own")
    made().save(stock := tmp_path / "stock")
    load = partial(cscl.ContinualLearner.load, model=aha.Features(16))
    for parts in ({}, {"completer": Confused}, PARTS):
        with pytest.raises(CsclError, match="loaded with completer=Modern"):
            load(own, **parts)
    with pytest.raises(CsclError, match="the stock parts"):
        load(stock, completer=Modern)
    monkeypatch.setattr(storage, "FORMAT_VERSION", 2)  # as in the releases that have no own parts
    assert load(stock).parts == {}
    with pytest.raises(CsclError, match="Upgrade cscl"):
        load(own)


def test_what_would_be_lost_in_silence_is_refused(tmp_path):
    learner, completer = made(), Modern(128, 5, None)
    with pytest.raises(CsclError, match="Sleep would undo a new completer"):
        learner.hippocampus.completer = completer
    with pytest.raises(CsclError, match="hippocampus would not last"):
        learner.hippocampus = made(completer=Modern).hippocampus
    with pytest.raises(CsclError, match="neocortex would not last"):
        learner.neocortex = Contrary(16, aha.PrototypeConfig())
    learner.hippocampus.completer.notes = X
    with pytest.raises(CsclError, match="register_buffer for notes"):
        learner.save(tmp_path / "learner")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"completer": Modern(128, 5, None)}, "completer's class"),
        ({"retriever": Modern}, "one of separator, completer, neocortex"),
        ({"neocortex": aha.CosineNeocortex}, "config like GRADUAL"),
    ],
)
def test_bad_parts(parts, message):
    with pytest.raises(CsclError, match=message):
        made(**parts)


EXPERIMENTS = {
    "one_shot": lambda learner, images: one_shot.one_shot(
        learner,
        learner.encoder.perceive(images.pixels),
        torch.arange(400).view(20, 20).T[:4].view(2, 2, 20),
    )["label"],
    "instances": lambda learner, images: instances.instance_recall(
        learner, images, ["noise"], [0], runs=2
    )[0]["hippocampus"],
    "consolidate": lambda learner, images: consolidation.table_one(learner, images, 1, 2).scores[
        "short_term"
    ][..., 0],
    "stream": lambda learner, images: stream.stream(
        learner,
        stream.Days.shuffled(learner.encoder.perceive(images.pixels), 20, 2, 2, 0),
        ["sleep", "all_at_once"],
    )["all_at_once"][:, 0],
}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_own_parts_reach_the_experiments_and_a_paired_comparison(name):
    parts = (
        {"completer": Confused} if name in ("one_shot", "instances") else {"neocortex": Contrary}
    )
    learner = aha.ContinualLearner(nn.AvgPool2d(4), SMALL, **parts)
    scores = partial(EXPERIMENTS[name], images=load_images("glyphs", "val", 52, classes=20))
    gain = gain_over_stock(scores, learner)
    assert gain.mean < -15 and gain.ci95 < np.inf
    assert gain_over_stock(scores, learner.blank(**dict.fromkeys(parts))).mean == 0


def test_the_streams_rivals_keep_their_stock_parts():
    percepts = aha.Features(16).read(X.repeat_interleave(5, 0))
    curves = stream.stream(made(**PARTS), stream.Days.shuffled(percepts, 4, 1, 1, 0))
    assert curves["copy"][-1].tolist() == [100, 100] and curves["sleep"][-1].tolist() == [0, 0]
