"""The papers' steps, written plainly: float32, eager and dense, with one image at a time in PIL.

They follow the equations, in the manner of the authors' code. tests/test_benchmarks.py holds them
to the package's own results.
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from PIL.ImageFilter import GaussianBlur
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, normalize
from torchvision import transforms as tf

from cscl.data import Catalogue, Episode
from cscl.scamnet import Backbone
from cscl.scamnet.pretraining import Recipe, draw_masks

BICUBIC = tf.InterpolationMode.BICUBIC
JITTER = tf.RandomAffine(11, (0.075, 0.075), (0.85, 1.15), 8, fill=255)


def dense_logits(support: Tensor, query: Tensor, temperature: float) -> Tensor:
    """Eq. 1-2, through the whole matrix of similarities."""
    keys, queries = normalize(support, dim=-1).flatten(0, 2), normalize(query, dim=-1).flatten(0, 1)
    scaled = (keys @ queries.T / temperature).view(len(support), -1, *query.shape[:2])
    return scaled.logsumexp((1, 3)).T


def plain_vit(backbone: Backbone) -> nn.Module:
    """The same weights, with an explicit attention matrix."""
    vit = copy.deepcopy(backbone.vit)
    for module in vit.modules():
        if hasattr(module, "fused_attn"):
            module.fused_attn = False
    return vit


def loader(backbone: Backbone, *changes: object) -> tf.Compose:
    """From a PIL image, through `changes`, to a normalised tensor."""
    mode, config = "L" if len(backbone.mean) == 1 else "RGB", backbone.config
    ready = tf.ToTensor(), tf.Normalize(config.mean, config.std)
    return tf.Compose([lambda image: image.convert(mode), *changes, *ready])


def resizer(backbone: Backbone, *changes: object) -> tf.Compose:
    return loader(backbone, tf.Resize([backbone.config.image_size] * 2, BICUBIC), *changes)


def look(vit: nn.Module, pixels: Tensor, episode: Episode) -> tuple[Tensor, Tensor, Tensor]:
    """Patch logits, prototypes and the queries' class tokens."""
    support, query = episode.unpack(pixels)
    support = vit.forward_features(support.flatten(0, 1)).unflatten(0, support.shape[:2])
    query = vit.forward_features(query)
    logits = dense_logits(support[:, :, 1:], query[:, 1:], vit.embed_dim**-0.5)
    return logits, support[:, :, 0].mean(1), query[:, 0]


@torch.no_grad()
def accuracy(vit: nn.Module, load: tf.Compose, catalogue: Catalogue, episode: Episode) -> float:
    """The patch head's accuracy, with every image read and embedded afresh."""
    pixels = torch.stack([load(catalogue.entries[index].read()) for index in episode.indices])
    logits, _, _ = look(vit, pixels.to(vit.cls_token.device), episode)
    return 100 * (logits.argmax(1).cpu() == episode.targets).float().mean().item()


def average(slow: nn.Module, fast: nn.Module, decay: float) -> None:
    for old, new in zip(slow.parameters(), fast.parameters(), strict=True):
        old.data.mul_(decay).add_((1 - decay) * new.data)


class DualNet:
    """Algorithm 1, with lambda fixed."""

    def __init__(self, backbone: Backbone, adamw: bool = False) -> None:
        self.fast, self.slow = plain_vit(backbone).train(), plain_vit(backbone)
        weights, self.memory = self.fast.parameters(), dict[int, Tensor]()
        self.optimiser = (
            torch.optim.AdamW(weights, 1e-3)
            if adamw
            else torch.optim.SGD(weights, 2e-4, 0.9, weight_decay=5e-4, nesterov=True)
        )

    def step(self, pixels: Tensor, episode: Episode) -> float:
        pixels, targets = (x.to(self.fast.cls_token.device) for x in (pixels, episode.targets))
        fast, _, queries = look(self.fast, pixels, episode)
        with torch.no_grad():
            slow, prototypes, _ = look(self.slow, pixels, episode)
        for label, token in zip(episode.classes.tolist(), prototypes, strict=True):
            self.memory[label] = (self.memory.get(label, token) + token) / 2
        regulated = torch.stack([self.memory[label] for label in episode.classes.tolist()])
        cosines = normalize(queries) @ normalize(regulated).T * self.fast.embed_dim**0.5
        loss = cross_entropy(fast, targets) + mse_loss(fast.softmax(1), slow.softmax(1))
        loss = loss + 0.2 * cross_entropy(cosines, targets)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        average(self.slow, self.fast, 0.99)
        return loss.item()


def view_makers(backbone: Backbone, recipe: Recipe) -> list[tf.Compose]:
    """One pipeline for each view."""
    views, size = recipe.views, backbone.config.image_size
    small = backbone.patch_size * views.local_grid(backbone.grid)
    changes: list[object] = [JITTER]
    if views.photographic:
        changes = [
            tf.RandomHorizontalFlip(),
            tf.RandomApply([tf.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            tf.RandomGrayscale(0.2),
            tf.RandomApply([_blur], 0.5),
        ]
    crops = [(size, views.global_area)] * 2 + [(small, views.local_area)] * views.local_views
    return [
        loader(backbone, tf.RandomResizedCrop(side, area, interpolation=BICUBIC), *changes)
        for side, area in crops
    ]


def _blur(image: Image.Image) -> Image.Image:
    return image.filter(GaussianBlur(image.width / 224))


def make_views(makers: Sequence[tf.Compose], images: Sequence[Image.Image]) -> list[Tensor]:
    return [torch.stack([make(image) for image in images]) for make in makers]


class Head(nn.Module):
    def __init__(self, width: int, recipe: Recipe) -> None:
        super().__init__()
        hidden, bottleneck = recipe.ibot.hidden, recipe.ibot.bottleneck
        self.layers = nn.Sequential(
            *(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, hidden), nn.GELU()),
            nn.Linear(hidden, bottleneck),
        )
        self.prototypes = nn.Parameter(torch.randn(recipe.ibot.prototypes, bottleneck))

    def forward(self, tokens: Tensor) -> Tensor:
        return normalize(self.layers(tokens), dim=-1) @ normalize(self.prototypes).T


class IBot:
    """Every patch goes through the head, and the mask then picks from the losses."""

    def __init__(self, backbone: Backbone, recipe: Recipe) -> None:
        self.recipe, self.grid, self.device = recipe, backbone.grid, backbone.device
        self.student = nn.ModuleList([plain_vit(backbone), Head(backbone.width, recipe)])
        self.teacher = copy.deepcopy(self.student.to(self.device)).requires_grad_(False)
        self.mask_token = nn.Parameter(torch.zeros(backbone.width, device=self.device))
        self.centres = torch.zeros(2, recipe.ibot.prototypes, device=self.device)
        self.optimiser = torch.optim.AdamW([*self.student.parameters(), self.mask_token], 1e-4)
        self.rng = np.random.default_rng(0)

    def loss(self, views: list[Tensor], masks: Tensor) -> Tensor:
        """Views are each (B, C, S, S), and masks (2 * B, G, G)."""
        (vit, head), whole, count = self.student, torch.cat(views[:2]), len(views[0])
        logits = self.teacher[1](self.teacher[0].forward_features(whole))
        cold = self.recipe.ibot.teacher_temperature[0]
        targets = ((logits[:, 0] - self.centres[0]) / cold).softmax(-1).split(count)
        patch_targets = ((logits[:, 1:] - self.centres[1]) / cold).softmax(-1)
        self.centres.lerp_(torch.stack([logits[:, 0].mean(0), logits[:, 1:].mean((0, 1))]), 0.1)

        def hide(_module: nn.Module, _pixels: object, embedded: Tensor) -> Tensor:
            return torch.where(masks[..., None], self.mask_token, embedded)

        with vit.patch_embed.register_forward_hook(hide):
            answers = (head(vit.forward_features(whole)) / 0.1).log_softmax(-1)
        local = (head(vit.forward_features(torch.cat(views[2:]))[:, 0]) / 0.1).log_softmax(-1)
        pairs = [
            -(target * answer).sum(1).mean()
            for t, target in enumerate(targets)
            for s, answer in enumerate(torch.cat([answers[:, 0], local]).split(count))
            if s != t
        ]
        hidden, each = masks.flatten(1), -(patch_targets * answers[:, 1:]).sum(-1)
        patches = (each * hidden).sum(1) / hidden.sum(1).clamp(min=1)
        return sum(pairs) / len(pairs) + patches.mean()

    def step(self, views: list[Tensor]) -> float:
        masks = draw_masks(self.recipe.masks, 2 * len(views[0]), self.grid, self.rng)
        loss = self.loss([view.to(self.device) for view in views], masks.to(self.device))
        self.optimiser.zero_grad()
        loss.backward()
        for weight in self.student.parameters():
            if (shrink := self.recipe.clip / (weight.grad.norm() + 1e-6)) < 1:
                weight.grad.mul_(shrink)
        self.optimiser.step()
        average(self.teacher, self.student, self.recipe.ibot.momentum)
        return loss.item()
