import pytest
import torch
from helpers import random
from scipy.spatial.distance import cdist
from torch.testing import assert_close

from cscl.scamnet import class_logits


@pytest.mark.parametrize(
    ("distance", "reference"),
    [
        ("cosine", lambda q, p: 1 - cdist(q, p, "cosine")),
        ("euclidean", lambda q, p: -cdist(q, p, "euclidean") / 3),
        ("manhattan", lambda q, p: -cdist(q, p, "cityblock") / 9),
        (lambda q, p: torch.cdist(q, p, torch.inf), lambda q, p: -cdist(q, p, "chebyshev")),
    ],
)
def test_equation_8(distance, reference):
    prototypes, query = random(4, 9), random(30, 9, seed=1)
    wanted = torch.from_numpy(reference(query, prototypes)) / 0.1
    assert_close(class_logits(prototypes, query, 0.1, distance), wanted)
