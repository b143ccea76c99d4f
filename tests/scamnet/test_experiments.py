from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import random
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from torch.testing import assert_close

from cscl.assets import PHOTO_TOKENS
from cscl.data import decode, load_images, open_catalogue
from cscl.data.benchmarks import split_classes
from cscl.errors import CsclError
from cscl.scamnet import DualNetConfig, load_model
from cscl.scamnet.experiments import averaging, filling, regulation
from cscl.storage import read_file


def test_tracking_matches_the_closed_form():
    rate, decay = 0.3, 0.9
    result = averaging.track(rate, decay, learners=2000)
    fast = 0.25 * rate / (2 - rate)
    slow = fast * (1 - decay) / (1 + decay) * (1 + decay * (1 - rate)) / (1 - decay * (1 - rate))
    assert np.var(result.hippocampus[:, 150:300]) == pytest.approx(fast, rel=0.03)
    assert np.var(result.neocortex[:, 150:300]) == pytest.approx(slow, rel=0.03)


def test_live_training_yields_after_every_step_and_validates_less_often(monkeypatch):
    monkeypatch.setattr(averaging, "CHECK_EVERY", 2)
    images = load_images("glyphs", "val", 24, classes=12)
    trainer = averaging.live_trainer(images, 0.01, DualNetConfig(), steps=3)
    seen = [(trainer.steps_done, *curves.steps) for curves in averaging.train_live(trainer, images)]
    assert seen == [(0, 0), (1, 0), (2, 0, 2), (3, 0, 2, 3)]


@pytest.mark.parametrize("shape", ["scattered", "blocks"])
@pytest.mark.parametrize("side", [1, 6, 14])
def test_masks_hide_the_share_that_was_asked_for(shape, side):
    for tenths in range(11):
        hidden = filling.masks_at(tenths / 10, shape, 50, side, seed=tenths).sum((1, 2))
        assert (hidden == round(tenths / 10 * side**2)).all()


def test_weights_halve_with_age():
    assert regulation.visit_weights(4).tolist() == [1 / 8, 1 / 8, 1 / 4, 1 / 2]


def test_halving_leaves_a_third_of_any_noise():
    result = regulation.regulate(random(400, 5, 20).float() + 10 * random(5, 20, seed=1).float())
    assert result.variance_left() == pytest.approx(1 / 3, abs=0.02)
    assert result.separation_left() == pytest.approx(1, abs=0.01)


def test_an_odd_example_recognises_none_of_its_classmates():
    tokens = torch.tensor([[[1.0, 0], [1, 0.1], [-1, 0]], [[0.1, 1], [0.2, 1], [0, 1]]])
    assert regulation.recognition_rates(tokens).tolist() == [[50, 50, 0], [100, 100, 100]]


def test_a_task_has_random_classes_and_uses_each_image_once():
    table = regulation.TokenTable(torch.arange(7 * 20.0).view(7, 20, 1), "abcdefg")
    tasks = [regulation.random_task(table, seed, draws=12) for seed in range(30)]
    used = torch.cat([tasks[0].before, tasks[0].held_out])[..., 0].long()
    assert used.unique().numel() == 100 and len(tasks[0].held_out) == 8
    assert {tuple("abcdefg"[x] for x in row) for row in used // 20} == {tuple(tasks[0].classes)}
    assert len({frozenset(task.classes) for task in tasks}) > 12  # of 21; neighbours would give 3
    with pytest.raises(CsclError, match="1 to 19 draws"):
        regulation.random_task(table, 0, draws=20)


def test_margins_and_strays_by_hand():
    centres = torch.tensor([[[0.0], [4], [12]]])
    result = regulation.regulate(torch.tensor([[[0.0], [4], [12]], [[3], [7], [4]]]))
    task = regulation.RedrawnTask(result.before, result.after, centres, "abc")
    assert task.margins[:, 1].tolist() == [[-0.5, 0.25, -1], [0.25, 0.625, 0]]
    assert task.strays() == [2, 0] and task.worst_stray() == (1, 2)


def test_the_shipped_photographs_lose_their_strays_and_noise_does_not():
    *tasks, noise = regulation.figure_tasks(regulation.photo_tokens()).values()
    for task in (*tasks, noise):
        rival = NearestCentroid().fit(task.held_out.flatten(0, 1), np.tile(range(5), 20))
        answers = (rival.predict(x.flatten(0, 1)) for x in (task.before, task.after))
        assert task.strays() == [(x != np.tile(range(5), 40)).sum() for x in answers]
    for task in tasks:
        (loose, tight), (many, few) = task.silhouettes(), task.strays()
        assert tight > 2 * loose > 0.2 and few < many
    assert min(noise.strays()) > 140 and noise.silhouettes()[1] < 0.05


def test_the_first_map_ignores_the_memory_and_the_second_keeps_its_layout():
    task = regulation.random_task(regulation.photo_tokens(), 0, draws=12)
    swapped = regulation.Regulation(task.before, task.after.roll(1, 1))  # the same set of points
    assert torch.equal(task.maps.before, swapped.maps.before)
    for maps in (task.maps, swapped.maps):
        centres = (points.mean(0).flatten() for points in (maps.before, maps.after))
        assert torch.cosine_similarity(*centres, dim=0) > 0.8
    assert regulation.regulate(task.before[:1]).maps.after.isfinite().all()


def test_carrying_agrees_with_plain_means_and_nearest_neighbours():
    tasks = [regulation.random_task(regulation.photo_tokens(), seed) for seed in range(3)]
    scores = regulation.carrying(tasks, draws=4)
    for place, task in enumerate(tasks):
        a, b, c, d = task.before[:4]
        rules = {"Eq. 7": (a + b) / 8 + c / 4 + d / 2, "No memory": d}
        rules |= {"Mean of the last 3": b + c + d, "Mean of all": a + b + c + d}
        for name, prototypes in rules.items():
            rival = KNeighborsClassifier(1, metric="cosine").fit(prototypes, range(5))
            share = rival.score(task.held_out.flatten(0, 1), np.tile(range(5), 20))
            assert scores[name][-1, place] == pytest.approx(100 * share)
    assert len({tuple(score[-1].round()) for score in scores.values()}) == 4


def test_the_shipped_tokens_say_where_they_came_from():
    tensors, header = read_file(PHOTO_TOKENS, regulation.KIND)
    assert [(x.shape, x.dtype) for x in tensors.values()] == [((20, 60, 384), torch.float16)]
    assert header["classes"] == sorted(split_classes("cifar-fs", "test"))
    assert header["outside_pretraining"] and "Krizhevsky" in header["credit"]
    assert (Path(__file__).parents[2] / header["command"].split()[1]).is_file()


@pytest.mark.real_data("cifar-fs")
@pytest.mark.hub("vit_small_patch16_224.dino")
def test_the_shipped_tokens_are_those_of_the_images_that_they_name():
    tensors, header = read_file(PHOTO_TOKENS, regulation.KIND)
    test = open_catalogue("cifar-fs", "test")
    names = [entry.name for entry in test.entries]
    if not {header["files"][0], header["files"][-1]} <= set(names):
        pytest.skip("this copy of CIFAR-100 names its files differently")
    ends = tuple(test.entries[names.index(header["files"][end])] for end in (0, -1))
    images = decode(replace(test, classes=("first", "last"), counts=(1, 1), entries=ends), 96)
    fresh = regulation.class_tokens(load_model(header["model"], 96).backbone, images)[:, 0]
    assert_close(fresh, tensors["cls_token"].flatten(0, 1)[[0, -1]].float(), atol=0.02, rtol=0)


def test_a_stale_memory_fails_only_where_the_code_has_changed():
    old, new = (
        torch.eye(6)[order][:, None].expand(6, 10, 6)
        for order in ([1, 2, 3, 4, 5, 0], list(range(6)))
    )
    fixed, learning = regulation.staleness(
        torch.stack([old, new]), torch.tensor([[0.1, 0.9], [0.9, 0.1]])
    ).values()
    assert [score.mean for score in fixed + learning] == [100, 100, 100, 0]
