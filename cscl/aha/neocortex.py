"""AHA's long-term memory: a softmax classifier on frozen features, which learns in small steps.

Each step moves the weights of every class, so what it knows depends on the order of its lessons.
The default neocortex, in `prototypes`, does not.
"""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot, pad

from cscl.aha.config import NeocortexConfig
from cscl.errors import require_choice


class Neocortex(nn.Module):
    method: Callable[..., torch.optim.Optimizer] = torch.optim.Adam
    cosine = False

    def __init__(self, inputs: int, config: NeocortexConfig) -> None:
        super().__init__()
        require_choice("This class's cosine", getattr(config, "cosine", self.cosine), [self.cosine])
        self.config = config
        self.weights = nn.Parameter(torch.zeros(0, inputs))
        self.bias = nn.Parameter(torch.zeros(0))

    @property
    def classes(self) -> int:
        return len(self.weights)

    def forward(self, features: Tensor) -> Tensor:
        """Logits (B, classes)."""
        return self.config.scale * features @ self.weights.T + self.bias

    def first_weights(self, features: Tensor, targets: Tensor) -> Tensor:
        """Where the new classes' weights start, given their columns of the targets."""
        return features.new_zeros(targets.shape[1], features.shape[1])

    def regroup(self, places: Tensor) -> None:
        """Class `i` becomes class `places[i]`, and is dropped if that is -1."""
        members = (places == places[places >= 0].unique()[:, None]).float()  # (after, before)
        shares = members / members.sum(1, keepdim=True)
        self.weights = nn.Parameter(shares @ self.weights.detach())
        self.bias = nn.Parameter(shares @ self.bias.detach())

    def fit(self, features: Tensor, labels: Tensor, classes: int, generator: Generator) -> None:
        """Learn from random batches of examples (B, F), with labels (B,) below `classes`."""
        shape, y = (self.config.fit_steps, self.config.fit_batch), one_hot(labels, classes).float()
        batches = torch.randint(len(features), shape, generator=generator).to(features.device)
        list(self.learn(features, y, batches, self.config.learning_rate, generator))

    @torch.enable_grad()
    def learn(
        self, x: Tensor, y: Tensor, batches: Iterable[Tensor], rate: float, generator: Generator
    ) -> Iterator[None]:
        """Step on batches of features x (B, F) and probabilities y, yielding before and after."""
        classes, known = y.shape[1], normalize(self.weights.detach())
        new = self.first_weights(x, y[:, len(known) :])  # y may have columns for new classes
        self.weights = nn.Parameter(torch.cat([self.weights.detach(), new]))
        self.bias = nn.Parameter(pad(self.bias.detach(), (0, len(new))))
        optimiser = self.method(self.parameters(), lr=rate)
        yield
        for batch in batches:
            features, targets = x[batch], y[batch]
            if self.config.rehearsal and len(known):  # our addition: the paper has none
                imagined, labels = self._imagine(known, generator)
                features = torch.cat([features, imagined])
                targets = torch.cat([targets, one_hot(labels, classes)])
            optimiser.zero_grad()
            cross_entropy(self(features), targets).backward()
            optimiser.step()
            yield

    def _imagine(self, known: Tensor, generator: Generator) -> tuple[Tensor, Tensor]:
        """Samples around the directions that it already knows, which protect those classes."""
        count, width = self.config.rehearsal, known.shape[1]
        labels = torch.randint(len(known), (count,), generator=generator).to(known.device)
        noise = torch.randn(count, width, generator=generator).to(known.device) / width**0.5
        return normalize(known[labels] + self.config.rehearsal_noise * noise), labels
