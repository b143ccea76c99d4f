"""Can the memory of the *training* classes regulate a new class, with no test label carried?

Eq. 7 needs a label that it has met before. These rules need none.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from cscl.data import Episodes, Splits, Task, decode, open_catalogue
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.checkpoints import read_checkpoint
from cscl.scamnet.plumbing.loading import checkpoint_path
from cscl.scamnet.plumbing.token_cache import embed_episodes
from cscl.scamnet.prototypes import class_logits
from cscl.scamnet.scoring import LAMBDAS, score_episode


@dataclass(frozen=True)
class Rule:
    """All zeros change nothing."""

    centre: float = 0.0  # the share of the mean memory taken off every token
    flatten: float = 0.0  # how far to damp the directions in which the memories differ most
    shrink: float = 0.0  # how far a prototype moves towards the memories most like it

    def apply(self, memory: Tensor, prototypes: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """Memory (C, D), prototypes (..., N, D) and query (..., Q, D), regulated."""
        covariance = memory.T.cov()
        variances, axes = torch.linalg.eigh((covariance / covariance.diagonal().mean()).cpu())
        damping = (axes * (1 + variances.clamp(min=0)) ** (-self.flatten / 2) @ axes.T).to(memory)
        origin = self.centre * memory.mean(0)
        memory, prototypes, query = ((x - origin) @ damping for x in (memory, prototypes, query))
        likeness = (normalize(prototypes, dim=-1) @ normalize(memory, dim=-1).T / 0.1).softmax(-1)
        return prototypes.lerp(likeness @ memory, self.shrink), query


RULES = [Rule(*x) for x in product((0, 0.5, 1), (0, 0.25, 0.5, 1), (0, -0.2, -0.1, 0.1, 0.2, 0.4))]


@dataclass(frozen=True)
class Outcome:
    rule: Rule  # the best on validation classes
    before: Estimate  # on test classes, as are the rest
    after: Estimate
    gain: Estimate  # paired


def training_memory(name: str | Path) -> Tensor:
    """The long-term memory in a checkpoint from `cscl train`: (C, D)."""
    tensors = read_checkpoint(checkpoint_path(name))[1]
    if "memory.visits" not in tensors or tensors["memory.visits"].count_nonzero() < 2:
        raise CsclError(f"{name} holds no long-term memory. Give a model from cscl train.")
    return tensors["memory.tokens"][tensors["memory.visits"] > 0]


def regulate_by_training_classes(
    model: Model, memory: Tensor, dataset: Splits, task: Task, episodes: int, seed: int = 0
) -> Outcome:
    """Choose a rule on validation classes, and test it. Lambda is chosen with and without it."""
    memory = memory.to(model.backbone.device)
    validation = _Embedded(model, dataset, "val", task, min(episodes, 600), seed)
    table = np.stack([validation.scores(r, memory).mean(1) for r in progress(RULES, "Rules")])
    rule, lambda_ = np.unravel_index(table.argmax(), table.shape)
    test = _Embedded(model, dataset, "test", task, episodes, seed)
    before = test.scores(RULES[0], memory)[table[0].argmax()]
    after = test.scores(RULES[rule], memory)[lambda_]
    return Outcome(RULES[rule], *map(Estimate.of, (before, after, after - before)))


class _Embedded:
    """The patch logits and class tokens of many episodes, stacked."""

    def __init__(
        self, model: Model, dataset: Splits, split: str, task: Task, count: int, seed: int
    ) -> None:
        catalogue, backbone = open_catalogue(dataset, split), model.backbone
        model.require_unseen(catalogue)
        episodes = Episodes(catalogue, task, count, seed)
        catalogue = catalogue.for_model(backbone.is_grey)
        images, rows = decode(catalogue, backbone.config.stored_size), []
        for episode, tokens in progress(embed_episodes(backbone, images, episodes), split, count):
            logits = score_episode(episode, tokens, backbone.temperature)
            support, query = episode.unpack(tokens.cls_token)
            rows.append(
                (logits.targets.to(query.device), logits.patch, support.mean(1), query.clone())
            )
        columns = zip(*rows, strict=True)
        self.targets, self.patch, self.prototypes, self.query = map(torch.stack, columns)
        self.model = model

    def scores(self, rule: Rule, memory: Tensor) -> np.ndarray:
        """Joint accuracy in percent: (lambdas, episodes)."""
        regulated = rule.apply(memory, self.prototypes, self.query)
        token = class_logits(*regulated, self.model.backbone.temperature, self.model.distance)
        right = torch.stack([(self.patch + x * token).argmax(2) == self.targets for x in LAMBDAS])
        return 100 * right.float().mean(2).cpu().numpy()
