import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from cscl import aha
from cscl.aha.answering import together

FEATURES, FAST = torch.tensor([[0.6, 0.8]]), np.array([0.1, 0.2, 0.7])
SLOW = np.append(softmax([6.0, 8.0]), 0)  # it does not know the third class
EPISODE, CATEGORY = 1 - (0.6 * 0.28 + 0.8 * 0.96), 1 - 0.8  # distances from the best memories


@pytest.mark.parametrize(
    ("mix", "share"),
    [
        ("equal", 0.5),
        ("confidence", expit(20 * (CATEGORY - EPISODE))),
        ("pooled", 1 / (1 + (2 * EPISODE / CATEGORY) ** 8)),
    ],
)
def test_the_hippocampuss_share_of_the_answer(mix, share):
    neocortex, labels = aha.CosineNeocortex(2, aha.NeocortexConfig()), torch.tensor(FAST[None])
    recall = aha.Recall(None, None, None, labels.float(), torch.tensor([[0.28, 0.96]]))
    assert together(mix, neocortex, recall, FEATURES) is recall.labels
    neocortex.weights.data = torch.eye(2)
    answer = together(mix, neocortex, recall, FEATURES)[0].tolist()
    assert answer == pytest.approx(share * FAST + (1 - share) * SLOW, abs=1e-5)
