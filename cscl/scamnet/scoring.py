"""From an episode's tokens to each head's logits, and from logits to the best lambda."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cscl.data.episodes import Episode
from cscl.scamnet.backbone import Tokens
from cscl.scamnet.matching import patch_evidence
from cscl.scamnet.prototypes import Distance, class_logits
from cscl.scamnet.reweighting import reweighted_logits, token_weights

LAMBDAS = (0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)


@dataclass(frozen=True)
class Logits:
    """One episode's logits, each (Q, N), and the right answers (Q,), which stay on the CPU."""

    targets: Tensor
    patch: Tensor
    class_token: Tensor
    baselines: dict[str, Tensor]

    def joint(self, lambda_: float) -> Tensor:
        """The test-time rule, which is ours: the paper gives none."""
        return self.patch + lambda_ * self.class_token

    def accuracy(self, logits: Tensor) -> float:
        """The percentage of queries that `logits` get right."""
        return self.accuracies([logits])[0]

    def accuracies(self, heads: Sequence[Tensor]) -> list[float]:
        """The accuracy of each of several sets of logits, with one wait for the device."""
        right = (torch.stack(list(heads)).argmax(2).cpu() == self.targets).sum(1)
        return [100 * count / len(self.targets) for count in right.tolist()]


def score_episode(
    episode: Episode,
    tokens: Tokens,
    temperature: float,
    distance: Distance = "cosine",
    baselines: bool = False,
) -> Logits:
    """Both heads, from this episode's tokens and nothing else."""
    support, query = episode.unpack(tokens.patches)
    support_tokens, query_tokens = episode.unpack(tokens.cls_token)
    prototypes = support_tokens.mean(1)
    evidence = patch_evidence(support, query, temperature)
    others = {}
    if baselines:
        weights = token_weights(support, temperature)
        others["prototypes"] = class_logits(prototypes, query_tokens, temperature, "euclidean")
        others["fewture"] = reweighted_logits(evidence, weights, temperature)
    token_logits = class_logits(prototypes, query_tokens, temperature, distance)
    return Logits(episode.targets, evidence.logsumexp((2, 3)), token_logits, others)


def fit_lambda(validation: Sequence[Logits]) -> float:
    """The one of LAMBDAS that gets most validation queries right (the first, in a tie)."""
    scores = (one.accuracies([one.joint(x) for x in LAMBDAS]) for one in validation)
    totals = [sum(column) for column in zip(*scores, strict=True)]
    return LAMBDAS[totals.index(max(totals))]
