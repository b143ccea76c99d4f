import gc
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import cscl
from cscl.aha import SIDE, Hippocampus
from cscl.data.glyphs import draw_glyph
from cscl.errors import CsclError
from cscl.lifetime import LifetimeConfig, LifetimeLearner
from cscl.lifetime.episodes import dream_everything

QUICK = LifetimeConfig(capacity=40, steps=3, batch=8)
STORED = Path(__file__).with_name("lifetime-format-2.safetensors")


def drawings(characters, writer=0):
    return [draw_glyph(30, character, writer) for character in characters]


def weights(learner):
    return torch.cat([x.flatten().float() for x in learner.neocortex.state_dict().values()])


def held(learner):
    return sorted(dream_everything(learner.hippocampus, torch.Generator())[1].tolist())


def test_one_look_is_enough_for_today_and_only_sleep_changes_the_neocortex():
    learner = cscl.LifetimeLearner(replace(QUICK, steps=30, batch=24))
    newborn, names = weights(learner), ["a", "<b>", "c"]
    learner.study(drawings(range(3)), names)
    assert type(learner.hippocampus) is Hippocampus and torch.equal(weights(learner), newborn)
    assert learner.predict(drawings(range(3))) == names
    with pytest.raises(CsclError, match="Nothing has been learnt"):
        learner.without_hippocampus().predict(drawings([0]))
    assert learner.sleep().without_hippocampus().predict(drawings(range(3))) == names


def test_sleep_learns_what_is_recalled_and_not_what_was_shown():
    learner = LifetimeLearner(replace(QUICK, steps=30, batch=24))
    learner.study(drawings(range(3)), [0, 1, 2])
    mapper = learner.hippocampus.label_mapper
    mapper.weights = mapper.weights.roll(1, 1)
    assert learner.sleep().without_hippocampus().predict(drawings(range(3))) == [1, 2, 0]


def test_memories_follow_the_features_as_they_drift(life):
    learner, (first, labels) = (
        LifetimeLearner(replace(QUICK, capacity=75, steps=20)),
        life.lessons(0),
    )
    learner.study(first, labels)
    stale = learner.hippocampus
    learner.sleep().study(*life.lessons(1))
    cues = learner.sleep().perceive(first).features
    fresh, old = (x.recall(cues).labels.argmax(1) == labels for x in (learner.hippocampus, stale))
    assert fresh.all() and old.float().mean() < 0.7


def test_a_long_life_takes_no_more_room_keeps_no_image_and_does_not_fade():
    def images_alive():
        tensors = (x for x in gc.get_objects() if type(x) is torch.Tensor)
        return sum(x.shape[-2:] == (SIDE, SIDE) for x in tensors)

    learner, first, sizes = LifetimeLearner(replace(QUICK, capacity=8, steps=1)), drawings([0]), []
    learner.study(first, [0])
    gc.collect()
    before = images_alive()
    for day in range(60):
        learner.study(drawings([1, 2], day % 20), [1, 2])
        assert learner.hippocampus.items <= 8
        systems = learner.sleep().neocortex, learner.hippocampus
        sizes.append(sum(x.numel() for system in systems for x in system.state_dict().values()))
    gc.collect()
    assert images_alive() <= before and len(set(sizes[5:])) == 1
    ink, labels = dream_everything(learner.hippocampus, torch.Generator())
    assert (ink[labels == 0] - learner.perceive(first).ink).abs().max() < 0.01


def test_older_items_make_way_for_today_which_is_never_dropped():
    learner = LifetimeLearner(replace(QUICK, capacity=8))
    learner.study(drawings([0, 0, 1, 1, 2, 2]), [0, 0, 1, 1, 2, 2])
    assert held(learner.sleep()) == [0, 0, 1, 2]  # half is the most that a night gives up
    for _ in range(2):
        learner.study(drawings([3] * 3), [3] * 3)
    assert held(learner) == [0, 1, *[3] * 6]
    with pytest.raises(CsclError, match="A day of 9 items is too many"):
        learner.study(drawings([4] * 3), [4] * 3)
    assert held(learner) == [0, 1, *[3] * 6] and learner.classes == [0, 1, 2, 3]


def test_more_of_a_known_class_displaces_only_older_items_and_evenly(tmp_path):
    learner = LifetimeLearner(replace(QUICK, capacity=12))
    learner.study(drawings([0, 0, 1, 1, 2, 2]), [0, 0, 1, 1, 2, 2])
    today = learner.sleep().perceive([draw_glyph(30, 0, writer) for writer in range(1, 10)])
    for part in (slice(6), slice(6, 8), slice(8, 9)):
        learner.study(today[part], [0] * len(today[part]))
        learner.save(tmp_path / "life")
        learner = LifetimeLearner.load(tmp_path / "life")
    ink, _ = dream_everything(learner.hippocampus, torch.Generator())
    assert (today.ink[:, None] - ink).abs().flatten(2).amax(2).amin(1).max() < 1e-3
    assert held(learner) == [*[0] * 10, 1, 2]


def test_an_interrupted_or_overtaken_sleep_changes_nothing():
    learner = LifetimeLearner(QUICK)
    learner.study(drawings(range(2)), [0, 1])
    before, night = weights(learner), learner.sleeping()
    next(night)
    learner.study(drawings([2]), [2])
    with pytest.raises(CsclError, match="changed while it slept"):
        list(night)
    assert torch.equal(weights(learner), before) and held(learner) == [0, 1, 2]


def test_a_saved_learner_lives_on_exactly_as_the_original(tmp_path):
    learner = LifetimeLearner(QUICK, seed=3)
    for day in range(3):
        learner.save(tmp_path / "life")
        copy = LifetimeLearner.load(tmp_path / "life")
        for one in (learner, copy):
            one.sleep().study(drawings([2 * day, 2 * day + 1]), [f"a{day}", f"b{day}"])
        assert torch.equal(weights(copy), weights(learner)) and copy.classes == learner.classes
        assert torch.equal(*(one.predict_proba(drawings(range(6), 1)) for one in (learner, copy)))
    with pytest.raises(CsclError, match="not a saved learner"):
        cscl.ContinualLearner.load(tmp_path / "life")


def test_a_stored_file_still_opens():
    learner = LifetimeLearner.load(STORED)
    assert learner.predict(drawings(range(3))) == ["slept", "too", "awake"]
    assert learner.without_hippocampus().predict(drawings(range(2))) == ["slept", "too"]
    assert held(learner.sleep()) == [0, 1, 2]


def test_a_seed_fixes_a_life_and_torchs_own_generator_is_left_alone():
    state, lives = torch.get_rng_state(), [LifetimeLearner(QUICK, seed=seed) for seed in (1, 1, 2)]
    for learner in lives:
        learner.study(drawings(range(2)), [0, 1])
    first, again, other = (weights(learner.sleep()) for learner in lives)
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    "setting",
    [{"capacity": 0}, {"capacity": 801}, {"steps": -1}, {"batch": 1}, {"decay": 1}, {"width": 0}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(CsclError, match=next(iter(setting))):
        LifetimeConfig(**setting)
