"""What a moving average buys: first for one noisy number, then for a network trained live."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from cscl.data import Episodes, ImageSet, Task
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone, BackboneConfig, TinyShape
from cscl.scamnet.dualnet import DualNet, DualNetConfig
from cscl.scamnet.plumbing.train_on_disk import validate
from cscl.scamnet.recipes import Recipe
from cscl.scamnet.trainer import Trainer

# Small enough to train in seconds.
LIVE = BackboneConfig(tiny=TinyShape(width=64, depth=1, heads=2), image_size=24)
STEPS, CHECK_EVERY, BAD_STRETCH = 200, 20, range(120, 140)


@dataclass(frozen=True)
class Tracking:
    """Many simulated learners, each (learners, steps), and the truth (steps,) that they chase."""

    truth: np.ndarray
    observations: np.ndarray
    hippocampus: np.ndarray
    neocortex: np.ndarray

    def errors(self, start: int, stop: int) -> tuple[float, float]:
        """Root mean square error over some steps: the Hippocampus's, then the Neocortex's."""
        gaps = (np.stack([self.hippocampus, self.neocortex]) - self.truth)[..., start:stop]
        fast, slow = np.sqrt(np.mean(gaps**2, axis=(1, 2)))
        return fast, slow


def track(
    learning_rate: float, decay: float, steps: int = 600, learners: int = 200, seed: int = 0
) -> Tracking:
    """Eq. 5-6 with one weight and squared error. The truth jumps from 0 to 1 halfway through."""
    truth = (np.arange(steps) >= steps // 2).astype(float)
    observations = truth + np.random.default_rng(seed).normal(0, 0.5, (learners, steps))
    fast, slow = np.zeros((2, learners, steps + 1))
    for t in range(steps):
        fast[:, t + 1] = fast[:, t] - learning_rate * (fast[:, t] - observations[:, t])
        slow[:, t + 1] = decay * slow[:, t] + (1 - decay) * fast[:, t + 1]
    return Tracking(truth, observations, fast[:, 1:], slow[:, 1:])


@dataclass
class LearningCurves:
    """The patch head's validation accuracy at each of `steps`."""

    bad_stretch: range  # the steps whose labels were meaningless
    steps: list[int] = field(default_factory=list)
    hippocampus: list[Estimate] = field(default_factory=list)
    neocortex: list[Estimate] = field(default_factory=list)  # empty for a single net

    def before_and_worst(self, network: str = "hippocampus") -> tuple[float, float]:
        """Accuracy as the bad stretch begins, and the lowest from then on.

        A single net counts as a Hippocampus, since it is the one that takes gradients.
        """
        scores = getattr(self, network)[self.steps.index(self.bad_stretch.start) :]
        return scores[0].mean, min(score.mean for score in scores)


def live_trainer(
    images: ImageSet,
    learning_rate: float,
    dualnet: DualNetConfig,
    steps: int = STEPS,
    seed: int = 0,
    net: type[DualNet] = DualNet,
) -> Trainer:
    """A very small dual-net from random weights, at a constant learning rate."""
    recipe = Recipe(
        task=Task(ways=12, shots=1, queries=1),
        dualnet=dualnet,
        epochs=1,
        episodes=steps,
        optimiser="adamw",
        learning_rate=learning_rate,
        cosine_span=None,
        clip=1.0,
        seed=seed,
        net=net,
    )
    return Trainer(Backbone(LIVE, seed), images, recipe)


def train_live(
    trainer: Trainer, validation: ImageSet, bad_stretch: range = BAD_STRETCH
) -> Iterator[LearningCurves]:
    """Run a trainer to its end, yielding the curves so far at the start and after each step.

    They gain a point every CHECK_EVERY steps. During `bad_stretch` the images are shuffled among
    the classes, so that labels mean nothing.
    """
    good = trainer.images
    order = torch.randperm(len(good), generator=torch.Generator().manual_seed(0))
    shuffled = replace(good, pixels=good[order])
    episodes = list(Episodes(validation.catalogue, Task(queries=10), 40))
    curves, net = LearningCurves(bad_stretch), trainer.net

    def check() -> None:
        curves.steps.append(trainer.steps_done)
        pairs = (curves.hippocampus, net.hippocampus), (curves.neocortex, net.neocortex)
        for curve, network in pairs:
            if network:
                logits = validate(network, validation, episodes)
                curve.append(Estimate.of([one.accuracy(one.patch) for one in logits]))

    check()
    yield curves
    while trainer.steps_done < trainer.recipe.steps:
        trainer.images = shuffled if trainer.steps_done in bad_stretch else good
        next(trainer.run(1))
        if trainer.steps_done % CHECK_EVERY == 0 or trainer.steps_done == trainer.recipe.steps:
            check()
        yield curves


def learning_curves(trainer: Trainer, validation: ImageSet) -> LearningCurves:
    """The finished curves of `train_live`."""
    *_, curves = progress(train_live(trainer, validation), "Training", 1 + trainer.recipe.steps)
    return curves
