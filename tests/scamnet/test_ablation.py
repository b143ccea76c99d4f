import json

import numpy as np
import pytest
import torch
from helpers import BRIEF, QUICK, random
from scipy import stats
from torch.testing import assert_close

from cscl.data import Task, open_catalogue
from cscl.estimates import Estimate
from cscl.scamnet import Backbone, Model, evaluate, load_model, train
from cscl.scamnet.experiments import ablation, prior
from cscl.scamnet.experiments.filling import relative_errors
from cscl.scamnet.experiments.inside import look_inside
from cscl.scamnet.pretraining import Reconstructor, pretrain


@pytest.fixture
def few_validations(monkeypatch):
    monkeypatch.setattr(ablation, "VALIDATION_EPISODES", 2)


def test_an_interval_over_seeds_is_students():
    low, high = stats.ttest_1samp([90, 92, 97], 0).confidence_interval()
    assert Estimate.of([90, 92, 97]).ci95 == pytest.approx((high - low) / 2)


def test_parts_are_trained_as_named_and_paired(cscl, backbone, folder, tmp_path, few_validations):
    train(Model("start", backbone), folder, QUICK, tmp_path / "start")
    command = ["ablate", "parts", "--dataset", folder, "--model", tmp_path / "start", "--steps", 2]
    command += ["--seeds", 2, "--episodes", 3, "--out", tmp_path / "runs"]
    result = json.loads(cscl(*command, "--json"))
    single = load_model(tmp_path / "runs" / "single_net-1")
    assert single.record["seed"] == 1 and not single.record["settings"]["dualnet"]["neocortex"]
    score = evaluate(single, open_catalogue(folder, "test"), Task(5, 5, 1), 3)["joint"].mean
    assert result["by_seed"]["single_net"][1][1] == pytest.approx(score, abs=1e-3)
    gaps = np.subtract(result["by_seed"]["manhattan"], result["by_seed"]["full"])[:, 0]
    assert result["effects"]["manhattan"]["1-shot"] == pytest.approx(
        Estimate.of(gaps).as_json(), abs=0.01
    )


def test_equal_compute_is_counted_as_it_is_spent(
    backbone, folder, tmp_path, monkeypatch, few_validations
):
    spent, forward = [], Backbone.forward

    def counted(self, images, resize=True):
        tokens = forward(self, images, resize)
        if not resize:  # validation resizes, and training does not
            spent.append(tokens.rows.shape[:2].numel() * (3 if tokens.rows.requires_grad else 1))
        return tokens

    monkeypatch.setattr(Backbone, "forward", counted)
    model = pretrain(Model("start", backbone), folder, BRIEF, tmp_path / "ibot")
    assert (cost := sum(spent)) == model.record["cost"]

    spent.clear()
    study = ablation.Study(folder, tmp_path / "runs", steps=2, seeds=range(1), episodes=2)
    result = ablation.starts(study, {"ibot": model})
    step = sum(spent) / (2 + 2 + result["longer_steps"])
    assert result["longer_steps"] * step == pytest.approx(cost + 2 * step, abs=step / 2)
    assert result["effects"].keys() == {"ibot_over_random", "ibot_over_random_longer"}


def test_the_rules():
    memory, prototypes, query = 3 + random(40, 6) * torch.arange(1, 7), random(5, 6), random(7, 6)
    assert_close(prior.RULES[0].apply(memory, prototypes, query), (prototypes, query))
    assert_close(prior.Rule(centre=1).apply(memory, prototypes, query)[1], query - memory.mean(0))
    flattened = prior.Rule(flatten=1).apply(memory, prototypes, memory)[1]
    variances = torch.linalg.eigvalsh(memory.T.cov())
    assert_close(
        torch.linalg.eigvalsh(flattened.T.cov()), variances / (1 + variances / variances.mean())
    )
    axes = torch.eye(6, dtype=torch.float64)
    moved = prior.Rule(shrink=0.5).apply(axes, 3 * axes[:1], query)[0]
    assert_close(moved, 2 * axes[:1], atol=1e-3, rtol=0)


def test_the_prior_is_scored_on_the_ordinary_episodes(cscl, folder, monkeypatch):
    model = load_model("omniglot")
    monkeypatch.setattr(prior, "LAMBDAS", (model.lambda_,))
    command = ["ablate", "prior", "--dataset", folder, "--episodes", 20, "--json", "--model"]
    result = json.loads(cscl(*command, "omniglot"))
    plain = evaluate(model, open_catalogue(folder, "test"), Task(5, 1, 5), 20)["joint"]
    assert result["before"]["accuracy"] == pytest.approx(plain.mean, abs=1e-3)
    assert "no long-term memory" in cscl(*command, "omniglot-ibot")


def test_attention_is_timms_own():
    backbone = load_model("omniglot").backbone
    images, caught = random(2, 1, 48, 48).sigmoid().float(), []
    seen, layer = look_inside(backbone, images), backbone.vit.blocks[-1].attn
    layer.fused_attn = False
    layer.attn_drop.register_forward_hook(lambda _, __, weights: caught.append(weights))
    backbone(images)
    assert_close(seen.attention.flatten(1), caught[0][:, :, 0, 1:].mean(1))


def test_guessing_the_mean_image_scores_100(backbone, glyphs, monkeypatch):
    net, images = Reconstructor(backbone), glyphs.pixels / 255
    monkeypatch.setattr(net, "draw", lambda tokens: images.mean(0))
    assert relative_errors(net, images, "scattered", [0.5])[0].mean == pytest.approx(100)
