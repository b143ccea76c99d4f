from dataclasses import replace
from functools import partial

import pytest
import torch
from torch.nn.functional import normalize
from torch.testing import assert_close

from cscl import aha
from cscl.aha.config import RidgeConfig
from cscl.aha.replay import fill_buffer, replay_batches
from cscl.aha.vision import Encoder
from cscl.errors import CsclError


def generator():
    return torch.Generator().manual_seed(0)


class Pixels(Encoder):
    """It sees the first ten pixels."""

    width = 10

    def forward(self, ink):
        return normalize(ink.flatten(1)[:, :10] - 0.5)


def sleeper(config, feature_mapper=None):
    """Item 0's image looks like item 1, and so on, so each big loop moves on by one item."""
    config = replace(config, mix="equal").with_hippocampus(
        separator=aha.SeparatorConfig(40, 3), feature_mapper=feature_mapper
    )
    learner, features = aha.ContinualLearner(Pixels(), config), torch.eye(10)[:4]
    ink = torch.zeros(4, 52 * 52)
    ink[:, :10] = 0.5 + features.roll(-1, 0)
    learner.study(aha.Percepts(ink.view(4, 1, 52, 52), features), range(4))
    return learner


@pytest.mark.parametrize("noise", ["completer", "features", "pixels"])
def test_noise_enters_where_it_is_told_and_each_loop_recalls_from_the_last_image(noise):
    learner, config = sleeper(aha.GRADUAL), aha.ReplayConfig(noise=noise, loops=2)
    hippocampus, encoder = learner.hippocampus, learner.encoder
    rand = partial(torch.rand, generator=generator())
    wanted = {
        "completer": lambda: hippocampus.complete(rand(30, 40)),
        "features": lambda: hippocampus.recall(
            torch.empty(30, 10).uniform_(-1, 1, generator=generator())
        ),
        "pixels": lambda: hippocampus.recall(encoder(rand(30, 1, 52, 52))),
    }[noise]()
    passes = aha.dream(hippocampus, encoder, 30, config, generator())
    assert_close(passes[0].retrieved, wanted.retrieved)
    heard = wanted.pattern.any(1)  # a cue may excite nothing
    assert len(passes) == 3 and heard.sum() > 20
    for loops, recall in enumerate(passes):
        assert (recall.labels.argmax(1) == (wanted.labels.argmax(1) + loops) % 4)[heard].all()


@pytest.mark.parametrize("loops", [0, 1, 2])
def test_sleep_replays_what_comes_out_of_the_big_loop(loops, monkeypatch):
    learner, heard = sleeper(aha.GRADUAL.with_replay(loops=loops, rounds=5)), []
    first = learner.hippocampus.complete(torch.rand(20, 40, generator=generator())).labels.argmax(1)
    monkeypatch.setattr(aha.Neocortex, "learn", lambda _, *lesson: heard.extend(lesson) or [])
    learner.sleep()
    features, labels, batches, rate, _ = heard
    assert torch.equal(labels.argmax(1), (first + loops) % 4)
    assert torch.equal(features.argmax(1), (first + loops + 1) % 4)  # it looks at the image
    assert batches.shape == (160, 20) and rate == 0.01


def test_a_feature_mapper_spares_the_look_at_the_image():
    learner = sleeper(aha.GRADUAL, RidgeConfig(0.01))
    config = aha.ReplayConfig(rounds=7, loops=1)
    features, labels = fill_buffer(learner.hippocampus, learner.encoder, config, generator())
    assert len(labels) == 28 and torch.equal(features.argmax(1), labels.argmax(1))


def test_a_night_of_blank_recalls_is_refused():
    learner = sleeper(aha.DEFAULT.with_hippocampus(lesion="mapper"), RidgeConfig(0.01))
    with pytest.raises(CsclError, match="hippocampus is kept"):
        learner.sleep()


def test_novelty_gives_nothing_for_being_dreamt_often():
    neocortex, dreams = (
        aha.Neocortex(2, aha.NeocortexConfig(cosine=False)),
        torch.eye(2)[[0, 1, 1, 1]],
    )
    batches = replay_batches(dreams, dreams, neocortex, aha.ReplayConfig(), generator())
    assert (batches == 0).float().mean().item() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("bias", "share"), [("none", 0.05), ("label", 0.0975), ("novelty", 1.25 / 6), ("focused", 1)]
)
def test_the_new_classs_share_of_replay(bias, share):
    neocortex = aha.CosineNeocortex(20, aha.NeocortexConfig(scale=50))
    neocortex.weights.data = torch.eye(20)[:19]
    config = aha.ReplayConfig(bias=bias, steps=2000)
    batches = replay_batches(
        torch.eye(20), torch.eye(20), neocortex, config, torch.Generator().manual_seed(0)
    )
    assert (batches == 19).float().mean().item() == pytest.approx(share, abs=0.01)


def test_novelty_finds_a_known_label_on_an_unexpected_input():
    neocortex = aha.CosineNeocortex(3, aha.NeocortexConfig(scale=50))
    neocortex.weights.data = torch.eye(3)
    buffer = torch.eye(3)[[0, 1, 1]], torch.eye(3)
    batches = replay_batches(
        *buffer, neocortex, aha.ReplayConfig(), torch.Generator().manual_seed(0)
    )
    assert (batches == 2).float().mean().item() == pytest.approx(1.25 / 1.75, abs=0.03)
