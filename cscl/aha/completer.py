"""The pattern completer (CA3): a Hopfield network, whose stored patterns attract its activity.

Patterns and states are 0 (silent) to 1 (firing) everywhere outside this file.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from cscl.aha.config import CompleterConfig


class Completer(nn.Module, ABC):
    """What the hippocampus asks of any completer. Codes have `active` of their `units` firing."""

    memory: Tensor  # whatever it keeps of its patterns, which is saved with the learner

    def __init__(self, units: int, active: int, config: CompleterConfig) -> None:
        super().__init__()
        self.config, self.active = config, active
        self.register_buffer("memory", torch.zeros(0, units))

    @abstractmethod
    def store(self, patterns: Tensor) -> None:
        """Add patterns (B, units), in one shot, to those already stored."""

    @abstractmethod
    def settle(self, cue: Tensor, start: Tensor | None = None) -> Iterator[Tensor]:
        """Yield the state (B, units) before the first step and after each.

        `cue` is an input: positive excites a unit. The state begins at `start` if that is given,
        and otherwise undecided. Each row settles alone, and in the same way every time.
        """

    def cue(self, retrieved: Tensor) -> Tensor:
        """The input that these units need, from the retriever's graded guess at a code."""
        return retrieved

    def forward(self, cue: Tensor, start: Tensor | None = None) -> Tensor:
        """The last state of `settle`."""
        return deque(self.settle(cue, start), maxlen=1)[0]


class HopfieldCompleter(Completer):
    """The paper's completer: units run from -1 to 1, and a few random ones update at each step."""

    def __init__(self, units: int, active: int, config: CompleterConfig) -> None:
        super().__init__(units, active, config)
        self.memory = torch.zeros(units, units)

    def store(self, patterns: Tensor) -> None:
        x = self._inside(patterns)
        if self.config.rule == "hebbian":
            self.memory += x.T @ x / x[0].square().sum()
            return
        # pinv(X) X projects onto the span of the patterns, so add whatever part of them is new.
        _, lengths, directions = torch.linalg.svd((x - x @ self.memory).cpu(), full_matrices=False)
        new = directions[lengths > 1e-2].to(x.device)
        self.memory += new.T @ new

    def settle(self, cue: Tensor, start: Tensor | None = None) -> Iterator[Tensor]:
        config, weights, generator = self.config, self.weights, torch.Generator().manual_seed(0)
        state = torch.zeros_like(cue) if start is None else self._inside(start)
        yield (state + 1) / 2
        for _ in range(config.steps):
            units = torch.randperm(len(weights), generator=generator)[: config.updates]
            drive = state @ weights[units].T + config.cue_weight * cue[:, units]
            state[:, units] = torch.tanh(config.gain * drive)
            yield (state + 1) / 2

    def cue(self, retrieved: Tensor) -> Tensor:
        """The cue excites only as many units as a code has, and inhibits the rest."""
        return 2 * (retrieved - retrieved.topk(self.active + 1).values[:, -1:])

    @property
    def weights(self) -> Tensor:
        """The symmetric weights (units, units). No unit drives itself."""
        return self.memory.clone().fill_diagonal_(0)

    def energy(self, states: Tensor) -> Tensor:
        """-½ x W x, for states (..., units). Stored patterns lie in its valleys."""
        x = self._inside(states)
        return -((x @ self.weights) * x).sum(-1) / 2

    def _inside(self, states: Tensor) -> Tensor:
        return 2 * states - 1
