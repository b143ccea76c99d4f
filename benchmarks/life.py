"""One life of the lifetime learner, and whether a longer one takes more memory."""

from collections.abc import Iterator

import torch

from benchmarks.commands import command
from benchmarks.measuring import Row
from cscl.data import lesson_dataset, load_images


def run(device: torch.device) -> Iterator[Row]:
    dataset = lesson_dataset()
    load_images(dataset, "test", 52)  # decoded once, as it is after any first run
    for days in (20, 60 if dataset == "omniglot" else 5):
        words = f"aha life --dataset {dataset} --seeds 1 --conditions both --days {days}"
        yield command(device, f"One life of {days} days, with all its tests, on {dataset}", words)
