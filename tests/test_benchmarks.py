"""A ratio means something only if the baseline computes what the package does."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import BRIEF, MINUTE, dense_logits, random
from torch.testing import assert_close

from benchmarks import baselines, matching, measuring
from cscl import scamnet
from cscl.assets import stored_result
from cscl.data import Episodes, Task, open_catalogue
from cscl.estimates import Estimate
from cscl.lifetime import LifetimeConfig
from cscl.scamnet import Backbone, DualNetConfig, Recipe, Trainer, patch_logits, tiles
from cscl.scamnet.pretraining import Pretrainer
from scripts import speed_tables

CPU = torch.device("cpu")
PEER = json.loads(Path(baselines.__file__).with_name("peer.json").read_text("utf-8"))["accuracy"]


def normalised(backbone, images):
    return (images - backbone.mean) / backbone.std


def test_the_dense_baseline_is_the_equation():
    support, query = random(3, 2, 7, 16), random(5, 7, 16, seed=1)
    assert_close(baselines.dense_logits(support, query, 0.1), dense_logits(support, query, 0.1))


@pytest.mark.parametrize("backward", [False, True])
def test_the_limit_has_as_many_multiplications_as_matching_needs(monkeypatch, backward):
    counts = []
    monkeypatch.setattr(tiles, "CPU_TILE", 2**14)
    monkeypatch.setattr(
        tiles, "product", lambda a, b: counts.append(a.numel() * b.shape[1]) or a @ b
    )
    tokens = [random(*shape).requires_grad_(backward) for shape in ((5, 1, 36, 8), (20, 36, 8))]
    matching.bare_products(*tokens)
    bare = sum(counts)
    matching.once(patch_logits, *tokens)
    assert bare == sum(counts) - bare == (1 + 2 * backward) * 5 * 20 * 36 * 36 * 8


def test_the_page_states_a_figure_beside_its_limit_and_its_processor(monkeypatch):
    row = {"work": speed_tables.ONE_SHOT, "seconds": 2, "baseline_seconds": 3, "limit_seconds": 1}
    result = {"processor": "Abacus", "rows": [row | {"mib": 10, "baseline_mib": 20}]}
    monkeypatch.setattr(speed_tables, "STORED", {"cpu": {"matching": result}})
    _, first, second, *_ = speed_tables.table("matching")
    assert first[1:] == ["Abacus", "2 s", "1.5", "3.0", "50%", "10", "20"]
    assert set(second[1:]) == {"not measured"}


def test_the_plain_evaluation_gives_the_same_scores():
    model, classes = scamnet.load_model("omniglot"), open_catalogue("glyphs").sample(20)
    vit, load = baselines.plain_vit(model.backbone), baselines.resizer(model.backbone)
    plain = [baselines.accuracy(vit, load, classes, e) for e in Episodes(classes, Task(20), 2)]
    ours = scamnet.evaluate(model, classes, Task(20), 2).per_episode["patch"]
    assert max(plain) < 100 and ours == pytest.approx(plain, abs=0.01)


def test_the_plain_dual_net_takes_the_same_steps(backbone, glyphs):
    recipe = Recipe(dualnet=DualNetConfig(learn_lambda=False), cosine_span=None)
    trainer, plain = Trainer(backbone, glyphs, recipe), baselines.DualNet(backbone)
    for activity, episode in zip(trainer.run(6), trainer.episodes, strict=False):
        loss = plain.step(normalised(backbone, glyphs[episode.indices] / 255), episode)
        assert activity.loss.item() == pytest.approx(loss, rel=1e-4)
    for ours, theirs in (
        (trainer.net.hippocampus, plain.fast),
        (trainer.net.kept_backbone, plain.slow),
    ):
        assert_close(ours.vit.state_dict(), theirs.state_dict())


def test_the_plain_ibot_has_the_same_loss(glyphs):
    backbone = Backbone(replace(MINUTE, tiny=None, image_size=32))
    trainer, plain = Pretrainer(backbone, glyphs, BRIEF), baselines.IBot(backbone, BRIEF)
    weights = {k: v for k, v in trainer.net.head.state_dict().items() if k != "gain"}
    for _, head in (plain.student, plain.teacher):
        head.load_state_dict(weights)
    views = next(trainer.pieces(glyphs[trainer.batch(0)]))
    crops = [normalised(backbone, view) for view in (*views.whole, *views.parts)]
    wanted = plain.loss(crops, views.masks.flatten(0, 1)).item()
    assert trainer.net(views, 0.04).loss.item() == pytest.approx(wanted, rel=1e-4)


def test_peak_memory_counts_what_is_held_at_once():
    def work():
        for _ in range(3):
            torch.ones(2**20) + 1

    assert measuring.peak_mib(work, CPU) == pytest.approx(8, abs=0.1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs the resource module")
def test_peak_memory_of_a_process():
    row = measuring.process("", "-c", "x = b'x' * 2**27")
    assert 128 < row.mib < 160 and np.isfinite(row.seconds)


@pytest.mark.parametrize("method", ["replay", "der", "ewc", "lwf"])
def test_avalanche_had_our_updates_images_and_memory(method):
    ours, entry = LifetimeConfig(), PEER["methods"][method]
    steps, memory = PEER["days"] * ours.steps, ours.capacity * (method in ("replay", "der"))
    used = {(row["steps"], row["images"], row["memory"]) for row in entry["grid"] + entry["lives"]}
    assert used == {(steps, steps * ours.batch, memory)}


@pytest.mark.parametrize("method", PEER["methods"])
def test_avalanche_is_reported_at_the_best_of_its_grid_over_five_lives(method):
    entry = PEER["methods"][method]
    assert entry["settings"] == max(entry["grid"], key=lambda row: row["all"])["settings"]
    assert [row["seed"] for row in entry["lives"]] == list(range(5))
    for score in ("all", "unseen"):
        estimate = Estimate.of([row[score] for row in entry["lives"]])
        assert entry[score] == pytest.approx(estimate.as_json(), abs=0.01)


def test_what_lesson_13_says_of_the_peer():
    ours = stored_result("aha-life")["conditions"]["both"]
    theirs = {name: entry["all"]["accuracy"] for name, entry in PEER["methods"].items()}
    assert theirs["ewc"] < ours["all"] - 30
    assert abs(max(theirs["der"], theirs["replay"]) - ours["all"]) < ours["ci95"]["all"]
