import json
from dataclasses import astuple, replace

import pytest
import torch
from helpers import BRIEF, MINUTE, QUICK, make_folder, same_tensors, stop_after
from PIL import Image
from torch.testing import assert_close

from cscl.data import imageset, load_images, open_catalogue
from cscl.errors import CsclError
from cscl.scamnet import Backbone, Model, TinyShape, load_model, train
from cscl.scamnet.plumbing.checkpoints import LAST, PRETRAINED, read_checkpoint
from cscl.scamnet.pretraining import PRESETS, Pretrainer, load_reconstructor, pretrain

BOTH = pytest.mark.parametrize("recipe", [BRIEF, BRIEF.for_pixels()], ids=["ibot", "pixels"])


@pytest.fixture
def start():
    return Model("start", Backbone(replace(MINUTE, tiny=TinyShape(32, 2, 2))))


def gradients(trainer):
    return {k: w.grad for k, w in trainer.net.named_parameters() if w.grad is not None}


def test_the_papers_schedules():
    paper = PRESETS["paper"]
    first, warm, hot, middle, last = (paper.at(75 * epoch, 75) for epoch in (0, 10, 30, 800, 1600))
    assert astuple(first) == pytest.approx((1e-3 / 750, 0.04, 0.996, 0.04, True))
    assert (warm.learning_rate, warm.teacher_temperature) == pytest.approx((1e-3, 0.05))
    assert hot.teacher_temperature == pytest.approx(0.07)
    assert (middle.weight_decay, middle.momentum) == pytest.approx((0.22, 0.998))
    assert astuple(last) == pytest.approx((1e-6, 0.4, 1, 0.07, False))
    assert paper.at(74, 75).frozen_prototypes and not paper.at(75, 75).frozen_prototypes


@BOTH
def test_accumulation_gives_the_whole_batchs_gradient(backbone, glyphs, recipe):
    whole, pieces = (Pretrainer(backbone, glyphs, recipe, size) for size in (11, 4))
    assert_close(next(pieces.run(1)), next(whole.run(1)), atol=1e-5, rtol=1e-4)
    assert_close(gradients(pieces), gradients(whole), atol=1e-4, rtol=1e-3)


def test_clipping_decay_and_freezing(backbone, glyphs):
    trainer = Pretrainer(backbone, glyphs, replace(BRIEF, clip=1e-3))
    prototypes = trainer.net.head.prototypes.clone()
    list(trainer.run(trainer.steps_an_epoch))
    norms = torch.stack([gradient.norm() for gradient in gradients(trainer).values()])
    assert norms.max() < 1.001e-3 and norms.median() > 0.999e-3  # each tensor on its own
    decayed, spared = trainer.optimiser.param_groups
    assert decayed["weight_decay"] > 0.04 and spared["weight_decay"] == 0
    assert {weight.ndim for weight in spared["params"]} == {1}
    assert torch.equal(trainer.net.head.prototypes, prototypes)
    next(trainer.run(1))
    assert not torch.equal(trainer.net.head.prototypes, prototypes)


def test_an_epoch_sees_each_image_once(backbone, glyphs):
    trainer = Pretrainer(backbone, glyphs, replace(BRIEF, batch_size=60))
    first, second = torch.cat([trainer.batch(step) for step in range(8)]).view(2, 240).tolist()
    assert sorted(first) == sorted(second) == list(range(240)) and first != second


def test_only_the_student_drops_paths(start, glyphs):
    net = Pretrainer(start.backbone, glyphs, replace(BRIEF, drop_path=0.5)).net
    images = glyphs.pixels[:40]
    assert torch.equal(net.teacher(images).rows, start.backbone(images).rows)
    assert not torch.equal(net.student.backbone(images).rows, net.teacher(images).rows)


@BOTH
@pytest.mark.parametrize("writes", [1, 3, 4])
def test_a_stopped_run_resumes_exactly(start, folder, tmp_path, monkeypatch, recipe, writes):
    recipe = replace(recipe, drop_path=0.3)
    pretrain(start, folder, recipe, tmp_path / "unbroken")
    stop_after(monkeypatch, writes)
    with pytest.raises(KeyboardInterrupt):
        pretrain(start, folder, recipe, tmp_path / "broken")
    if writes < 4:
        with pytest.raises(CsclError, match="unfinished"):
            load_model(tmp_path / "broken")
    pretrain(start, folder, recipe, tmp_path / "broken")
    for name in (PRETRAINED, LAST):
        runs = (read_checkpoint(tmp_path / run / name)[1] for run in ("broken", "unbroken"))
        assert same_tensors(*runs)


def test_only_training_classes_shape_the_weights(start, folder, tmp_path):
    first = pretrain(start, folder, BRIEF, tmp_path / "first")
    training = open_catalogue(folder, "train").classes
    for other in folder.iterdir():
        if other.name not in training:
            (other / "0.png").write_bytes((other / "1.png").read_bytes())
    second = pretrain(start, folder, BRIEF, tmp_path / "second")
    assert same_tensors(first.backbone.state_dict(), second.backbone.state_dict())
    assert first.trained_classes == training and not first.outside_pretraining


def test_a_folder_serves_one_run(start, folder, tmp_path):
    pretrain(start, folder, BRIEF, tmp_path / "a")
    train(start, folder, QUICK, tmp_path / "b")
    before = {path: path.read_bytes() for path in tmp_path.glob("[ab]/*")}
    with pytest.raises(CsclError, match="another command"):
        train(start, folder, QUICK, tmp_path / "a")
    with pytest.raises(CsclError, match="another command"):
        pretrain(start, folder, BRIEF, tmp_path / "b")
    with pytest.raises(CsclError, match="epochs was 2 and is now 3"):
        pretrain(start, folder, replace(BRIEF, epochs=3), tmp_path / "a")
    assert before == {path: path.read_bytes() for path in tmp_path.glob("[ab]/*")}


def test_collapse_is_reported(start, tmp_path, caplog):
    folder = make_folder(tmp_path / "copies", {f"kind {index}": 2 for index in range(6)})
    for side, file in enumerate(folder.glob("*/*"), 12):  # exact copies would be left out
        Image.new("L", (side, side), 200).save(file)
    recipe = replace(BRIEF, views=PRESETS["characters"].views)
    model = pretrain(start, folder, recipe, tmp_path / "run")
    assert model.record["history"][-1]["collapsed"] and "Collapse" in caplog.text


def test_streamed_images_give_the_same_weights(backbone, folder, monkeypatch):
    states = []
    for limit in (2**30, 0):
        monkeypatch.setattr(imageset, "MOST_CACHED_BYTES", limit)
        trainer = Pretrainer(backbone, load_images(folder, "all", 16), BRIEF)
        list(trainer.run(3))
        states.append(trainer.state())
    assert same_tensors(*states)


def test_the_decoder_is_kept(start, folder, tmp_path):
    pretrain(start, folder, BRIEF.for_pixels(), tmp_path)
    kept, state = load_reconstructor(tmp_path).state_dict(), read_checkpoint(tmp_path / LAST)[1]
    assert same_tensors(kept, {name: state[name] for name in kept})
    with pytest.raises(CsclError, match="no decoder"):
        load_reconstructor("omniglot")


def test_pretrain_then_train_from_the_command_line(cscl, folder, tmp_path):
    options = "--image-size 16 --epochs 1 --batch-size 8 --validation-episodes 2 --no-centring"
    printed = cscl(
        "pretrain", "--dataset", folder, "--out", tmp_path / "a", *options.split(), "--json"
    )
    result, model = json.loads(printed), load_model(tmp_path / "a")
    assert result["checkpoint"] == str(tmp_path / "a" / PRETRAINED)
    assert {"loss", "entropy", "spread", "collapsed"} <= result["history"][1].keys()
    assert not model.record["settings"]["ibot"]["centring"]

    options = "--epochs 1 --episodes 2 --validation-episodes 2"
    cscl(
        "train",
        "--dataset",
        folder,
        "--model",
        tmp_path / "a",
        "--out",
        tmp_path / "b",
        *options.split(),
    )
    record = load_model(tmp_path / "b").record
    assert record["started_from"] == model.record["command"]
    assert record["settings"]["class_vectors"]  # the preset scratch, for colour


def test_a_timm_name_gives_pretraining_no_outside_weights(cscl, folder, tmp_path):
    options = (
        "--model vit_tiny_patch16_224.augreg_in21k --image-size 16 --epochs 1 --objective pixels"
    )
    cscl("pretrain", "--dataset", folder, "--out", tmp_path / "run", *options.split())
    assert not load_model(tmp_path / "run").outside_pretraining
