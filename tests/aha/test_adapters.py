import numpy as np
import pytest
import timm
import torch
from helpers import random
from safetensors.torch import save_file
from torch import nn
from torch.nn.functional import normalize
from torch.testing import assert_close

import cscl.continual
from cscl import aha
from cscl.errors import CsclError


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.AvgPool2d(4),
        lambda: nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(52 * 52, 64)),
        lambda: timm.create_model("test_resnet"),
        lambda: timm.create_model("test_vit", img_size=32),
    ],
    ids=["no weights", "dropout", "timm convnet", "timm transformer"],
)
def test_any_network_is_an_encoder_and_is_left_as_it_was(make, drawings, tmp_path):
    torch.manual_seed(0)
    network, images = make(), drawings[:3, 0]
    learner = cscl.ContinualLearner(network)
    learner.study(images, list("abc"))
    learner.sleep().save(tmp_path / "learner")
    assert network.training and all(weight.requires_grad for weight in network.parameters())
    again = cscl.ContinualLearner.load(tmp_path / "learner", network)
    assert again.predict(images) == list("abc")
    assert torch.equal(again.perceive(images).features, learner.perceive(images).features)
    with pytest.raises(CsclError, match="model="):
        cscl.ContinualLearner.load(tmp_path / "learner")
    with pytest.raises(CsclError, match="another encoder"):
        cscl.ContinualLearner.load(tmp_path / "learner", nn.MaxPool2d(4))


def test_a_timm_name_gives_timms_own_features(monkeypatch, tmp_path):
    network, pixels = timm.create_model("test_resnet").eval(), random(2, 3, 160, 160).sigmoid()
    save_file(network.state_dict(), weights := tmp_path / "model.safetensors")
    monkeypatch.setattr(cscl.continual.loading, "fetch_model", lambda _: weights)
    pixels = (255 * pixels).byte()
    got = cscl.ContinualLearner("test_resnet").perceive(pixels).features
    network.reset_classifier(0)
    settings = network.pretrained_cfg
    mean, std = (torch.tensor(settings[key]).view(3, 1, 1) for key in ("mean", "std"))
    assert_close(got, normalize(network((pixels / 255 - mean) / std)))


@pytest.mark.parametrize("config", [aha.DEFAULT, aha.GRADUAL.with_replay(threshold=100, loops=1)])
def test_ready_made_features_can_sleep(config):
    features, learner = 9 * random(3, 16).numpy(), aha.ContinualLearner(aha.Features(16), config)
    learner.study(features, list("abc"))
    assert learner.sleep().predict(list(features)) == list("abc")
    assert learner.predict(torch.tensor(features[1])) == ["b"]


@pytest.mark.parametrize("rows", [np.ones((2, 3)), np.zeros(4), np.full(4, np.nan), [], ["a.png"]])
def test_bad_features(rows):
    with pytest.raises(CsclError, match="rows of 4 finite features"):
        aha.ContinualLearner(aha.Features(4)).perceive(rows)


@pytest.mark.parametrize("config", [aha.PAPER, aha.DEFAULT.with_replay(noise="pixels")])
def test_a_sleep_that_looks_at_images_is_refused_for_features(config):
    with pytest.raises(CsclError, match="With no images"):
        aha.ContinualLearner(aha.Features(4), config)
