"""A part of one's own is the one that is used, everywhere, or its absence is refused."""

import runpy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from helpers import QUICK, losses, running_mean, same_tensors, stop_after
from torch import nn

from cscl.data import Task, load_images, open_catalogue
from cscl.errors import CsclError
from cscl.scamnet import DualNet, DualNetConfig, Model, Trainer, evaluate, load_model, train
from cscl.scamnet.experiments import ablation, averaging
from cscl.scamnet.plumbing.checkpoints import LAST, read_checkpoint


def farthest(query, prototypes):
    """So bad that any use of it shows."""
    return -torch.cdist(query, prototypes)


def tether(fast, slow, weight=1):
    return weight * (fast - slow).abs().mean()


class Scaled(DualNet):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, *arguments):
        activity = super().forward(*arguments)
        return replace(activity, loss=self.scale * activity.loss)


def recipe_with(net=DualNet, **parts):
    return replace(QUICK, epochs=2, episodes=2, dualnet=DualNetConfig(**parts), net=net)


PARTS = {"consistency": tether, "distance": farthest, "memory": running_mean, "net": Scaled}


@pytest.mark.parametrize("role", PARTS)
def test_a_part_changes_training_and_a_run_resumes_only_with_it(
    backbone, folder, tmp_path, monkeypatch, role
):
    start, recipe, out = (
        Model("start", backbone),
        recipe_with(**{role: PARTS[role]}),
        tmp_path / "a",
    )
    stop_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        train(start, folder, recipe, out)
    with pytest.raises(CsclError, match=PARTS[role].__name__):
        train(start, folder, recipe_with(), out)
    model = train(start, folder, recipe, out)
    resumed = read_checkpoint(out / LAST, **model.own_parts)[1]
    for one, same in ((recipe, True), (recipe_with(), False)):
        trainer = Trainer(backbone, open_catalogue(folder, "train"), one)
        list(trainer.run(4))
        assert same_tensors(trainer.state(), {k: resumed[k] for k in trainer.state()}) == same


def test_a_parts_settings_belong_to_its_name(backbone, folder, tmp_path):
    start = Model("start", backbone)
    train(start, folder, recipe_with(consistency=partial(tether, weight=2)), tmp_path)
    for other in (recipe_with(consistency=partial(tether, weight=3)), recipe_with(net=Scaled)):
        with pytest.raises(CsclError, match="other settings"):
            train(start, folder, other, tmp_path)


def test_an_edited_part_does_not_inherit_its_earlier_run(backbone, folder, tmp_path):
    def written(name, body):
        (tmp_path / name).write_text(f"def mine(fast, slow):\n    return {body}\n")
        return recipe_with(consistency=runpy.run_path(str(tmp_path / name))["mine"])

    start, out = Model("start", backbone), tmp_path / "run"
    train(start, folder, written("a.py", "(fast - slow).abs().mean()"), out)
    train(start, folder, written("b.py", "(fast-slow).abs().mean()  # only tidied"), out)
    with pytest.raises(CsclError, match="other settings"):
        train(start, folder, written("c.py", "(fast - slow).square().mean()"), out)


def test_your_distance_validates_tests_and_is_needed_to_load(backbone, tmp_path, cscl):
    recipe = recipe_with(distance=farthest, initial_lambda=100)
    model = train(Model("start", backbone), "glyphs", recipe, tmp_path)
    assert max(epoch["accuracy"] for epoch in model.record["history"]) < 20  # chance
    for wrong in ({}, {"distance": "cosine"}, {"distance": tether}):
        with pytest.raises(CsclError, match=r"farthest> as its distance.*distance=\.\.\."):
            load_model(tmp_path, **wrong)
    assert "farthest" in cscl("evaluate", "--dataset", "glyphs", "--model", tmp_path)
    for one in (model, load_model(tmp_path, 32, distance=farthest)):
        assert evaluate(one, open_catalogue("glyphs", "val"), episodes=5)["class_token"].mean < 20
    with pytest.raises(CsclError, match="recipe's distance"):
        train(model, "glyphs", QUICK, tmp_path / "again")


def test_your_memory_rule_is_carried_at_test(backbone, folder, glyphs, tmp_path):
    def forget(stored, new, visits):
        return new

    train(Model("start", backbone), folder, recipe_with(memory=forget), tmp_path)
    with pytest.raises(CsclError, match="memory_rule"):
        load_model(tmp_path)
    model = load_model(tmp_path, memory_rule=forget)
    result = evaluate(model, glyphs.catalogue, Task(12, 1, 5), 6, memory="carry")
    assert np.array_equal(*(result.per_episode[f"class_token{x}"] for x in ("", "_without_carry")))
    assert (result.effective_shots == 1).all()


def test_parts_reach_the_live_experiments_and_a_subclass_trains_its_weights():
    images = load_images("glyphs", "val", 24, classes=12)
    config = DualNetConfig(consistency=lambda fast, slow: 100 + 0 * fast.sum())
    trainer = averaging.live_trainer(images, 0.01, config, net=Scaled)
    assert losses(trainer, 1)[0] > 100 and trainer.net.scale < 0.995


def test_a_part_with_weights_is_refused_since_nothing_would_train_them():
    with pytest.raises(CsclError, match="subclass of DualNet"):
        DualNetConfig(distance=nn.Bilinear(4, 4, 1))


def test_the_ablation_pairs_your_part_with_the_stock_one(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(ablation, "VALIDATION_EPISODES", 2)
    preset = replace(QUICK, dualnet=DualNetConfig(initial_lambda=100))
    study = ablation.Study("glyphs", tmp_path, 1, range(2), 3, preset)
    yours = replace(preset.dualnet, distance=farthest)
    result = ablation.compare(study, Model("start", backbone), dualnet=yours)
    gaps = np.subtract(result["by_seed"]["yours"], result["by_seed"]["stock"])[:, 0]
    effect = result["effects"]["yours"]["1-shot"]
    assert effect["accuracy"] == pytest.approx(gaps.mean()) and gaps.max() < -10
    assert effect["ci95"] == pytest.approx(12.706 * abs(gaps[0] - gaps[1]) / 2, rel=1e-3)
