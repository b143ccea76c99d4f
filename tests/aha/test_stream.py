import json

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from cscl import aha
from cscl.aha.experiments.stream import Days, stream


@pytest.fixture
def plan(seen):
    return Days.shuffled(seen, 25, days=3, per_day=4, seed=0)


def test_no_test_drawing_is_ever_learnt_from(encoder, plan, monkeypatch):
    learnt, tested = [], []
    for method in ("fit", "study"):
        real = getattr(aha.ContinualLearner, method)

        def spy(self, images, labels, real=real):
            learnt.append(images.features)
            return real(self, images, labels)

        monkeypatch.setattr(aha.ContinualLearner, method, spy)
    stream(aha.ContinualLearner(encoder), plan)
    monkeypatch.setattr(
        aha.PrototypeNeocortex, "forward", lambda _, features: tested.append(features) or features
    )
    plan.score(aha.ContinualLearner(encoder), 3)
    learnt, tested = ({tuple(row.tolist()) for row in torch.cat(rows)} for rows in (learnt, tested))
    assert (len(learnt), len(tested)) == (13 * 16 + 12, 13 * 4 + 12 * 19) and learnt.isdisjoint(
        tested
    )


def test_the_conditions(encoder, plan):
    curves = stream(aha.ContinualLearner(encoder), plan)
    assert all(curve.shape == (4, 2) and curve[0, 0] > 90 for curve in curves.values())
    assert curves["no_replay"][-1].tolist() == [curves["no_replay"][0, 0], 0]
    assert curves["sleep"][-1, 1] > 80 and curves["sleep"][-1, 0] > curves["sleep"][0, 0] - 4

    features = plan.percepts.features[plan.grid]
    weights = normalize(torch.cat([features[:13, :16].mean(1), features[13:, 0]]))
    right = (features[13:, 1:] @ weights.T).argmax(2) == torch.arange(13, 25)[:, None]
    assert curves["copy"][-1, 1] == pytest.approx(100 * right.float().mean())
    assert curves["sleep"][1:] == pytest.approx(curves["all_at_once"][1:])


def test_the_command(cscl):
    command = ["aha", "stream", "--dataset", "glyphs", "--split", "val", "--seeds", 1, "--days"]
    result = json.loads(cscl(*command, 1, "--model", "omniglot", "--json"))
    assert result["known_before"] >= result["known_after"] > 70 and result["novel"] > 30
    assert np.isclose(
        result["known_loss"], result["known_before"] - result["known_after"], atol=1e-3
    )
    assert "Lower --days" in cscl(*command, 1000)
