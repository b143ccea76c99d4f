"""Training steps on generated images, against the plain baselines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import torch
from torchvision.transforms.functional import to_pil_image

from benchmarks import baselines
from benchmarks.measuring import Row, Work, compare
from cscl import scamnet
from cscl.data import Episodes, ImageSet, Task, load_images
from cscl.scamnet import Backbone, Recipe, Trainer, pretraining
from cscl.scamnet.plumbing.loading import PAPER_ARCHITECTURE
from cscl.scamnet.recipes import FOR_PHOTOGRAPHS

STEPS = 400  # more than any comparison takes


def images_for(backbone: Backbone, side: int) -> ImageSet:
    glyphs = load_images("glyphs", "train", side, classes=48)
    pixels = torch.nn.functional.interpolate(glyphs.pixels, side)
    tints = torch.rand(len(pixels), len(backbone.mean), 1, 1) / 2 + 0.5
    return replace(glyphs, size=side, pixels=(pixels * tints).byte())


def stepping(trainer: Trainer | pretraining.Pretrainer) -> Work:
    return partial(next, trainer.run(STEPS))


def dual_net(backbone: Backbone, recipe: Recipe, compiled: bool = False) -> list[Work]:
    """Ours and the baseline. On a GPU the baseline's images are ready, as if from workers."""
    images = images_for(backbone, backbone.config.stored_size)
    plain, numbers = baselines.DualNet(backbone, recipe.optimiser == "adamw"), count()
    load = baselines.resizer(backbone, *[baselines.JITTER] * bool(recipe.jitter))
    pictures = [to_pil_image(image) for image in images.pixels]
    episodes = Episodes(images.catalogue, recipe.task, STEPS)
    ready = torch.stack([load(pictures[index]) for index in episodes[0].indices])

    def baseline() -> None:
        episode, pixels = episodes[next(numbers)], ready
        if backbone.device.type == "cpu":
            pixels = torch.stack([load(pictures[index]) for index in episode.indices])
        plain.step(pixels, episode)

    return [stepping(Trainer(backbone, images, recipe, compiled)), baseline]


def ibot(backbone: Backbone, recipe: pretraining.Recipe, compiled: bool = False) -> list[Work]:
    images = images_for(backbone, backbone.config.image_size * 8 // 7)
    plain, makers = baselines.IBot(backbone, recipe), baselines.view_makers(backbone, recipe)
    pictures = [to_pil_image(image) for image in images.pixels[: recipe.batch_size]]
    ready = baselines.make_views(makers, pictures)

    def baseline() -> None:
        on_cpu = backbone.device.type == "cpu"
        plain.step(baselines.make_views(makers, pictures) if on_cpu else ready)

    return [stepping(pretraining.Pretrainer(backbone, images, recipe, None, compiled)), baseline]


def fresh(name: str, device: torch.device, channels: int = 3) -> Backbone:
    return scamnet.load_model(name, random_weights=True, channels=channels).backbone.to(device)


def steps(device: torch.device) -> Iterator[Row]:
    """A step of `cscl train` and of `cscl pretrain`, data included."""
    small, on_cpu = fresh(PAPER_ARCHITECTURE, device), device.type == "cpu"
    rounds, batch = (1, 4) if on_cpu else (20, 48)  # on a CPU one step takes many seconds
    paper = replace(pretraining.PRESETS["paper"], batch_size=batch)
    for compiled in (False, True) if device.type == "cuda" else (False,):
        how = ", compiled" * compiled
        works = dual_net(small, replace(scamnet.PRESETS["paper"], crop=None), compiled)
        yield compare(f"Dual-net step, ViT-S/16, `paper`{how}", works, rounds, device)
        works = ibot(small, paper, compiled)
        yield compare(f"iBOT step, ViT-S/16, `paper`, {batch} images{how}", works, rounds, device)

    tiny = fresh("tiny", device, channels=1)
    works = dual_net(tiny, replace(scamnet.PRESETS["scratch"], task=Task(24, 1, 1)))
    yield compare("Dual-net step, tiny ViT, `scratch`, 48 images", works, 20, device)
    works = ibot(tiny, pretraining.PRESETS["characters"])
    yield compare("iBOT step, tiny ViT, `characters`, 64 images", works, 10, device)


def top_blocks(device: torch.device) -> Iterator[Row]:
    """A step of `finetune` on a ViT's top blocks, against the same step on all of its weights."""
    for name, side in ((PAPER_ARCHITECTURE, 96), ("photos", 168)):
        backbone = scamnet.load_model(name, side, random_weights=True).backbone.to(device)
        images, top = images_for(backbone, side), replace(FOR_PHOTOGRAPHS["finetune"], epochs=1)
        recipes = (replace(top, episodes=6, trained_blocks=x) for x in (top.trained_blocks, 0))
        works = [partial(next, Trainer(backbone, images, x).run(6)) for x in recipes]
        yield compare(f"Top two blocks, `{name}`, {side} px", works, 3, device)
