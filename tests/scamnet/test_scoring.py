import torch
from helpers import dense_logits, random
from torch.testing import assert_close

from cscl.data import Episode
from cscl.scamnet import Tokens
from cscl.scamnet.scoring import Logits, fit_lambda, score_episode


def test_the_heads_and_the_rule_that_joins_them():
    episode = Episode(torch.arange(3), torch.arange(6).view(3, 2), torch.arange(6, 12))
    rows = random(12, 5, 8)
    logits = score_episode(episode, Tokens(rows), 0.3, baselines=True)
    support, query = rows[:6].view(3, 2, 5, 8), rows[6:]
    patch, means = dense_logits(support[:, :, 1:], query[:, 1:], 0.3), support[:, :, 0].mean(1)
    token = torch.cosine_similarity(query[:, :1], means[None], dim=2) / 0.3
    assert_close(logits.joint(7), patch + 7 * token)
    gaps = (query[:, :1] - means).square().mean(2).sqrt()
    assert_close(logits.baselines["prototypes"], -gaps / 0.3)


def test_accuracy_is_a_percentage():
    logits = Logits(torch.tensor([0, 1, 2, 0]), torch.eye(4), -torch.eye(4), {})
    assert logits.accuracies([logits.patch, logits.class_token]) == [75, 25]


def test_fit_lambda_finds_the_only_value_that_gets_both_right():
    patch, token = torch.tensor([[0.0, 1.5], [0, 3]]), torch.tensor([[1.0, 0], [1, 0]])
    assert fit_lambda([Logits(torch.tensor([0, 1]), patch, token, {})]) == 2
