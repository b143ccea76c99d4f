import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import MINUTE, QUICK, same_tensors, stop_after
from torch.testing import assert_close

from cscl.data import Episodes, Task, open_catalogue
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.scamnet import (
    PRESETS,
    Backbone,
    DualNetConfig,
    Model,
    TinyShape,
    Trainer,
    load_model,
    own_backbone,
    train,
)
from cscl.scamnet.experiments import ablation, sweep, top_blocks
from cscl.scamnet.plumbing import choosing, freezing, token_cache
from cscl.scamnet.plumbing.checkpoints import LAST, read_checkpoint
from cscl.scamnet.plumbing.train_on_disk import validate
from cscl.scamnet.recipes import FOR_PHOTOGRAPHS

TOP = replace(QUICK, jitter=0, turns=False, clutter=0, trained_blocks=1)


@pytest.fixture
def deep():
    return Backbone(replace(MINUTE, tiny=TinyShape(32, 3, 2)))


@pytest.fixture
def seen(monkeypatch):
    """The size of each batch of pixels that enters a ViT."""
    from timm.models import VisionTransformer

    sizes, forward = [], VisionTransformer.forward_features
    counted = lambda self, x: sizes.append(len(x)) or forward(self, x)  # noqa: E731
    monkeypatch.setattr(VisionTransformer, "forward_features", counted)
    return sizes


@pytest.mark.parametrize("held", [0, 20, 1000])
def test_training_on_kept_tokens_is_training_on_pixels(deep, glyphs, monkeypatch, held):
    budget = held * token_cache.token_bytes(deep)
    monkeypatch.setattr(token_cache.TokenStore.__init__, "__defaults__", (budget,))
    recipe = replace(TOP, optimiser="sgd", learning_rate=0.05)
    kept, plain = Trainer(deep, glyphs, recipe), Trainer(deep, glyphs, recipe)
    list(kept.run(recipe.steps))
    for episode in plain.episodes:
        plain._step(*episode.unpack(glyphs[episode.indices]), episode)
    assert len(kept.frozen.held) <= held and plain.frozen is None
    assert_close(kept.net.state_dict(), plain.net.state_dict(), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("jitter", [0, 1])
def test_only_the_top_learns(deep, glyphs, jitter):
    trainer = Trainer(deep, glyphs, replace(TOP, jitter=jitter))
    list(trainer.run(4))
    top = {name for name in deep.state_dict() if name.startswith(("vit.blocks.2", "vit.norm"))}
    for network in (trainer.net.hippocampus, trainer.net.neocortex):
        weights = network.state_dict()
        assert {k for k, w in deep.state_dict().items() if not w.equal(weights[k])} == top
    assert (trainer.frozen is None) == bool(jitter)


def test_frozen_blocks_see_each_image_once_in_a_whole_run(deep, folder, tmp_path, seen):
    train(Model("start", deep), folder, replace(TOP, episodes=20), tmp_path / "run")
    images = sum(len(open_catalogue(folder, split).entries) for split in ("train", "val"))
    assert sum(seen) == images + 2  # and two blanks, which find the shape of the tokens


def test_register_tokens_reach_the_top_blocks(glyphs):
    name = "vit_small_patch14_reg4_dinov2"
    backbone = load_model(name, 28, random_weights=True).backbone
    for block in backbone.vit.blocks:
        block.ls1.gamma.data.fill_(1)  # or attention would hardly count
    indices, expected = torch.arange(3), backbone(glyphs[torch.arange(3)]).rows
    freezing.freeze(backbone, 2)
    [tokens] = freezing.frozen_tokens(backbone, 2, glyphs, [indices]).stream([indices])
    assert tokens.shape[1] == 1 + 4 + 4
    assert_close(backbone(tokens).rows, expected, atol=1e-4, rtol=1e-4)


def test_a_run_resumes_exactly_and_gives_a_whole_model(deep, folder, tmp_path, monkeypatch):
    start = Model("start", deep)
    model = train(start, folder, TOP, tmp_path / "whole")
    stop_after(monkeypatch, 4)
    with pytest.raises(KeyboardInterrupt):
        train(start, folder, TOP, tmp_path / "broken")
    train(start, folder, TOP, tmp_path / "broken")
    assert same_tensors(*(read_checkpoint(tmp_path / x / LAST)[1] for x in ("whole", "broken")))
    assert all(weight.requires_grad for weight in model.backbone.parameters())
    with pytest.raises(CsclError, match="trained_blocks was 1 and is now 0"):
        train(start, folder, replace(TOP, trained_blocks=0), tmp_path / "whole")


def test_what_cannot_be_frozen_is_refused(deep, glyphs):
    with pytest.raises(CsclError, match="4 blocks of a ViT that has 3"):
        Trainer(deep, glyphs, replace(TOP, trained_blocks=4))
    with pytest.raises(CsclError, match="plain ViT"):
        Trainer(own_backbone(torch.nn.Conv2d(1, 4, 8, 8), (1, 16, 16)), glyphs, TOP)
    with pytest.raises(CsclError, match="negative"):
        replace(TOP, trained_blocks=-1)


@pytest.mark.parametrize(
    ("name", "random", "blocks", "expected"),
    [
        ("test_vit", False, None, FOR_PHOTOGRAPHS["finetune"]),
        ("test_vit", False, 0, PRESETS["finetune"]),  # the top's rate would ruin the whole
        ("test_resnet", False, None, PRESETS["finetune"]),
        ("tiny", True, None, FOR_PHOTOGRAPHS["scratch"]),
        ("omniglot", False, None, PRESETS["finetune"]),
        ("omniglot-ibot", False, None, PRESETS["scratch"]),
    ],
)
def test_the_preset_suits_the_model(folder, name, random, blocks, expected):
    start = load_model(name, 32, random_weights="omniglot" not in name, channels=3)
    recipe = choosing.choose_recipe(None, start, random, open_catalogue(folder), None, blocks)
    assert replace(recipe, task=expected.task) == expected


def test_a_repeated_command_resumes_when_the_defaults_have_changed(
    cscl, folder, tmp_path, monkeypatch
):
    command = ["train", "--dataset", folder, "--epochs", 2, "--episodes", 2]
    command += ["--validation-episodes", 2, "--json", "--out"]
    with monkeypatch.context() as older:
        older.setitem(FOR_PHOTOGRAPHS, "scratch", PRESETS["scratch"])
        older.setattr(
            "cscl.scamnet.plumbing.loading.TINY_FOR_PHOTOGRAPHS",
            replace(MINUTE, mean=(0.5,) * 3, std=(0.25,) * 3),
        )
        whole = json.loads(cscl(*command, tmp_path / "whole"))
        stop_after(older, 3)
        cscl(*command, tmp_path / "run")
    assert len(read_checkpoint(tmp_path / "run" / LAST)[0].record["history"]) < 3
    assert "Its command was: cscl train" in cscl(*command, tmp_path / "run", "--device", "cpu")
    assert json.loads(cscl(*command, tmp_path / "run"))["history"] == whole["history"]


@pytest.fixture
def study(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(top_blocks, "VALIDATION", (Task(), 6))
    return top_blocks.TopStudy(folder, tmp_path / "runs", 8, range(2), 4, TOP)


def test_a_study_shares_its_frozen_blocks_and_repeats_no_run(study, deep, seen, monkeypatch):
    start, change = Model("start", deep), {"dualnet": DualNetConfig(consistency="logits")}
    result = ablation.compare(study, start, **change)
    assert sum(seen) == 15 * 6 + 3
    with pytest.raises(CsclError, match="episodes was 8 and is now 9"):
        ablation.compare(replace(study, steps=9), start, **change)
    monkeypatch.setattr(Trainer, "run", None)
    assert ablation.compare(study, start, **change) == result
    (study.out / "stock-0.json").write_text("{")
    with pytest.raises(CsclError, match="damaged"):
        ablation.compare(study, start, **change)


def test_the_sweeps_single_network_is_one_trained_alone(study, deep):
    start = Model("start", deep)
    study = replace(study, preset=replace(top_blocks.TOP, trained_blocks=1))
    result = sweep.sweep(study, start, rates=(0.01, 0.3))
    recipe = replace(PRESETS["paper"], task=study.recipe().task, crop=None, cosine_span=None)
    alone = DualNetConfig(neocortex=False, class_token=False)
    recipe = replace(recipe, dualnet=alone, learning_rate=0.3, trained_blocks=1, seed=1)
    trainer = Trainer(deep, study.images(start, "train"), replace(recipe, epochs=1, episodes=4))
    list(trainer.run(4))
    images = study.images(start, "val")
    episodes = Episodes(images.catalogue, Task().shrunk_to(images.catalogue), 6)
    score = np.mean(
        [x.accuracy(x.patch) for x in validate(trainer.net.hippocampus, images, episodes)]
    )
    assert result["lengths"] == [1, 2, 4, 8]
    assert result["by_seed"]["single"][1][2][1] == pytest.approx(score)
    assert result["by_seed"]["single"] != result["by_seed"]["average"]


def test_each_curve_may_have_its_own_best_rate():
    result = {"by_seed": {"single": [[[70, 72]], [[60, 61]]], "average": [[[65, 66]], [[71, 75]]]}}
    assert sweep.effect(result, "average", 1) == Estimate.of([11, 14])
    assert sweep.effect(result, "average", None) == Estimate.of([1, 3])


def test_the_sweep_as_a_command(cscl, deep, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(top_blocks, "VALIDATION", (Task(), 2))
    train(Model("start", deep), folder, replace(QUICK, epochs=1), tmp_path / "start")
    command = ["ablate", "sweep", "--dataset", folder, "--model", tmp_path / "start", "--steps", 2]
    command += ["--seeds", 2, "--images", 6, "--out", tmp_path / "runs"]
    result = json.loads(cscl(*command, "--json"))
    assert np.shape(result["by_seed"]["memory"]) == (4, 2, 2) and "val split" in result["data"]
    assert f"{sweep.effect(result, 'average', None).mean:+.2f}" in cscl(*command)
