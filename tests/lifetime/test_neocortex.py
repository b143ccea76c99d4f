import copy

import numpy as np
import pytest
import torch
from helpers import random
from sklearn.linear_model import Ridge
from torch.nn.functional import normalize
from torch.testing import assert_close

from cscl.lifetime import LifetimeConfig
from cscl.lifetime.neocortex import SlowNeocortex, drift
from cscl.lifetime.network import TURNS, Network, glance

OLD, NEW = slice(0, 5), slice(5, 10)


def night(life, neocortex, days):
    """The steps of a night on the given days' drawings. The last of them is today."""
    ink = torch.cat([life.lessons(day)[0].ink for day in days])
    labels = torch.cat([life.lessons(day)[1] for day in days])
    today = torch.arange(5 * days[-1] + 5) >= 5 * days[-1]
    return neocortex.learn(ink, labels, today, torch.Generator().manual_seed(0))


def two_nights(life, second=(0, 1), **changes):
    """The neocortex after one night, and after two."""
    neocortex = SlowNeocortex(LifetimeConfig(**{"steps": 8, "batch": 16} | changes), seed=0)
    list(night(life, neocortex, [0]))
    before = copy.deepcopy(neocortex)
    list(night(life, neocortex, second))
    return before, neocortex


def test_the_turns_are_the_eight_symmetries_of_a_square():
    image, straight = random(1, 1, 32, 32).float(), Network(4).straight
    seen = torch.cat([glance(image, straight @ turn) for turn in TURNS])
    wanted = torch.cat([x.rot90(k, (2, 3)) for x in (image, image.flip(3)) for k in range(4)])
    nearest = torch.cdist(seen.flatten(1), wanted.flatten(1)).min(1)
    assert nearest.indices[0] == 0 and sorted(nearest.indices.tolist()) == list(range(8))
    assert nearest.values.max() < 0.05


def test_every_layer_learns(life):
    before, after = two_nights(life)
    pairs = zip(before.slow.layers.parameters(), after.slow.layers.parameters(), strict=True)
    assert not any(torch.equal(*pair) for pair in pairs)


def test_the_slow_copy_is_the_moving_average_of_the_working_one(life):
    neocortex = SlowNeocortex(LifetimeConfig(steps=6, batch=8, decay=0.5), seed=0)
    wanted = {k: v.double() for k, v in neocortex.slow.layers.state_dict().items()}
    decays = (1 / 5, 2 / 6, 3 / 7, 0.5, 0.5, 0.5)  # a newborn's is lower
    for decay, _ in zip(decays, night(life, neocortex, [0]), strict=True):
        for name, value in neocortex.working.layers.state_dict().items():
            wanted[name] = decay * wanted[name] + (1 - decay) * value.double()
    for name, value in neocortex.slow.layers.state_dict().items():
        if value.is_floating_point():
            assert_close(value, wanted[name].float())


def test_consistency_keeps_the_working_copy_near_the_slow_one(life):
    def gap(weight):
        neocortex, ink = two_nights(life, consistency=weight, steps=15)[1], life.tested[:10, 0]
        seen = glance(ink, neocortex.slow.straight.expand(10, -1, -1, -1))
        return (neocortex.working.eval().cosines(seen) - neocortex.slow.cosines(seen)).norm()

    assert gap(10) < 0.85 * gap(0)


@pytest.mark.parametrize("shelter", [True, False])
def test_shelter_holds_the_directions_of_classes_not_studied_today(life, shelter):
    before, after = two_nights(life, shelter=shelter, realign=False)
    held = normalize(before.working.directions, dim=2)
    assert torch.equal(after.working.directions[OLD], held) == shelter
    assert after.working.directions[NEW].norm(dim=2).min() > 0.105  # they start at 0.1


def test_a_class_that_is_not_replayed_plays_no_part_in_the_night(life):
    before, after = two_nights(life, second=[1], consistency=0)
    before.working.directions.data.neg_()
    list(night(life, before, [1]))
    assert_close(before.working.directions[NEW], after.working.directions[NEW])


def test_drift_is_ridge_regression_on_the_change():
    before, after = random(60, 8).view(2, 30, 8)
    wanted = Ridge(alpha=1, fit_intercept=False).fit(before, after - before).coef_.T + np.eye(8)
    assert np.allclose(drift(before.float(), after.float()), wanted, atol=1e-5)


def test_realigning_moves_old_directions_with_the_features(life):
    (before, moved), (_, still) = (two_nights(life, realign=on) for on in (True, False))
    ink = life.studied[:10].flatten(0, 1)
    change = drift(before.slow.encode(ink).features, moved.slow.encode(ink).features)
    assert (change - torch.eye(128)).norm() > 0.1
    assert_close(moved.slow.directions[OLD], still.slow.directions[OLD] @ change)
    assert torch.equal(moved.slow.directions[NEW], still.slow.directions[NEW])


@pytest.mark.parametrize(("recent", "rehearsal"), [(0.125, 0.5), (1, 0)])
def test_a_batch_has_the_set_shares_of_today_and_of_made_up_classes(life, recent, rehearsal):
    neocortex = SlowNeocortex(LifetimeConfig(recent=recent, rehearsal=rehearsal), seed=0)
    labels, generator = torch.arange(20), torch.Generator().manual_seed(0)
    batches = neocortex._batches(life.studied[:, 0], labels, labels >= 12, generator)
    targets = torch.cat([targets for _, targets in batches])
    assert (targets // 8 >= 12).float().mean() == pytest.approx(recent, abs=0.03)
    assert (targets % 8 > 0).float().mean() == pytest.approx(rehearsal, abs=0.03)
