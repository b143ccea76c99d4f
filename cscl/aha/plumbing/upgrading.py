"""Format 1's default neocortex learnt by gradient steps, and forgot classes that look alike.

A learner from such a file answers as it did until it next learns. It then gets today's default.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from cscl.aha.config import COSINE, DEFAULT, AHAConfig, PrototypeConfig
from cscl.aha.prototypes import PrototypeNeocortex

ASSUMED_EXAMPLES = 5  # of each old class, since they were not counted


def upgraded_config(config: AHAConfig) -> AHAConfig:
    mix = DEFAULT.mix if config.mix == COSINE.mix else config.mix
    return replace(config, neocortex=DEFAULT.neocortex, mix=mix)


class UpgradedNeocortex(PrototypeNeocortex):
    """The sums here are of what came after the upgrade, and `past` has the old weights."""

    centre: Tensor  # (F,) the mean of those weights at the upgrade
    members: Tensor  # () how many there were

    def __init__(self, weights: Tensor) -> None:
        super().__init__(weights.shape[1], PrototypeConfig())
        self.past = PrototypeNeocortex(weights.shape[1], self.config)
        self.to(weights.device)
        self.means, self.counts = torch.zeros_like(weights), weights.new_zeros(len(weights))
        self.past.means, self.past.counts = normalize(weights), self.counts + ASSUMED_EXAMPLES
        self.register_buffer("centre", self.past.means.sum(0) / max(1, len(weights)))
        self.register_buffer("members", weights.new_tensor(len(weights)))

    def regroup(self, places: Tensor) -> None:
        self.past.regroup(places[: self.past.classes])
        super().regroup(places)

    def known(self) -> tuple[Tensor, Tensor]:
        later = self.classes - self.past.classes
        past = pad(normalize(self.past.means + self._pull() * self.centre), (0, 0, 0, later))
        counts = self.counts + pad(self.past.counts, (0, later))
        return past.lerp(self.means, (self.counts / counts.clamp(min=1))[:, None]), counts

    def _pull(self) -> Tensor:
        """How far to draw the old weights towards their centre.

        Gradient steps pushed them apart, and away from the data, so any true mean outscores them.
        Undo that, until they are as like each other as they are like the nearest true means.
        """
        means, size = normalize(self.means[self.counts > 0]), self.centre.square().sum()
        likeness = (20 * means @ self.centre).softmax(0) @ means @ self.centre
        pulls = torch.linspace(0, 10, 101, device=means.device)
        growth = (1 + pulls) / (1 + (2 * pulls + pulls**2) * size).sqrt()  # of their centre
        mutual = (self.members * growth**2 * size - 1) / (self.members - 1).clamp(min=1)
        return pulls[(mutual[:-1] < growth[:-1] * likeness).sum()] * (self.members > 1)
