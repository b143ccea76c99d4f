from dataclasses import replace

import pytest
import torch
from helpers import random
from sklearn import linear_model
from torch.nn.functional import normalize, one_hot
from torch.testing import assert_close

from cscl import aha
from cscl.aha.separator import winners
from cscl.errors import CsclError

SMALL = aha.HippocampusConfig(aha.SeparatorConfig(40, 3), capacity=8)
LABELS = torch.tensor([0, 1, 2, 0, 1, 2])
ITEMS = aha.Percepts(random(6, 1, 52, 52).float(), normalize(random(6, 10, seed=1)).float())
CUES = normalize(ITEMS.features + 0.1 * random(6, 10, seed=2).float())


def studied(**changes):
    hippocampus = aha.Hippocampus(10, replace(SMALL, **changes))
    return hippocampus, hippocampus.study(ITEMS, LABELS, 3)


def ridge(x, y, penalty, cue):
    model = linear_model.Ridge(penalty, fit_intercept=False).fit(x.double(), y.double())
    return torch.from_numpy(model.predict(cue.double())).float()


@pytest.mark.parametrize("lesion", ["none", "completer"])
def test_each_stage_of_recall_is_its_regression(lesion):
    hippocampus, codes = studied(lesion=lesion)
    recall, guess = hippocampus.recall(CUES), ridge(ITEMS.features, codes, 3, CUES).relu()
    guess = 3 * guess / guess.sum(1, keepdim=True)
    pattern = codes if lesion == "none" else guess
    image, labels, features = (
        ridge(codes, y, 0.01, pattern)
        for y in (ITEMS.ink.flatten(1), one_hot(LABELS), ITEMS.features)
    )
    wanted = guess, pattern, image.view(6, 1, 52, 52), normalize(labels, 1), normalize(features)
    assert_close(tuple(vars(recall).values()), wanted, atol=1e-4, rtol=0)


def test_part_of_a_studied_code_brings_back_the_whole():
    hippocampus, codes = studied()
    assert torch.equal(hippocampus.complete(codes * (codes.cumsum(1) < 3)).pattern, codes)


def test_the_papers_completer_gets_its_own_kind_of_cue():
    hippocampus, codes = studied(completer=aha.PAPER.hippocampus.completer, feature_mapper=None)
    recall, states = hippocampus.recall(CUES), hippocampus.settling(CUES)
    assert torch.equal(recall.pattern.round(), codes) and recall.features is None
    assert torch.equal(states[-1], recall.pattern) and (states[0] == 0.5).all()


def test_a_lesioned_separator_gives_dense_codes_with_no_inhibition():
    hippocampus, codes = studied(lesion="separator")
    assert torch.equal(codes, winners(ITEMS.features @ hippocampus.separator.weights, 10))


@pytest.mark.parametrize("lesion", ["retriever", "mapper"])
def test_a_silent_part_leaves_every_label_equally_likely(lesion):
    recall = studied(lesion=lesion)[0].recall(CUES)
    assert_close(recall.labels, torch.full((6, 3), 1 / 3))
    assert not recall.image.any() and recall.pattern.any() == (lesion == "mapper")


def test_it_counts_its_items_up_to_its_capacity():
    with pytest.raises(CsclError, match="is empty"):
        aha.Hippocampus(10, SMALL).recall(CUES)
    hippocampus, _ = studied()
    hippocampus.study(ITEMS[:2], LABELS[:2], 3)
    with pytest.raises(CsclError, match="holds 8 of its 8"):
        hippocampus.study(ITEMS[:1], LABELS[:1], 3)
