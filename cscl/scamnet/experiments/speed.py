"""The paper's Table 4: what the second network adds to the time of a training step."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from cscl.data import load_images
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.dualnet import DualNetConfig
from cscl.scamnet.recipes import Recipe
from cscl.scamnet.trainer import Trainer


def step_seconds(backbone: Backbone, steps: int, seed: int = 0) -> np.ndarray:
    """Seconds (single net or dual-net, steps), on the paper's episodes of 80 images."""
    images = load_images("glyphs", "train", backbone.config.stored_size, classes=20)
    recipes = (Recipe(dualnet=DualNetConfig(neocortex), seed=seed) for neocortex in (False, True))
    runs = [Trainer(backbone, images, recipe).run(1 + steps) for recipe in recipes]
    return take_turns([partial(next, run) for run in runs], steps, backbone.device)


def take_turns(
    works: Sequence[Callable[[], object]], rounds: int, device: torch.device
) -> np.ndarray:
    """Seconds (works, rounds), after one to warm up. In turns, a busy spell slows all alike."""
    seconds = np.empty((len(works), 1 + rounds))
    for turn in progress(range(1 + rounds), "Timing"):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            if device.type != "cpu":
                torch.accelerator.synchronize(device)
            seconds[index, turn] = time.perf_counter() - start
    return seconds[:, 1:]
