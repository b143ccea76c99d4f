"""AHA's long-term memory: a softmax classifier on frozen features, which learns in small steps.

Each step moves the weights of every class, so what it knows depends on the order of its lessons.
The default neocortex, in `prototypes`, does not.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot, pad

from cscl.devices import send


@dataclass(frozen=True)
class NeocortexConfig:
    """With `cosine`, a class is a direction in feature space, learnt by plain gradient descent.

    Without, it is the paper's linear layer with a bias, learnt by Adam.
    """

    cosine: bool = True
    scale: float = 10.0  # multiplies the features, which have unit length
    learning_rate: float = 0.05  # in `fit`. Replay has its own.
    fit_steps: int = 100
    fit_batch: int = 64
    rehearsal: int = 64  # samples of known classes that it makes up for itself, in each batch
    rehearsal_noise: float = 0.6  # their distance from the class's direction


class Neocortex(nn.Module):
    def __init__(self, inputs: int, config: NeocortexConfig) -> None:
        super().__init__()
        self.config = config
        self.weights = nn.Parameter(torch.zeros(0, inputs))
        self.bias = nn.Parameter(torch.zeros(0))

    @property
    def classes(self) -> int:
        return len(self.weights)

    def forward(self, features: Tensor) -> Tensor:
        """Logits (B, classes)."""
        if self.config.cosine:
            return self.config.scale * self.similarity(features)
        return self.config.scale * features @ self.weights.T + self.bias

    def similarity(self, features: Tensor) -> Tensor:
        """Cosines (B, classes) with each class's weights."""
        return features @ normalize(self.weights).T

    def grow(self, weights: Tensor) -> None:
        """Add a class for each row of `weights` (B, F)."""
        self.weights = nn.Parameter(torch.cat([self.weights.detach(), weights]))
        self.bias = nn.Parameter(pad(self.bias.detach(), (0, len(weights))))

    def regroup(self, places: Tensor) -> None:
        """Class `i` becomes class `places[i]`, and is dropped if that is -1."""
        members = (places == places[places >= 0].unique()[:, None]).float()  # (after, before)
        shares = members / members.sum(1, keepdim=True)
        self.weights = nn.Parameter(shares @ self.weights.detach())
        self.bias = nn.Parameter(shares @ self.bias.detach())

    def fit(
        self, features: Tensor, labels: Tensor, classes: int, generator: torch.Generator
    ) -> None:
        """Learn from random batches of examples (B, F), with labels (B,) below `classes`."""
        config, targets = self.config, one_hot(labels, classes).float()
        shape = (config.fit_steps, config.fit_batch)
        batches = torch.randint(len(features), shape, generator=generator)
        list(self.learn(features, targets, batches, config.learning_rate, generator))

    def learn(
        self,
        features: Tensor,
        targets: Tensor,
        batches: Iterable[Tensor],
        learning_rate: float,
        generator: torch.Generator,
    ) -> Iterator[None]:
        """Take a step on each batch of indices, yielding before the first and after each.

        `targets` (B, classes) are probabilities for `features` (B, F), and may add new classes.
        """
        config, classes, known = self.config, targets.shape[1], normalize(self.weights.detach())
        # A direction cannot grow from zero, so a new one starts at the mean of what it is shown.
        self.grow(normalize(targets[:, len(known) :].T @ features) * config.cosine)
        method = torch.optim.SGD if config.cosine else torch.optim.Adam
        optimiser = method(self.parameters(), lr=learning_rate)
        yield
        for batch in (send(indices, features.device) for indices in batches):
            x, y = features[batch], targets[batch]
            if config.rehearsal and len(known):
                imagined, labels = self._imagine(known, generator)
                x, y = torch.cat([x, imagined]), torch.cat([y, one_hot(labels, classes)])
            with torch.enable_grad():
                optimiser.zero_grad()
                cross_entropy(self(x), y).backward()
            optimiser.step()
            yield

    def _imagine(self, known: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Samples around the directions that it already knows, which protect those classes."""
        count, width = self.config.rehearsal, known.shape[1]
        labels = send(torch.randint(len(known), (count,), generator=generator), known.device)
        noise = send(torch.randn(count, width, generator=generator), known.device) / width**0.5
        return normalize(known[labels] + self.config.rehearsal_noise * noise), labels
