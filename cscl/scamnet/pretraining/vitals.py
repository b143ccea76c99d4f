"""The signs by which a pretraining run shows that it is learning, or has collapsed.

The loss cannot tell: a network that gives every image the same answer agrees with itself perfectly.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import normalize
from torch.special import entr

from cscl.scamnet.backbone import Tokens

LEAST_INFORMATION, LEAST_SPREAD = 0.05, 0.001


@dataclass(frozen=True)
class Vitals:
    """One batch's signs. Entropies are in nats, and None where the objective has no teacher."""

    loss: float
    spread: float  # the mean cosine distance between two images' tokens at one position
    entropy: float | None = None  # of the teacher's answer for one image, on average
    batch_entropy: float | None = None  # of the teacher's mean answer over the batch

    @classmethod
    def of(cls, means: Mapping[str, Tensor]) -> "Vitals":
        loss, spread = float(means["loss"]), 1 - float(means["direction"].square().sum(1).mean())
        if "answer" not in means:
            return cls(loss, spread)
        return cls(loss, spread, float(means["entropy"]), float(entr(means["answer"]).sum()))

    @property
    def information(self) -> float | None:
        """How much the teacher's answer says about which image it saw."""
        if self.entropy is None or self.batch_entropy is None:
            return None
        return self.batch_entropy - self.entropy

    @property
    def collapse(self) -> str | None:
        """What has gone wrong, if anything. An untrained network also looks like this."""
        if self.information is not None and self.information < LEAST_INFORMATION:
            return "the teacher gives every image nearly the same answer"
        return "every image has nearly the same features" if self.spread < LEAST_SPREAD else None


def mean_direction(tokens: Tokens) -> Tensor:
    """The mean unit token (1 + M, D), whose squared length is the mean cosine between images."""
    return normalize(tokens.rows.detach(), dim=-1).mean(0)
