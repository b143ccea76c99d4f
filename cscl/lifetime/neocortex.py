"""A neocortex whose every layer learns, in small steps, from whatever is replayed to it.

As in SCAM-Net there are two copies of one network. The working copy takes the gradient steps. The
slow copy is its moving average: it does all the seeing and answering, and the consistency loss
keeps the working copy near it. The slow copy's weights are the learner's long-term memory.
"""

import copy
import math
from collections.abc import Iterator

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from cscl.aha.convnet import distorted_grids
from cscl.devices import send
from cscl.lifetime.config import LifetimeConfig
from cscl.lifetime.network import TURNS, Network, glance
from cscl.scamnet.dualnet import consistency_loss, update_moving_average

BENDS = 200  # distortions, drawn afresh each night


class SlowNeocortex(nn.Module):
    steps: Tensor  # () taken since birth

    def __init__(self, config: LifetimeConfig, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.config, self.working = config, Network(config.width)
        self.slow = copy.deepcopy(self.working).eval().requires_grad_(False)
        self.register_buffer("steps", torch.zeros((), dtype=torch.long))

    @property
    def classes(self) -> int:
        return len(self.slow.directions)

    def similarity(self, features: Tensor) -> Tensor:
        """Cosines (B, classes) between the slow copy's features and its real classes."""
        return features @ normalize(self.slow.directions[:, 0]).T

    def learn(
        self, ink: Tensor, labels: Tensor, today: Tensor, generator: Generator
    ) -> Iterator[None]:
        """A night of steps on ink (B, 1, SIDE, SIDE) with labels (B,), yielding after each.

        `today` (classes,) is True for the classes that were studied today.
        """
        config, working, slow = self.config, self.working, self.slow
        self._add_classes(len(today), generator)
        dusk, age = slow.encode(ink).features, int(self.steps)
        # Only today's directions learn. A class that is not replayed is left out of the softmax,
        # or every step would be a lesson in never giving that answer.
        sheltered = ~today & config.shelter
        absent = (labels.bincount(minlength=len(today)) == 0) & config.shelter
        absent = absent.repeat_interleave(len(TURNS))

        optimiser = torch.optim.Adam(working.parameters(), config.learning_rate, fused=True)
        for glances, targets in self._batches(ink, labels, today, generator):
            with torch.enable_grad():
                logits = config.scale * working.cosines(glances)
                loss = cross_entropy(logits.masked_fill(absent, -torch.inf), targets)
                if config.consistency:
                    steady = config.scale * slow.cosines(glances)
                    loss = loss + config.consistency * consistency_loss(logits, steady, "kl")
                loss.backward()
            assert working.directions.grad is not None
            working.directions.grad.masked_fill_(sheltered[:, None, None], 0)
            optimiser.step()
            optimiser.zero_grad()
            age += 1
            self._average(min(config.decay, age / (age + 4)))  # a newborn has no past to keep
            yield
        self.steps.fill_(age)
        if config.realign:
            moved = drift(dusk, slow.encode(ink).features)
            for directions in (working.directions.data, slow.directions.data):
                directions[sheltered] = directions[sheltered] @ moved

    def _batches(
        self, ink: Tensor, labels: Tensor, today: Tensor, generator: Generator
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Today's items among older ones, each distorted afresh, and their targets."""
        config, new = self.config, today[labels].float().cpu()
        shape = config.steps, config.batch
        chances = normalize(1 - new, p=1, dim=0).lerp(normalize(new, p=1, dim=0), config.recent)
        chances += 1e-9  # so that a night with only new items, or only old ones, replays those
        items = chances.multinomial(math.prod(shape), True, generator=generator).view(shape)
        # Rehearsal: a turned or mirrored character is practised as a class of its own. That takes
        # no room in the hippocampus, and gives the features eight times as much to tell apart.
        made_up = torch.rand(shape, generator=generator) < config.rehearsal
        turns = made_up * torch.randint(1, len(TURNS), shape, generator=generator)
        bends = torch.randint(BENDS, shape, generator=generator)
        grids = distorted_grids(BENDS, config.distortion, generator)[:, None] @ TURNS[:, None]
        grids = send(grids, ink.device)  # (BENDS, turns, RETINA, RETINA, 2)
        for item, turn, bend in send(torch.stack([items, turns, bends], 1), ink.device):
            yield glance(ink[item], grids[bend, turn]), labels[item] * len(TURNS) + turn

    def _add_classes(self, classes: int, generator: Generator) -> None:
        """A new class starts in a random direction, and short, so that small steps can turn it."""
        shape = classes - self.classes, len(TURNS), self.config.width
        new = 0.1 * normalize(torch.randn(shape, generator=generator), dim=2).to(self.slow.device)
        self.working.directions = nn.Parameter(
            torch.cat([normalize(self.working.directions.detach(), dim=2), new])
        )
        self.slow.directions = nn.Parameter(torch.cat([self.slow.directions, new]), False)

    def _average(self, decay: float) -> None:
        update_moving_average(self.slow, self.working, decay)
        statistics = self.slow.layers.buffers(), self.working.layers.buffers()
        for slow, fast in zip(*statistics, strict=True):
            if slow.is_floating_point():  # batch norm's statistics must follow its weights
                slow.lerp_(fast, 1 - decay)


def drift(before: Tensor, after: Tensor, penalty: float = 1.0) -> Tensor:
    """The matrix (F, F) that best takes features (B, F) to where they have moved.

    It is ridge regression on the change, so where the items say nothing it changes nothing.
    """
    identity = torch.eye(before.shape[1], device=before.device)
    change = torch.linalg.solve(before.T @ before + penalty * identity, before.T @ (after - before))
    return identity + change
