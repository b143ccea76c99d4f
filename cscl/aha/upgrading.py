"""Format 1's default neocortex learnt by gradient steps, and forgot classes that look alike.

A learner from such a file answers as it did until it next learns. It then gets today's default.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from cscl.aha.config import COSINE, DEFAULT, AHAConfig
from cscl.aha.neocortex import Neocortex
from cscl.aha.prototypes import PrototypeConfig, PrototypeNeocortex, mean_cosine

ASSUMED_EXAMPLES = 5  # of each class, since they were not counted


def upgraded_config(config: AHAConfig) -> AHAConfig:
    mix = DEFAULT.mix if config.mix == COSINE.mix else config.mix
    return replace(config, neocortex=DEFAULT.neocortex, mix=mix)


def upgraded_neocortex(old: Neocortex, features: Tensor, labels: Tensor) -> PrototypeNeocortex:
    """The old weights become class means. `features` (B, F) are the first examples to come since.

    The steps pushed the weights apart, and away from the data, so any true mean would outscore them
    all. They are drawn back together, until they are as like each other as they are like the new.
    """
    weights = means = normalize(old.weights.detach())
    newcomers = normalize(one_hot(labels.unique(return_inverse=True)[1]).float().T @ features)
    for pull in torch.linspace(0, 10, 101).tolist() * (old.classes > 1):
        means = normalize(weights + pull * weights.mean(0))
        if mean_cosine(means) >= means.mean(0) @ newcomers.mean(0):
            break
    new = PrototypeNeocortex(weights.shape[1], PrototypeConfig()).to(weights.device)
    new.means, new.counts = means, means.new_full((old.classes,), ASSUMED_EXAMPLES)
    return new
