"""The pretraining loop, in memory. `pretrain` adds checkpoints; the lesson uses this directly."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cscl import distributed
from cscl.data import ImageSet
from cscl.data.colour import grey
from cscl.data.images import to_unit_range
from cscl.devices import send, training_dtype
from cscl.errors import CsclError, require_positive
from cscl.resumable import Resumable, seeded
from cscl.scamnet.backbone import Backbone, compile_backbones
from cscl.scamnet.muon import Muon
from cscl.scamnet.pretraining.ibot import IBot
from cscl.scamnet.pretraining.masking import draw_masks
from cscl.scamnet.pretraining.recipes import Recipe, Schedule
from cscl.scamnet.pretraining.reconstruction import Reconstructor
from cscl.scamnet.pretraining.views import GLOBAL_VIEWS, Views, draw_view_randomness, make_views

CPU_PIECE, ACCELERATOR_PIECE = 2**21, 2**24  # tokens × width that go through the student at once


class Pretrainer(Resumable):
    """Trains a copy of `backbone`, on its device.

    Step `i`'s images, views and masks depend only on the recipe and on `i`. Each process takes a
    share of the batch, and adds up its gradient `micro_batch` images at a time.
    """

    net: IBot | Reconstructor

    def __init__(
        self,
        backbone: Backbone,
        images: ImageSet,
        recipe: Recipe,
        micro_batch: int | None = None,
        compiled: bool = False,
    ) -> None:
        if not backbone.is_vit:
            raise CsclError(
                "Pretraining hides patches, so needs one of timm's plain ViTs, by name."
            )
        self.images = images
        self.recipe = recipe = replace(recipe, batch_size=min(recipe.batch_size, len(images)))
        if recipe.batch_size < distributed.ranks():
            raise CsclError(f"A batch of {recipe.batch_size} cannot occupy every process.")
        self.steps_an_epoch = len(images) // recipe.batch_size
        self.micro_batch = _micro_batch(backbone, recipe) if micro_batch is None else micro_batch
        require_positive(micro_batch=self.micro_batch)

        student = Backbone(backbone.config, drop_path=recipe.drop_path).train()
        student.load_state_dict(backbone.state_dict())
        student.precision = training_dtype(backbone.device, backbone.precision)
        with seeded(recipe.seed):
            net = (
                IBot(student, recipe.ibot) if recipe.objective == "ibot" else Reconstructor(student)
            )
        if compiled:
            compile_backbones(net)
        net.to(backbone.device)
        weights = [weight for weight in net.parameters() if weight.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in weights if weight.ndim > 1]},
            {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        optimiser = Muon(groups) if recipe.muon else torch.optim.AdamW(groups, fused=True)
        super().__init__(net, optimiser, student.precision)

    @property
    def cost(self) -> int:
        """The tokens that the run sends through the backbone. A backward pass counts double."""
        backbone, views = self.net.kept_backbone, self.recipe.views
        whole = GLOBAL_VIEWS * backbone.tokens_per_image
        parts = views.local_views * (1 + views.local_grid(backbone.grid) ** 2)
        an_image = 3 * (whole + parts) + whole * isinstance(self.net, IBot)
        return an_image * self.recipe.batch_size * self.steps_an_epoch * self.recipe.epochs

    def run(self, steps: int) -> Iterator[dict[str, Tensor]]:
        """Take the next `steps` steps, yielding each batch's means: see `Vitals.of`."""
        mine = distributed.share(self.recipe.batch_size)
        wanted = (
            self.batch(step)[mine] for step in range(self.steps_done, self.steps_done + steps)
        )
        for pixels in self.images.stream(wanted):
            yield self._step(send(pixels, self.device))

    def batch(self, step: int) -> Tensor:
        """The images of a step. Each epoch goes through the data in a new order."""
        epoch, place = divmod(step, self.steps_an_epoch)
        order = _order(self.recipe.seed, epoch, len(self.images))
        return torch.tensor(order[place * self.recipe.batch_size :][: self.recipe.batch_size])

    def pieces(self, pixels: Tensor) -> Iterator[Views]:
        """This step's views of this process's images, `micro_batch` at a time."""
        recipe, backbone = self.recipe, self.net.kept_backbone
        rng = np.random.default_rng([recipe.seed, self.steps_done, 1])
        generator = torch.Generator().manual_seed(int(rng.integers(2**32)))
        dice = draw_view_randomness(recipe.views, recipe.batch_size, generator)
        masks = draw_masks(recipe.masks, GLOBAL_VIEWS * recipe.batch_size, backbone.grid, rng)
        mine = distributed.share(recipe.batch_size)
        rows = pixels, dice[mine], masks.unflatten(0, (-1, GLOBAL_VIEWS))[mine]
        size, patch = backbone.config.image_size, backbone.patch_size
        for images, rolls, hidden in zip(*(x.split(self.micro_batch) for x in rows), strict=True):
            images = grey(to_unit_range(images)) if backbone.is_grey else images
            yield Views(
                *make_views(recipe.views, images, rolls, size, patch), hidden.transpose(0, 1)
            )

    def _step(self, pixels: Tensor) -> dict[str, Tensor]:
        schedule = self.recipe.at(self.steps_done, self.steps_an_epoch)
        self.optimiser.zero_grad()
        with seeded(self.recipe.seed, self.steps_done, distributed.rank(), device=self.device):
            means = self._accumulate(pixels, schedule)  # drop-path draws from torch's own generator
        self._update(schedule)
        if isinstance(self.net, IBot):
            self.net.update_teacher(means["logits"], schedule.momentum)
        self.steps_done += 1
        return means

    def _accumulate(self, pixels: Tensor, schedule: Schedule) -> dict[str, Tensor]:
        """Leave the whole batch's gradient in the weights, and return the whole batch's means."""
        arguments = [schedule.teacher_temperature] if isinstance(self.net, IBot) else []
        means: dict[str, Tensor] = {}
        left = len(pixels)
        for views in self.pieces(pixels):
            count = views.whole.shape[1]
            left, weight = left - count, count / self.recipe.batch_size
            with distributed.synchronised(self.parallel, left == 0):
                result = self.parallel(views, *arguments)
                self.scaler.scale(result.loss * weight * distributed.ranks()).backward()
            means = {name: means.get(name, 0) + weight * x for name, x in result.means.items()}
        return {name: distributed.total(value) for name, value in means.items()}

    def _update(self, schedule: Schedule) -> None:
        decayed, spared = self.optimiser.param_groups
        decayed["lr"] = spared["lr"] = schedule.learning_rate
        decayed["weight_decay"] = schedule.weight_decay
        if isinstance(self.net, IBot) and schedule.frozen_prototypes:
            self.net.head.prototypes.grad = self.net.head.gain.grad = None
        self.scaler.unscale_(self.optimiser)
        gradients = [weight.grad for weight in self.net.parameters() if weight.grad is not None]
        shrink = (self.recipe.clip / torch.stack(torch._foreach_norm(gradients))).clamp(max=1)
        torch._foreach_mul_(gradients, shrink.unbind())
        self.scaler.step(self.optimiser)
        self.scaler.update()


@lru_cache(maxsize=1)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, 0]).permutation(count)


def _micro_batch(backbone: Backbone, recipe: Recipe) -> int:
    views = GLOBAL_VIEWS + recipe.views.local_views * recipe.views.local_side**2
    budget = CPU_PIECE if backbone.device.type == "cpu" else ACCELERATOR_PIECE
    return max(1, int(budget / (views * backbone.tokens_per_image * backbone.width)))
