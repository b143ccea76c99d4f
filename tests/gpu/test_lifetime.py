"""The lifetime learner on a GPU, or on its stand-in, against the CPU."""

import pytest
from torch.testing import assert_close

from cscl.data import load_images
from cscl.lifetime import CONDITIONS, Life, LifetimeConfig, LifetimeLearner, newborn

CONFIG = LifetimeConfig(capacity=9, steps=3, batch=8)


@pytest.fixture
def life():
    return Life.of(load_images("glyphs", "val", 52, classes=12), days=2, per_day=2, shots=3)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_life_agrees(life, device, condition):
    learners = [newborn(condition, CONFIG, device=where) for where in ("cpu", str(device))]
    for learner in learners:
        list(life.live(learner))
    wanted, got = (learner.perceive(life.lessons(0)[0]).features.cpu() for learner in learners)
    assert (wanted * got).sum(1).min() > 0.95


def test_a_file_moves_between_devices_and_a_step_never_waits(life, device, never_waiting, tmp_path):
    learner, (seen, labels) = LifetimeLearner(CONFIG, device="cpu"), life.lessons(0)
    learner.study(seen, labels)
    learner.sleep().study(*life.lessons(1))
    learner.save(tmp_path / "life")
    moved = LifetimeLearner.load(tmp_path / "life", device=str(device))
    assert_close(moved.predict_proba(seen).cpu(), learner.predict_proba(seen), atol=0.02, rtol=0)
    moved.study(seen[:3], labels[:3])  # for which older items must make way
    next(night := moved.sleeping())
    with never_waiting():
        next(night)
