"""Algorithm 1's loop, in memory. `train` adds checkpoints; the lessons use this directly."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cscl import distributed
from cscl.data import Episode, Episodes, ImageSet
from cscl.data.augment import jitter, turn
from cscl.data.scenes import CORNERS, compose, random_corners
from cscl.devices import send, training_dtype
from cscl.errors import CsclError
from cscl.resumable import Resumable
from cscl.scamnet.backbone import Backbone, compile_backbones
from cscl.scamnet.dualnet import Activity, DualNet
from cscl.scamnet.recipes import Recipe
from cscl.schedule import warm_cosine


class Trainer(Resumable):
    """Trains copies of `backbone`, on its device.

    Step `i`'s episode, augmentation and learning rate depend only on the recipe and on `i`. No
    random state has to be saved, and a resumed run repeats an unbroken one exactly.
    """

    net: DualNet

    def __init__(
        self, backbone: Backbone, images: ImageSet, recipe: Recipe, compiled: bool = False
    ) -> None:
        self.images, self.recipe = images, recipe
        self.episodes = Episodes(images.catalogue, recipe.task, recipe.steps, recipe.seed)
        classes = len(images.catalogue.classes) * (4 if recipe.turns else 1)
        if recipe.task.ways * recipe.task.queries < distributed.ranks():
            raise CsclError("An episode needs at least one query for each process.")
        net = DualNet(backbone, classes, recipe.dualnet).to(backbone.device)
        dtype = training_dtype(backbone.device, backbone.precision)
        net.hippocampus.precision = net.kept_backbone.precision = dtype
        if compiled:
            compile_backbones(net)
        super().__init__(net, _optimiser(net, recipe), dtype)

    def run(self, steps: int) -> Iterator[Activity]:
        """Take the next `steps` steps, yielding after each."""
        plans = [self._plan(self.steps_done + i) for i in range(steps)]
        wanted = (torch.cat([episode.indices, others.flatten()]) for episode, others, _ in plans)
        for plan, pixels in zip(plans, self.images.stream(wanted), strict=True):
            yield self._step(*self._augment(send(pixels, self.device), *plan))

    def _step(self, support: Tensor, query: Tensor, episode: Episode) -> Activity:
        for group in self.optimiser.param_groups:
            group["lr"] = learning_rate(self.recipe, self.steps_done)
        activity: Activity = self.parallel(support, query, episode)
        self.optimiser.zero_grad()
        # Gradients are averaged over processes, whose shares of the queries may differ by one.
        weight = len(activity.class_logits) * distributed.ranks() / len(query)
        self.scaler.scale(weight * (activity.loss + activity.lambda_loss)).backward()
        if self.recipe.clip:
            self.scaler.unscale_(self.optimiser)
            torch.nn.utils.clip_grad_norm_(self.net.hippocampus.parameters(), self.recipe.clip)
        self.scaler.step(self.optimiser)  # Eq. 5
        self.scaler.update()
        self.net.consolidate()  # Eq. 6
        self.steps_done += 1
        return activity

    def _plan(self, step: int) -> tuple[Episode, Tensor, torch.Generator]:
        """A step's episode, the distractors (Q, 0 to 3) around its queries, and its randomness."""
        rng = np.random.default_rng([self.recipe.seed, step, 2])
        episode = self.episodes[step]
        count = rng.integers(1, CORNERS) if rng.random() < self.recipe.clutter else 0
        others = torch.from_numpy(rng.integers(len(self.images), size=(len(episode.query), count)))
        return episode, others, torch.Generator().manual_seed(int(rng.integers(2**32)))

    def _augment(
        self, pixels: Tensor, episode: Episode, others: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor, Episode]:
        """From the pixels of the episode and its distractors to support and query images."""
        if self.recipe.turns:
            quarters = torch.randint(4, episode.classes.shape, generator=generator)
            each = (
                quarters.repeat_interleave(self.recipe.task.shots),
                quarters[episode.targets],
                torch.randint(4, (others.numel(),), generator=generator),
            )
            pixels = turn(pixels, torch.cat(each))
            episode = replace(episode, classes=4 * episode.classes + quarters)
        if self.recipe.jitter:
            pixels = jitter(pixels, self.recipe.jitter, generator)
        pixels = self.net.hippocampus.resize_and_crop(pixels)
        support, query = episode.unpack(pixels[: len(episode.indices)])
        if others.numel():
            distractors = pixels[len(episode.indices) :].unflatten(0, others.shape)
            corners = random_corners(len(query), 1 + others.shape[1], generator)
            characters = torch.cat([query[:, None], distractors], 1)
            query = compose(characters, corners, self.net.hippocampus.patch_size)
        return support, query, episode


def learning_rate(recipe: Recipe, step: int) -> float:
    """The rate climbs again if the run outlasts `cosine_span`, as it does in FewTURE."""
    span = recipe.cosine_span and recipe.cosine_span * recipe.steps
    return recipe.learning_rate * warm_cosine(step, recipe.warmup * recipe.steps, span)


def _optimiser(net: DualNet, recipe: Recipe) -> torch.optim.Optimizer:
    groups = [
        {"params": list(net.hippocampus.parameters()), "weight_decay": recipe.weight_decay},
        {"params": [net.log_lambda], "weight_decay": 0.0},
    ]
    if recipe.optimiser == "sgd":
        sgd = torch.optim.SGD(groups, recipe.learning_rate, 0.9, nesterov=True, fused=True)
        # Left to itself, it would keep uninitialised momentum if float16 skipped the first step.
        for weight in (*net.hippocampus.parameters(), net.log_lambda):
            sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        return sgd
    return torch.optim.AdamW(groups, recipe.learning_rate, betas=(0.9, 0.95), fused=True)
