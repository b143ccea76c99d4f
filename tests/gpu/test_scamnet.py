"""SCAM-Net on a GPU, or on its stand-in, against the CPU."""

import json
from dataclasses import replace

import pytest
import torch
from helpers import BRIEF, MINUTE, QUICK, dense_logits, losses, random, self_mask, stop_after
from torch.nn.functional import interpolate
from torch.testing import assert_close

from cscl import FewShotClassifier, scamnet
from cscl.data import Task, open_catalogue
from cscl.data.glyphs import draw_glyph
from cscl.scamnet import Backbone, DualNetConfig, Trainer, patch_logits, tiles
from cscl.scamnet.pretraining import Pretrainer

LEARNERS = {
    "adamw": (Trainer, QUICK),
    "sgd": (Trainer, replace(QUICK, optimiser="sgd", dualnet=DualNetConfig(consistency="kl"))),
    "single net": (Trainer, replace(QUICK, dualnet=DualNetConfig(False, distance="manhattan"))),
    "muon": (Trainer, replace(QUICK, optimiser="muon", flips=True, class_vectors=True)),
    "top": (Trainer, replace(QUICK, jitter=0, turns=False, clutter=0, trained_blocks=1)),
    "ibot": (Pretrainer, BRIEF),
    "evened": (Pretrainer, replace(BRIEF, ibot=replace(BRIEF.ibot, balancing=True, spreading=0.5))),
    "pixels": (Pretrainer, BRIEF.for_pixels()),
}


@pytest.mark.parametrize("tile", [1, 2**12, 2**25])
@pytest.mark.parametrize(("temperature", "masked"), [(0.05, False), (0.001, False), (0.05, True)])
def test_patch_logits_match_the_equation(device, monkeypatch, tile, temperature, masked):
    monkeypatch.setattr(tiles, "ACCELERATOR_TILE", tile)
    monkeypatch.setattr(tiles, "FEW", tiles.FEW if tile == 1 else 0)  # 1: plain, unless masked
    exact = random(3, 2, 16, 384).requires_grad_(), random(6, 16, 384, seed=1).requires_grad_()
    ours = [x.detach().float().to(device).requires_grad_() for x in exact]
    wanted = dense_logits(*exact, temperature, self_mask(3, 2, 16) if masked else None)
    logits = patch_logits(*ours, temperature, mask_self=masked)
    wanted.sum().backward()
    logits.sum().backward()
    assert_close(logits.cpu().double(), wanted, atol=2e-3, rtol=0)
    for got, reference in zip(ours, exact, strict=True):
        assert (got.grad.cpu() - reference.grad).norm() < 5e-3 * reference.grad.norm()


@pytest.mark.parametrize(
    "name", [*scamnet.plumbing.loading.SHIPPED, "vit_small_patch16_224", "photos"]
)
def test_every_backbone_gives_the_same_tokens(device, name):
    on_hub = scamnet.plumbing.loading.on_hub(name)
    backbone = scamnet.load_model(name, 112 if on_hub else None, random_weights=on_hub).backbone
    images = torch.rand(2, 3, 60, 60, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        wanted, got = backbone(images).rows, backbone.to(device)(images).rows
    assert got.device.type == device.type and (got.cpu() - wanted).norm() < 5e-3 * wanted.norm()


@pytest.mark.parametrize("name", LEARNERS)
def test_training_follows_the_cpu(device, glyphs, name):
    kind, recipe = LEARNERS[name]
    cpu, ours = (kind(Backbone(MINUTE).to(where), glyphs, recipe) for where in ("cpu", device))
    assert (ours.net.kept_backbone.precision != torch.float32) == (device.type == "cuda")
    assert losses(ours, 3) == pytest.approx(losses(cpu, 3), rel=0.1)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_step_never_waits_for_the_device(device, glyphs, never_waiting, name):
    kind, recipe = LEARNERS[name]
    trainer = kind(Backbone(MINUTE).to(device), glyphs, recipe)
    losses(trainer, 1)
    with never_waiting():
        list(trainer.run(6))
    assert trainer.steps_done == 7


def test_the_stand_in_pools_only_as_mps_does(card, device):
    if card:
        assert interpolate(torch.ones(1, 1, 104, 104).to(device), 52, mode="area").mean() == 1
        with pytest.raises(RuntimeError, match="do not divide"):
            interpolate(torch.ones(1, 1, 48, 48).to(device), 52, mode="area")


def test_a_wait_and_a_stray_tensor_are_noticed(device, never_waiting):
    there = torch.ones(2, device=device)
    for wait in (there.tolist, lambda: torch.ones(2).to(device), lambda: there[torch.arange(2)]):
        with pytest.raises((AssertionError, RuntimeError)), never_waiting():
            wait()
    with pytest.raises(RuntimeError, match="devices"):
        there + torch.ones(2)


@pytest.mark.parametrize("options", [{"baselines": True}, {"memory": "carry"}, {"budget": 200_000}])
def test_evaluation_agrees(device, options):
    model, classes = scamnet.load_model("omniglot"), open_catalogue("glyphs").sample(6)
    wanted = scamnet.evaluate(model, classes, Task(queries=5), 4, **options)
    model.backbone.to(device)
    got = scamnet.evaluate(model, classes, Task(queries=5), 4, **options)
    for head in wanted.per_episode:
        assert got[head].mean == pytest.approx(wanted[head].mean, abs=1.01)  # one query in 100


def test_the_classifier_agrees(device):
    images = [draw_glyph(30, character, writer) for writer in (0, 1) for character in range(3)]
    cpu, ours = (
        FewShotClassifier("omniglot", device=where).fit(images[:3], [*"abc"])
        for where in ("cpu", str(device))
    )
    assert ours.predict_proba(images) == pytest.approx(cpu.predict_proba(images), abs=0.01)
    wanted, got = (one.explain(images[3]).matches.shares for one in (cpu, ours))
    assert_close(got, wanted, atol=1e-3, rtol=0.05)


def test_the_commands_run_resume_and_hand_over_to_a_cpu(
    device, cscl, folder, tmp_path, monkeypatch
):
    small = f"--dataset {folder} --epochs 2 --validation-episodes 2 --device {device}"
    pretrain = f"pretrain {small} --image-size 16 --batch-size 27 --out {tmp_path}/a"
    train = f"train {small} --episodes 2 --model {tmp_path}/a --out {tmp_path}/b"
    for command in (pretrain, train):
        stop_after(monkeypatch, 4)
        assert cscl(*command.split()) == 130
        assert "% on validation classes" in cscl(*command.split())
    evaluate = f"evaluate --dataset {folder} --model {tmp_path}/b --queries 5 --episodes 4 --json"
    cpu, ours = (json.loads(cscl(*evaluate.split(), "--device", d)) for d in ("cpu", device))
    assert ours["accuracy"] == pytest.approx(cpu["accuracy"], abs=3.01)
    prior = f"ablate prior --dataset {folder} --model {tmp_path}/b/last.safetensors --episodes 2"
    assert "% without" in cscl(*prior.split(), "--device", device)
