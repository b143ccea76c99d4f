from dataclasses import replace

import pytest
import torch
from helpers import MINUTE, QUICK, make_folder, same_tensors, stop_after

from cscl.data import Task, open_catalogue
from cscl.errors import CsclError
from cscl.scamnet import PRESETS, Backbone, Model, Trainer, evaluate, load_model, train
from cscl.scamnet.learning import learning_rate
from cscl.scamnet.plumbing import train_on_disk
from cscl.scamnet.plumbing.checkpoints import BEST, LAST, read_checkpoint, write_checkpoint
from cscl.scamnet.scoring import LAMBDAS


@pytest.fixture
def start(backbone):
    return Model("start", backbone)


def tensors(path):
    return read_checkpoint(path)[1]


def test_training_learns_and_keeps_the_best_epoch(start, tmp_path):
    recipe = replace(
        QUICK, task=Task(12, 1, 1), episodes=50, validation_episodes=40, learning_rate=3e-3
    )
    recipe = replace(
        recipe, jitter=0, clutter=0, cosine_span=1, dualnet=replace(QUICK.dualnet, decay=0.9)
    )
    model = train(start, "glyphs", recipe, tmp_path)
    scores = [epoch["accuracy"] for epoch in model.record["history"]]
    assert len(scores) == 4 and max(scores) > scores[0] + 10
    best, stored = read_checkpoint(tmp_path / BEST)
    assert best.record["history"][-1]["accuracy"] == max(scores)
    assert stored["memory.tokens"].shape == (4 * 480, 32) and stored["memory.visits"].sum() > 0
    assert model.lambda_ == best.record["history"][-1]["learnt_lambda"] != pytest.approx(0.2)


def test_a_worse_epoch_does_not_replace_the_best(start, folder, tmp_path, monkeypatch):
    scores = iter([50, 70, 60, 70])
    monkeypatch.setattr(
        train_on_disk.Estimate, "of", lambda _: train_on_disk.Estimate(next(scores), 1)
    )
    train(start, folder, QUICK, tmp_path)
    assert read_checkpoint(tmp_path / BEST)[0].record["history"][-1]["epoch"] == 1


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
@pytest.mark.parametrize("writes", [1, 2, 3, 4, 5])
def test_a_run_stopped_at_any_write_resumes_exactly(
    start, folder, tmp_path, monkeypatch, writes, optimiser
):
    recipe = replace(QUICK, optimiser=optimiser)
    train(start, folder, recipe, tmp_path / "unbroken")
    stop_after(monkeypatch, writes)
    with pytest.raises(KeyboardInterrupt):
        train(start, folder, recipe, tmp_path / "broken")
    train(start, folder, recipe, tmp_path / "broken")
    for name in (BEST, LAST):
        assert same_tensors(
            tensors(tmp_path / "broken" / name), tensors(tmp_path / "unbroken" / name)
        )


def test_resuming_refuses_changes_and_touches_nothing(start, folder, tmp_path):
    out = tmp_path / "run"
    train(start, folder, QUICK, out)
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(CsclError, match=r"decay was 0\.99 and is now 0\.5"):
        train(start, folder, replace(QUICK, dualnet=replace(QUICK.dualnet, decay=0.5)), out)
    with pytest.raises(CsclError, match="starting_weights"):
        train(Model("other", Backbone(MINUTE, seed=1)), folder, QUICK, out)
    make_folder(folder, {f"kind {index}": 7 for index in range(15)})
    with pytest.raises(CsclError, match="classes"):
        train(start, folder, QUICK, out)
    assert before == {path: path.read_bytes() for path in out.iterdir()}


def test_a_finished_model_is_not_overwritten(start, folder, tmp_path):
    train(start, folder, QUICK, tmp_path)
    (tmp_path / LAST).unlink()
    with pytest.raises(CsclError, match="another --out"):
        train(start, folder, QUICK, tmp_path)


def test_a_non_finite_loss_keeps_the_last_good_checkpoint(start, folder, tmp_path, monkeypatch):
    step = Trainer._step
    monkeypatch.setattr(
        Trainer,
        "_step",
        lambda self, support, *rest: step(
            self, support * (torch.nan if self.steps_done == 6 else 1), *rest
        ),
    )
    with pytest.raises(CsclError, match="finite in epoch 2"):
        train(start, folder, QUICK, tmp_path)
    kept = tensors(tmp_path / LAST)
    assert kept["steps_done"] == 4 and all(tensor.isfinite().all() for tensor in kept.values())


def test_an_impossible_episode_is_refused_before_anything_is_written(start, folder, tmp_path):
    with pytest.raises(CsclError, match="--ways 5"):
        train(start, folder, replace(QUICK, task=Task(50, 1, 1)), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_fine_tuning_remembers_every_class_ever_trained_on(start, folder, tmp_path):
    first = train(replace(start, outside_pretraining=True), folder, QUICK, tmp_path / "first")
    second = train(load_model(tmp_path / "first"), "glyphs", QUICK, tmp_path / "second")
    assert len(first.trained_classes) == 5 and len(second.trained_classes) == 485
    assert second.outside_pretraining


def test_lambda_is_refitted_on_validation_classes(start, tmp_path):
    recipe = replace(QUICK, epochs=1, validation_episodes=10, refit_lambda=True)
    model = train(start, "glyphs", recipe, tmp_path)
    held_out = open_catalogue("glyphs", "val")
    scores = {
        x: evaluate(replace(model, lambda_=x), held_out, episodes=10)["joint"].mean for x in LAMBDAS
    }
    assert model.lambda_ == max(scores, key=scores.get) != 0.2
    assert max(x["accuracy"] for x in model.record["history"]) == pytest.approx(
        max(scores.values())
    )


def test_the_paper_preset_crops_in_python_too(start, folder, glyphs, tmp_path):
    recipe = replace(PRESETS["paper"], task=QUICK.task, epochs=1, episodes=1, validation_episodes=1)
    assert train(start, folder, recipe, tmp_path).backbone.config.crop == 224 / 256
    assert Trainer(start.backbone, glyphs, recipe).net.neocortex.config.crop == 224 / 256
    assert start.backbone.config.crop == 1


def test_a_run_from_before_recipes_cropped_ends_as_it_began(start, folder, tmp_path, monkeypatch):
    whole = train(start, folder, QUICK, tmp_path / "whole")
    cropping, out = replace(QUICK, crop=PRESETS["paper"].crop), tmp_path / "older"
    with pytest.raises(CsclError, match="crop"):
        train(start, folder, cropping, tmp_path / "whole")
    stop_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        train(start, folder, QUICK, out)
    model, state = read_checkpoint(out / LAST)
    del model.record["older_crop"]
    write_checkpoint(out / LAST, model, state)
    for _ in range(2):
        assert train(start, folder, cropping, out).record["history"] == whole.record["history"]


def test_a_run_has_the_settings_that_released_versions_stored(start, folder, tmp_path):
    """One more, and no older run would resume."""
    settings = train(start, folder, replace(QUICK, epochs=1), tmp_path).record["settings"]
    released = "dataset classes starting_weights backbone task dualnet epochs episodes "
    released += "validation_episodes optimiser learning_rate weight_decay warmup cosine_span clip "
    assert list(settings) == (released + "jitter turns clutter refit_lambda seed").split()
    assert (len(settings["dualnet"]), len(settings["backbone"])) == (8, 6)


def test_the_paper_preset():
    paper = PRESETS["paper"]
    assert (paper.optimiser, paper.learning_rate, paper.validation_episodes) == ("sgd", 2e-4, 600)
    assert (paper.task, paper.steps, paper.jitter, paper.refit_lambda) == (
        Task(5, 1, 15),
        10_000,
        0,
        False,
    )
    assert (paper.dualnet.decay, paper.dualnet.initial_lambda, paper.dualnet.consistency) == (
        0.99,
        0.2,
        "mse",
    )
    rates = [learning_rate(paper, step) for step in (0, 2500, 5000, 10_000)]
    assert rates == pytest.approx([2e-4, 1e-4, 0, 2e-4])
