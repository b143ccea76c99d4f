import numpy as np
import pytest
import torch
from helpers import dense_logits, random
from torch.testing import assert_close

from cscl.data import Episodes, Task, load_images
from cscl.data.photographs import sample_photographs
from cscl.scamnet import DualNetConfig, load_model, match
from cscl.scamnet.experiments import averaging, clutter, filling, regulation


def test_heat_maps_add_up_to_equation_2(backbone, glyphs):
    episode = Episodes(glyphs.catalogue, Task(queries=1), 1)[0]
    support, page = glyphs[episode.support[:, 0]], clutter.cluttered_queries(glyphs, episode, 3)[0]
    matches = match(backbone, support, page, 0.05)
    tokens = backbone(support).patches[:, None], backbone(page[None], resize=False).patches
    assert matches.shares.shape == (5, 3, 3)
    assert_close(matches.probabilities, dense_logits(*tokens, 0.05)[0].softmax(0))


@pytest.mark.hub("photos")
def test_each_photograph_finds_its_own_quarter():
    backbone = load_model("photos").backbone
    _, examples, collage = sample_photographs(backbone.config.image_size)
    shares = match(backbone, examples, collage).shares
    quarters = shares.view(3, 2, 12, 2, 12).sum((2, 4)).flatten(1)
    assert quarters.argmax(1).tolist() == [0, 2, 3]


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


def test_redrawing_uses_each_drawing_once():
    tokens = torch.arange(7 * 20.0).view(7, 20, 1)
    drawn = regulation.redraw_task(tokens, seed=0)[..., 0]
    assert drawn.unique().numel() == 100 and (drawn // 20 == drawn[0] // 20).all()


@pytest.mark.parametrize("method", ["t-SNE", "PCA"])
def test_a_single_support_set_can_be_mapped(method):
    points = regulation.regulate(random(1, 5, 8).float()).project(method)
    assert points.before.shape == (1, 5, 2) and points.after.isfinite().all()


def test_a_stale_memory_fails_only_where_the_code_has_changed():
    old, new = (
        torch.eye(6)[order][:, None].expand(6, 10, 6)
        for order in ([1, 2, 3, 4, 5, 0], list(range(6)))
    )
    fixed, learning = regulation.staleness(
        torch.stack([old, new]), torch.tensor([[0.1, 0.9], [0.9, 0.1]])
    ).values()
    assert [score.mean for score in fixed + learning] == [100, 100, 100, 0]
