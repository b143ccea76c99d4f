"""The dual-net (Algorithm 1): a Hippocampus that learns by gradient and a Neocortex that follows.

    loss = cross_entropy + consistency + lambda * class_token                           (Eq. 4)
    neocortex = decay * neocortex + (1 - decay) * hippocampus                           (Eq. 6)

The paper leaves two things open. Eq. 8 on Neocortex tokens alone would have no gradient, so the
prototypes come from the memory and the query tokens from the Hippocampus. And a free weight on a
positive loss only shrinks, so lambda learns from how well the two heads classify together.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, mse_loss

from cscl.data.episodes import Episode
from cscl.errors import CsclError, require_choice, require_positive
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.matching import patch_logits
from cscl.scamnet.memory import LongTermMemory, MemoryRule
from cscl.scamnet.prototypes import Distance, NamedDistance, class_logits

NamedConsistency = Literal["mse", "logits", "kl", "none"]
# Your own takes the Hippocampus's logits and the Neocortex's, each (Q, N), and gives a loss.
Consistency = NamedConsistency | Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class DualNetConfig:
    """The defaults are the paper's. A switch removes a part, and a function replaces one."""

    neocortex: bool = True  # False: a single net, with no moving average and no consistency
    decay: float = 0.99  # alpha in Eq. 6
    consistency: Consistency = "mse"
    class_token: bool = True  # False: the patch head alone
    memory: bool | MemoryRule = True  # False: prototypes come from this episode alone
    distance: Distance = "cosine"
    initial_lambda: float = 0.2
    learn_lambda: bool = True

    def __post_init__(self) -> None:
        for name, choices in (("consistency", NamedConsistency), ("distance", NamedDistance)):
            if not callable(getattr(self, name)):
                require_choice(name, getattr(self, name), get_args(choices))
        if any(isinstance(part, nn.Module) for part in vars(self).values()):
            raise CsclError("A part must be a function. Put weights in a subclass of DualNet.")
        require_positive(initial_lambda=self.initial_lambda)
        if not 0 <= self.decay <= 1:
            raise CsclError(f"decay must be from 0 to 1, not {self.decay}.")

    @property
    def memory_rule(self) -> MemoryRule | None:
        return self.memory if callable(self.memory) else None


class Labels(NamedTuple):
    """All that the dual-net reads of an `Episode`."""

    classes: Tensor  # (N,) keys of the memory
    targets: Tensor  # (Q,) the right answers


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
    class_tokens: Tensor  # (N * K + Q, D), the Hippocampus's, of the support set and the queries


def consistency_loss(hippocampus: Tensor, neocortex: Tensor, kind: Consistency = "mse") -> Tensor:
    """Eq. 3, from two sets of logits (Q, N). KL treats the Neocortex as the target.

    "mse" compares probabilities, as Eq. 2-3 do, and "logits" compares logits, as the authors' code.
    """
    if callable(kind):
        return kind(hippocampus, neocortex)
    if kind == "mse":
        return mse_loss(hippocampus.softmax(1), neocortex.softmax(1))
    if kind == "logits":
        return mse_loss(hippocampus, neocortex)
    if kind == "kl":
        return kl_div(hippocampus.log_softmax(1), neocortex.softmax(1), reduction="batchmean")
    return hippocampus.new_zeros(())


@torch.no_grad()
def update_moving_average(slow: nn.Module, fast: nn.Module, decay: float) -> None:
    """Eq. 6: slow = decay * slow + (1 - decay) * fast, for every weight that learns, at once."""
    pairs = zip(slow.parameters(), fast.parameters(), strict=True)
    old, new = zip(*(pair for pair in pairs if pair[1].requires_grad), strict=True)
    torch._foreach_lerp_(old, new, 1 - decay)


class DualNet(nn.Module):
    """Call it on an episode, step an optimiser on `loss + lambda_loss`, then `consolidate`."""

    def __init__(self, backbone: Backbone, classes: int, config: DualNetConfig) -> None:
        super().__init__()
        self.config = config
        # In eval mode, dropout is off and batch norm is fixed: a step depends on its episode alone.
        self.hippocampus = copy.deepcopy(backbone).eval().requires_grad_(True)
        self.neocortex = None
        if config.neocortex:
            self.neocortex = copy.deepcopy(backbone).eval().requires_grad_(False)
        self.memory = LongTermMemory(classes, backbone.width, rule=config.memory_rule)
        self.log_lambda = nn.Parameter(torch.tensor(math.log(config.initial_lambda)))
        self.log_lambda.requires_grad_(config.class_token and config.learn_lambda)

    @property
    def kept_backbone(self) -> Backbone:
        """The network that is validated and kept: the Neocortex, if there is one."""
        return self.neocortex or self.hippocampus

    @property
    def lambda_(self) -> Tensor:
        return self.log_lambda.exp() * self.config.class_token

    def fast_weights(self) -> list[nn.Parameter]:
        """What Eq. 4 trains: the Hippocampus, and any weights that a subclass adds."""
        return [w for w in self.parameters() if w.requires_grad and w is not self.log_lambda]

    def forward(self, support: Tensor, query: Tensor, episode: Episode | Labels) -> Activity:
        """Lines 5 to 15 of Algorithm 1, on images (N, K, C, S, S) and (Q, C, S, S), unresized."""
        config, temperature = self.config, self.hippocampus.temperature
        classes, targets = episode.classes.to(query.device), episode.targets.to(query.device)

        # Line 5: the Hippocampus answers.
        fast_logits, support_tokens, query_tokens = match_patches(self.hippocampus, support, query)
        class_tokens = torch.cat([support_tokens.flatten(0, 1), query_tokens])
        slow_logits, consistency = fast_logits.detach(), fast_logits.new_zeros(())
        if self.neocortex:
            # Line 6: the Neocortex answers. Its weights take no gradient.
            slow_logits, support_tokens, _ = match_patches(self.neocortex, support, query)
            # Line 7, Eq. 3.
            consistency = consistency_loss(fast_logits, slow_logits, config.consistency)

        # Lines 8 to 13, Eq. 7: the memory regulates each class's mean token.
        prototypes = support_tokens.mean(1).detach()
        if config.memory:
            prototypes = self.memory.regulate(classes, prototypes)
        # Line 14, Eq. 8.
        token_logits = class_logits(prototypes, query_tokens, temperature, config.distance)

        # Line 15, Eq. 4.
        patch_loss = cross_entropy(fast_logits, targets)
        token_loss = cross_entropy(token_logits, targets) * config.class_token
        loss = patch_loss + consistency + self.lambda_.detach() * token_loss

        # Ours: lambda learns from both heads together, and changes neither.
        joint_logits = fast_logits.detach() + self.lambda_ * token_logits.detach()
        return Activity(
            hippocampus_logits=fast_logits,
            neocortex_logits=slow_logits,
            prototypes=prototypes,
            class_logits=token_logits,
            cross_entropy=patch_loss,
            consistency=consistency,
            class_token_loss=token_loss,
            loss=loss,
            lambda_loss=cross_entropy(joint_logits, targets),
            class_tokens=class_tokens,
        )

    def consolidate(self) -> None:
        """Line 17, Eq. 6: move every Neocortex weight a little way towards the Hippocampus."""
        if self.neocortex:
            update_moving_average(self.neocortex, self.hippocampus, self.config.decay)


def match_patches(backbone: Backbone, support: Tensor, query: Tensor) -> tuple[Tensor, ...]:
    """One network's patch logits (Q, N), and its class tokens: support (N, K, D), query (Q, D)."""
    examples, queries = backbone.embed_both(support.flatten(0, 1), query)
    rows = examples.rows.unflatten(0, support.shape[:2])  # (N, K, 1 + M, D)
    logits = patch_logits(rows[:, :, 1:], queries.patches, backbone.temperature)
    return logits, rows[:, :, 0], queries.cls_token
