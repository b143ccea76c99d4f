"""The dual-net (Algorithm 1): a Hippocampus that learns by gradient and a Neocortex that follows.

    loss = cross_entropy + consistency + lambda * class_token                           (Eq. 4)
    neocortex = decay * neocortex + (1 - decay) * hippocampus                           (Eq. 6)

The paper leaves two things open. Eq. 8 on Neocortex tokens alone would have no gradient, so the
prototypes come from the memory and the query tokens from the Hippocampus. And a free weight on a
positive loss only shrinks, so lambda learns from how well the two heads classify together.
"""

import copy
import math
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, mse_loss

from cscl import distributed
from cscl.data import Episode
from cscl.devices import send
from cscl.errors import CsclError, require_choice, require_positive
from cscl.scamnet.backbone import Backbone, Tokens
from cscl.scamnet.matching import patch_logits
from cscl.scamnet.memory import LongTermMemory
from cscl.scamnet.prototypes import Distance, class_logits

Consistency = Literal["mse", "kl", "none"]


@dataclass(frozen=True)
class DualNetConfig:
    """The defaults are the paper's. Each switch removes one part, for ablation."""

    neocortex: bool = True  # False: a single net, with no moving average and no consistency
    decay: float = 0.99  # alpha in Eq. 6
    consistency: Consistency = "mse"
    class_token: bool = True  # False: the patch head alone
    memory: bool = True  # False: prototypes come from this episode alone
    distance: Distance = "cosine"
    initial_lambda: float = 0.2
    learn_lambda: bool = True

    def __post_init__(self) -> None:
        require_choice("consistency", self.consistency, get_args(Consistency))
        require_choice("distance", self.distance, get_args(Distance))
        require_positive(initial_lambda=self.initial_lambda)
        if not 0 <= self.decay <= 1:
            raise CsclError(f"decay must be from 0 to 1, not {self.decay}.")


@dataclass(frozen=True)
class Activity:
    """Everything that one episode produces. The loss of a part that is switched off is zero."""

    hippocampus_logits: Tensor  # (Q, N), Eq. 2
    neocortex_logits: Tensor  # (Q, N), Eq. 2
    prototypes: Tensor  # (N, D), Eq. 7
    class_logits: Tensor  # (Q, N), Eq. 8
    cross_entropy: Tensor
    consistency: Tensor  # Eq. 3
    class_token_loss: Tensor
    loss: Tensor  # Eq. 4, which trains the Hippocampus
    lambda_loss: Tensor  # trains lambda and nothing else


def consistency_loss(hippocampus: Tensor, neocortex: Tensor, kind: Consistency = "mse") -> Tensor:
    """Eq. 3, from two sets of logits (Q, N). KL treats the Neocortex as the target."""
    if kind == "mse":
        return mse_loss(hippocampus.softmax(1), neocortex.softmax(1))
    if kind == "kl":
        return kl_div(hippocampus.log_softmax(1), neocortex.softmax(1), reduction="batchmean")
    return hippocampus.new_zeros(())


@torch.no_grad()
def update_moving_average(slow: nn.Module, fast: nn.Module, decay: float) -> None:
    """Eq. 6: slow = decay * slow + (1 - decay) * fast, for every weight at once."""
    torch._foreach_lerp_(list(slow.parameters()), list(fast.parameters()), 1 - decay)


class DualNet(nn.Module):
    """Call it on an episode, step an optimiser on `loss + lambda_loss`, then `consolidate`."""

    def __init__(self, backbone: Backbone, classes: int, config: DualNetConfig) -> None:
        super().__init__()
        self.config = config
        self.hippocampus = copy.deepcopy(backbone).requires_grad_(True).train()
        self.neocortex = None
        if config.neocortex:
            self.neocortex = copy.deepcopy(backbone).requires_grad_(False).eval()
        self.memory = LongTermMemory(classes, backbone.width)
        self.log_lambda = nn.Parameter(torch.tensor(math.log(config.initial_lambda)))
        self.log_lambda.requires_grad_(config.class_token and config.learn_lambda)

    @property
    def kept_backbone(self) -> Backbone:
        """The network that is validated and kept: the Neocortex, if there is one."""
        return self.neocortex or self.hippocampus

    @property
    def lambda_(self) -> Tensor:
        return self.log_lambda.exp() * self.config.class_token

    def forward(self, support: Tensor, query: Tensor, episode: Episode) -> Activity:
        """Lines 5 to 15 of Algorithm 1, on images (N, K, C, S, S) and (Q, C, S, S), unresized.

        Under `torchrun`, every process sees the support set and answers its share of the queries.
        """
        config, temperature = self.config, self.hippocampus.temperature
        mine = distributed.share(len(query))
        labels, targets = (send(x, query.device) for x in (episode.classes, episode.targets[mine]))
        query = query[mine]

        fast_logits, support_tokens, query_tokens = _look(self.hippocampus, support, query)
        slow_logits = fast_logits.detach()
        if self.neocortex:
            slow_logits, support_tokens, _ = _look(self.neocortex, support, query)
        kind = config.consistency if self.neocortex else "none"
        consistency = consistency_loss(fast_logits, slow_logits, kind)

        # Processes may round differently, and their memories must stay identical.
        prototypes = distributed.total(support_tokens.mean(1)) / distributed.ranks()
        if config.memory:
            prototypes = self.memory.regulate(labels, prototypes)
        token_logits = class_logits(prototypes, query_tokens, temperature, config.distance)

        patch_loss = cross_entropy(fast_logits, targets)
        token_loss = cross_entropy(token_logits, targets) * config.class_token
        joint_logits = fast_logits.detach() + self.lambda_ * token_logits.detach()
        return Activity(
            hippocampus_logits=fast_logits,
            neocortex_logits=slow_logits,
            prototypes=prototypes,
            class_logits=token_logits,
            cross_entropy=patch_loss,
            consistency=consistency,
            class_token_loss=token_loss,
            loss=patch_loss + consistency + self.lambda_.detach() * token_loss,
            lambda_loss=cross_entropy(joint_logits, targets),
        )

    def consolidate(self) -> None:
        """Eq. 6: move every Neocortex weight a little way towards the Hippocampus."""
        if self.neocortex:
            update_moving_average(self.neocortex, self.hippocampus, self.config.decay)


def _look(backbone: Backbone, support: Tensor, query: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """One network's patch logits (Q, N), and its class tokens: support (N, K, D), query (Q, D)."""
    grid, support = support.shape[:2], support.flatten(0, 1)
    if support.shape[1:] == query.shape[1:]:  # one pass is quicker than two
        images = torch.cat([support, query])
        parts = images.split(len(images) if backbone.training else backbone.batch_size)
        rows = torch.cat([backbone(part, resize=False).rows for part in parts])
        examples, queries = map(Tokens, rows.split([len(support), len(query)]))
    else:
        examples, queries = backbone(support, resize=False), backbone(query, resize=False)
    logits = patch_logits(
        examples.patches.unflatten(0, grid), queries.patches, backbone.temperature
    )
    return logits, examples.cls_token.unflatten(0, grid), queries.cls_token
