"""Few-shot accuracy of a model's Neocortex, with its confidence interval.

Under the default protocol, "episode", nothing outlives its episode. Under "carry", the long-term
memory keeps test classes from one episode to the next. That is extra labelled data, so the result
says how many shots it is worth, and gives the score on the same episodes without it.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor

from cscl.data import Catalogue, Episode, Episodes, Task, decode
from cscl.errors import require_choice
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.scamnet.memory import LongTermMemory, effective_shots
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.token_cache import TOKEN_BUDGET, TokenStore, embed_episodes
from cscl.scamnet.prototypes import class_logits
from cscl.scamnet.scoring import score_episode

Protocol = Literal["episode", "carry"]


@dataclass(frozen=True)
class Evaluation:
    """Accuracy in percent on each episode, for each way of classifying.

    The keys are "joint", "patch" and "class_token"; with baselines, "prototypes" and "fewture";
    and under "carry", "joint_without_carry" and "class_token_without_carry".
    """

    per_episode: dict[str, np.ndarray]
    effective_shots: np.ndarray  # of the prototypes in each episode

    def __getitem__(self, name: str) -> Estimate:
        return Estimate.of(self.per_episode[name])

    def gain(self, name: str, over: str) -> Estimate:
        """A paired difference, whose interval is far narrower than either score's."""
        return Estimate.of(self.per_episode[name] - self.per_episode[over])


def evaluate(
    model: Model,
    catalogue: Catalogue,
    task: Task = Task(),
    episodes: int = 2500,
    *,
    seed: int = 0,
    memory: Protocol = "episode",
    baselines: bool = False,
    budget: int = TOKEN_BUDGET,
    clean: bool = True,
    frozen: TokenStore | None = None,
) -> Evaluation:
    """Score `model` on seeded episodes, holding at most `budget` bytes of tokens between them.

    `frozen` is what the model's frozen blocks make of the catalogue, if that is already known.
    """
    require_choice("memory", memory, get_args(Protocol))
    if catalogue.split != "train":
        model.require_unseen(catalogue)
    drawn = Episodes(catalogue, task, episodes, seed, separate_pools=memory == "carry")
    backbone, temperature = model.backbone, model.backbone.temperature
    images = decode(catalogue.for_model(backbone.is_grey, clean), backbone.config.stored_size)
    carried = _CarriedMemory(catalogue, model) if memory == "carry" else None

    scores: dict[str, list[float]] = defaultdict(list)
    shots = []
    embedded = embed_episodes(backbone, frozen or images, drawn, budget)
    for episode, tokens in progress(embedded, "Episodes", episodes):
        logits = score_episode(episode, tokens, temperature, model.distance, baselines)
        heads = {"patch": logits.patch, **logits.baselines}
        if carried:
            heads["joint_without_carry"] = logits.joint(model.lambda_)
            heads["class_token_without_carry"] = logits.class_token
            support, query = episode.unpack(tokens.cls_token)
            prototypes = carried.regulate(episode, support.mean(1))
            regulated = class_logits(prototypes, query, temperature, model.distance)
            logits = replace(logits, class_token=regulated)
        heads |= {"class_token": logits.class_token, "joint": logits.joint(model.lambda_)}
        for name, score in zip(heads, logits.accuracies(list(heads.values())), strict=True):
            scores[name].append(score)
        shots.append(carried.shots(episode) if carried else task.shots)
    return Evaluation({name: np.array(values) for name, values in scores.items()}, np.array(shots))


class _CarriedMemory:
    """A long-term memory that starts empty, and a ledger of how much of each image it holds."""

    def __init__(self, catalogue: Catalogue, model: Model) -> None:
        table = partial(LongTermMemory, len(catalogue.classes), rule=model.memory_rule)
        self.memory = table(model.backbone.width).to(model.backbone.device)
        # Eq. 7 is linear, so the same rule applied to one-hot codes tracks each image's weight.
        self.ledger = table(max(catalogue.counts))
        self.first = torch.stack([members[0] for members in catalogue.members])

    def regulate(self, episode: Episode, prototypes: Tensor) -> Tensor:
        places = episode.support - self.first[episode.classes, None]  # (N, K), within each class
        codes = torch.zeros_like(self.ledger.tokens[episode.classes])
        self.ledger.regulate(episode.classes, codes.scatter_(1, places, 1 / places.shape[1]))
        return self.memory.regulate(episode.classes.to(prototypes.device), prototypes)

    def shots(self, episode: Episode) -> float:
        return float(effective_shots(self.ledger.tokens[episode.classes]).mean())
