"""Our own stand-ins for the paper's parts. Each has the interface of the part that it replaces."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from cscl.aha.completer import HopfieldCompleter
from cscl.aha.config import RidgeConfig
from cscl.aha.neocortex import Neocortex
from cscl.aha.separator import winners
from cscl.errors import CsclError


def require_narrow(part: str, inputs: int, most: int = 4096) -> None:
    """A part that is solved in closed form holds a matrix (inputs, inputs)."""
    if inputs > most:
        raise CsclError(f"{part} takes at most {most} inputs, not {inputs}.")


class Ridge(nn.Module):
    """Linear regression in closed form, by recursive least squares.

    After any number of `learn` calls the weights are (X'X + penalty I)^-1 X'Y over all pairs so
    far, although no pair is kept.
    """

    weights: Tensor  # (inputs, outputs)
    inverse: Tensor  # (inputs, inputs): penalty * (X'X + penalty I)^-1

    def __init__(self, inputs: int, config: RidgeConfig) -> None:
        super().__init__()
        require_narrow("A closed-form part", inputs)
        self.penalty = config.penalty
        self.register_buffer("weights", torch.zeros(inputs, 0))
        self.register_buffer("inverse", torch.eye(inputs))

    def learn(self, x: Tensor, y: Tensor) -> None:
        """`y` may be wider than before, as it is when there are new labels."""
        self.weights = pad(self.weights, (0, y.shape[1] - self.weights.shape[1]))
        unexplained = x @ self.inverse
        ridge = self.penalty * torch.eye(len(x), device=x.device)
        gain = torch.linalg.solve(unexplained @ x.T + ridge, unexplained).T
        self.weights.addmm_(gain, y - x @ self.weights)
        self.inverse.addmm_(gain, unexplained, alpha=-1)

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weights


class WinnersCompleter(HopfieldCompleter):
    """Units of 0 or 1 update all at once, and only as many fire as a stored pattern has.

    A blend of two memories is then unstable, so recall ends on one of them.
    """

    def settle(self, cue: Tensor, start: Tensor | None = None) -> Iterator[Tensor]:
        state = cue if start is None else start
        yield winners(state, self.active)
        used = self.weights.sum(1).nonzero()[:, 0]  # the other units have no weights, so skip them
        weights = self.weights[used]
        for _ in range(self.config.steps):
            state = winners(state[:, used] @ weights + self.config.cue_weight * cue, self.active)
            yield state

    def cue(self, retrieved: Tensor) -> Tensor:
        return retrieved

    @property
    def weights(self) -> Tensor:
        """A winner may drive itself, which keeps rivals from swapping."""
        return self.memory

    def _inside(self, states: Tensor) -> Tensor:
        return states


class CosineNeocortex(Neocortex):
    """A class is a direction in feature space, learnt by plain gradient descent."""

    method = torch.optim.SGD
    cosine = True

    def forward(self, features: Tensor) -> Tensor:
        return self.config.scale * self.similarity(features)

    def similarity(self, features: Tensor) -> Tensor:
        """Cosines (B, classes) with each class's weights."""
        return features @ normalize(self.weights).T

    def first_weights(self, features: Tensor, targets: Tensor) -> Tensor:
        """A direction cannot grow from zero, so it starts at the mean of what it is shown."""
        return normalize(targets.T @ features)
