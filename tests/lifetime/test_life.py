import itertools
import json

import numpy as np
import pytest
import torch
from helpers import random
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from torch.nn.functional import normalize

from cscl.data import load_images
from cscl.errors import CsclError
from cscl.lifetime import CONDITIONS, LESIONS, Life, LifetimeConfig, newborn
from cscl.lifetime.life import one_shot, open_lives
from cscl.lifetime.network import framed
from cscl.lifetime.report import compare, nearest_pixels, summary


def test_one_shot_is_the_mean_over_every_possible_episode():
    features, right = normalize(random(6, 3, 4) + random(6, 1, 4), dim=2), []
    for classes in map(list, itertools.combinations(range(6), 4)):
        for drawing in range(3):
            queries, examples = features[classes, drawing], features[classes, drawing - 1]
            right += ((queries @ examples.T).argmax(1) == torch.arange(4)).tolist()
    assert 0.3 < np.mean(right) < 0.95
    assert one_shot(features, ways=4) == pytest.approx(100 * np.mean(right))


def test_no_drawing_is_both_studied_and_tested_and_no_stranger_shares_an_alphabet(life):
    images = load_images("glyphs", "val", 52)
    ink = framed(1 - images.pixels / 255).flatten(1)
    studied, tested, strangers = (
        torch.cdist(part.flatten(0, 1).flatten(1), ink).argmin(1)
        for part in (life.studied, life.tested, life.strangers)
    )
    assert len(torch.cat([studied, tested]).unique()) == 200
    assert torch.equal(studied // 20, tested // 20) and len((studied // 20).unique()) == 20
    assert len(strangers) == 200 and not torch.isin(strangers // 400, studied // 400).any()


def test_glyphs_have_no_test_class_to_spare_so_their_strangers_come_from_val():
    about, lives = open_lives("glyphs", None, [4])
    assert about.endswith("strangers from val")
    assert (lives[4].days, len(lives[4].strangers)) == (20, 100)


def test_the_baseline_is_scikit_learns_nearest_neighbour(life):
    studied, tested = (x.flatten(0, 1).flatten(1) for x in (life.studied, life.tested))
    labels = np.arange(20).repeat(5)
    wanted = KNeighborsClassifier(1, metric="cosine").fit(studied, labels).score(tested, labels)
    assert nearest_pixels(life)["all"] == pytest.approx(100 * wanted)


def test_both_systems_beat_either_alone_and_a_plain_network_forgets():
    life = Life.of(load_images("glyphs", "val", 52), days=8, per_day=8)
    names = ("both", "neocortex_alone", "hippocampus_alone", "plain_network")
    result = compare({0: life}, LifetimeConfig(capacity=110, steps=25), names)["conditions"]
    both, slow, fast, plain = result.values()
    assert both["all"] > max(slow["all"], fast["all"]) + 5
    assert both["first_by_night"][-1] > slow["first_by_night"][-1] + 20
    assert plain["first_by_night"][0] > 80 and plain["first_by_night"][-1] < 20
    assert (
        both["unseen"] > both["unseen_at_birth"] + 8 and fast["unseen"] == fast["unseen_at_birth"]
    )
    assert both["awake_by_age"][0] > 70 and both["lesioned_by_age"][0] == 0


def test_after_a_lesion_the_old_stays_and_nothing_new_is_learnt(life):
    learner = newborn(config=LifetimeConfig(capacity=50, steps=15, batch=24))
    _, second, third, fourth = (day for day in life.live(learner, lesion_day=3) if day)
    assert second.by_day.mean() > 30 and second.today > 30 and third.today == fourth.today == 0
    assert fourth.by_day.tolist() == [*second.by_day.tolist(), 0, 0]


@pytest.mark.parametrize("condition", ["neocortex_alone", "keep_everything"])
def test_a_rival_is_not_saved_as_something_that_it_is_not(condition, tmp_path):
    with pytest.raises(CsclError, match="cannot be saved"):
        newborn(condition).sleep().save(tmp_path / "rival")


def test_intervals_are_students_for_each_point_of_a_curve():
    result = summary([{"x": x, "curve": [x, 5]} for x in (1, 2, 3)])
    half = pytest.approx(4.303 / 3**0.5, abs=1e-3)
    assert result == {"x": 2, "curve": [2, 5], "ci95": {"x": half, "curve": [half, 0]}}


@pytest.fixture
def digits(tmp_path):
    """A user's folder: ten classes of unequal sizes, white on black."""
    data = load_digits()
    for index, (pixels, label) in enumerate(zip(data.images[:95], data.target, strict=False)):
        (place := tmp_path / "digits" / f"digit {label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray((15 * pixels).astype(np.uint8)).save(place / f"{index}.png")
    return tmp_path / "digits"


def test_the_command_on_a_users_folder(cscl, digits):
    words = "aha", "life", "--dataset", digits, "--per-day", 4, "--capacity", 30, "--seeds", 2
    words += "--steps", 3
    result = json.loads(cscl(*words, "--lesions", "--json"))
    assert list(result["conditions"]) == list(CONDITIONS) and result["days"] == 2
    assert result["conditions"]["hippocampus_alone"]["all"] > 50
    assert "unseen is only 2-way" in result["data"] and "to test on" in result["data"]
    both = result["conditions"]["both"]
    assert list(result["lesions"]) == list(LESIONS)
    for row in result["lesions"].values():
        assert row["change"]["all"] == pytest.approx(row["all"] - both["all"], abs=1e-3)
    assert result["lesions"]["interleaving"]["all"] == result["conditions"]["focused_replay"]["all"]
    assert f"{both['all']:.1f} ± " in cscl(*words, "--conditions", "both")


def test_a_life_that_uses_every_class_has_no_one_shot_score(cscl, digits):
    words = "aha", "life", "--dataset", digits, "--seeds", 1, "--steps", 3, "--conditions", "both"
    assert json.loads(cscl(*words, "--json"))["conditions"]["both"]["unseen"] is None
    assert "too few classes left over" in cscl(*words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--days 2", "need 20 classes"),
        ("--shots 9", "these have fewer: digit"),
        ("--capacity 49", "does not fit"),
        ("--capacity 5000", "from 1 to 800"),
        ("--conditions both,ewc", "one of both, neocortex_alone"),
    ],
)
def test_the_command_refuses_what_cannot_be_lived(cscl, digits, options, message):
    assert message in cscl("aha", "life", "--dataset", digits, *options.split())
