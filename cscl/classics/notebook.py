"""Teacher, student and notebook (Sun et al., 2023): when replay should stop.

The teacher is the world: y = w · x + noise. The notebook (a hippocampus) stores each example once.
The student (a neocortex) is linear, and learns only from what the notebook replays.

Sizes and rates are those of the authors' code (github.com/neuroai/Go-CLS_v2). Three things are
ours: replays are settled once, as a pool; every cycle keeps the k most excited units, with no
fixed threshold; and validation uses further examples.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cscl.errors import CsclError

INPUTS, EXAMPLES, VALIDATION = 100, 100, 100
UNITS, ACTIVITY, CYCLES, POOL = 2000, 0.05, 9, 500
RATE = 0.015
EPOCHS = np.unique(np.geomspace(1, 2001, 60).round().astype(int) - 1)  # those that are recorded


class Notebook:
    """A sparse Hopfield network that gives each example a random code, and is linked both ways.

    Its weights are sums of outer products of the codes, so the codes are kept in their place: that
    gives the same activity for a tenth of the arithmetic.
    """

    def __init__(self, subjects: int, generator: torch.Generator) -> None:
        self.active = round(ACTIVITY * UNITS)
        codes = self.winners(torch.rand(subjects, EXAMPLES, UNITS, generator=generator))
        self.codes = codes - ACTIVITY  # (subjects, EXAMPLES, UNITS)
        self.scale = UNITS * ACTIVITY * (1 - ACTIVITY)
        self.self_weights = self.codes.square().sum(1, keepdim=True) / self.scale

    def winners(self, drive: Tensor) -> Tensor:
        best = drive.topk(self.active, sorted=False).indices
        return torch.zeros_like(drive).scatter_(2, best, 1.0)

    def overlaps(self, states: Tensor) -> Tensor:
        """(subjects, B, EXAMPLES): 1 where a state is that example's code, and else about 0."""
        return states @ self.codes.mT / self.scale

    def recurrent(self, states: Tensor) -> Tensor:
        """Each unit's input from all the others."""
        return self.overlaps(states) @ self.codes - self.self_weights * states

    def settle(self, drive: Tensor) -> Tensor:
        """The overlaps of the states in which inputs (subjects, B, units) come to rest."""
        states = self.winners(drive)
        for _ in range(CYCLES):
            states = self.winners(self.recurrent(states))
        return self.overlaps(states)


@dataclass(frozen=True)
class Nights:
    """What a notebook does, whatever the teacher. Overlaps times examples is a read-out."""

    x: Tensor  # (subjects, EXAMPLES, INPUTS)
    replayed: Tensor  # (subjects, POOL, EXAMPLES) overlaps, from random starts
    recalled: Tensor  # (subjects, EXAMPLES, EXAMPLES) overlaps, with each stored x as the cue

    @classmethod
    def simulate(cls, subjects: int = 10, seed: int = 0) -> "Nights":
        generator = torch.Generator().manual_seed(seed)
        x = torch.randn(subjects, EXAMPLES, INPUTS, generator=generator) / INPUTS**0.5
        notebook = Notebook(subjects, generator)
        replayed = notebook.settle(torch.rand(subjects, POOL, UNITS, generator=generator))
        return cls(x, replayed, notebook.settle(x @ x.mT @ notebook.codes))


@dataclass(frozen=True)
class Consolidation:
    """Mean squared errors. The student's are (EPOCHS, subjects), and about 1 at the start."""

    memory: np.ndarray  # on the stored examples
    validation: np.ndarray
    generalisation: np.ndarray  # on all possible examples, exactly
    notebook: np.ndarray  # (subjects,), on the stored examples

    def regulated(self) -> "Consolidation":
        """The same run, with each student stopped at its lowest validation error."""
        stopped = np.minimum(np.arange(len(EPOCHS))[:, None], self.validation.argmin(0))
        curves = self.memory, self.validation, self.generalisation
        memory, validation, generalisation = (np.take_along_axis(x, stopped, 0) for x in curves)
        return Consolidation(memory, validation, generalisation, self.notebook)

    def memory_score(self, lesioned: bool) -> np.ndarray:
        """Percent of the starting error that is gone. An intact animal uses its better system."""
        error = self.memory if lesioned else np.minimum(self.memory, self.notebook)
        return 100 * (1 - error / self.memory[0])


def descend(push: Tensor, pull: Tensor) -> Tensor:
    """(subjects, INPUTS, EPOCHS): where so many steps of `w += push - pull @ w` lead, from zero.

    Along each eigenvector of `pull` the steps are a geometric series, so we sum them at once.
    """
    rates, directions = torch.linalg.eigh(pull.double())
    rates = rates.clamp(min=1e-9)[..., None]
    series = (1 - (1 - rates) ** torch.from_numpy(EPOCHS)) / rates
    return (directions @ (series * (directions.mT @ push.double()))).float()


def consolidate(nights: Nights, snr: float, seed: int = 0) -> Consolidation:
    """Gradient descent on the replays of a teacher whose signal-to-noise ratio is `snr`."""
    if not snr >= 0:
        raise CsclError(f"snr must not be negative, not {snr}.")
    generator = torch.Generator().manual_seed(seed + 1)
    subjects, noise = len(nights.x), 1 / (1 + snr)

    def normal(*shape: int) -> Tensor:
        return torch.randn(subjects, *shape, generator=generator)

    teacher = (1 - noise) ** 0.5 * normal(INPUTS, 1)
    held_x = normal(VALIDATION, INPUTS) / INPUTS**0.5
    y, held_y = (x @ teacher + noise**0.5 * normal(x.shape[1], 1) for x in (nights.x, held_x))
    dreamt_x, dreamt_y = nights.replayed @ nights.x, nights.replayed @ y
    # An epoch is one step on EXAMPLES replays. We take its average over the pool.
    step = RATE * EXAMPLES / dreamt_x.shape[1]
    push, pull = step * dreamt_x.mT @ dreamt_y, step * dreamt_x.mT @ dreamt_x
    w = descend(push, pull)

    def error(answers: Tensor, truth: Tensor) -> np.ndarray:
        return (answers - truth).square().mean(1).T.numpy()

    notebook = error(nights.recalled @ y, y)[0]
    return Consolidation(
        error(nights.x @ w, y), error(held_x @ w, held_y), error(w, teacher) + noise, notebook
    )
