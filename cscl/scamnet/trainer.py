"""Algorithm 1's loop, in memory. `train` adds checkpoints; the lessons use this directly."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cscl import distributed
from cscl.data import Catalogue, Episode, Episodes, ImageSet, decode
from cscl.data.augment import flip, jitter, turn
from cscl.data.scenes import CORNERS, compose, random_corners
from cscl.devices import send, training_dtype
from cscl.errors import CsclError
from cscl.resumable import Resumable
from cscl.scamnet.backbone import Backbone, compile_backbones
from cscl.scamnet.dualnet import Activity, DualNet, Labels
from cscl.scamnet.learning import make_optimiser, update_weights
from cscl.scamnet.plumbing.freezing import freeze, frozen_tokens
from cscl.scamnet.plumbing.token_cache import TokenStore
from cscl.scamnet.recipes import Recipe
from cscl.scamnet.supervision import SupervisedDualNet


class Trainer(Resumable):
    """Trains copies of `backbone`, on its device.

    Step `i`'s episode, augmentation and learning rate depend only on the recipe and on `i`. No
    random state has to be saved, and a resumed run repeats an unbroken one exactly.
    """

    net: DualNet

    def __init__(
        self,
        backbone: Backbone,
        images: ImageSet | Catalogue,
        recipe: Recipe,
        compiled: bool = False,
        frozen: TokenStore | None = None,
    ) -> None:
        """`frozen` is the output of frozen blocks, if another run has already computed it."""
        backbone = backbone.cropped(recipe.crop)
        if isinstance(images, Catalogue):
            images = decode(images.for_model(backbone.is_grey), backbone.config.stored_size)
        self.images, self.recipe, self.frozen = images, recipe, frozen
        self.episodes = Episodes(images.catalogue, recipe.task, recipe.steps, recipe.seed)
        if recipe.task.ways * recipe.task.queries < distributed.ranks():
            raise CsclError("An episode needs at least one query for each process.")
        if backbone.feature_shape and recipe.distorts:
            raise CsclError("Features cannot be distorted. Set jitter, flips, turns, clutter to 0.")
        if not list(backbone.parameters()):
            raise CsclError("This backbone has no weights to train. Give it a layer.")
        classes = len(images.catalogue.classes) * (4 if recipe.turns else 1)
        kind = SupervisedDualNet if recipe.class_vectors else recipe.net
        net = kind(backbone, classes, recipe.dualnet).to(backbone.device)
        if recipe.trained_blocks:
            freeze(net.hippocampus, recipe.trained_blocks)
            freeze(net.kept_backbone, recipe.trained_blocks)
        dtype = training_dtype(backbone.device, backbone.precision)
        net.hippocampus.precision = net.kept_backbone.precision = dtype
        if compiled:
            compile_backbones(net)
        super().__init__(net, make_optimiser(net, recipe), dtype)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "net" and hasattr(self, "net"):
            raise CsclError("The optimiser holds the old net. Give the class: Recipe(net=MyNet).")
        super().__setattr__(name, value)

    def run(self, steps: int) -> Iterator[Activity]:
        """Take the next `steps` steps, yielding after each."""
        plans = [self._plan(self.steps_done + i) for i in range(steps)]
        wanted = (torch.cat([episode.indices, others.flatten()]) for episode, others, _ in plans)
        if (blocks := self.recipe.trained_blocks) and not self.recipe.distorts:
            # The frozen blocks would make the same of an image every time, so they see it once.
            backbone, ever = self.net.hippocampus, (episode.indices for episode in self.episodes)
            self.frozen = self.frozen or frozen_tokens(backbone, blocks, self.images, ever)
            for (episode, *_), tokens in zip(plans, self.frozen.stream(wanted), strict=True):
                yield self._step(*episode.unpack(tokens), episode)
            return
        for plan, pixels in zip(plans, self.images.stream(wanted), strict=True):
            yield self._step(*self._augment(send(pixels, self.device), *plan))

    def _step(self, support: Tensor, query: Tensor, episode: Episode) -> Activity:
        """Under `torchrun`, every process sees the support set, and answers some of the queries."""
        mine = distributed.share(len(query))
        labels = Labels(*(send(x, self.device) for x in (episode.classes, episode.targets[mine])))
        activity: Activity = self.parallel(support, query[mine], labels)  # lines 5 to 15
        if distributed.ranks() > 1:  # they may round differently, and must keep the same memory
            tokens = self.net.memory.tokens
            tokens[labels.classes] = distributed.mean(tokens[labels.classes])

        # Gradients are averaged over processes, whose shares of the queries may differ by one.
        weight = len(labels.targets) * distributed.ranks() / len(query)
        self.optimiser.zero_grad()
        self.scaler.scale(weight * (activity.loss + activity.lambda_loss)).backward()
        self.scaler.unscale_(self.optimiser)

        # Lines 16 and 17: Eq. 5 for the Hippocampus, and Eq. 6 for the Neocortex.
        update_weights(self.net, self.optimiser, self.recipe, self.steps_done, self.scaler.step)
        self.scaler.update()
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
        if self.recipe.flips:
            pixels = flip(pixels, generator)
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
