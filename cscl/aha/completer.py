"""The pattern completer (CA3): a Hopfield network, whose stored patterns attract its activity.

Patterns and states are 0 (silent) to 1 (firing) everywhere outside this file.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor, nn

from cscl.aha.separator import winners
from cscl.errors import require_choice

Rule = Literal["pseudo-inverse", "hebbian"]
Dynamics = Literal["winners", "tanh"]


@dataclass(frozen=True)
class CompleterConfig:
    """Two kinds of unit.

    "tanh" is the paper's: units run from -1 to 1, and a few random ones update at each step.
    "winners" updates all at once, and lets only as many fire as a stored pattern has. A blend of
    two memories is then unstable, so recall ends on one of them.
    """

    rule: Rule = "pseudo-inverse"
    dynamics: Dynamics = "winners"
    steps: int = 4
    cue_weight: float = 0.05  # the cue stays on at this strength
    gain: float = 2.7  # of tanh
    updates: int = 20  # tanh units a step

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, get_args(Rule))
        require_choice("dynamics", self.dynamics, get_args(Dynamics))


class Completer(nn.Module):
    memory: Tensor  # (units, units), symmetric

    def __init__(self, units: int, active: int, config: CompleterConfig) -> None:
        super().__init__()
        self.config, self.active = config, active
        self.register_buffer("memory", torch.zeros(units, units))

    @property
    def weights(self) -> Tensor:
        """A tanh unit must not drive itself. A winner may, which keeps rivals from swapping."""
        return (
            self.memory.clone().fill_diagonal_(0) if self.config.dynamics == "tanh" else self.memory
        )

    def store(self, patterns: Tensor) -> None:
        """Add patterns (B, units), in one shot, to those already stored."""
        x = self._inside(patterns)
        if self.config.rule == "hebbian":
            self.memory += x.T @ x / x[0].square().sum()
            return
        # pinv(X) X projects onto the span of the patterns, so add whatever part of them is new.
        _, lengths, directions = torch.linalg.svd((x - x @ self.memory).cpu(), full_matrices=False)
        new = directions[lengths > 1e-2].to(x.device)
        self.memory += new.T @ new

    def settle(self, cue: Tensor, start: Tensor | None = None) -> Iterator[Tensor]:
        """Yield the state (B, units) before the first step and after each.

        `cue` is an input: positive excites a unit. The state begins at `start` if that is given,
        and otherwise undecided. Each row settles alone, and in the same way every time.
        """
        config, weights = self.config, self.weights
        if config.dynamics == "winners":
            state = cue if start is None else start
            yield winners(state, self.active)
            used = weights.sum(1).nonzero()[:, 0]  # the other units have no weights, so skip them
            weights = weights[used]
            for _ in range(config.steps):
                state = winners(state[:, used] @ weights + config.cue_weight * cue, self.active)
                yield state
            return
        state = torch.zeros_like(cue) if start is None else self._inside(start)
        generator = torch.Generator().manual_seed(0)
        yield (state + 1) / 2
        for _ in range(config.steps):
            units = torch.randperm(len(weights), generator=generator)[: config.updates]
            drive = state @ weights[units].T + config.cue_weight * cue[:, units]
            state[:, units] = torch.tanh(config.gain * drive)
            yield (state + 1) / 2

    def forward(self, cue: Tensor, start: Tensor | None = None) -> Tensor:
        """The last state of `settle`."""
        return deque(self.settle(cue, start), maxlen=1)[0]

    def energy(self, states: Tensor) -> Tensor:
        """-½ x W x, for states (..., units). Stored patterns lie in its valleys."""
        x = self._inside(states)
        return -((x @ self.weights) * x).sum(-1) / 2

    def _inside(self, states: Tensor) -> Tensor:
        return 2 * states - 1 if self.config.dynamics == "tanh" else states
