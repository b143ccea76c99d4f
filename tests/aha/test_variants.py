import pytest
import torch
from helpers import random
from sklearn import linear_model
from torch.testing import assert_close

from cscl import aha
from cscl.aha.config import RidgeConfig
from cscl.aha.separator import winners
from cscl.aha.variants import Ridge
from cscl.errors import CsclError


def test_a_blend_of_two_codes_settles_on_the_stronger():
    codes = torch.eye(4).repeat_interleave(5, 1)
    completer = aha.WinnersCompleter(20, 5, aha.CompleterConfig())
    completer.store(codes)
    cue = 0.5 * codes[1] + 0.3 * codes[2]
    cue[10:12] = 0.6  # so that the five strongest units belong to no one code
    assert not torch.equal(winners(cue, 5), codes[1]) and torch.equal(
        completer(cue[None])[0], codes[1]
    )


def test_ridge_in_instalments_equals_scikit_learns():
    x, y = random(30, 8), random(30, 5, seed=1)
    y[:10, 3:] = 0  # outputs that appear only later
    ridge = Ridge(8, RidgeConfig(0.7))
    ridge.learn(x[:10].float(), y[:10, :3].float())
    ridge.learn(x[10:].float(), y[10:].float())
    wanted = linear_model.Ridge(0.7, fit_intercept=False).fit(x, y).coef_.T
    assert_close(ridge.weights, torch.from_numpy(wanted).float(), atol=1e-4, rtol=0)


def test_bad_configs():
    with pytest.raises(CsclError, match="at most 4096 inputs"):
        aha.ContinualLearner("autoencoder", aha.DEFAULT)
    with pytest.raises(CsclError, match="needs a feature mapper"):
        aha.DEFAULT.with_hippocampus(feature_mapper=None)
    with pytest.raises(CsclError, match="lesion must be"):
        aha.DEFAULT.with_hippocampus(lesion="amygdala")


def test_winners_follow_their_equation():
    codes, cue = winners(random(6, 30), 4), random(50, 30, seed=1).abs()
    completer = aha.WinnersCompleter(30, 4, aha.CompleterConfig("hebbian", steps=2, cue_weight=0.7))
    completer.store(codes.float())
    weights, state, wanted = codes.T @ codes / 4, cue, [winners(cue, 4)]
    for _ in range(2):
        wanted.append(state := winners(state @ weights + 0.7 * cue, 4))
    assert_close(list(completer.settle(cue.float())), wanted, check_dtype=False)
